//! `prec convert`, judged by stock perf.

use std::fs;

use prec_kernel_abi::attr::{Attr, event_type};
use prec_kernel_abi::record::{Records, record_type};
use zerocopy::IntoBytes;

use crate::made_up::{SAMPLED, Stream, field, word_at};
use crate::{info, perf_samples, perf_script, recorded_by_perf};

#[test]
#[ignore = "needs scripts/test"]
fn perf_reads_the_same_from_every_layout() {
    let scratch = recorded_by_perf("--threads -z -g -e faults --switch-events");
    let original = perf_script(&scratch, "perf.data");
    assert!(original.contains("sha256sum"));
    let switches = |path| {
        scratch.sh(&format!("perf script --show-switch-events -F tid -i {path} | grep -c SWITCH"))
    };
    let mut input = "perf.data";
    for (flags, output, layout) in [
        ("-o kept/", "kept", "directory"),
        ("-o file", "file", "file"),
        ("-z -M -o packed", "packed", "directory"),
        ("-z=9 -o small", "small", "file"),
        ("-z -o - > piped", "piped", "pipe"),
        ("-o dir/", "dir", "directory"),
    ] {
        scratch.sh(&format!("prec convert -i {input} {flags}"));
        assert!(perf_script(&scratch, output) == original, "{flags}");
        let info = info(&scratch, output);
        assert_eq!(info["layout"], layout);
        assert_eq!(info["compression"].is_string(), flags.contains("-z"));
        input = output;
    }
    assert_eq!(switches("dir"), switches("perf.data"));
}

#[test]
#[ignore = "needs scripts/test"]
fn records_with_no_times_keep_their_order() {
    let scratch = recorded_by_perf("--per-thread --no-timestamp -e faults");
    let script =
        |path| scratch.sh(&format!("perf script --show-mmap-events -F comm,ip,dso -i {path}"));
    scratch.sh("prec convert -z -o file && prec convert -i file -o dir/");
    assert!(script("perf.data").contains("MMAP2"));
    assert_eq!(script("file"), script("perf.data"));
    assert_eq!(script("dir"), script("perf.data"));
    scratch.run("prec convert -z -o packed/").exits(1).says("no times");
    assert!(!scratch.path("packed").exists());
}

#[test]
#[ignore = "needs scripts/test"]
fn many_chunks_come_out_in_time_order_for_any_number_of_jobs() {
    // Three rings, drained one after the other with no round markers, with many equal times.
    let samples: Vec<(u64, u64)> =
        (0..150_000).map(|ip| (1 + ip % 50_000 / 2 * (1 + ip / 50_000), ip)).collect();
    let scratch =
        samples.iter().fold(Stream::new(), |it, &(time, ip)| it.sample(SAMPLED, ip, time)).saved();
    scratch.sh("for n in 1 3; do prec convert --jobs $n -o plain$n; prec convert --jobs $n -z -o dir$n/; done");
    scratch.sh("cmp plain1 plain3 && diff -r dir1 dir3");

    let bytes = fs::read(scratch.path("plain1")).unwrap();
    let data = &bytes[word_at(&bytes, field::DATA_OFFSET)..][..word_at(&bytes, field::DATA_SIZE)];
    let written =
        Records::new(data).filter(|record| record.header.record_type == record_type::SAMPLE);
    let written: Vec<_> =
        written.map(|it| (word_at(it.body(), 24) as u64, word_at(it.body(), 8) as u64)).collect();
    let mut expected = samples;
    expected.sort_unstable();
    assert!(written == expected);
}

#[test]
#[ignore = "needs scripts/test"]
fn hardware_traces_are_kept() {
    let trace = Stream::bare().record(record_type::AUXTRACE, [16u64, 0, 0, 0, 0].as_bytes());
    let trace = trace.bytes(b"a hardware trace").0;
    let intel_bts = [2u64, 8, 0, 1, 0, 0, 0];
    let described = Stream::new().record(record_type::AUXTRACE_INFO, intel_bts.as_bytes());
    let scratch = described.samples(2).bytes(&trace).saved();
    scratch.sh("prec convert -z -o copy");
    let bytes = fs::read(scratch.path("copy")).unwrap();
    assert!(bytes.windows(trace.len()).any(|window| window == trace));
    let counts = scratch.sh("perf report --stats -i copy | tr -s ' '");
    assert!(
        counts.contains("AUXTRACE events: 1") && counts.contains("SAMPLE events: 2"),
        "{counts}"
    );
}

#[test]
#[ignore = "needs scripts/test"]
fn what_is_fatal_to_perf_is_left_out_with_a_warning() {
    let stream = Stream::new().samples(2).record(record_type::AUXTRACE, &[0; 40]);
    let scratch = stream.record(199, &[0; 8]).sample(999, 1, 1).saved();
    scratch.run("prec convert -o copy").success().says("would refuse are left out: 3");
    assert_eq!(perf_samples(&scratch, "copy"), 2);
}

#[test]
#[ignore = "needs scripts/test"]
fn filters_keep_the_samples_that_perf_shows_with_them() {
    let scratch = recorded_by_perf("--sample-cpu");
    let script =
        |flags: &str| scratch.sh(&format!("perf script --ns -F comm,pid,cpu,time,ip,dso {flags}"));
    let all = script("");
    let lines: Vec<_> = all.lines().filter(|line| line.contains("/sha256sum)")).collect();
    let words: Vec<_> = lines[lines.len() / 2].split_whitespace().collect();
    let (pid, cpu) = (words[1], words[2].trim_matches(['[', ']']).parse::<u32>().unwrap());
    for filter in [
        format!("--pid {pid}"),
        format!("--tid {pid} -C {cpu}"),
        format!("--time {},", words[3].trim_end_matches(':')),
        "--comms sha256sum".to_owned(),
        "--dsos sha256sum".to_owned(),
    ] {
        scratch.sh(&format!("prec convert {filter} -o part"));
        let part = script("-i part");
        assert!(part.contains("/sha256sum)") && part.len() < all.len(), "{filter}");
        assert!(part == script(&filter), "{filter}");
    }
}

#[test]
#[ignore = "needs scripts/test"]
fn tracepoints_whose_formats_were_lost_still_open() {
    let scratch =
        Stream::new().event(Attr::new(event_type::TRACEPOINT, 300), 13).sample(13, 1, 1).saved();
    scratch.run("prec convert -o copy").success().says("formats of the tracepoints are missing");
    assert_eq!(perf_samples(&scratch, "copy"), 1);
}

#[test]
#[ignore = "needs scripts/test"]
fn no_recording_and_no_other_file_is_destroyed() {
    let scratch = Stream::new().samples(50_000).saved();
    scratch
        .sh("cp perf.data original; echo notes > text; prec convert -o dir/; cp -a dir dir-copy");
    scratch.run("prec convert -o text").exits(1).says("left as it is");
    assert_eq!(scratch.sh("cat text"), "notes\n");
    scratch.run("prec convert -i dir -o dir/perf.header").exits(2).says("would destroy");
    scratch.run("prec convert -i text -o dir/").exits(1);
    scratch.run("ulimit -f 100; prec convert -o dir/").exits(1).says("ulimit -f");
    scratch.sh("diff -r dir dir-copy");

    scratch.sh("prec convert -z -o perf.data && cmp perf.data.old original");
    assert_eq!(info(&scratch, "perf.data")["samples"], 50_000);
    scratch.run("prec convert -i perf.data.old -o perf.data").exits(2).says("would destroy");
    assert_eq!(scratch.sh("ls -A | xargs"), "dir dir-copy original perf.data perf.data.old text\n");
}
