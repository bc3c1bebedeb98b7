//! `--switch-output`, `--max-size` and `--overwrite`.

use rustix::process::Signal;

use crate::harness::*;
use crate::support::{Running, Scratch, wait_until};

/// The finished pieces, oldest first.
fn pieces(scratch: &Scratch) -> Vec<String> {
    let is_piece = |name: &String| {
        name.strip_prefix("out.")
            .is_some_and(|time| time.len() == 16 && time.parse::<u64>().is_ok())
    };
    listing(scratch, ".").into_iter().filter(is_piece).collect()
}

fn ask_for_piece(scratch: &Scratch, recorder: &Running) -> String {
    let before = pieces(scratch).pop();
    recorder.signal(Signal::USR2);
    wait_until("a piece", || pieces(scratch).pop() != before);
    pieces(scratch).pop().unwrap()
}

#[test]
fn no_sample_falls_between_pieces_and_each_opens_alone() {
    for layout in LAYOUTS {
        let scratch = Scratch::new().with_workload("relay");
        // Each short process takes a known number of faults, and is gone before the next piece.
        let script = "for i in $(seq 12); do ./relay 1 3000 | { read pid; kill -USR1 $pid; }; kill -USR2 $PPID; done";
        scratch
            .run(&format!(
                "prec -e minor-faults:u -c 1 -m 8M --switch-output=20K {layout} sh -c '{script}'"
            ))
            .success()
            .says("pieces, the last");
        let pieces = pieces(&scratch);
        assert!(pieces.len() > 2 && !scratch.path("out").exists());
        let mut touched = 0;
        for piece in &pieces {
            assert_eq!(info(&scratch, piece)["complete"], true);
            let samples = samples(&scratch, &format!("-i {piece}"));
            touched += samples
                .iter()
                .filter(|sample| sample.symbol == "touch_pages" && sample.comm == "relay")
                .count();
        }
        assert_eq!(touched, 12 * 3000, "{layout}");
    }
}

#[test]
fn a_late_piece_knows_mappings_from_long_before() {
    let scratch = Scratch::new().with_workload("crew");
    let recorder = start_recorder(
        &scratch,
        &format!("{TIMER} -o out --switch-output=1s --switch-max-files 2 ./crew 1 0 0.2"),
    );
    wait_until("three pieces", || {
        recorder.stderr_so_far().matches(" in out.").count() >= 3
            && recorder.stdout_so_far().ends_with('\n')
    });
    scratch.sh(&format!("kill -USR1 {}", recorder.stdout_so_far().split(' ').next().unwrap()));
    recorder.wait().success();
    let pieces = pieces(&scratch);
    assert_eq!(pieces.len(), 2);
    let samples: Vec<_> =
        pieces.iter().flat_map(|piece| samples(&scratch, &format!("-i {piece}"))).collect();
    assert!(work_by_name(&samples)["worker-0"] * 10 > samples.len() * 8);
}

#[test]
fn a_size_starts_new_pieces_or_ends_the_recording() {
    let scratch = with_spin();
    scratch.sh(
        "prec -e cpu-clock -F 2000 --call-graph dwarf -m 4M --switch-output=1M -o out ./spin 1 0.5",
    );
    let sizes: Vec<_> = pieces(&scratch)
        .iter()
        .map(|piece| scratch.path(piece).metadata().unwrap().len())
        .collect();
    assert!(
        sizes.len() >= 3 && sizes[..sizes.len() - 1].iter().all(|&size| size >= 1 << 20),
        "{sizes:?}"
    );

    scratch
        .run("prec -e cpu-clock -g -m 32 --max-size 100K ./spin 1 1000")
        .success()
        .says("--max-size");
    assert!(scratch.path("perf.data").metadata().unwrap().len() >= 100 << 10);
    assert_eq!(info(&scratch, "perf.data")["complete"], true);
}

#[test]
fn a_flight_recorder_keeps_the_newest_samples_until_asked() {
    for layout in LAYOUTS {
        let scratch = with_spin();
        scratch.sh("cp spin old; cp spin new; cp spin last; mkfifo go");
        let script = "./old 1 0.1; ./new 1 0.2; echo; read line < go; ./last 1 0.2";
        let line = format!(
            "exec taskset -c 0 prec -v -e cpu-clock --overwrite -m 16K {layout} sh -c '{script}'"
        );
        let recorder = scratch.spawn(&line);
        wait_until("the work", || !recorder.stdout_so_far().is_empty());
        assert_eq!(info(&scratch, "out")["samples"], 0);
        let dump = ask_for_piece(&scratch, &recorder);
        scratch.sh("echo > go");
        recorder.wait().success();
        let programs = |recording| {
            scratch.sh(&format!(
                "perf script -i {recording} -F ip,sym,dso | grep leaf_ | sed 's|.*/||' | sort -u"
            ))
        };
        assert_eq!((programs(dump.as_str()), programs("out")), ("new)\n".into(), "last)\n".into()));
        // A sample has 48 bytes.
        assert!((330..=16384 / 48).contains(&samples(&scratch, &format!("-i {dump}")).len()));
    }
}

#[test]
fn an_event_that_is_not_recorded_ends_a_piece() {
    for mode in ["", "--overwrite"] {
        let scratch = with_spin();
        let script = "./spin 1 0.1; mkdir first; until ls out.2*; do sleep 0.01; done; mkdir last";
        let events = "--switch-output-event 'syscalls:sys_enter_mkdir*'";
        scratch.sh(&format!("prec {TIMER} {events} {mode} -o out sh -c '{script}'"));
        let pieces = pieces(&scratch);
        assert_eq!(pieces.len(), 3);
        assert_workers(&samples(&scratch, &format!("-i {}", pieces[0])), &[0], 0.1);
        assert!(!scratch.sh(&format!("perf evlist -i {}", pieces[0])).contains("mkdir"));
    }
}

#[test]
fn timestamp_filename_names_the_recording_as_a_piece() {
    let scratch = with_spin();
    scratch.sh(&format!("prec {TIMER} --timestamp-filename --export f.folded -o out ./spin 1 0.1"));
    let [piece] = &pieces(&scratch)[..] else { panic!("one recording") };
    assert_workers(&samples(&scratch, &format!("-i {piece}")), &[0], 0.1);
    assert!(!scratch.path("out").exists() && scratch.sh("cat f.folded").contains("leaf_six"));
    scratch.run("prec --timestamp-filename -o - true | cat").says("cannot be renamed");
}
