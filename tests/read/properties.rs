//! Seeded properties of whole files, for any cut and any damage.

use std::fs;

use prec_kernel_abi::attr::{Attr, ReadFormat, SampleType};
use prec_kernel_abi::record::record_type;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{RngSeed, TestRunner};
use zerocopy::IntoBytes;

use crate::bad_input::LITTLE_MEMORY;
use crate::info;
use crate::made_up::{SAMPLE_SIZE, Stream, field, word_at};

pub fn runner(cases: u32) -> TestRunner {
    TestRunner::new(ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(0x7265_6164),
        failure_persistence: None,
        ..ProptestConfig::default()
    })
}

#[test]
#[ignore = "needs scripts/test"]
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
#[ignore = "needs scripts/test"]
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
#[ignore = "needs scripts/test"]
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

/// Mostly small, so that counts and lengths often fit what follows them.
fn words() -> impl Strategy<Value = Vec<u64>> {
    prop::collection::vec(prop_oneof![6 => 0..3u64, 1 => Just(u64::MAX), 1 => any::<u64>()], 0..40)
}

#[test]
#[ignore = "needs scripts/test"]
fn any_features_can_be_shown() {
    let property = |bodies: Vec<Vec<u64>>| {
        let stream = (1u64..).zip(bodies).fold(Stream::new(), |stream, (number, body)| {
            // Features count in halves of words.
            let body: Vec<_> = body.into_iter().map(|word| word as u32).collect();
            stream
                .record(record_type::HEADER_FEATURE, &[number.as_bytes(), body.as_bytes()].concat())
        });
        let scratch = stream.samples(2).saved();
        scratch.sh(&format!("{LITTLE_MEMORY} prec script --header && prec evlist -g"));
        prop_assert_eq!(&info(&scratch, "perf.data")["samples"], 2);
        Ok(())
    };
    runner(15).run(&prop::collection::vec(words(), 32), property).unwrap();
}

#[test]
#[ignore = "needs scripts/test"]
fn a_sample_of_any_layout_is_read_or_counted() {
    let property = |events: Vec<(u32, u8, Vec<u64>)>| {
        let mut stream = Stream::new();
        for (id, (fields, counts, _)) in (100..).zip(&events) {
            let sample_type = SampleType::from_bits_truncate((*fields).into());
            let read_format = ReadFormat::from_bits_truncate((*counts).into());
            stream = stream.event(Attr { sample_type, read_format, ..Stream::clock() }, id);
        }
        for (id, (.., body)) in (100u64..).zip(&events) {
            stream = stream.record(record_type::SAMPLE, &[id.as_bytes(), body.as_bytes()].concat());
        }
        let scratch = stream.saved();
        let info = info(&scratch, "perf.data");
        let counts = [&info["samples"], &info["skipped"]["samples"]].map(|it| it.as_u64().unwrap());
        prop_assert_eq!(counts[0] + counts[1], events.len() as u64);
        for command in ["script", "report", "export -o out.json -o out.parquet"] {
            let ended = scratch.run(&format!("prec {command}"));
            prop_assert!(ended.code == Some(0) || ended.stderr.contains("fix:"), "{ended:?}");
        }
        Ok(())
    };
    let event = (any::<u32>(), any::<u8>(), words());
    runner(6).run(&prop::collection::vec(event, 60), property).unwrap();
}
