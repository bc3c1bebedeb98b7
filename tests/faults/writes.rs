//! A full disk, a file-size limit, and a disk that fails.

use std::fs;

use rustix::process::Signal;

use crate::harness::*;
use crate::puppet::*;
use crate::support::{Running, Scratch, wait_until};

/// Puts a file system of 256 KiB at `disk`. It lasts as long as the process that this gives.
fn small_disk(scratch: &Scratch) -> Running {
    let holder = scratch.spawn(
        "mkdir mount; exec unshare -m sh -c \
         'mount -t tmpfs -o size=256k small mount && ln -s /proc/$$/root$PWD/mount disk && exec sleep 1000'",
    );
    wait_until("the mount", || scratch.path("disk").exists());
    holder
}

/// Lets a recorder write 500 samples, has `spoil` break its output, and gives it 20,000 more.
fn fails_in_order(
    scratch: &Scratch,
    prefix: &str,
    layout: &str,
    spoil: impl Fn(&Running),
    cause: &str,
) {
    let puppet = start_puppet(scratch, "wait wait touch 500 wait touch 20000 wait");
    advance(&puppet);
    let line = format!(
        "{prefix} prec -v {FAULTS} -m 2M {layout} -p {} sh -c 'echo $$; exec sleep 1000'",
        puppet.pid()
    );
    let recorder = wait_until_recording(scratch.spawn(&format!("cd disk; exec {line}")));
    advance(&puppet);
    wait_until("the first samples", || info(scratch, "disk/out")["samples"].as_u64() >= Some(500));
    recorder.stalled(|| {
        spoil(&recorder);
        advance(&puppet);
    });
    let ended = recorder.wait().exits(1).says(cause).says("could not be written");
    assert_accounts_for(&ended, 20_500);
    let (written, unwritten) = (stated(&ended, "samples"), stated(&ended, "not written"));
    let command = ended.stdout.trim().to_owned();
    ended.says(&format!("ending the command, process {command}"));
    scratch.run(&format!("kill -0 {command}")).exits(1);

    let warning = format!("{unwritten} samples were not written");
    scratch.run("prec convert -i disk/out -o clean").success().says(&warning);
    for (recording, complete) in [("disk/out", false), ("clean", true)] {
        let info = info(scratch, recording);
        assert_eq!(
            (&info["samples"], &info["unwritten"], &info["complete"]),
            (&written.into(), &unwritten.into(), &complete.into())
        );
    }
    assert_eq!(scratch.json("prec report --json -i disk/out")["lost_samples"], unwritten);
    assert_eq!(touches(&samples(scratch, "-i disk/out"))["puppet"], 500, "{layout}");
    release(&puppet);
    puppet.wait().success();
}

#[test]
fn a_full_disk_leaves_a_recording_that_counts_what_it_lacks() {
    for layout in LAYOUTS {
        let scratch = with_puppet();
        let _disk = small_disk(&scratch);
        let fill =
            |_: &Running| assert!(fs::write(scratch.path("disk/other"), [1; 256 << 10]).is_err());
        fails_in_order(
            &scratch,
            "",
            layout,
            fill,
            "No space left on device\n  fix: free some space",
        );
    }
}

#[test]
fn a_file_size_limit_does_the_same() {
    for layout in LAYOUTS {
        let scratch = with_puppet();
        scratch.sh("mkdir disk");
        let limit = |recorder: &Running| {
            _ = scratch.sh(&format!("prlimit -p {} --fsize=30000", recorder.pid()))
        };
        fails_in_order(
            &scratch,
            "",
            layout,
            limit,
            "File too large\n  fix: raise the file size limit",
        );
    }
}

#[test]
fn an_io_error_does_the_same() {
    let scratch = with_puppet().with_workload("bad_disk");
    scratch.sh("mkdir disk");
    fails_in_order(&scratch, "../bad_disk 20000", "-o out/", |_| (), "Input/output error");
    let line = format!("./bad_disk 20000 prec {FAULTS} -m 32 -o out ./puppet tick 100 5000");
    let ended = scratch.run(&line).exits(1).says("cannot write out: Input/output error");
    assert_eq!(samples(&scratch, "-i out").len() as u64, stated(&ended, "samples"));
    assert_eq!(info(&scratch, "out")["unwritten"], stated(&ended, "not written"));
}

