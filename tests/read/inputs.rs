//! Every kind of input, and what `prec info` says about it.

use prec_kernel_abi::record::{EVENT_UPDATE_NAME, record_type};
use prec_kernel_abi::side_band::SideBand;
use rustix::process::Signal;
use serde_json::{Value, json};
use zerocopy::IntoBytes;

use crate::made_up::{SAMPLED, Stream, TRACKING};
use crate::support::{Scratch, wait_until};
use crate::{PERF_RECORD, WORK, info, perf_samples, recorded_by_perf};

#[test]
#[ignore = "needs scripts/test"]
fn perfs_layouts_give_the_samples_that_perf_finds() {
    for (flags, layout, compression) in [
        ("-g", "file", None),
        // Large samples in small writes lie across compressed records.
        ("-z --call-graph dwarf", "file", Some("zstd")),
        ("--threads", "directory", None),
        ("--threads -z", "directory", Some("zstd")),
    ] {
        let scratch = recorded_by_perf(flags);
        let (info, samples) = (info(&scratch, "perf.data"), perf_samples(&scratch, "perf.data"));
        assert!(samples > 0);
        assert_eq!(info["events"], json!([{"name": "cpu-clock", "samples": samples}]), "{flags}");
        assert_eq!((&info["layout"], &info["compression"]), (&json!(layout), &json!(compression)));
        assert_eq!((&info["complete"], &info["format_version"]), (&json!(true), &json!(null)));
        assert_eq!(info["host"]["kernel"], scratch.sh("uname -r").trim());
    }
}

#[test]
#[ignore = "needs scripts/test"]
fn precs_layouts_give_the_samples_that_perf_finds() {
    for output in ["-o it", "-z -o it", "-o it/", "-z -o it/", "-o - > it", "-z -o - > it"] {
        let scratch = Scratch::new();
        scratch.sh(&format!("prec -q -g -e cpu-clock {output} -- {WORK}"));
        let (info, samples) = (info(&scratch, "it"), perf_samples(&scratch, "it"));
        assert!(samples > 0);
        assert_eq!(info["events"], json!([{"name": "cpu-clock", "samples": samples}]), "{output}");
        assert_eq!((&info["complete"], &info["format_version"]), (&json!(true), &json!(1)));
    }
}

#[test]
#[ignore = "needs scripts/test"]
fn a_stream_is_read_from_a_running_perf() {
    let scratch = Scratch::new();
    let info = scratch.json(&format!("{PERF_RECORD} -o - -- {WORK} | tee copy | prec info --json"));
    assert_eq!(info["samples"], perf_samples(&scratch, "copy"));
    assert_eq!((&info["layout"], &info["complete"]), (&json!("pipe"), &json!(true)));
}

#[test]
#[ignore = "needs scripts/test"]
fn ctrl_c_ends_the_recorder_of_a_pipeline_and_not_its_reader() {
    let scratch = Scratch::new();
    // Once more has gone in than a pipe holds, the reader is reading.
    let recorder = "prec -q --call-graph dwarf -o - -- sha256sum /dev/zero";
    let line = format!("{recorder} | tee -i copy | prec info --json -i -");
    let pipeline =
        scratch.spawn(&format!("exec env --default-signal=INT bash -c 'trap : INT; {line}'"));
    wait_until("samples", || scratch.path("copy").metadata().is_ok_and(|it| it.len() > 2 << 20));
    pipeline.signal_group(Signal::INT);
    let printed: Value = serde_json::from_str(&pipeline.wait().success().stdout).unwrap();
    assert_eq!(printed["complete"], true);
    assert_eq!(printed["samples"], info(&scratch, "copy")["samples"]);
}

#[test]
#[ignore = "needs scripts/test"]
fn a_file_is_read_through_pipes_gzip_and_zstd_and_leaves_nothing_behind() {
    let scratch = Stream::new().samples(30_000).saved();
    scratch.sh("prec convert -o file && gzip -1k file && zstd -q file && mkdir spill");
    for line in [
        "prec info --json -i file.gz",
        "prec info --json -i file.zst",
        "prec info --json -i - < file",
        "cat file | prec info --json -i -",
        "cat file.zst | prec info --json -i -",
        "prec info --json -i <(cat file.gz)",
        "(head -c 999 file | gzip; tail -c +1000 file | gzip) | prec info --json -i -",
    ] {
        let info = scratch.json(&format!("export TMPDIR=$PWD/spill; {line}"));
        assert_eq!((&info["samples"], &info["complete"]), (&json!(30_000), &json!(true)), "{line}");
    }
    assert_eq!(scratch.sh("ls -A spill"), "");
    assert_eq!(info(&scratch, "file.gz")["bytes"], scratch.json("stat -c %s file.gz"));
    scratch.run("TMPDIR=nowhere prec info -i file.gz").exits(1).says("set TMPDIR");
}

#[test]
#[ignore = "needs scripts/test"]
fn any_file_of_a_directory_stands_for_all_of_it() {
    let scratch = Stream::new().samples(200_000).saved();
    scratch.sh("prec convert -o dir/");
    let whole = info(&scratch, "dir");
    let files = whole["files"].as_array().unwrap();
    assert_eq!(files.iter().map(|file| file["samples"].as_u64().unwrap()).sum::<u64>(), 200_000);
    for file in files {
        let path = file["path"].as_str().unwrap();
        assert_eq!(file["bytes"], scratch.path(path).metadata().unwrap().len());
        assert_eq!(file["samples"] == 0, path == "dir/perf.header");
    }
    for name in ["dir/perf.header", "dir/data", "dir/data.3"] {
        assert_eq!(info(&scratch, name), whole, "{name}");
    }
    assert_eq!(scratch.json("cd dir; prec info --json -i data.1")["samples"], 200_000);
    // Archives for CI often drop links.
    assert_eq!(scratch.json("rm dir/data; prec info --json -i dir"), whole);
}

