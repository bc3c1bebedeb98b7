//! What follows a window: its counts go into the store, old ones go out, and binaries that are
//! ready get optimised.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;

use prec_kernel_abi::side_band::BuildId;

use super::config::Config;
use super::fold::{Build, Fold, Unsaved};
use super::journal::Journal;
use super::optimizer::{self, Scheduler};
use super::store::{Writer, now};
use crate::error::Result;
use crate::sys::host;

/// The most addresses and branches that wait in memory for room on the disk.
const MAX_UNSAVED: usize = 200_000;
/// A binary is copied once it has this fraction of the samples that it needs.
const COPY_SHARE: u64 = 20;

pub(super) struct Saver {
    // The job goes first, so that it has ended when the store's lock is released.
    optimizer: Scheduler,
    writer: Writer,
    unsaved: BTreeMap<BuildId, Unsaved>,
}

impl Saver {
    pub fn open(directory: &Path, journal: &mut Journal) -> Result<Self> {
        let writer = Writer::open(directory, journal)?;
        Ok(Self { optimizer: Scheduler::default(), writer, unsaved: BTreeMap::new() })
    }

    pub fn directory(&self) -> &Path {
        self.writer.store.directory()
    }

    pub fn forget_failures(&mut self) {
        self.optimizer.forget_failures();
    }

    /// Ends a window, which has no `fold` if it could not be sampled. Gives a line about it.
    pub fn save(
        &mut self,
        fold: Option<Fold>,
        config: &Config,
        journal: &mut Journal,
    ) -> Result<String> {
        self.writer.check()?;
        let mut status = "the last window could not be sampled".to_owned();
        let mut files = Vec::new();
        if let Some(mut fold) = fold {
            let builds = std::mem::take(&mut fold.builds);
            status = format!(
                "the last window had {} samples, in {} binaries",
                fold.totals.samples,
                builds.len()
            );
            for (id, Build { unsaved, file, .. }) in builds {
                self.unsaved.entry(id).or_default().merge(unsaved);
                files.extend(file.map(|file| (id, file)));
            }
            let state = &mut self.writer.state;
            (state.branch_stacks, state.event) = (fold.has_branches(), fold.event);
            state.totals.merge(fold.totals);
        }
        self.save_counts(journal);
        for (id, file) in files.iter().filter(|_| config.copy_binaries) {
            self.save_copy(id, file, config).unwrap_or_else(|error| journal.warn(error));
        }
        self.tidy(config, journal);
        self.optimizer.start_next(config, &self.writer, journal);

        let state = &mut self.writer.state;
        (state.host, state.min_samples) = (host::name(), config.min_samples);
        (state.windows, state.last_window) = (state.windows.saturating_add(1), now());
        state.warnings = journal.warnings();
        self.writer.save_state().unwrap_or_else(|error| journal.warn(error));
        journal.end_window();
        Ok(status)
    }

    /// What finds no room is tried again after the next window.
    fn save_counts(&mut self, journal: &mut Journal) {
        self.unsaved.retain(|id, Unsaved { summary, counts }| {
            self.writer.add(id, summary, counts, journal).map_err(|it| journal.warn(it)).is_err()
        });
        if self
            .unsaved
            .values()
            .map(|it| it.counts.addresses.len() + it.counts.branches.len())
            .sum::<usize>()
            > MAX_UNSAVED
        {
            journal.warn("the samples that could not be written are dropped, to save memory");
            self.unsaved.clear();
        }
    }

    fn save_copy(&mut self, id: &BuildId, file: &File, config: &Config) -> Result<()> {
        let is_hot = self.writer.samples(id) > config.min_samples / COPY_SHARE;
        // Without room to spare, the copy would soon be dropped, and made again.
        let fits = |size: u64| self.writer.size() + size <= config.max_size / 4 * 3;
        if is_hot
            && !self.writer.store.copy(id).exists()
            && file.metadata().is_ok_and(|it| fits(it.len()))
        {
            self.writer.add_copy(id, file)?;
        }
        Ok(())
    }

    fn tidy(&mut self, config: &Config, journal: &mut Journal) {
        let wanted: Vec<_> = optimizer::allowed(config, journal).iter().map(|it| it.0).collect();
        let tidied = self.writer.tidy(config, &wanted, now(), journal);
        tidied.unwrap_or_else(|error| journal.warn(error));
    }

    /// Goes on to the next binary if one is done. Says whether one is being optimised.
    pub fn tend_optimizer(&mut self, config: &Config, journal: &mut Journal) -> bool {
        if self.optimizer.collect(config, &mut self.writer, journal) {
            self.tidy(config, journal);
            self.optimizer.start_next(config, &self.writer, journal);
        }
        self.optimizer.is_busy()
    }
}
