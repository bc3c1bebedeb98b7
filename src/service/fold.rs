//! Folding samples into counts by build id, and getting hold of binaries while they still run.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;

use prec_kernel_abi::feature::EventDesc;
use prec_kernel_abi::side_band::{BuildId, FileId};

use super::store::{Summary, Totals};
use crate::binary::build_id;
use crate::binary::finder::Finder;
use crate::binary::origin::Origin;
use crate::binary::place::Place;
use crate::bolt::{Counts, Sampler, Tally};
use crate::process::{Object, Processes, Use};
use crate::sample::{Batch, Pass};
use crate::sys::{host, mapped_file};

/// The most binaries that one window holds open.
const MAX_FILES: usize = 256;

/// What a window has seen.
pub(super) struct Fold {
    pub event: String,
    /// One for each event. They differ only in their cgroups and PMUs.
    samplers: Vec<Option<Sampler>>,
    pub totals: Totals,
    pub builds: BTreeMap<BuildId, Build>,
    open_files: usize,
}

#[derive(Default)]
pub(super) struct Build {
    pub unsaved: Unsaved,
    /// The binary, if it is not at its path but could be reached through a process.
    pub file: Option<File>,
}

/// Samples of one build that are not in the store yet.
#[derive(Default)]
pub(super) struct Unsaved {
    pub summary: Summary,
    pub counts: Counts,
}

impl Unsaved {
    pub fn merge(&mut self, other: Self) {
        if self.summary.samples == 0 {
            *self = other;
        } else {
            self.summary.merge(other.summary);
            self.counts.merge(&other.counts);
        }
    }
}

impl Fold {
    pub fn new(events: &[EventDesc]) -> Self {
        let (first, (totals, builds)) = (&events[0], Default::default());
        let samplers = vec![Some(Sampler::new(&first.name, &first.attr)); events.len()];
        Self { event: first.name.clone(), samplers, totals, builds, open_files: 0 }
    }

    pub fn has_branches(&self) -> bool {
        self.samplers.iter().flatten().any(Sampler::has_every_branch)
    }

    pub fn add(&mut self, batch: Batch, now: u64) {
        let (machine, mut tally) = (batch.machine, Tally::new(&self.samplers));
        batch.visit(Pass::new(machine), &mut tally);
        self.totals.samples += tally.samples();
        for (object, counts) in tally.into_counts() {
            let path = object.path.strip_suffix(b" (deleted)").unwrap_or(&object.path);
            let path = String::from_utf8_lossy(path).into_owned();
            let FileId::BuildId(id) = object.file else {
                *self.totals.without_build_id.entry(path).or_default() += counts.samples;
                continue;
            };
            let Build { unsaved, file } = self.builds.entry(id).or_default();
            let at_path = unsaved.summary.at_path || build_id_at(path.as_ref()) == Some(id);
            if at_path {
                *file = None;
            } else if file.is_none() && self.open_files < MAX_FILES {
                *file = open_through_process(&object, id, &machine.processes);
                self.open_files += usize::from(file.is_some());
            }
            let summary = Summary {
                paths: vec![path],
                at_path,
                first_seen: now,
                last_seen: now,
                events: counts.events.clone(),
                samples: counts.samples,
                branch_samples: counts.branch_samples,
            };
            unsaved.merge(Unsaved { summary, counts });
        }
    }
}

pub(super) fn build_id_at(path: &Path) -> Option<BuildId> {
    build_id::of_file(&mapped_file::open_regular(path).ok()?)
}

fn open_through_process(object: &Object, id: BuildId, processes: &Processes) -> Option<File> {
    let place = |it: &Use| Place { pid: it.pid as u32, range: it.range.clone() };
    let places: Vec<_> = processes.current_uses(object).iter().map(place).collect();
    let origin = Origin { host: Some(host::name()), ..Origin::default() };
    let found = Finder::new(origin, None, None, None).binary(&object.path, object.file, &places);
    // The search ends at debug files, which are no substitute.
    let path = Some(found.ok()?.elf.path).filter(|it| it.extension() != Some("debug".as_ref()))?;
    mapped_file::open_regular(&path).ok().filter(|file| build_id::of_file(file) == Some(id))
}

#[cfg(test)]
mod tests {
    use prec_kernel_abi::attr::{Attr, BranchSampleType, SampleType};
    use prec_kernel_abi::record::{encode, misc, record_type};
    use prec_kernel_abi::side_band::{Mmap, SideBand};

