//! Sorting samples into the binaries that they belong to.

use std::sync::Arc;

use prec_kernel_abi::attr::{Attr, BranchSampleType, SampleType};
use prec_kernel_abi::sample;
use rustc_hash::FxHashMap;

use super::{Branch, Counts, OUTSIDE, Taken};
use crate::process::{AddressSpace, Object, ObjectKind};
use crate::sample::{Mode, Sample, Visitor};

const PAGE_SIZE: u64 = 4096;
const CACHED_PAGES: usize = 1024;
const NO_FILE: usize = usize::MAX;
/// The lowest bit of a branch entry's flags.
const MISPREDICTED: u64 = 1;

/// An event, as far as a [`Tally`] cares.
#[derive(Clone, Debug)]
pub(crate) struct Sampler {
    name: Arc<str>,
    has_every_branch: bool,
}

impl Sampler {
    pub fn new(name: &str, attr: &Attr) -> Self {
        // Between two entries of a filtered stack, such as one of calls, code did not run straight.
        let has_every_branch = attr.sample_type.contains(SampleType::BRANCH_STACK)
            && attr.branch_sample_type.contains(BranchSampleType::ANY)
            && !attr.branch_sample_type.contains(BranchSampleType::CALL_STACK);
        Self { name: name.into(), has_every_branch }
    }

    pub fn has_every_branch(&self) -> bool {
        self.has_every_branch
    }
}

/// An index into [`Tally::files`], and an offset in that file.
#[derive(Clone, Copy)]
struct Spot {
    file: usize,
    offset: u64,
}

const NOWHERE: Spot = Spot { file: NO_FILE, offset: OUTSIDE };

impl Spot {
    fn offset_in(self, file: usize) -> u64 {
        if self.file == file { self.offset } else { OUTSIDE }
    }
}

/// Where a page of one version of an address space starts.
#[derive(Clone, Copy)]
struct Page {
    key: (u64, u64),
    start: Spot,
}

struct File {
    object: Arc<Object>,
    counts: Counts,
    last_event: Option<Arc<str>>,
    /// The number of the last sample that was counted here.
    last_sample: u64,
}

/// The counts of every file that samples fall in. All its tasks must come from one `Processes`.
#[derive(Default)]
pub(crate) struct Tally<'a> {
    /// For each event; `None` leaves it out.
    samplers: &'a [Option<Sampler>],
    files: Vec<File>,
    by_object: FxHashMap<u64, usize>,
    pages: Vec<Option<Page>>,
    samples: u64,
}

impl Visitor<'_> for Tally<'_> {
    /// Counts a sample once, whatever its period, as perf2bolt does.
    #[inline]
    fn visit(&mut self, &Sample { event, mode, task, fields, .. }: &Sample) {
        let Some(sampler) = &self.samplers[event] else { return };
        self.samples += 1;
        if sampler.has_every_branch && mode != Mode::Foreign {
            self.add_branches(sampler, fields.branches, task.user);
        }
        if mode == Mode::User {
            let Spot { file, offset } = self.locate(fields.ip, task.user);
            if let Some(file) = self.files.get_mut(file) {
                file.count_once(self.samples, sampler);
                *file.counts.addresses.entry(offset).or_default() += 1;
            }
        }
    }
}

impl<'a> Tally<'a> {
    pub fn new(samplers: &'a [Option<Sampler>]) -> Self {
        Self { samplers, ..Self::default() }
    }

    /// The number of samples added, in any code.
    pub fn samples(&self) -> u64 {
        self.samples
    }

    /// One binary comes several times if it was mapped by several paths.
    pub fn into_counts(self) -> impl Iterator<Item = (Arc<Object>, Counts)> {
        let sampled = self.files.into_iter().filter(|file| file.counts.samples > 0);
        sampled.map(|file| (file.object, file.counts))
    }

    /// `stack` has the newest branch first.
    fn add_branches(&mut self, sampler: &Sampler, stack: &[sample::Branch], space: &AddressSpace) {
        let mut next = NOWHERE;
        for entry in stack {
            let (from, to) = (entry.from.get(), entry.to.get());
            // The program goes on where the kernel interrupted it. Unused entries are zero.
            if (from | to).cast_signed() <= 0 {
                continue;
            }
            let (from, to) = (self.locate(from, space), self.locate(to, space));
            let taken = Taken { count: 1, mispredicts: entry.flags.get() & MISPREDICTED };
            let entering = Branch {
                from: from.offset_in(to.file),
                to: to.offset,
                until: next.offset_in(to.file),
            };
            self.add_branch(to.file, sampler, entering, taken);
            if from.file != to.file {
                let leaving = Branch { from: from.offset, to: OUTSIDE, until: OUTSIDE };
                self.add_branch(from.file, sampler, leaving, taken);
            }
            next = from;
        }
    }

    #[inline]
    fn add_branch(&mut self, file: usize, sampler: &Sampler, branch: Branch, taken: Taken) {
        if let Some(file) = self.files.get_mut(file) {
            file.counts.branch_samples += u64::from(file.count_once(self.samples, sampler));
            file.counts.branches.entry(branch).or_default().add(taken);
        }
    }

    #[inline]
    fn locate(&mut self, address: u64, space: &AddressSpace) -> Spot {
        let key = (space.version(), address / PAGE_SIZE);
        let slot = (key.0.wrapping_mul(0x9e37_79b9) ^ key.1) as usize % CACHED_PAGES;
        match self.pages.get(slot) {
            Some(Some(Page { key: cached, start })) if *cached == key => {
                Spot { offset: start.offset.wrapping_add(address % PAGE_SIZE), ..*start }
            }
            _ => self.locate_slowly(address, space, slot),
        }
    }

    fn locate_slowly(&mut self, address: u64, space: &AddressSpace, slot: usize) -> Spot {
        let Some(mapping) = space.find(address) else { return NOWHERE };
        let object = &mapping.object;
        let file = if object.kind == ObjectKind::File && object.path.starts_with(b"/") {
            *self.by_object.entry(object.id).or_insert_with(|| {
                let (object, counts) = (Arc::clone(object), Counts::default());
                self.files.push(File { object, counts, last_event: None, last_sample: 0 });
                self.files.len() - 1
            })
        } else {
            NO_FILE
        };
        let spot = |address| Spot { file, offset: mapping.offset_of(address) };
        let first = address - address % PAGE_SIZE;
        let is_mapped = |end| space.find(end).is_some_and(|it| Arc::ptr_eq(it, mapping));
        if is_mapped(first) && is_mapped(first + (PAGE_SIZE - 1)) {
            self.pages.resize(CACHED_PAGES, None);
            let key = (space.version(), address / PAGE_SIZE);
            self.pages[slot] = Some(Page { key, start: spot(first) });
        }
        spot(address)
    }
}

impl File {
    /// Gives false if this sample has been counted here already.
    #[inline]
    fn count_once(&mut self, sample: u64, sampler: &Sampler) -> bool {
        if std::mem::replace(&mut self.last_sample, sample) == sample {
            return false;
        }
        self.counts.samples += 1;
        if !self.last_event.as_ref().is_some_and(|last| Arc::ptr_eq(last, &sampler.name)) {
            if !self.counts.events.contains(&*sampler.name) {
                self.counts.events.insert(sampler.name.to_string());
            }
            self.last_event = Some(Arc::clone(&sampler.name));
        }
        true
    }
}
