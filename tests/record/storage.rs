//! The layouts, and what happens to whatever is at the output path.

use std::fs;

use prec_kernel_abi::record::{Records, record_type};
use rustix::process::Signal;

use crate::harness::*;
use crate::support::{Scratch, wait_until};

#[test]
fn a_directory_has_samples_in_ring_files_and_the_rest_in_its_header() {
    let scratch = with_spin();
    scratch.sh(&format!("umask 0; prec {TIMER} -M -o out ./spin 2 0.4"));
    let cpus: usize = scratch.sh("nproc --all").trim().parse().unwrap();
    assert_eq!(listing(&scratch, "out").len(), cpus + 2);
    assert_eq!(
        scratch.sh("readlink out/data; stat -L -c %a out out/* | uniq"),
        "perf.header\n700\n600\n"
    );
    let mut samples = 0;
    for index in 0..cpus {
        let bytes = fs::read(scratch.path(&format!("out/data.{index}"))).unwrap();
        let mut records = Records::new(&bytes);
        for kind in records.by_ref().map(|record| record.header.record_type) {
            assert!(matches!(
                kind,
                record_type::SAMPLE | record_type::THROTTLE | record_type::UNTHROTTLE
            ));
            samples += usize::from(kind == record_type::SAMPLE);
        }
        assert!(records.rest().is_empty());
    }
    assert_eq!(info(&scratch, "out")["samples"], samples);
    let stats = scratch.sh("perf report -i out --stats");
    assert!(["MMAP2", "COMM", "FORK", "EXIT"].iter().all(|kind| stats.contains(kind)), "{stats}");
    assert!(!stats.contains("FINISHED_ROUND"), "{stats}");
}

#[test]
fn each_ring_has_a_thread_in_both_layouts() {
    for layout in ["-o out", "-o out/"] {
        let scratch = Scratch::new();
        let recorder = start_recorder(&scratch, &format!("-a {layout}"));
        let expected: Vec<_> =
            prec::CpuMap::online().unwrap().iter().map(|cpu| format!("prec-cpu{cpu}")).collect();
        wait_until("a thread for each CPU", || {
            let names = scratch.sh(&format!("cat /proc/{}/task/*/comm", recorder.pid()));
            expected.iter().all(|name| names.lines().any(|line| line == name))
        });
    }
}

#[test]
fn round_markers_keep_their_promise() {
    let scratch = with_spin();
    // Busy rings are drained at their watermarks and the side-band ring by the clock, so the
    // file is far from sorted.
    scratch.sh("umask 0; prec -e cpu-clock -F 10000 -m 32 sh -c './spin 2 0.5 & for i in $(seq 20); do sleep 0.1; done; wait'");
    assert_eq!(scratch.sh("stat -c %a perf.data"), "600\n");
    let bytes = fs::read(scratch.path("perf.data")).unwrap();
    let word = |bytes: &[u8], at: usize| u64::from_le_bytes(bytes[at..at + 8].try_into().unwrap());
    let data = &bytes[word(&bytes, 40) as usize..][..word(&bytes, 48) as usize];
    let (mut rounds, mut inversions) = (0, 0);
    let (mut newest, mut at_last_marker, mut promised) = (0, 0, 0);
    for record in Records::new(data) {
        let time = match record.header.record_type {
            record_type::FINISHED_ROUND => {
                (rounds, promised, at_last_marker) = (rounds + 1, at_last_marker, newest);
                continue;
            }
            record_type::LOST_SAMPLES => continue,
            record_type::SAMPLE => word(record.body(), 24),
            _ => word(record.body(), record.body().len() - 16),
        };
        assert!(time >= promised, "round {rounds} has a record from before its promise");
        inversions += usize::from(time < newest);
        newest = newest.max(time);
    }
    assert!(rounds >= 3 && inversions > 0, "{rounds} rounds, {inversions} inversions");
}

#[test]
fn a_killed_recording_is_read_by_prec_and_by_perf() {
    for layout in LAYOUTS {
        let scratch = Scratch::new().with_workload("crew");
        let idle = scratch.spawn("exec sleep 1000");
        let crew = Held::start(&scratch, "./crew 1 0 0.2");
        let recorder =
            start_recorder(&scratch, &format!("-p {},{} {TIMER} {layout}", idle.pid(), crew.pid));
        crew.run_to_end();
        // Once the files stand still, the kill cannot tear a write.
        let sizes = || scratch.sh("find out -type f -printf '%s '");
        wait_until("the periodic drain", || {
            let before = sizes();
            std::thread::sleep(std::time::Duration::from_millis(700));
            before == sizes() && info(&scratch, "out")["samples"].as_u64() > Some(280)
        });
        recorder.signal(Signal::KILL);
        assert_eq!(recorder.wait().code, None);
        let info = info(&scratch, "out");
        assert_eq!(info["complete"], false);
        let samples = samples(&scratch, "-i out");
        assert_workers(&samples, &[0], 0.2);
        assert_eq!(info["samples"], samples.len());
    }
}

