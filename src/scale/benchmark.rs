//! CPU time for each sample, with the same samples spread over more and more rings.
//!
//! `cargo test --release --lib scale::benchmark -- --ignored --nocapture --test-threads 1`

use super::*;
use crate::record::syntax::UNWOUND_STACK_SIZE;
use crate::sys::clock;

const RING_SIZE: usize = 512 << 10;
/// Of all rings together. Each takes the same number of samples.
const DRAINS: usize = 512;

/// Nanoseconds of CPU time: in all, and on this thread, which only waits for parallel work.
#[derive(Clone, Copy, Default)]
struct Cost([u64; 2]);

impl Cost {
    fn add<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let clocks = [libc::CLOCK_PROCESS_CPUTIME_ID, libc::CLOCK_THREAD_CPUTIME_ID];
        let now = || clocks.map(|clock| clock::now(clock).unwrap());
        let (before, outcome, after) = (now(), work(), now());
        self.0 = [0, 1].map(|index| self.0[index] + after[index] - before[index]);
        outcome
    }
}

fn measure(mode: &str, call_graph: CallGraph, samples: u64) {
    let total = DRAINS as u64 * samples;
    println!("\n{mode}, {total} samples: ns of CPU for each, and the share that is serial");
    let steps = ["drain", "open", "profile", "walk", "convert", "export"];
    println!("{:18}{}", "", steps.map(|step| format!("{step:>15}")).concat());
    for (layout, directory, compression) in
        [("file", false, None), ("-M", true, None), ("-M -z", true, Some(1))]
    {
        for rings in [4, 32, 256] {
            let scratch = tempfile::tempdir().unwrap();
            let path = scratch.path().join("data");
            let stage = (mode == "unwind").then(|| Unwinding::new(0) as Arc<dyn Stage>);
            let storage = storage(&path, directory, compression);
            let mut simulation = Simulation::start(rings, RING_SIZE, call_graph, stage, storage);
            let [mut drain, mut open, mut pass, mut walk, mut copy, mut write] =
                [Cost::default(); 6];
            let tracker_before = simulation.tracker_time();
            for _ in 0..DRAINS / rings {
                simulation.fill(samples);
                drain.add(|| simulation.flush());
            }
            drain.0[1] += simulation.tracker_time() - tracker_before;
            assert_eq!(simulation.finish().samples, total);

            let recording = open.add(|| Recording::open(&path).unwrap());
            let profile = pass.add(|| profile_of(&recording));
            walk.add(|| recording.walk(|_, _| Ok::<_, Error>(())).unwrap());
            assert_eq!(copy.add(|| converted(&recording, &scratch.path().join("copy"))), total);
            let selection = Selection::new(&profile, &[]);
            write.add(|| FORMATS.map(|format| exported(&selection, format).len()));
            let cells = [drain, open, pass, walk, copy, write].map(|Cost([all, serial])| {
                format!("{:>10} {:>3}%", all / total, 100 * serial / all.max(1))
            });
            println!("{layout:8}{rings:>4} rings{}", cells.concat());
        }
    }
}

#[test]
#[ignore = "a benchmark"]
fn fp() {
    measure("fp", FP, 640);
}

#[test]
#[ignore = "a benchmark"]
fn dwarf() {
    measure("dwarf", CallGraph::Dwarf { stack_size: 8 << 10 }, 30);
}

#[test]
#[ignore = "a benchmark"]
fn unwind() {
    measure("unwind", CallGraph::Dwarf { stack_size: UNWOUND_STACK_SIZE }, 7);
}