#[test]
fn the_default_is_the_file_even_if_a_pipe_stays_open() {
    let scratch = Stream::new().samples(3).saved();
    assert_eq!(scratch.json("mkfifo idle; prec info --json <> idle")["samples"], 3);
    scratch.run("exec 0<> idle; echo waiting > idle; prec info").success().says("add `-i -`");
}

#[test]
fn unknown_records_features_and_traces_are_skipped_and_counted() {
    let decoy = Stream::bare().samples(2).0;
    let scratch = Stream::new()
        .record(record_type::HEADER_FEATURE, [150u64, 0].as_bytes())
        .samples(2)
        .record(55, &[0; 32])
        .record(199, &[1; 8])
        .record(record_type::AUXTRACE, [decoy.len() as u64, 0, 0, 0, 0].as_bytes())
        .bytes(&decoy)
        .sample(999, 1, 1)
        .record(record_type::SAMPLE, SAMPLED.as_bytes())
        .samples(3)
        .saved();
    let info = info(&scratch, "perf.data");
    assert_eq!((&info["samples"], &info["complete"]), (&json!(5), &json!(true)));
    assert_eq!(info["skipped"], json!({"records": 2, "features": 1, "payloads": 1, "samples": 2}));
    scratch.run("prec info").success().says("unknown types are skipped: 2");
}

#[test]
fn tracing_data_may_be_inside_its_record_or_behind_it() {
    let decoy = Stream::bare().samples(1).0;
    let size = (decoy.len() as u32).to_le_bytes();
    let start = |body: &[u8]| Stream::new().record(record_type::HEADER_TRACING_DATA, body);
    let by_old_simpleperf = start(&[&size, &decoy[..]].concat());
    let by_perf = [start(&size), start(&[size, [0; 4]].concat())].map(|it| it.bytes(&decoy));
    for stream in by_perf.into_iter().chain([by_old_simpleperf]) {
        let info = info(&stream.samples(5).saved(), "perf.data");
        assert_eq!((&info["samples"], &info["complete"]), (&json!(5), &json!(true)));
    }
}

#[test]
fn losses_are_counted_once_and_side_band_apart() {
    let scratch = Stream::new()
        .side_band(SAMPLED, SideBand::Lost { id: SAMPLED, count: 5 })
        .side_band(SAMPLED, SideBand::Lost { id: SAMPLED, count: 2 })
        .side_band(SAMPLED, SideBand::LostSamples { count: 9 })
        .side_band(TRACKING, SideBand::Lost { id: TRACKING, count: 4 })
        .record(record_type::THROTTLE, [1, SAMPLED, SAMPLED, 0, 1, SAMPLED].as_bytes())
        .saved();
    scratch.sh("prec convert -z -o copy");
    for info in ["perf.data", "copy"].map(|path| info(&scratch, path)) {
        assert_eq!([&info["lost"], &info["lost_side_band"], &info["throttles"]], [9, 4, 1]);
    }
}

#[test]
fn a_repeated_attribute_adds_ids() {
    let scratch = Stream::new().samples(1).event(Stream::clock(), 77).sample(77, 1, 1).saved();
    assert_eq!(info(&scratch, "perf.data")["events"], json!([{"name": "cpu-clock", "samples": 2}]));
}

#[test]
fn names_never_reach_the_terminal_as_control_codes() {
    let name = "\x1b]0;title\x07\u{9b}2J\r\u{202e}é\0";
    let update = [[EVENT_UPDATE_NAME, SAMPLED].as_bytes(), name.as_bytes()].concat();
    let scratch = Stream::new().record(record_type::EVENT_UPDATE, &update).samples(1).saved();
    for command in ["info", "info --json", "evlist", "evlist -v", "evlist -g"] {
        let text = scratch.sh(&format!("prec {command}"));
        assert!(text.contains("title") && text.contains('é'), "{text}");
        assert!(
            !text.contains(|c: char| c.is_control() && c != '\n' || c == '\u{202e}'),
            "{text:?}"
        );
    }
    assert_eq!(info(&scratch, "perf.data")["events"][0]["name"], name.trim_end_matches('\0'));
}

#[test]
fn a_closed_pipe_is_quiet_and_a_full_disk_is_not() {
    let scratch = Stream::new().samples(1).saved();
    let closed = "mkfifo pipe; exec 3<> pipe 4> pipe 3<&-; prec info >&4";
    assert_eq!(scratch.run(closed).success().stderr, "");
    scratch.run("prec info > /dev/full").exits(1).says("cannot write to standard output");
}

#[test]
#[ignore = "needs scripts/test"]
fn another_users_recording_gets_a_warning_unless_forced() {
    let scratch = Stream::new().samples(1).saved();
    scratch.run("chown 65534 perf.data; prec info").success().says("belongs to user 65534");
    assert_eq!(scratch.run("prec info -f").success().stderr, "");
}
