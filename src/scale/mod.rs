//! Recording and reading with 256 simulated rings: exact counts, and work that grows no faster.

mod benchmark;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use prec_kernel_abi::attr::Attr;
use prec_kernel_abi::record::record_type;

use crate::data::convert::{Adding, convert};
use crate::data::read::{ChunkBuffer, Recording};
use crate::data::write::Destination;
use crate::error::{Error, Result};
use crate::export::{self, Format, Job, Selection};
use crate::profile::Profile;
use crate::record::CallGraph;
use crate::record::options::Storage;
use crate::record::session::simulation::{DEPTH, FIRST_PID, Simulation};
use crate::record::stage::{Rewriter, Stage};
use crate::sample::Machine;
use crate::unwind::{StackEnds, Unwinding};

const RINGS: usize = 256;
const ROUNDS: u64 = 3;
/// For each ring and round.
const SAMPLES: u64 = 12;
const TOTAL: u64 = RINGS as u64 * ROUNDS * SAMPLES;
const FP: CallGraph = CallGraph::FramePointer { max_depth: None };
const SMALL_COPY: CallGraph = CallGraph::Dwarf { stack_size: 512 };
const FORMATS: [Format; 5] =
    [Format::Folded, Format::Svg, Format::Pprof, Format::Firefox, Format::Parquet];

fn storage(path: &Path, directory: bool, compression: Option<i32>) -> Storage {
    Storage { path: path.to_owned(), directory, compression, ..Storage::default() }
}

fn profile_of(recording: &Recording) -> Profile {
    let machine = Machine::of(recording, Default::default()).unwrap();
    export::retention(&FORMATS).run(recording, &machine, |_| ()).unwrap()
}

fn exported(selection: &Selection, format: Format) -> Vec<u8> {
    let (options, mut out) = (export::Options::default(), Vec::new());
    Job { selection, baseline: None, options: &options }.write(format, &mut out).unwrap();
    out
}

/// Gives the number of samples.
fn converted(recording: &Recording, path: &Path) -> u64 {
    let destination = Destination::check(path, true).unwrap();
    convert(recording, &destination, None, &Adding(&[]), |_| Ok(())).unwrap().samples
}

fn record(call_graph: CallGraph, stage: Option<Arc<dyn Stage>>, storage: Storage) -> Recording {
    let path = storage.path.clone();
    let mut simulation = Simulation::start(RINGS, 16 << 10, call_graph, stage, storage);
    for _ in 1..ROUNDS {
        simulation.fill(SAMPLES);
        simulation.flush();
    }
    // The hand-over drains this one.
    simulation.fill(SAMPLES);
    let counts = simulation.finish();
    assert_eq!([counts.samples, counts.lost_samples, counts.lost_side_band], [TOTAL, 0, 0]);
    Recording::open(&path).unwrap()
}

/// Every ring's samples are there, with their own name and whole stacks, and come in time order.
fn check(recording: &Recording) {
    assert!(recording.is_complete());
    let profile = profile_of(recording);
    let mut by_ring = [0; RINGS];
    for stack in profile.events()[0].stacks() {
        let ring = (stack.origin.pid - FIRST_PID) as usize;
        assert_eq!(stack.thread_name(), format!("cpu{ring}"));
        assert_eq!(stack.frames().len() as u64, DEPTH);
        assert!(stack.frames().all(|frame| frame.object().is_some()));
        by_ring[ring] += stack.samples();
    }
    assert_eq!(by_ring, [ROUNDS * SAMPLES; RINGS]);

    let folded = exported(&Selection::new(&profile, &[]), Format::Folded);
    let folded = String::from_utf8(folded).unwrap();
    let weights = folded.lines().map(|line| line.rsplit(' ').next().unwrap().parse::<u64>());
    assert_eq!(weights.map(|weight| weight.unwrap()).sum::<u64>(), TOTAL);

    let (mut times, mut batches) = (Vec::new(), 0);
    let walked = recording.walk(|batch, _| {
        let samples = batch.iter().filter(|it| it.record.header.record_type == record_type::SAMPLE);
        times.extend(samples.map(|it| it.time));
        batches += 1;
        Ok::<_, Error>(())
    });
    walked.unwrap();
    assert!(times.is_sorted() && times.len() as u64 == TOTAL);
    // Each batch looks at every loaded chunk, so more rings must not mean many more batches.
    assert!(!is_directory(recording) || batches <= 24, "{batches} batches");
}

