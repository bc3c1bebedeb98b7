//! Recordings that are cut or damaged, and files that are none.

use prec_kernel_abi::record::record_type;
use rustix::process::Signal;
use serde_json::json;

use crate::made_up::{SAMPLE_SIZE, Stream, edit, field, set_word, word_at};
use crate::support::{Scratch, wait_until};
use crate::{PERF_RECORD, info, perf_samples, recorded_by_perf};

/// Far below what trusting a false size would take.
pub const LITTLE_MEMORY: &str = "ulimit -d 200000; export RAYON_NUM_THREADS=2;";

#[track_caller]
fn refused(scratch: &Scratch, path: &str, cause: &str) {
    for command in ["info", "evlist", "convert -o never"] {
        let ended = scratch.run(&format!("{LITTLE_MEMORY} prec {command} -i {path}"));
        assert_eq!(ended.exits(1).says(cause).says("fix:").stdout, "");
    }
    assert!(!scratch.path("never").exists());
}

/// Checks the warning and the copy for perf, and gives the number of samples.
#[track_caller]
fn salvaged(scratch: &Scratch, path: &str) -> u64 {
    scratch
        .run(&format!("prec convert -i {path} -o clean"))
        .success()
        .says("the recording is incomplete");
    let info = info(scratch, path);
    assert_eq!(info["complete"], false);
    assert_eq!(info["samples"], perf_samples(scratch, "clean"));
    info["samples"].as_u64().unwrap()
}

#[test]
#[ignore = "needs scripts/test"]
fn other_files_are_named_for_what_they_are() {
    let scratch = recorded_by_perf("");
    scratch.sh(
        "touch empty; echo some notes > text; perf script > script; mkdir folder; gzip -k script",
    );
    scratch
        .sh("printf 2ELIFREP%0200d 0 > big; head -c 50 perf.data > short; tar czf tar perf.data");
    for (path, cause) in [
        ("missing", "No such file"),
        ("empty", "empty is empty"),
        ("-", "standard input is empty"),
        ("text", "is a text file"),
        ("script", "text from `perf script`"),
        ("script.gz", "text from `perf script`"),
        ("big", "big-endian"),
        ("short", "cut off inside its header"),
        ("tar", "tar archive"),
        ("folder", "has no perf.header"),
        ("/dev/zero", "not a recording"),
        ("<(yes)", "is a text file"),
        ("<(gzip < /dev/zero)", "not a recording"),
    ] {
        refused(&scratch, path, cause);
    }
}

#[test]
#[ignore = "needs scripts/test"]
fn false_sizes_and_newer_versions_are_refused() {
    let scratch = Stream::new().samples(10).saved();
    scratch.sh("prec convert -o good");
    for (offset, value, cause) in [
        (field::HEADER_SIZE, u64::MAX, "header claims a size"),
        (field::ATTR_SIZE, 0, "attributes claim a size of 0"),
        (field::ATTR_SIZE, 1 << 40, "attributes claim a size"),
        (field::ATTRS_OFFSET, u64::MAX - 8, "attribute section"),
        (field::ATTRS_SIZE, 1 << 40, "attribute section"),
        (field::ATTRS_SIZE, 0, "before it describes any event"),
        (field::DATA_OFFSET, 1 << 40, "data section"),
        (field::VERSION, 2, "format version 2"),
    ] {
        scratch.sh("cp good bad");
        set_word(&scratch, "bad", offset, value);
        refused(&scratch, "bad", cause);
    }
    set_word(&scratch, "good", field::DATA_SIZE, u64::MAX);
    scratch.run("prec info -i good").success().says("has a size of 18446744073709551615 bytes");
}

#[test]
#[ignore = "needs scripts/test"]
fn a_directory_with_a_file_missing_is_refused() {
    let scratch = Stream::new().samples(10).saved();
    scratch.sh("prec convert -o dir/; cp dir/perf.header alone; rm dir/data.3");
    refused(&scratch, "dir", "dir/data.3 is missing");
    refused(&scratch, "alone", "only the header of a directory");
    let scratch = recorded_by_perf("--threads");
    scratch.sh("rm perf.data/data.0");
    refused(&scratch, "perf.data", "perf.data/data.0 is missing");
}

