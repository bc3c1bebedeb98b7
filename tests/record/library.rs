//! Recording through the library.

use prec::record::{CallGraph, Options, Rate, Recorder, Target};
use prec::{ErrorKind, ThreadMap};

use crate::harness::*;
use crate::support::{Scratch, wait_until};

#[test]
fn a_program_records_a_process_and_stops_it_from_another_thread() {
    let scratch = Scratch::new().with_workload("crew");
    let (crew, idle) = (Held::start(&scratch, "./crew 2 0 0.2"), scratch.spawn("exec sleep 1000"));
    assert_eq!(ThreadMap::of_processes([crew.pid]).unwrap().len(), 3);
    let options = Options::new(Target::processes([crew.pid, idle.pid()]), scratch.path("out/"))
        .events("cpu-clock")
        .unwrap()
        .rate(Rate::Frequency(2000))
        .call_graph(CallGraph::FramePointer { max_depth: None })
        .compression(1);
    let recorder = Recorder::new(options);
    let remote = recorder.remote();
    let recording = std::thread::spawn(|| recorder.run());
    remote.wait_until_recording().unwrap();
    crew.run_to_end();
    remote.stop();
    let summary = recording.join().unwrap().unwrap();
    let samples = samples(&scratch, "-i out");
    assert_workers(&samples, &[0, 1], 0.2);
    assert_eq!((summary.samples, summary.lost_samples), (samples.len() as u64, 0));
}

#[test]
fn a_recorder_that_cannot_start_says_why_and_keeps_nobody_waiting() {
    let scratch = Scratch::new();
    let recorder = Recorder::new(Options::new(Target::threads([4_200_000]), scratch.path("out")));
    let remote = recorder.remote();
    let waiting = std::thread::spawn(move || remote.wait_until_recording());
    assert_eq!(recorder.run().unwrap_err().kind(), ErrorKind::NotFound);
    assert!(waiting.join().unwrap().is_err());
    assert!(listing(&scratch, ".").is_empty());
}

#[test]
fn options_that_unwind_serve_any_number_of_recordings() {
    let scratch = with_spin();
    let script =
        "trap \"./spin 1 0.1; touch done\" USR1; sleep 1000 & echo $$; while :; do wait; done";
    let shell = Held::start(&scratch, &format!("sh -c '{script}'"));
    let options = Options::new(Target::processes([shell.pid]), scratch.path("out")).unwind();
    for _ in 0..2 {
        let recorder = Recorder::new(options.clone());
        let remote = recorder.remote();
        let recording = std::thread::spawn(|| recorder.run());
        remote.wait_until_recording().unwrap();
        shell.release();
        wait_until("the work", || std::fs::remove_file(scratch.path("done")).is_ok());
        remote.stop();
        recording.join().unwrap().unwrap();
        let stacks = scratch.sh("perf script -i out -F ip,sym --no-inline");
        let [leaves, callers] = [" leaf_", " worker\n"].map(|name| stacks.matches(name).count());
        assert!(leaves > 100 && callers >= leaves, "{stacks}");
        assert!(!scratch.sh("perf evlist -v -i out").contains("STACK_USER"));
    }
}
