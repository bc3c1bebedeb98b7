//! Sampling with no recording: samples are named as they arrive, and fade with each refresh.

mod names;
mod snapshot;
mod weights;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;
use prec_kernel_abi::feature::EventDesc;

use self::names::Names;
pub(crate) use self::snapshot::{Event, Query, Row, RowId, Snapshot};
use self::weights::Weights;
use crate::binary::build_id;
use crate::error::Result;
use crate::event::CallGraph;
use crate::record::Ending;
use crate::record::options::Capture;
use crate::record::session::Prepared;
use crate::record::update::Update;
use crate::sample::{
    Batch, LiveSource, Machine, Pass, Sample, Symbols, are_twins, has_call_chains,
};
use crate::symbols::{self, Origin};
use crate::sys::kernel_image;
use crate::unwind::Unwinding;

/// How often samples are taken from the rings and named.
const BATCH_INTERVAL: Duration = Duration::from_millis(250);
/// How often exited processes and their symbols are forgotten.
const TIDY_INTERVAL: Duration = Duration::from_secs(1);
/// A run may last for weeks, and meet any number of files without symbols.
const MAX_WARNINGS: usize = 20;

/// When to refresh, and when to end.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pace {
    pub delay: Duration,
    pub duration: Option<Duration>,
}

/// A running capture, and what it has seen lately.
pub(crate) struct Monitor {
    source: LiveSource,
    started: Instant,
    seen: Seen,
    warnings: BTreeSet<String>,
}

#[derive(Default)]
struct Seen {
    names: Names,
    weights: Weights,
    /// Twins on different kinds of core are one entry.
    events: Vec<Event>,
    /// For each event of the source, its place in `events`.
    places: Vec<usize>,
}

impl Monitor {
    /// Starts to sample. The calling thread must outlive the monitor.
    pub fn start(
        mut capture: Capture,
        symbols: symbols::Options,
        notice: &mut dyn FnMut(&str),
    ) -> Result<Self> {
        let observer = &mut |update: Update| {
            if let Update::Notice(text) = update {
                notice(text);
            }
        };
        // A jitdump's times are on this clock.
        capture.clock = Some(libc::CLOCK_MONOTONIC);
        let terms =
            capture.groups.iter().flat_map(|group| &group.events).filter_map(|it| it.call_graph);
        if terms.chain([capture.call_graph]).any(|it| matches!(it, CallGraph::Dwarf { .. })) {
            capture.stage = Some(Unwinding::new(0));
        }
        let machine = Machine::new(symbols, this_machine())?;
        let prepared = Prepared::new(&capture, None, observer)?;
        let source = LiveSource::start(prepared, machine, observer)?;
        let seen = Seen::new(source.events());
        Ok(Self { source, started: Instant::now(), seen, warnings: BTreeSet::new() })
    }

    /// Calls `refresh` at the given pace, until the duration is over, the targets have exited, or
    /// `stop` has a message. Gives the last snapshot.
    pub fn run(
        mut self,
        pace: Pace,
        stop: &Receiver<()>,
        mut refresh: impl FnMut(Snapshot),
    ) -> Result<(Snapshot, Ending)> {
        let end = pace.duration.map(|duration| self.started + duration);
        let (mut next_refresh, mut tidied) = (self.started + pace.delay, self.started);
        let ending = loop {
            let wake = next_refresh.min(Instant::now() + BATCH_INTERVAL);
            if stop.recv_deadline(end.map_or(wake, |end| end.min(wake))).is_ok() {
                break Ending::Stopped;
            }
            if end.is_some_and(|end| Instant::now() >= end) {
                break Ending::Duration;
            }
            if self.source.targets_exited() {
                break Ending::TargetsExited;
            }
            self.take_batch()?;
            if Instant::now() >= next_refresh {
                refresh(self.snapshot());
                self.seen.weights.decay();
                next_refresh += pace.delay;
                // Refreshes that were missed are not made up for.
                if next_refresh < Instant::now() {
                    next_refresh = Instant::now() + pace.delay;
                }
            }
            if tidied.elapsed() >= TIDY_INTERVAL {
                self.tidy();
                tidied = Instant::now();
            }
        };
        let elapsed = self.started.elapsed();
        self.seen.add(self.source.finish()?);
        Ok((Snapshot { elapsed, ..self.snapshot() }, ending))
    }

    pub fn snapshot(&mut self) -> Snapshot {
        self.note_missing_symbols();
        let counts = self.source.counts();
        Snapshot {
            elapsed: self.started.elapsed(),
            events: self.seen.events.clone(),
            lost_samples: counts.lost_samples,
            lost_side_band: counts.lost_side_band,
            throttles: counts.throttles,
            warnings: self.warnings.clone(),
            weights: self.seen.weights.clone(),
            labels: self.seen.names.labels(),
        }
    }

    fn take_batch(&mut self) -> Result<()> {
        let observer = &mut |update: Update| {
            if let Update::Notice(text) = update {
                warn(&mut self.warnings, text.to_owned());
            }
        };
        self.seen.add(self.source.fetch(observer)?);
        Ok(())
    }

    fn tidy(&mut self) {
        self.note_missing_symbols();
        self.source.forget_exited();
        self.seen.names.forget_unused(&self.seen.weights);
        self.source.machine.symbolizer.forget_unused();
    }

    fn note_missing_symbols(&mut self) {
        for warning in self.source.machine.symbolizer.warnings() {
            warn(&mut self.warnings, warning.to_string());
        }
    }
}

impl Seen {
    /// The last event only tracks processes.
    fn new(all: &[EventDesc]) -> Self {
        let mut this = Self::default();
        for (index, event) in all[..all.len() - 1].iter().enumerate() {
            let is_twin =
                |it: &EventDesc| are_twins((&it.name, &it.attr), (&event.name, &event.attr));
            if let Some(place) = all[..index].iter().position(is_twin).map(|it| this.places[it]) {
                this.events[place].name += &format!(" + {}", event.name);
                this.places.push(place);
            } else {
                let (name, has_callers) = (event.name.clone(), has_call_chains(event));
                this.places.push(this.events.len());
                this.events.push(Event { name, has_callers, samples: 0 });
            }
        }
        this
    }

    fn add<'m>(&mut self, batch: Batch<'m>) {
        let (Self { names, weights, events, places }, machine) = (self, batch.machine);
        let (mut symbols, mut stack, mut functions) =
            (Symbols::new(machine), Vec::new(), Vec::new());
        let pass = Pass { callers: true, periods: true, ..Pass::new(machine) };
        batch.visit(pass, &mut |sample: &Sample<'_, 'm>| {
            let Some(&event) = places.get(sample.event) else { return };
            symbols.stack(sample, &mut stack);
            functions.clear();
            functions.extend(stack.iter().map(|&address| {
                names.function(sample.frame(address), sample.time(), machine, &mut symbols)
            }));
            let thread = names.thread(sample.fields.identity.tid, &sample.task.name);
            events[event].samples += 1;
            weights.add(event, thread, &functions, sample.period);
        });
        weights.limit();
    }
}

fn warn(warnings: &mut BTreeSet<String>, text: String) {
    if warnings.len() < MAX_WARNINGS {
        warnings.insert(text);
    }
}

fn this_machine() -> Origin {
    Origin {
        kernel_build_id: build_id::in_notes(&kernel_image::notes()),
        kernel_text: kernel_image::text().map(|text| (text.symbol.to_owned(), text.address)),
        monotonic_clock: true,
        ..Origin::this_host()
    }
}