    use super::*;
    use crate::bolt::{Branch, OUTSIDE, Taken};
    use crate::data::read::Events;
    use crate::sample::Machine;
    use crate::service::journal::Journal;
    use crate::service::saver::Saver;
    use crate::service::{Config, Store};

    /// Above the kernel's limit, so no process has it.
    const PID: i32 = 1 << 30;

    fn map(processes: &mut Processes, path: &str, start: u64, file: FileId) {
        let mmap = Mmap {
            cpu_mode: misc::USER,
            executable: true,
            pid: PID,
            tid: PID,
            start,
            length: 0x1000,
            file_offset: 0x2000,
            file,
            protection: 0,
            flags: 0,
            path: path.as_bytes(),
        };
        processes.apply(0, &SideBand::Mmap(mmap));
    }

    /// The newest branch comes first.
    fn sample(ip: u64, branches: &[[u64; 3]], out: &mut Vec<u8>) {
        let words = [ip, PID as u64 * 0x1_0000_0001, 1, branches.len() as u64];
        let words = words.iter().chain(branches.as_flattened());
        encode(record_type::SAMPLE, misc::USER, out, |out| {
            out.extend(words.flat_map(|word| word.to_le_bytes()));
        });
    }

    #[test]
    fn branch_stacks_reach_the_store_and_add_up() {
        let [program, library] = [1, 2].map(|byte| BuildId::new(&[byte; 20]).unwrap());
        let mut machine = Machine::new(Default::default(), Origin::default()).unwrap();
        map(&mut machine.processes, "/made/up", 0x10000, FileId::BuildId(program));
        map(&mut machine.processes, "/made/up.so (deleted)", 0x20000, FileId::BuildId(library));
        map(&mut machine.processes, "/made/nameless", 0x30000, FileId::None);
        let mut records = Vec::new();
        sample(0x20008, &[[0x10040, 0x20000, 0], [0x10010, 0x10030, 1]], &mut records);
        sample(0x30000, &[], &mut records);
        let attr = Attr {
            sample_type: SampleType::IP
                | SampleType::TID
                | SampleType::TIME
                | SampleType::BRANCH_STACK,
            branch_sample_type: BranchSampleType::ANY | BranchSampleType::USER,
            ..Attr::default()
        };

        let events =
            Events::new(vec![EventDesc { name: "cycles:u".into(), attr, ids: Vec::new() }])
                .unwrap();
        let batch = || Batch::new(&machine, &events, records.clone());

        let directory = tempfile::tempdir().unwrap();
        let journal = &mut Journal::new(|message| panic!("{message:?}"));
        let mut saver = Saver::open(directory.path(), journal).unwrap();
        // Enough windows for their frames to be joined along the way.
        for _ in 0..150 {
            let mut fold = Fold::new(&events);
            (0..2).for_each(|_| fold.add(batch(), crate::service::now()));
            saver.save(Some(fold), &Config::default(), journal).unwrap();
        }

        let store = Store::open(directory.path()).unwrap();
        let counts = |id| store.counts(id, &mut |error| panic!("{error}")).unwrap().unwrap();
        let expected = |addresses: &[(u64, u64)], branches: &[([u64; 3], u64)]| Counts {
            events: ["cycles:u".to_owned()].into(),
            samples: 300,
            branch_samples: 300,
            addresses: addresses.iter().copied().collect(),
            branches: (branches.iter())
                .map(|&([from, to, until], mispredicts)| {
                    (Branch { from, to, until }, Taken { count: 300, mispredicts })
                })
                .collect(),
        };
        let branches = [([0x2010, 0x2030, 0x2040], 300), ([0x2040, OUTSIDE, OUTSIDE], 0)];
        assert_eq!(counts(&program), expected(&[], &branches));
        assert_eq!(
            counts(&library),
            expected(&[(0x2008, 300)], &[([OUTSIDE, 0x2000, OUTSIDE], 0)])
        );
        let file = directory.path().join(format!("builds/{program}/counts.zst"));
        let text = zstd::decode_all(File::open(file).unwrap()).unwrap();
        assert!(text.iter().filter(|&&byte| byte == b'{').count() < 100, "no frames were joined");
        let state = store.state().unwrap().unwrap();
        assert!(state.branch_stacks);
        assert_eq!(state.totals.without_build_id, [("/made/nameless".to_owned(), 300)].into());
    }
}
