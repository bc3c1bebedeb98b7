//! What the fuzz targets share. prec's `data` module is private, so it is compiled in here.
#![allow(dead_code, unused_imports, reason = "the command uses the rest")]

#[path = "../../src/data/mod.rs"]
mod data;
#[path = "../../src/error.rs"]
mod error;
#[path = "../../src/escape.rs"]
mod escape;
#[path = "../../src/sys"]
mod sys {
    pub(crate) mod byte_lock;
    pub(crate) mod mapped_file;
    pub(crate) mod poison;
    pub(crate) mod prefetch;
}

use std::fs::File;
use std::io::Write;
use std::os::fd::AsRawFd;
use std::path::Path;

use prec_kernel_abi::attr::{Attr, Flags, SampleType};
use prec_kernel_abi::file::MAGIC;
use prec_kernel_abi::record::{self, record_type};
use prec_kernel_abi::sample::Sample;
use prec_kernel_abi::side_band::SideBand;
use rustix::fs::{MemfdFlags, memfd_create};

use data::read::Recording;
use data::write::Destination;
use error::Error;

/// Reads `bytes` as a file in every way, and checks that the ways agree.
pub fn read_all(bytes: &[u8]) {
    // Other threads would make coverage depend on timing.
    let _ = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global();
    let mut file = File::from(memfd_create("input", MemfdFlags::CLOEXEC).unwrap());
    file.write_all(bytes).unwrap();
    let path = format!("/proc/self/fd/{}", file.as_raw_fd());
    let Ok(recording) = Recording::open(Path::new(&path)) else { return };

    let features = recording.features();
    let _ = (features.command_line(), features.groups(), features.build_ids().count());
    features.iter().for_each(|(bit, _)| _ = features.string(bit));
    recording.side_band().for_each(|(record, _)| _ = SideBand::decode(record));

    let Ok(tally) = recording.tally(|_| ()) else { return };
    let (mut samples, mut time) = (0, 0);
    let walked = recording.walk::<Error>(|batch, _| {
        for entry in batch {
            assert!(entry.time >= time);
            time = entry.time;
            samples += u64::from(entry.record.header.record_type == record_type::SAMPLE);
        }
        Ok(())
    });
    walked.unwrap();
    assert_eq!(samples, tally.samples() + tally.unreadable_samples);

    let nowhere = Destination::check(Path::new("/dev/null"), false).unwrap();
    let converted =
        data::convert::convert(&recording, &nowhere, None, &data::convert::Adding(&[]), |_| Ok(()));
    assert_eq!(converted.unwrap().samples, tally.samples());
}

/// The start of a pipe stream with one event.
pub fn pipe_header() -> Vec<u8> {
    let mut out = [MAGIC, 16u64.to_le_bytes()].concat();
    let sample_type = SampleType::TID | SampleType::TIME | SampleType::CALLCHAIN;
    let attr = Attr { sample_type, flags: Flags::SAMPLE_ID_ALL, ..Attr::default() };
    record::encode(record_type::HEADER_ATTR, 0, &mut out, |out| attr.encode(128, out));
    out
}
