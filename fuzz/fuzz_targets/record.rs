//! An attribute, then records of its event.
#![no_main]

use prec_kernel_abi::attr::Attr;
use prec_kernel_abi::record::Records;
use prec_kernel_abi::sample::{Sample, SampleId};
use prec_kernel_abi::side_band::SideBand;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((attr, records)) = bytes.split_at_checked(104) else { return };
    let attr = Attr::decode(attr);
    for record in Records::new(records) {
        let _ = SampleId::from_trailer(record.body(), attr.sample_type);
        if let Ok(sample) = Sample::decode(record.body(), &attr) {
            assert_eq!(SampleId::from_sample(record.body(), attr.sample_type), Ok(sample.identity));
            assert!(sample.reading.counts().count() <= 1 + record.body().len() / 8);
        }
        if let Ok(Some(side_band)) = SideBand::decode(record)
            && record.body().len() < 4096
        {
            let mut encoded = Vec::new();
            side_band.encode(&SampleId::default(), attr.sample_type, &mut encoded);
            let again = SideBand::decode(Records::new(&encoded).next().unwrap());
            assert_eq!(again, Ok(Some(side_band)));
        }
    }
});
