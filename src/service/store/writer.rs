//! The service's side of the store.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use prec_kernel_abi::side_band::BuildId;

use super::counts_file::{self, FrameEncoder};
use super::lock::{self, Lock};
use super::{ATTEMPT_FILE, Attempt, BUILDS, COUNTS_FILE, STATE_FILE, State, Store, Summary};
use super::{VERSION, VERSION_FILE, VERSION_PREFIX};
use crate::bolt::Counts;
use crate::data::guard::refuse_planted_links;
use crate::data::staged::StagedPath;
use crate::error::{Error, ErrorKind, Result};
use crate::service::journal::Journal;

/// Unfinished files. Whatever a killed service leaves there goes at the next start.
const WORK: &str = "work";
/// A file's frames are joined when it has doubled, and has grown by at least this.
const MIN_GROWTH: u64 = 16 << 10;
const BLOCK: u64 = 4096;

pub(in crate::service) struct Writer {
    pub store: Store,
    pub state: State,
    lock: Lock,
    pub(super) builds: BTreeMap<BuildId, StoredBuild>,
    encoder: FrameEncoder,
}

#[derive(Default)]
pub(super) struct StoredBuild {
    pub summary: Summary,
    /// What its directory takes on disk.
    pub size: u64,
    /// The size of its counts when they were last one frame.
    joined_size: u64,
}

impl Writer {
    /// Makes the store if there is none, and repairs what a crash or a bad disk did to it.
    pub fn open(directory: &Path, journal: &mut Journal) -> Result<Self> {
        refuse_planted_links(&directory.join(super::lock::FILE))?;
        let is_new = is_unused(directory)?;
        if !is_new {
            // Before anything is written into a store that may be a later release's.
            Store::open(directory)?;
        }
        // What runs on a machine, and copies of its binaries, are not for every user.
        DirBuilder::new().recursive(true).mode(0o700).create(directory).map_err(|error| {
            Error::file("make", directory, error).or_remedy("choose a directory with --store")
        })?;
        let lock = Lock::take(directory).map_err(|it| {
            it.or_remedy("run as the store's owner, or choose another with --store")
        })?;
        let store = Store { directory: directory.to_owned() };
        let state = store.state().map_err(|error| journal.warn(error)).ok().flatten();
        let (state, builds, encoder) =
            (state.unwrap_or_default(), BTreeMap::new(), FrameEncoder::new());
        let mut this = Self { store, state, lock, builds, encoder };
        remove(&directory.join(WORK))?;
        if is_new {
            let line = format!("{VERSION_PREFIX}{VERSION}\n");
            this.replace(&directory.join(VERSION_FILE), true, |it| it.write_all(line.as_bytes()))?;
        }
        for id in this.store.builds()? {
            this.load(id, journal).unwrap_or_else(|error| journal.warn(error));
        }
        Ok(this)
    }

    fn load(&mut self, id: BuildId, journal: &mut Journal) -> Result<()> {
        let path = self.counts_path(&id);
        let contents = counts_file::read(&path, None)?;
        let is_damaged = contents.damaged + contents.unfinished > 0;
        if is_damaged {
            journal.warn(contents.damage(&path));
        }
        let Some(summary) = contents.summary else { return self.drop_build(&id) };
        self.builds.insert(id, StoredBuild { summary, size: 0, joined_size: contents.first_frame });
        self.measure(&id);
        if is_damaged { self.join_frames(&id) } else { Ok(()) }
    }

    pub fn check(&self) -> Result<()> {
        let cause = || format!("the store {} was removed or moved", self.store.directory.display());
        let error = || Error::new(ErrorKind::NotFound, cause()).remedy("start the service again");
        self.lock.is_in_place().then_some(()).ok_or_else(error)
    }

    pub fn samples(&self, id: &BuildId) -> u64 {
        self.builds.get(id).map_or(0, |entry| entry.summary.samples)
    }

    fn counts_path(&self, id: &BuildId) -> PathBuf {
        self.store.build_directory(id).join(COUNTS_FILE)
    }

    /// If this fails, the store is as it was.
    pub fn add(
        &mut self,
        id: &BuildId,
        summary: &Summary,
        counts: &Counts,
        journal: &mut Journal,
    ) -> Result<()> {
        let (directory, path) = (self.store.build_directory(id), self.counts_path(id));
        let size = fs::create_dir_all(&directory)
            .and_then(|()| self.encoder.append(&path, summary, counts));
        let size = size.map_err(|error| {
            // This works only if it is empty.
            let _ = fs::remove_dir(&directory);
            self.cannot_write(error)
        })?;
        let entry = self
            .builds
            .entry(*id)
            .or_insert(StoredBuild { joined_size: size, ..StoredBuild::default() });
        entry.summary.merge(summary.clone());
        if size > entry.joined_size + entry.joined_size.max(MIN_GROWTH) {
            // After a failure, it waits for the next doubling.
            entry.joined_size = size;
            self.join_frames(id).unwrap_or_else(|error| journal.warn(error));
        }
        self.measure(id);
        Ok(())
    }

