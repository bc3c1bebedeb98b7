//! Seeded properties of whole files, for any cut and any damage.

use std::fs;

use prec_kernel_abi::record::record_type;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{RngSeed, TestRunner};

use crate::bad_input::LITTLE_MEMORY;
use crate::info;
use crate::made_up::{SAMPLE_SIZE, Stream, field, word_at};

fn runner(cases: u32) -> TestRunner {
    TestRunner::new(ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(0x7265_6164),
        failure_persistence: None,
        ..ProptestConfig::default()
    })
}

#[test]
fn a_cut_anywhere_in_the_data_gives_exactly_the_whole_records() {
    let scratch = Stream::new().samples(300).saved();
    scratch.sh("prec convert -o whole");
    let whole = fs::read(scratch.path("whole")).unwrap();
    let start = word_at(&whole, field::DATA_OFFSET);
    let property = |cut| {
        fs::write(scratch.path("cut"), &whole[..cut]).unwrap();
        let info = info(&scratch, "cut");
        prop_assert_eq!(&info["complete"], false);
        prop_assert_eq!(&info["samples"], 300.min((cut - start) / SAMPLE_SIZE));
        Ok(())
    };
    runner(40).run(&(start..whole.len() - 8), property).unwrap();
}

#[test]
fn a_compressed_stream_may_be_split_anywhere() {
    let frame = zstd::encode_all(Stream::bare().samples(3000).0.as_slice(), 1).unwrap();
    let property = |(size, newer): (usize, bool)| {
        let stream = frame.chunks(size).fold(Stream::new(), |stream, part| {
            let sized =
                [&(part.len() as u64).to_le_bytes(), part, &[0; 8][part.len() % 8..]].concat();
            let (kind, body) = if newer {
                (record_type::COMPRESSED2, &*sized)
            } else {
                (record_type::COMPRESSED, part)
            };
            stream.record(kind, body).record(record_type::FINISHED_ROUND, &[])
        });
        let info = info(&stream.saved(), "perf.data");
        prop_assert_eq!(&info["samples"], 3000);
        prop_assert_eq!(&info["complete"], true);
        Ok(())
    };
    runner(20).run(&(1..frame.len(), any::<bool>()), property).unwrap();
}

#[test]
fn damage_never_gives_a_crash_and_what_converts_reads_back() {
    let scratch = Stream::new().samples(12).saved();
    scratch.sh("prec convert -o plain; prec convert -z -o packed; prec convert -z -o - > piped");
    let files =
        ["perf.data", "plain", "packed", "piped"].map(|name| fs::read(scratch.path(name)).unwrap());
    let byte = prop_oneof![Just(0), Just(0xff), any::<u8>()];
    let damage = prop::collection::vec((any::<Index>(), 1..9usize, byte), 1..12);
    let property = |(file, damage): (usize, Vec<(Index, usize, u8)>)| {
        let mut bytes = files[file].clone();
        for (place, length, byte) in damage {
            let place = place.index(bytes.len() - length);
            bytes[place..][..length].fill(byte);
        }
        fs::write(scratch.path("damaged"), bytes).unwrap();
        let mut converted = false;
        for command in ["evlist -v", "buildid-list", "convert -o copy"] {
            let ended = scratch.run(&format!("{LITTLE_MEMORY} exec prec {command} -i damaged"));
            converted = ended.code == Some(0);
            prop_assert!(
                converted || ended.code == Some(1) && ended.stderr.contains("prec: error"),
                "{ended:?}"
            );
        }
        if converted {
            prop_assert_eq!(
                &info(&scratch, "copy")["samples"],
                &info(&scratch, "damaged")["samples"]
            );
        }
        Ok(())
    };
    runner(60).run(&(0..files.len(), damage), property).unwrap();
}