#[test]
fn an_earlier_recording_moves_aside_whatever_its_layout() {
    let scratch = Scratch::new();
    let command_of =
        |recording| scratch.sh(&format!("perf report --header-only -i {recording} | grep cmdline"));
    scratch.sh("perf record -q --no-bpf-event -B -N -o out echo run0");
    for (run, output) in (1..).zip(["out/", "out//", "out", "./out", "out -M"]) {
        scratch.sh(&format!("prec -o {output} echo run{run}"));
        assert!(command_of("out").contains(&format!("run{run}")));
        assert!(command_of("out.old").contains(&format!("run{}", run - 1)));
        assert_eq!(listing(&scratch, "."), ["out", "out.old"]);
    }
}

#[test]
fn empty_places_and_dev_null_are_used_as_they_are() {
    let scratch = Scratch::new();
    let inodes = scratch.sh("mkdir a b; touch c; stat -c %i a b c");
    scratch.sh("prec -o a/ true && prec -o b true && prec -o c true");
    assert_eq!(scratch.sh("stat -c %i a b c"), inodes);
    assert_eq!(scratch.sh("stat -c %a a/perf.header c"), "600\n600\n");
    assert!(["a", "b", "c"].iter().all(|name| info(&scratch, name)["complete"] == true));
    // A copy, in case the test fails.
    scratch.sh("mknod null c 1 3 && prec -o null true && prec -M -z -o null true && test -c null");
    assert_eq!(listing(&scratch, "."), ["a", "b", "c", "null"]);
}

#[test]
fn anything_else_is_refused_and_left_untouched() {
    for (setup, flags, reason) in [
        ("echo precious > out", "", "not a recording"),
        ("echo precious > out", "-M", "not a recording"),
        ("touch out", "-M", "needs a directory"),
        ("touch other; ln other out", "", "another name"),
        ("mkdir out; echo precious > out/data", "-M", "neither empty nor a recording"),
        ("prec -o out/ true; echo precious > out/notes", "-M", "other files"),
        ("ln -s nowhere out", "", "symbolic link"),
        ("mkdir real; ln -s real out", "-o out/", "symbolic link"),
        ("mkfifo out", "", "FIFO"),
        (
            "prec -o out true; echo precious > out.old",
            "",
            "out.old, which is a file that is not a recording",
        ),
        ("true", "-o missing/out", "cannot create missing/out"),
    ] {
        let scratch = Scratch::new();
        scratch.sh(setup);
        let state = || scratch.sh("find . -mindepth 1 -printf '%p %i %y %m %s %T@\\n' | sort");
        let before = state();
        scratch.run(&format!("prec -o out {flags} touch ran")).exits(1).says(reason).says("fix:");
        assert_eq!(state(), before, "after `{setup}`");
    }
}

#[test]
fn a_write_that_fails_ends_the_command_and_leaves_a_readable_recording() {
    for layout in ["-o out", "-o out/"] {
        let scratch = with_spin();
        let line = format!(
            "ulimit -f 200; prec -e cpu-clock -g -m 32 {layout} sh -c 'echo $$ > pid; exec ./spin 1 1000'"
        );
        scratch.run(&line).exits(1).says("File too large").says("ulimit -f");
        scratch.run("kill -0 $(cat pid)").exits(1);
        assert_eq!(info(&scratch, "out")["complete"], false);
        assert!(work_by_name(&samples(&scratch, "-i out"))["worker-0"] > 100);
    }
}

#[test]
fn a_pipe_carries_the_recording_and_the_command_writes_to_stderr() {
    for compression in ["", "-z"] {
        let scratch = with_spin();
        let line = format!(
            "prec {TIMER} {compression} -o - sh -c 'echo from-the-command; ./spin 1 0.2' | tee stream | perf report -i - --stdio"
        );
        assert!(scratch.run(&line).success().says("from-the-command").stdout.contains("leaf_six"));
        assert_workers(&samples(&scratch, "-i - < stream"), &[0], 0.2);
        assert_eq!(info(&scratch, "- < stream")["complete"], true);
    }
    let named = with_spin().sh(
        "prec -e cpu-clock/name=mine/ -o - ./spin 1 0.05 | perf script -i - -F event | sort -u",
    );
    assert_eq!(named.trim(), "mine:");
    with_spin()
        .run("prec -g -o - ./spin 1 1000 | head -c 100 > /dev/null")
        .exits(1)
        .says("Broken pipe");
}