#[test]
#[ignore = "needs scripts/test"]
fn a_cut_or_zero_filled_ring_file_gives_its_whole_records() {
    let scratch = Stream::new().samples(1000).saved();
    scratch.sh("prec convert -o dir/; cp dir/data.0 ring");
    let size = 1000 * SAMPLE_SIZE;
    // The record that spans the last of these has its header in front of it.
    for (kept, zeros) in
        [(size - 1, 0), (size - SAMPLE_SIZE, 0), (0, 0), (4000, 9000), (4096, size - 4096)]
    {
        scratch.sh(&format!("(head -c {kept} ring; head -c {zeros} /dev/zero) > dir/data.0"));
        assert_eq!(salvaged(&scratch, "dir") as usize, kept / SAMPLE_SIZE);
    }
}

#[test]
#[ignore = "needs scripts/test"]
fn a_torn_last_frame_is_a_cut_and_a_broken_earlier_one_is_an_error() {
    let scratch = Stream::new().samples(20_000).saved();
    scratch.sh("prec convert -z -o dir/; cp dir/data.0 ring");
    edit(&scratch, "dir/data.0", |bytes| {
        bytes.iter_mut().rev().take(900).for_each(|byte| *byte = 0)
    });
    assert!((1..20_000).contains(&salvaged(&scratch, "dir")));
    scratch.sh("cp ring dir/data.0");
    set_word(&scratch, "dir/data.0", 8, 0);
    scratch
        .run("prec info -i dir")
        .exits(1)
        .says("data.0 is damaged: the compressed record at offset 0");
}

#[test]
#[ignore = "needs scripts/test"]
fn precs_file_keeps_its_features_when_cut_or_unfinished() {
    let scratch = recorded_by_perf("");
    scratch.sh("prec convert -o whole; cp whole unfinished; head -c -100 whole > cut");
    set_word(&scratch, "unfinished", field::VERSION, 1);
    let whole = info(&scratch, "whole");
    for path in ["cut", "unfinished"] {
        assert_eq!(salvaged(&scratch, path), whole["samples"]);
        assert_eq!(info(&scratch, path)["host"], whole["host"]);
    }
    // Its last record is what says that it is whole.
    scratch.sh("prec convert -o - | head -c -60 > piped");
    assert_eq!(salvaged(&scratch, "piped"), whole["samples"]);
}

#[test]
#[ignore = "needs scripts/test"]
fn perfs_file_gives_its_whole_records_when_cut() {
    for flags in ["-g", "-z -m 4"] {
        let scratch = recorded_by_perf(flags);
        let all = perf_samples(&scratch, "perf.data") as u64;
        let bytes = std::fs::read(scratch.path("perf.data")).unwrap();
        let (start, size) =
            (word_at(&bytes, field::DATA_OFFSET), word_at(&bytes, field::DATA_SIZE));
        scratch.sh(&format!("head -c {} perf.data > no-features", start + size));
        assert_eq!(salvaged(&scratch, "no-features"), all);
        scratch.sh("gzip < perf.data | head -c -20 > cut.gz");
        assert_eq!(salvaged(&scratch, "cut.gz"), all);
        scratch.sh(&format!("head -c {} perf.data > cut", start + size * 3 / 4 + 1));
        assert!(salvaged(&scratch, "cut") <= all);
    }
}

#[test]
#[ignore = "needs scripts/test"]
fn a_killed_recorder_is_salvaged() {
    for recorder in [&format!("{PERF_RECORD} -m 2"), "prec", "prec -M -z"] {
        let scratch = Scratch::new();
        let running =
            scratch.spawn(&format!("exec {recorder} -o perf.data -- sha256sum /dev/zero"));
        let has_samples = "prec info --json | grep '^  \"samples\": [0-9][0-9]'";
        wait_until("samples", || scratch.run(has_samples).code == Some(0));
        running.signal_group(Signal::KILL);
        running.wait();
        assert!(salvaged(&scratch, "perf.data") > 0);
        assert!(scratch.sh("perf report --stdio -i clean --sort comm").contains("sha256sum"));
    }
}

#[test]
#[ignore = "needs scripts/test"]
fn compressed_records_that_expand_without_end_take_little_memory() {
    let zeros = Scratch::new();
    zeros.sh("head -c 400M /dev/zero | zstd -q1 > frame");
    let frame = std::fs::read(zeros.path("frame")).unwrap();
    let precs_mark = [b"PRECHEAD".as_slice(), &[1, 0, 0, 0]].concat();
    for start in [Stream::new(), Stream::new().record(record_type::PADDING, &precs_mark)] {
        let scratch = start.samples(2).record(record_type::COMPRESSED, &frame).saved();
        let info = scratch.json(&format!("{LITTLE_MEMORY} ulimit -f 9000; prec info --json"));
        assert_eq!((&info["samples"], &info["complete"]), (&json!(2), &json!(false)));
    }
}
