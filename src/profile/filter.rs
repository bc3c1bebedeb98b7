//! Choosing samples.

use std::ops::RangeInclusive;

use prec_kernel_abi::sample::SampleId;

use super::{Address, Mode};
use crate::process::{Object, Snapshot};
use crate::sys::CpuMap;

/// What perf calls code that is in no mapping.
pub(crate) const UNKNOWN: &str = "[unknown]";

/// A sample passes if it matches every list that is not empty.
#[derive(Clone, Debug, Default)]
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
    /// `ip` is the sample's own address.
    pub fn accepts(&self, sample: &SampleId, ip: Address, task: &Snapshot) -> bool {
        self.accepts_time_and_cpu(sample)
            && self.accepts_thread(sample, task)
            && self.accepts_code(ip, task)
    }

    #[inline]
    pub fn accepts_time_and_cpu(&self, sample: &SampleId) -> bool {
        (self.cpus.is_empty() || self.cpus.contains(sample.cpu))
            && any_or_empty(&self.times, |range| range.contains(&sample.time))
    }

    #[inline]
    pub fn accepts_thread(&self, sample: &SampleId, task: &Snapshot) -> bool {
        any_or_empty(&self.pids, |&pid| pid == sample.pid as u32)
            && any_or_empty(&self.tids, |&tid| tid == sample.tid as u32)
            && any_or_empty(&self.thread_names, |name| name.as_bytes() == &*task.name)
    }

    pub fn accepts_code(&self, ip: Address, task: &Snapshot) -> bool {
        any_or_empty(&self.objects, |name| match ip.mapping(task, Mode::User) {
            Some(mapping) => is_called(&mapping.object, name.as_bytes()),
            None => name == UNKNOWN,
        })
    }
}

fn is_called(object: &Object, name: &[u8]) -> bool {
    object.long_name() == name || object.short_name() == name
}

#[inline]
fn any_or_empty<T>(list: &[T], matches: impl FnMut(&T) -> bool) -> bool {
    list.is_empty() || list.iter().any(matches)
}
