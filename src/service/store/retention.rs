//! What the store lets go of: builds that no longer run, and what does not fit.

use std::collections::BTreeMap;
use std::fs;

use prec_kernel_abi::side_band::BuildId;

use super::writer::{StoredBuild, Writer};
use crate::error::{Error, Result};
use crate::service::config::Config;
use crate::service::fold::build_id_at;
use crate::service::journal::Journal;

impl Writer {
    /// `wanted` are the builds on the allow-list. They do not expire, since their optimised
    /// binaries may be what runs now, and they are the last to make room.
    pub fn tidy(
        &mut self,
        config: &Config,
        wanted: &[BuildId],
        now: u64,
        journal: &mut Journal,
    ) -> Result<()> {
        let oldest = now.saturating_sub(config.max_age.as_millis() as u64);
        let expired = self.builds.iter().filter(|(_, it)| it.summary.last_seen < oldest);
        let mut unwanted: Vec<_> = expired.map(|(id, _)| *id).collect();
        let is_installed = |id: &BuildId| {
            self.builds[id].summary.paths.iter().any(|path| build_id_at(path.as_ref()) == Some(*id))
        };
        let old = superseded(&self.builds, config.keep_builds as usize);
        unwanted.extend(old.into_iter().filter(|id| !is_installed(id)));
        unwanted.iter().filter(|id| !wanted.contains(id)).try_for_each(|id| self.drop_build(id))?;
        self.make_fit(config.max_size, wanted, journal)
    }

    fn make_fit(&mut self, max_size: u64, wanted: &[BuildId], journal: &mut Journal) -> Result<()> {
        let mut size = self.size();
        if size <= max_size {
            return Ok(());
        }
        journal.warn(
            "the store is at `max_size`: dropping copies of binaries, then the coldest builds",
        );
        let mut coldest: Vec<_> = self.builds.keys().copied().collect();
        coldest.sort_by_cached_key(|id| (wanted.contains(id), self.samples(id)));
        let steps =
            [false, true].into_iter().flat_map(|all| coldest.iter().map(move |id| (id, all)));
        for (id, whole_build) in steps {
            if size <= max_size {
                break;
            }
            size -= self.builds[id].size;
            let copy = self.store.copy(id);
            if whole_build {
                self.drop_build(id)?;
            } else if copy.exists() {
                fs::remove_file(&copy).map_err(|error| Error::file("remove", &copy, error))?;
                self.measure(id);
            }
            size += self.builds.get(id).map_or(0, |entry| entry.size);
        }
        Ok(())
    }
}

/// The builds after whose last sample `newer` others first appeared at the same path. Builds that
/// run side by side, in containers, do not push each other out.
fn superseded(builds: &BTreeMap<BuildId, StoredBuild>, newer: usize) -> Vec<BuildId> {
    let mut arrivals = BTreeMap::<&str, Vec<u64>>::new();
    for StoredBuild { summary, .. } in builds.values() {
        arrivals.entry(summary.path()).or_default().push(summary.first_seen);
    }
    arrivals.values_mut().for_each(|times| times.sort_unstable_by(|a, b| b.cmp(a)));
    let is_old = |StoredBuild { summary, .. }: &StoredBuild| {
        arrivals[summary.path()].get(newer - 1).is_some_and(|&time| time > summary.last_seen)
    };
    builds.iter().filter(|(_, entry)| is_old(entry)).map(|(id, _)| *id).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_builds_that_have_stopped_running_are_superseded() {
        let id = |number| BuildId::new(&[number]).unwrap();
        let lives = [("/a", 0, 5), ("/a", 1, 99), ("/a", 10, 15), ("/a", 20, 99), ("/b", 0, 1)];
        let entry = |(path, first_seen, last_seen): (&str, _, _)| {
            let mut entry = StoredBuild::default();
            entry.summary.add_path(path);
            (entry.summary.first_seen, entry.summary.last_seen) = (first_seen, last_seen);
            entry
        };
        let builds = (0..).map(id).zip(lives.map(entry)).collect();
        assert_eq!(superseded(&builds, 1), [id(0), id(2)]);
        assert_eq!(superseded(&builds, 2), [id(0)]);
        assert_eq!(superseded(&builds, 3), []);
    }
}