fn is_directory(recording: &Recording) -> bool {
    recording.files().len() > 1
}

#[test]
#[ignore = "needs scripts/test"]
fn every_sample_of_256_rings_is_written_and_read() {
    let scratch = tempfile::tempdir().unwrap();
    for (name, call_graph, directory, compression) in
        [("a", FP, false, None), ("b", FP, true, None), ("c", SMALL_COPY, true, Some(1))]
    {
        let path = scratch.path().join(name);
        let recording = record(call_graph, None, storage(&path, directory, compression));
        assert_eq!(recording.files().len(), if directory { 1 + RINGS } else { 1 });
        assert_eq!(recording.files().last().unwrap().compressed, compression.is_some());
        check(&recording);
        assert_eq!(converted(&recording, &path.with_extension("copy")), TOTAL);
    }
}

/// Counts the passes over the side-band rings that drains ask for.
#[derive(Debug)]
struct Counting(Arc<Unwinding>, AtomicU64);

impl Stage for Counting {
    fn stored(&self, attr: &Attr) -> Attr {
        self.0.stored(attr)
    }

    fn start(&self, attrs: Vec<Attr>) -> Result<()> {
        self.0.start(attrs)
    }

    fn add_id(&self, event: usize, id: u64) {
        self.0.add_id(event, id);
    }

    fn observe(&self, side_band: &[u8]) {
        self.0.observe(side_band);
    }

    fn advance(&self, time: u64) {
        self.1.fetch_add(1, Ordering::Relaxed);
        self.0.advance(time);
    }

    fn checkpoint(&self, lost_side_band: u64) {
        self.0.checkpoint(lost_side_band);
    }

    fn rewriter(self: Arc<Self>) -> Box<dyn Rewriter> {
        Arc::clone(&self.0).rewriter()
    }
}

#[test]
#[ignore = "needs scripts/test"]
fn unwinding_rings_share_their_passes_over_the_side_band() {
    let scratch = tempfile::tempdir().unwrap();
    let stage = Arc::new(Counting(Unwinding::new(0), AtomicU64::new(0)));
    let storage = storage(&scratch.path().join("data"), false, Some(1));
    check(&record(SMALL_COPY, Some(stage.clone()), storage));
    let mut all_whole = StackEnds::default();
    all_whole.count(None, TOTAL);
    assert_eq!(stage.0.ends(), all_whole);
    assert_eq!(stage.1.load(Ordering::Relaxed), ROUNDS);
}

/// The walk holds a chunk of every ring at once, expanded.
#[test]
#[ignore = "needs scripts/test"]
fn a_chunk_stays_small_however_well_it_is_compressed() {
    let scratch = tempfile::tempdir().unwrap();
    let storage = storage(&scratch.path().join("data"), true, Some(1));
    let call_graph = CallGraph::Dwarf { stack_size: 8 << 10 };
    let mut simulation = Simulation::start(1, 8 << 20, call_graph, None, storage);
    simulation.fill(900);
    assert_eq!(simulation.finish().samples, 900);
    let recording = Recording::open(&scratch.path().join("data")).unwrap();
    for chunk in recording.chunks() {
        let (mut size, buffer) = (0, &mut ChunkBuffer::default());
        recording.read_records(chunk, buffer, |record| size += record.bytes().len()).unwrap();
        assert!(size <= 3 << 19, "{size}");
    }
}