    fn join_frames(&mut self, id: &BuildId) -> Result<()> {
        let (path, mut counts) = (self.counts_path(id), Counts::default());
        let summary = counts_file::read(&path, Some(&mut counts))?.summary.unwrap_or_default();
        let frame = self.encoder.frame(&summary, &counts).map_err(|it| self.cannot_write(it))?;
        self.replace(&path, true, |file| file.write_all(&frame))?;
        self.builds.insert(*id, StoredBuild { summary, size: 0, joined_size: frame.len() as u64 });
        self.measure(id);
        Ok(())
    }

    pub fn add_copy(&mut self, id: &BuildId, mut binary: &File) -> Result<()> {
        self.replace(&self.store.copy(id), true, |file| {
            io::Seek::rewind(&mut binary)?;
            io::copy(&mut binary, file).map(drop)
        })?;
        self.measure(id);
        Ok(())
    }

    /// Notes an attempt to optimise a build, and takes its output if there is one.
    pub fn add_attempt(
        &mut self,
        id: &BuildId,
        attempt: &Attempt,
        output: Option<&Path>,
    ) -> Result<()> {
        if let Some(output) = output {
            let moved = StagedPath(output.to_owned()).publish_durably(&self.store.optimized(id));
            moved.map_err(|error| self.cannot_write(error))?;
        }
        let saved = self.save_json(&self.store.build_directory(id).join(ATTEMPT_FILE), attempt);
        self.measure(id);
        saved
    }

    pub fn save_state(&self) -> Result<()> {
        self.save_json(&self.store.directory.join(STATE_FILE), &self.state)
    }

    fn save_json(&self, path: &Path, value: &impl serde::Serialize) -> Result<()> {
        self.replace(path, false, |file| {
            file.write_all((serde_json::to_string_pretty(value)? + "\n").as_bytes())
        })
    }

    /// A directory on the store's file system, for files that are not finished.
    pub fn work_directory(&self) -> Result<PathBuf> {
        let path = self.store.directory.join(WORK);
        fs::create_dir_all(&path).map(|()| path).map_err(|error| self.cannot_write(error))
    }

    /// With `durable`, a power cut leaves either the old contents or the new.
    fn replace(
        &self,
        path: &Path,
        durable: bool,
        fill: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> Result<()> {
        let staged = StagedPath(self.work_directory()?.join("partial"));
        let outcome = File::create(&staged.0).and_then(|mut file| {
            fill(&mut file)?;
            if durable { staged.publish_durably(path) } else { staged.publish(path) }
        });
        outcome.map_err(|error| self.cannot_write(error))
    }

    fn cannot_write(&self, error: io::Error) -> Error {
        Error::file("write to the store", &self.store.directory, error)
    }

    pub(super) fn drop_build(&mut self, id: &BuildId) -> Result<()> {
        self.builds.remove(id);
        remove(&self.store.build_directory(id))
    }

    pub(super) fn measure(&mut self, id: &BuildId) {
        if let Some(entry) = self.builds.get_mut(id) {
            let directory = self.store.build_directory(id);
            let files = fs::read_dir(directory).into_iter().flatten().flatten();
            entry.size = BLOCK + files.map(|file| blocks(file.metadata())).sum::<u64>();
        }
    }

    /// What the store takes on disk, without unfinished files.
    pub fn size(&self) -> u64 {
        let own = ["", VERSION_FILE, STATE_FILE, BUILDS, WORK];
        let own = own.map(|name| blocks(self.store.directory.join(name).metadata()).max(BLOCK));
        own.into_iter().chain(self.builds.values().map(|entry| entry.size)).sum()
    }
}

fn blocks(metadata: io::Result<fs::Metadata>) -> u64 {
    metadata.map_or(0, |file| file.len().next_multiple_of(BLOCK))
}

/// Refuses a directory that holds something other than a store, since the service removes files.
fn is_unused(directory: &Path) -> Result<bool> {
    let entries = match fs::read_dir(directory) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(true),
        entries => entries.map_err(|error| {
            Error::file("open", directory, error).remedy("choose a directory with --store")
        })?,
    };
    let names: Vec<_> = entries.flatten().map(|entry| entry.file_name()).collect();
    let has = |wanted: &str| names.iter().any(|name| name == wanted);
    if has(VERSION_FILE) {
        return Ok(false);
    }
    // A start that was cut short leaves the lock, and perhaps an unfinished version file.
    let work = || fs::read_dir(directory.join(WORK)).into_iter().flatten().flatten();
    let is_own_work = has(lock::FILE) && work().all(|file| file.file_name() == "partial");
    if names.iter().all(|it| it == lock::FILE || it == "lost+found" || it == WORK && is_own_work) {
        return Ok(true);
    }
    let cause = format!("{} is not a store, and is not empty", directory.display());
    Err(Error::new(ErrorKind::InvalidData, cause).remedy("choose a new or empty directory"))
}

fn remove(directory: &Path) -> Result<()> {
    match fs::remove_dir_all(directory) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            Err(Error::file("remove", directory, error))
        }
        _ => Ok(()),
    }
}
