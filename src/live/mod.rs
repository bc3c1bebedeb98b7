//! Sampling with no recording: samples are named as they arrive, and fade with each refresh.

mod names;
mod seen;
mod weights;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};
use prec_kernel_abi::attr::SampleType;

use self::seen::Seen;
pub(crate) use self::seen::Wanted;
use crate::analysis::annotation::{Listing, Sources};
use crate::analysis::browse::{Model, Status};
use crate::analysis::keys::SortKey;
use crate::binary::build_id;
use crate::error::Result;
use crate::event::CallGraph;
use crate::profile::Frame;
use crate::record::Ending;
use crate::record::options::Capture;
use crate::record::session::Prepared;
use crate::record::update::Update;
use crate::sample::{LiveSource, Machine};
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

/// What a running monitor can be asked to do.
pub(crate) enum Order {
    Stop,
    /// Reply with the code of a frame's function.
    List(Frame, Sender<Result<Listing>>),
}

/// A running capture, and what it has seen lately.
pub(crate) struct Monitor {
    source: LiveSource,
    started: Instant,
    seen: Seen,
    warnings: BTreeSet<String>,
}

impl Monitor {
    /// Starts to sample. The calling thread must outlive the monitor.
    pub fn start(
        mut capture: Capture,
        symbols: symbols::Options,
        wanted: Wanted,
        notice: &mut dyn FnMut(&str),
    ) -> Result<Self> {
        let observer = &mut |update: Update| {
            if let Update::Notice(text) = update {
                notice(text);
            }
        };
        // A jitdump's times are on this clock.
        capture.clock = Some(libc::CLOCK_MONOTONIC);
        if wanted.keys.contains(&SortKey::Cpu) {
            capture.fields |= SampleType::CPU;
        }
        let terms =
            capture.groups.iter().flat_map(|group| &group.events).filter_map(|it| it.call_graph);
        if terms.chain([capture.call_graph]).any(|it| matches!(it, CallGraph::Dwarf { .. })) {
            capture.stage.get_or_insert_with(|| Unwinding::new(0));
        }
        let machine = Machine::new(symbols, this_machine())?;
        let prepared = Prepared::new(&capture, None, observer)?;
        let source = LiveSource::start(prepared, machine, observer)?;
        let seen = Seen::new(source.events(), wanted);
        Ok(Self { source, started: Instant::now(), seen, warnings: BTreeSet::new() })
    }

    /// Calls `refresh` at the given pace, until the duration is over, the targets have exited, or
    /// an order stops it. Gives the last snapshot.
    pub fn run(
        mut self,
        pace: Pace,
        orders: Receiver<Order>,
        mut refresh: impl FnMut(Model),
    ) -> Result<(Model, Ending)> {
        let end = pace.duration.map(|duration| self.started + duration);
        let (mut next_refresh, mut tidied) = (self.started + pace.delay, self.started);
        let ending = loop {
            let wake = next_refresh.min(Instant::now() + BATCH_INTERVAL);
            match orders.recv_deadline(end.map_or(wake, |end| end.min(wake))) {
                Ok(Order::Stop) => break Ending::Stopped,
                Ok(Order::List(frame, reply)) => {
                    _ = reply.send(Listing::of(
                        &self.source.machine,
                        &frame,
                        &mut Sources::default(),
                    ));
                }
                Err(_) => {}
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
                self.seen.decay();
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
        let mut last = self.snapshot();
        last.status.elapsed = Some(elapsed);
        Ok((last, ending))
    }

    pub fn snapshot(&mut self) -> Model {
        self.note_missing_symbols();
        if let Some(text) = self.seen.stripped_warning(&self.source.machine) {
            warn(&mut self.warnings, text);
        }
        let counts = self.source.counts();
        self.seen.model(Status {
            threads: Vec::new(),
            elapsed: Some(self.started.elapsed()),
            lost_samples: counts.lost_samples,
            lost_side_band: counts.lost_side_band,
            throttles: counts.throttles,
            warnings: self.warnings.iter().cloned().collect(),
            facts: Vec::new(),
        })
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
        self.seen.forget_unused();
        self.source.machine.symbolizer.forget_unused();
    }

    fn note_missing_symbols(&mut self) {
        for warning in self.source.machine.symbolizer.warnings() {
            warn(&mut self.warnings, warning.to_string());
        }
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
