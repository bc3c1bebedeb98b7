//! Weighted stacks, as a recording and a live capture both give them.

use std::ops::AddAssign;
use std::sync::Arc;
use std::time::Duration;

use crate::profile::{Frame, Origin, Profile, ThreadTimes};

/// Live samples fade, so neither number need be whole.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Amount {
    pub period: f64,
    pub samples: f64,
}

impl AddAssign for Amount {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.period += other.period;
        self.samples += other.samples;
    }
}

impl Amount {
    pub fn percent_of(self, whole: f64) -> f64 {
        if whole > 0.0 { 100.0 * self.period / whole } else { 0.0 }
    }
}

#[derive(Default)]
pub(crate) struct Samples {
    pub frames: Vec<Frame>,
    /// There is at least one.
    pub events: Vec<Event>,
    pub status: Status,
    /// Each stack's indices into `frames`, innermost first, in one block for the cache's sake.
    pub(super) steps: Vec<u32>,
}

/// Twins on different kinds of core are one event.
#[derive(Clone, Default)]
pub(crate) struct Event {
    pub name: String,
    pub has_callers: bool,
    /// All that were taken, however much they have faded.
    pub samples: u64,
    /// The period that is 100%. It includes the samples that a filter left out.
    pub whole: f64,
    pub(super) threads: Vec<Thread>,
}

#[derive(Clone, Default)]
pub(crate) struct Status {
    /// Only live samples have it.
    pub elapsed: Option<Duration>,
    pub lost_samples: u64,
    pub lost_side_band: u64,
    pub throttles: u64,
    pub warnings: Vec<String>,
    /// What is known of the recording, each with its label.
    pub facts: Vec<(&'static str, String)>,
    /// Only a recording of `--wall` has any.
    pub threads: Vec<ThreadTimes>,
}

#[derive(Clone)]
pub(super) struct Thread {
    pub origin: Arc<Origin>,
    pub stacks: Vec<Stack>,
}

/// Its frames are a range of the steps, which is never empty.
#[derive(Clone, Copy)]
pub(super) struct Stack {
    pub start: usize,
    pub end: usize,
    pub amount: Amount,
}

impl Event {
    pub fn new(name: &str, has_callers: bool) -> Self {
        Self { name: name.into(), has_callers, ..Self::default() }
    }

    pub fn name_twin(&mut self, name: &str) {
        self.name += &format!(" + {name}");
    }
}

impl Samples {
    pub fn new(frames: Vec<Frame>, events: Vec<Event>, status: Status) -> Self {
        Self { frames, events, status, steps: Vec::new() }
    }

    /// Without `callers`, the profile was read without its call chains.
    pub fn of(profile: &Profile, callers: bool) -> Self {
        let mut this = Self::new(profile.frames().to_vec(), Vec::new(), status_of(profile));
        let (all, mut places) = (profile.events(), Vec::<usize>::new());
        let stacks = all.iter().flat_map(|event| event.stacks());
        this.steps.reserve(stacks.map(|stack| stack.frames.len()).sum());
        for event in all {
            let twin = all.iter().zip(&places).find(|(it, _)| it.is_twin_of(event));
            let place = twin.map_or(this.events.len(), |(_, &place)| place);
            match this.events.get_mut(place) {
                Some(twin) => twin.name_twin(&event.label),
                None => this.events.push(Event::new(&event.title(), false)),
            }
            places.push(place);
            let sum = &mut this.events[place];
            sum.has_callers |= callers
                && (event.has_call_chains || event.stacks().iter().any(|it| it.frames.len() > 1));
            sum.samples += event.samples();
            sum.whole += event.period() as f64 + event.filtered.period as f64;
            for stack in event.stacks() {
                let (period, samples) = (stack.period() as f64, stack.samples() as f64);
                let frames = stack.frames.iter().copied();
                this.add(place, &stack.origin, frames, Amount { period, samples });
            }
        }
        this
    }

    /// Add the stacks of one origin in a row. `frames` has at least one, the innermost first.
    pub fn add(
        &mut self,
        event: usize,
        origin: &Arc<Origin>,
        frames: impl Iterator<Item = u32>,
        amount: Amount,
    ) {
        let start = self.steps.len();
        self.steps.extend(frames);
        let (stack, threads) =
            (Stack { start, end: self.steps.len(), amount }, &mut self.events[event].threads);
        match threads.last_mut().filter(|last| Arc::ptr_eq(&last.origin, origin)) {
            Some(last) => last.stacks.push(stack),
            None => threads.push(Thread { origin: origin.clone(), stacks: vec![stack] }),
        }
    }
}

fn status_of(profile: &Profile) -> Status {
    let facts = &profile.facts;
    let facts = [
        ("Command", facts.command_line.as_ref().map(|words| words.join(" "))),
        ("Host", facts.host.clone()),
        ("Kernel", facts.kernel_release.clone()),
        ("Architecture", facts.architecture.clone()),
        ("Processor", facts.processor.clone()),
        ("CPUs", facts.online_cpus.map(|count| count.to_string())),
    ];
    Status {
        lost_samples: profile.lost_samples(),
        warnings: profile.warnings().to_vec(),
        facts: facts.into_iter().filter_map(|(label, text)| Some((label, text?))).collect(),
        threads: profile.threads.clone().unwrap_or_default(),
        ..Status::default()
    }
}
