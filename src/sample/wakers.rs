//! Who ended each wait of a recording of `--wall`.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use zerocopy::IntoBytes;

use super::address::Mode;
use super::attributed::{Sample, Visitor};
use super::attributor::Pass;
use super::call_site::{is_plumbing, is_threads_own_work, is_waking};
use super::frame::StackFrame;
use super::machine::Machine;
use super::schedule::{Decoder, State};
use super::symbols::Symbols;
use super::wall::Wall;
use crate::data::read::Recording;
use crate::error::Result;
use crate::event::wall::{HARD_INTERRUPT, SOFT_INTERRUPT};

/// The variants are in the order of how much they say, since a wake-up has several samples.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Waker {
    Thread {
        function: Option<String>,
        name: String,
        tid: i32,
    },
    /// With the kernel function that it woke the thread for.
    Interrupt(Option<String>),
}

impl Waker {
    /// The thread and its function, or the interrupt.
    pub fn whole(&self) -> String {
        match self {
            Self::Thread { function: Some(function), name, tid } => {
                format!("{name} ({tid}) in {function}")
            }
            _ => self.code(),
        }
    }

    /// The same, with all threads that run one function as one.
    pub fn code(&self) -> String {
        match self {
            Self::Thread { function: Some(function), .. } => function.clone(),
            Self::Thread { tid: ..=0, .. } => "[outside the container]".to_owned(),
            Self::Thread { name, tid, .. } if *name == format!(":{tid}") => format!("thread {tid}"),
            Self::Thread { name, tid, .. } => format!("{name} ({tid})"),
            Self::Interrupt(Some(function)) => format!("[interrupt] {function}"),
            Self::Interrupt(None) => "[interrupt]".to_owned(),
        }
    }
}

/// A blocked span: its thread, its start and its end.
type Wait = (i32, u64, u64);

#[derive(Default)]
pub(crate) struct Wakers {
    /// In order, with indices into `distinct`.
    by_wait: Vec<(Wait, u32)>,
    pub distinct: Vec<Arc<Waker>>,
}

impl Wakers {
    /// Works on rayon's current pool.
    pub fn of(recording: &Recording, machine: &Machine, wall: &Wall) -> Result<Self> {
        let decoder = &Decoder::of(recording);
        let start = || {
            let (key, known, found) = Default::default();
            Finder { wall, decoder, symbols: Symbols::new(machine), key, known, found }
        };
        let pass = Pass { callers: true, ..Pass::new(machine) };
        let finders = pass.in_parallel(recording, start, |_| ())?.visitors;
        let mut distinct: Vec<_> =
            finders.iter().flat_map(|it| it.known.values()).cloned().collect();
        distinct.sort_unstable();
        distinct.dedup();
        let number = |(wait, waker): (Wait, Arc<Waker>)| {
            (wait, distinct.partition_point(|it| *it < waker) as u32)
        };
        let found: Vec<_> = finders.into_iter().map(|finder| finder.found).collect();
        let mut by_wait: Vec<_> = found.into_par_iter().flatten().map(number).collect();
        by_wait.par_sort_unstable_by_key(|&(wait, waker)| (wait, u32::MAX - waker));
        by_wait.dedup_by_key(|it| it.0);
        Ok(Self { by_wait, distinct })
    }

    /// An index into `distinct`, for the span in which a thread was blocked at `time`.
    pub fn of_wait(&self, tid: i32, time: u64) -> Option<u32> {
        let begun =
            self.by_wait.partition_point(|&((other, start, _), _)| (other, start) <= (tid, time));
        let &((other, _, end), waker) = self.by_wait[..begun].last()?;
        (other == tid && time < end).then_some(waker)
    }
}

struct Finder<'m> {
    wall: &'m Wall,
    decoder: &'m Decoder<'m>,
    symbols: Symbols<'m>,
    /// The sample's thread, its kind of interrupt, and its chain.
    key: Vec<u8>,
    known: FxHashMap<Box<[u8]>, Arc<Waker>>,
    found: Vec<(Wait, Arc<Waker>)>,
}

impl<'m> Visitor<'m> for Finder<'m> {
    fn visit(&mut self, sample: &Sample<'_, 'm>) {
        let Some(wait) = self.wait_ended_by(sample) else { return };
        // Every tracepoint has its flags in this byte.
        let flags = sample.fields.raw.get(2).map_or(0, |&flags| u64::from(flags));
        let interrupt = flags & (HARD_INTERRUPT | SOFT_INTERRUPT);
        let head = [sample.fields.identity.tid as u64, sample.task.during.first, interrupt];
        self.key.clear();
        self.key.extend_from_slice(head.as_bytes());
        self.key.extend_from_slice(sample.chain.as_bytes());
        let waker = self.known.get(&self.key[..]).cloned().unwrap_or_else(|| {
            let waker = Arc::new(self.waker(sample, interrupt));
            self.known.insert(self.key[..].into(), Arc::clone(&waker));
            waker
        });
        self.found.push((wait, waker));
    }
}

impl<'m> Finder<'m> {
    fn wait_ended_by(&self, sample: &Sample) -> Option<Wait> {
        let Wall { helpers, schedule, .. } = self.wall;
        let event = Some(sample.event).filter(|event| helpers.contains(event))?;
        let tid = schedule.inner_tid(self.decoder.woken_in(event, sample.fields.raw)?)?;
        let spans = &schedule.thread(tid)?.spans;
        let [.., blocked, next] = &spans[..spans.partition_point(|it| it.start <= sample.time())]
        else {
            return None;
        };
        (blocked.state == State::Blocked && next.state == State::Runnable).then_some((
            tid,
            blocked.start,
            blocked.end,
        ))
    }

    fn waker(&mut self, sample: &Sample<'_, 'm>, interrupt: u64) -> Waker {
        let (mut kernel, mut function) = (Vec::new(), None);
        for address in sample.call_chain() {
            let frame = sample.frame(address);
            let name = self.symbols.name(frame, sample.time()).map(str::to_owned);
            if address.mode == Mode::Kernel {
                kernel.extend(name);
            } else if function.is_none() {
                function = self.unless_plumbing(frame, name);
            }
        }
        let kernel = || kernel.iter().map(String::as_str);
        let has_kernel_chain = sample.call_chain().any(|it| it.mode == Mode::Kernel);
        if interrupt & HARD_INTERRUPT != 0
            || (interrupt != 0 && has_kernel_chain && !is_threads_own_work(kernel()))
        {
            return Waker::Interrupt(kernel().find(|it| !is_waking(it)).map(str::to_owned));
        }
        let name = String::from_utf8_lossy(&sample.task.name).into_owned();
        Waker::Thread { function, name, tid: sample.fields.identity.tid }
    }

    fn unless_plumbing(&mut self, frame: StackFrame, name: Option<String>) -> Option<String> {
        let object = String::from_utf8_lossy(&frame.mapping()?.object.short_name()).into_owned();
        let start = self.symbols.nameless_start(frame).unwrap_or(frame.code().1);
        (!is_plumbing(&object, name.as_deref()))
            .then(|| name.unwrap_or_else(|| format!("{object}+{start:#x}")))
    }
}
