//! Seeded properties of the decoders, for any bytes.

use prec_kernel_abi::attr::{Attr, BranchSampleType, ReadFormat, SampleType};
use prec_kernel_abi::feature::{Accounts, BuildIdEntry, EventDesc};
use prec_kernel_abi::ksymbol::Ksymbol;
use prec_kernel_abi::record::{self, Record, Records};
use prec_kernel_abi::sample::{Sample, SampleId};
use prec_kernel_abi::side_band::SideBand;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

/// Mostly small words, so that counts and lengths often fit what follows them.
fn body() -> impl Strategy<Value = Vec<u8>> {
    let word = prop_oneof![8 => 0..3u64, 1 => Just(u64::MAX), 1 => any::<u64>()];
    let bytes = |words: Vec<u64>| words.into_iter().flat_map(u64::to_le_bytes).collect();
    prop::collection::vec(word, 0..50).prop_map(bytes)
}

fn fields() -> impl Strategy<Value = SampleType> {
    any::<u64>().prop_map(SampleType::from_bits_truncate)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn records_and_their_tail_are_all_the_bytes(bytes in prop::collection::vec(prop_oneof![0..1u8, 0..20u8], 0..90)) {
        let mut records = Records::new(&bytes);
        let whole: Vec<_> = records.by_ref().map(|record| record.bytes()).collect();
        prop_assert_eq!(&[&whole.concat(), records.rest()].concat(), &bytes);
    }

    #[test]
    fn a_sample_holds_no_more_than_its_body(sample_type in fields(), bits: u64, body in body()) {
        let attr = Attr {
            sample_type,
            read_format: ReadFormat::from_bits_truncate(bits),
            branch_sample_type: BranchSampleType::from_bits_truncate(bits),
            sample_regs_user: bits >> 61,
            ..Attr::default()
        };
        if let Ok(sample) = Sample::decode(&body, &attr) {
            prop_assert_eq!(SampleId::from_sample(&body, sample_type), Ok(sample.identity));
            let words = sample.reading.counts().count() + sample.callchain.len();
            let bytes = sample.raw.len() + size_of_val(sample.branches) + sample.user_stack.len();
            prop_assert!(8 * words + bytes <= body.len());
        }
    }

    #[test]
    fn what_decodes_is_encoded_the_same(
        kind in 1..23u32,
        misc: u16,
        body in body(),
        sample_type in fields(),
        time: u64,
    ) {
        let (mut bytes, mut again) = (Vec::new(), Vec::new());
        record::encode(kind, misc, &mut bytes, |out| out.extend(&body));
        let (record, identity) = (Record::first_in(&bytes).unwrap(), SampleId { time, ..SampleId::default() });
        prop_assert!(BuildIdEntry::decode(record).is_none_or(|it| it.path.len() + 28 <= body.len()));
        if let Ok(Some(side_band)) = SideBand::decode(record) {
            side_band.encode(&identity, sample_type | SampleType::TIME, &mut again);
            let again = Record::first_in(&again).unwrap();
            prop_assert_eq!(SideBand::decode(again), Ok(Some(side_band)));
            let trailer = SampleId::from_trailer(again.body(), sample_type | SampleType::TIME);
            prop_assert_eq!(trailer, Ok(identity));
        } else if let Some(symbol) = Ksymbol::decode(record) {
            symbol.encode(&identity, sample_type, &mut again);
            prop_assert_eq!(Ksymbol::decode(Record::first_in(&again).unwrap()), Some(symbol));
        }
    }

    #[test]
    fn events_read_back_unless_they_are_cut(name in "[a-zé:]{0,70}", ids: Vec<u64>, cut: Index) {
        let events = [EventDesc { attr: Attr { size: 128, ..Attr::dummy() }, name, ids }];
        let body = EventDesc::encode_all(&events);
        prop_assert_eq!(EventDesc::decode_all(&body).unwrap(), events);
        prop_assert!(EventDesc::decode_all(&body[..cut.index(body.len())]).is_err());
    }

    #[test]
    fn any_accounts_read_back(body in body()) {
        if let Ok(accounts) = Accounts::decode(&body) {
            prop_assert_eq!(Accounts::decode(&accounts.encode()), Ok(accounts));
        }
    }
}