#[test]
fn a_disk_that_is_full_at_the_start_runs_no_command_and_keeps_the_earlier_recording() {
    for layout in ["-o disk/out", "-o disk/out/"] {
        let scratch = Scratch::new();
        let _disk = small_disk(&scratch);
        scratch.sh(&format!("prec {layout} true; ! cat /dev/zero > disk/other"));
        scratch.run(&format!("prec {layout} touch ran")).exits(1).says("No space left");
        assert_eq!(listing(&scratch, "disk/"), ["other", "out"]);
        assert_eq!(info(&scratch, "disk/out")["complete"], true);
        assert!(!scratch.path("ran").exists());
    }
}

#[test]
fn no_room_for_the_final_features_costs_no_sample() {
    let scratch = with_puppet();
    let puppet = start_puppet(&scratch, "wait touch 500 wait");
    let recorder = start_recorder(&scratch, &format!("{FAULTS} -o out -p {}", puppet.pid()));
    advance(&puppet);
    wait_until("the samples", || info(&scratch, "out")["samples"].as_u64() >= Some(500));
    scratch.sh(&format!("prlimit -p {} --fsize=$(($(stat -c %s out) + 200))", recorder.pid()));
    recorder.signal(Signal::INT);
    recorder.wait().exits(1).says("File too large");
    assert_eq!(info(&scratch, "out")["unwritten"], 0);
    assert_eq!(touches(&samples(&scratch, "-i out"))["puppet"], 500);
}

#[test]
fn pieces_that_fill_a_disk_all_get_their_names_and_their_counts() {
    for layout in ["-o disk/out", "-o disk/out/"] {
        let scratch = with_puppet();
        let _disk = small_disk(&scratch);
        let line =
            format!("prec {FAULTS} -m 16 --switch-output=30K {layout} ./puppet tick 100 5000");
        let ended = scratch.run(&line).exits(1).says("No space left");
        let pieces = listing(&scratch, "disk/");
        assert!(
            pieces.len() > 2 && pieces.iter().all(|name| name.starts_with("out.")),
            "{pieces:?}"
        );
        let infos: Vec<_> =
            pieces.iter().map(|name| info(&scratch, &format!("disk/{name}"))).collect();
        for (key, what) in [("samples", "samples"), ("unwritten", "not written")] {
            let stored: u64 = infos.iter().map(|info| info[key].as_u64().unwrap()).sum();
            assert_eq!(stored, stated(&ended, what), "{key}");
        }
    }
}

#[test]
fn a_flight_recorder_counts_a_dump_that_does_not_fit() {
    let scratch = with_puppet();
    let _disk = small_disk(&scratch);
    let line = format!("taskset -c 0 prec {FAULTS} --overwrite -o disk/out ./puppet touch 20000");
    let ended = scratch.run(&line).exits(1).says("No space left");
    assert!(stated(&ended, "not written") >= 20_000, "{}", ended.stderr);
    assert_eq!(info(&scratch, "disk/out")["unwritten"], stated(&ended, "not written"));
}

#[test]
fn a_slow_file_gets_its_samples_through_a_backlog_and_a_failure_there_is_counted() {
    const BATCH: u64 = 30_000;
    // The batches are too large for the last backlog, so they are written from their ring.
    for (limit, flags, code) in
        [("unlimited", "", 0), ("2000", "", 1), ("unlimited", "--max-backlog 64K", 0)]
    {
        let scratch = with_puppet();
        let puppet =
            start_puppet(&scratch, &format!("wait wait touch {BATCH} wait touch {BATCH} wait"));
        advance(&puppet);
        let slowly =
            "strace -DD -f -o /dev/null -e trace=pwritev -e inject=pwritev:delay_enter=20ms";
        let line = format!(
            "ulimit -f {limit}; exec {slowly} prec -v {FAULTS} {flags} -m 8M -o out -p {}",
            puppet.pid()
        );
        let recorder = wait_until_recording(scratch.spawn(&line));
        recorder.stalled(|| advance(&puppet));
        let threads = format!("cat /proc/{}/task/*/comm", recorder.pid());
        wait_until("the backlog", || scratch.run(&threads).stdout.contains("prec-backlog"));
        recorder.stalled(|| {
            advance(&puppet);
            recorder.signal(Signal::INT);
        });
        let ended = recorder.wait().exits(code);
        assert_accounts_for(&ended, 2 * BATCH);
        assert_eq!(samples(&scratch, "-i out").len() as u64, stated(&ended, "samples"));
        assert_eq!(stated(&ended, "not written") > 0, code != 0);
    }
}

#[test]
fn a_limit_on_the_backlog_is_refused_where_there_is_none() {
    for flags in ["-M", "-o out/", "-z", "-o - >out", "-o /dev/null"] {
        let refused = Scratch::new().run(&format!("prec --max-backlog 16M {flags} true"));
        refused.exits(2).says("only for a single uncompressed file");
    }
}
