//! Choosing samples.

use std::ops::RangeInclusive;

use prec_kernel_abi::sample::SampleId;
use rustc_hash::FxHashMap;

use super::address::{Address, Mode};
use super::attributed::Member;
use super::frame::{StackFrame, UNKNOWN};
use super::schedule::State;
use crate::process::{Mapping, Snapshot};
use crate::sys::CpuMap;

/// A sample passes if it matches every list that is not empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Filter {
    pub pids: Vec<u32>,
    pub tids: Vec<u32>,
    pub thread_names: Vec<String>,
    /// Paths or short names of the object that holds the sample's `ip`.
    pub objects: Vec<String>,
    pub cpus: CpuMap,
    /// In nanoseconds.
    pub times: Vec<RangeInclusive<u64>>,
}

impl Filter {
    #[inline]
    pub fn accepts_time_and_cpu(&self, sample: &SampleId) -> bool {
        (self.cpus.is_empty() || self.cpus.contains(sample.cpu))
            && any_or_empty(&self.times, |range| range.contains(&sample.time))
    }

    /// Like [`Self::accepts_time_and_cpu`], but a wait keeps the part of it that is in the times.
    #[inline]
    pub(super) fn clip(&self, member: &mut Member, sample: &SampleId) -> bool {
        let wait = member.moment.as_mut().filter(|it| it.state != State::Running);
        let Some(wait) = wait.filter(|_| !self.times.is_empty()) else {
            return self.accepts_time_and_cpu(sample);
        };
        let (start, end) = (wait.start, wait.start.saturating_add(member.period));
        let parts = self.times.iter().map(|it| start.max(*it.start())..end.min(*it.end()));
        let parts = parts.filter(|part| !part.is_empty());
        wait.start = parts.clone().map(|part| part.start).min().unwrap_or(start);
        member.period = parts.map(|part| part.end - part.start).sum::<u64>().min(member.period);
        member.period > 0 && (self.cpus.is_empty() || self.cpus.contains(sample.cpu))
    }

    #[inline]
    pub fn accepts_thread(&self, sample: &SampleId, task: &Snapshot) -> bool {
        any_or_empty(&self.pids, |&pid| pid == sample.pid as u32)
            && any_or_empty(&self.tids, |&tid| tid == sample.tid as u32)
            && any_or_empty(&self.thread_names, |name| name.as_bytes() == &*task.name)
    }
}

/// One thread's way to apply a filter.
pub(super) struct Sieve<'a> {
    pub filter: &'a Filter,
    /// Whether each object that was met is one of the filter's, by id.
    objects: FxHashMap<u64, bool>,
}

impl<'a> Sieve<'a> {
    /// Gives `None` if every sample would pass.
    pub fn new(filter: &'a Filter) -> Option<Self> {
        (*filter != Filter::default()).then(|| Self { filter, objects: FxHashMap::default() })
    }

    /// Looks at the thread and the code. `ip` is the sample's own address.
    pub fn accepts(&mut self, sample: &SampleId, ip: Address, task: &Snapshot) -> bool {
        self.filter.accepts_thread(sample, task)
            && (self.filter.objects.is_empty() || self.accepts_code(ip, task))
    }

    fn accepts_code(&mut self, ip: Address, task: &Snapshot) -> bool {
        let mut names = self.filter.objects.iter().map(String::as_bytes);
        match StackFrame::at(ip, task, Mode::User).mapping() {
            Some(Mapping { object, .. }) => *self.objects.entry(object.id).or_insert_with(|| {
                names.any(|name| object.long_name() == name || object.short_name() == name)
            }),
            None => names.any(|name| name == UNKNOWN.as_bytes()),
        }
    }
}

#[inline]
fn any_or_empty<T>(list: &[T], matches: impl FnMut(&T) -> bool) -> bool {
    list.is_empty() || list.iter().any(matches)
}
