//! Recording through the library.

use prec::record::{CallGraph, Options, Rate, Recorder, Target};
use prec::{ErrorKind, ThreadMap};

use crate::harness::*;
use crate::support::Scratch;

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
