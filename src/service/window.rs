//! One window of sampling, from opening its events to its counts.

use prec_kernel_abi::attr::BranchSampleType;

use super::config::Config;
use super::fold::Fold;
use super::journal::Journal;
use super::store::now;
use crate::binary::origin::Origin;
use crate::error::Result;
use crate::event::{self, Rate};
use crate::record::options::Capture;
use crate::record::session::Prepared;
use crate::record::update::{Observer, Update};
use crate::record::{CLOCK_STANDS_IN, Target};
use crate::sample::{LiveSource, Machine};
use crate::sys::{CpuMap, cgroup};

pub(super) struct Window {
    source: LiveSource,
    fold: Fold,
}

impl Window {
    /// Gives `None` if none of the chosen cgroups exists now.
    pub fn open(config: &Config, journal: &mut Journal) -> Result<Option<Self>> {
        let exists = |name: &&String| cgroup::open(name).map_err(|it| journal.warn(it)).is_ok();
        let cgroups: Vec<_> = config.cgroups.iter().filter(exists).cloned().collect();
        if cgroups.is_empty() && !config.cgroups.is_empty() {
            return Ok(None);
        }
        let observer: &mut Observer = &mut |update| match update {
            // The service names the event that it got.
            Update::Notice(text) if !text.starts_with(CLOCK_STANDS_IN) => journal.warn(text),
            _ => {}
        };
        let mut prepare =
            |branches| Prepared::new(&capture(config, &cgroups, branches)?, None, observer);
        let prepared = prepare(true).or_else(|_| prepare(false))?;
        let machine = Machine::new(Default::default(), Origin::default())?;
        let source = LiveSource::start(prepared, machine, observer)?;
        Ok(Some(Self { fold: Fold::new(source.events()), source }))
    }

    pub fn fold(&self) -> &Fold {
        &self.fold
    }

    /// Folds what the rings hold. Call it often enough to meet short-lived processes alive.
    pub fn advance(&mut self) -> Result<()> {
        self.fold.add(self.source.fetch(&mut |_| ())?, now());
        self.source.forget_exited();
        Ok(())
    }

    pub fn close(mut self) -> Result<Fold> {
        self.fold.add(self.source.finish()?, now());
        self.fold.totals.lost = self.source.counts().lost_samples;
        Ok(self.fold)
    }
}

fn capture(config: &Config, cgroups: &[String], with_branches: bool) -> Result<Capture> {
    let mut capture = Capture::new(Target::system());
    for _ in 0..cgroups.len().max(1) {
        capture.groups.extend(event::parse("cycles:u")?);
    }
    for event in capture.groups.iter_mut().flat_map(|group| &mut group.events) {
        // Branches are exact anyway.
        event.highest_precision = !with_branches;
    }
    capture.cgroups = cgroups.to_vec();
    capture.rate = Some(Rate::Frequency(config.frequency));
    if with_branches {
        capture.branches = BranchSampleType::ANY | BranchSampleType::USER;
    }
    let sample_size = if with_branches { 1024 } else { 64 };
    let sizes = ring_sizes(config.frequency.saturating_mul(sample_size), CpuMap::online()?.len());
    [capture.ring_size, capture.tracking_ring_size] = sizes.map(Some);
    Ok(capture)
}

/// For samples and for the side-band. The usual rings would be most of the service's memory.
fn ring_sizes(bytes_per_second: u64, cpus: usize) -> [usize; 2] {
    const EACH_KIND: usize = 16 << 20;
    const LEAST: usize = 64 << 10;
    let most = 1 << (EACH_KIND / cpus.max(1)).max(LEAST).ilog2();
    let samples = bytes_per_second.clamp(256 << 10, 4 << 20).next_power_of_two() as usize;
    [samples.min(most), most.min(512 << 10)]
}

#[test]
fn rings_take_at_most_32_mib_up_to_256_cpus() {
    let kib = |cpus| ring_sizes(997 * 1024, cpus).map(|size| size >> 10);
    assert_eq!([2, 48, 256, 512].map(kib), [[1024, 512], [256, 256], [64, 64], [64, 64]]);
}
