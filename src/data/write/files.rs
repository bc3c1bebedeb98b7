//! The files of a recording, from their creation until they take their place.

use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use prec_kernel_abi::file::{DIRECTORY_HEADER, DIRECTORY_LINK, ring_file_name};
use rustix::fs::{AtFlags, CWD, Mode, OFlags, fchmod, mkdir, openat, symlinkat, unlinkat};

use super::destination::{Destination, Placement, check_old_name, old_name, remove_recording};
use crate::data::claim::mark_live;
use crate::data::staged::create_hidden;
use crate::error::{Error, Result};
use crate::sys::byte_lock::ByteLock;

const PRIVATE_FILE: Mode = Mode::RUSR.union(Mode::WUSR);
const NO_LINKS: OFlags = OFlags::NOFOLLOW.union(OFlags::CLOEXEC);

#[derive(Debug)]
pub(super) struct RecordingFiles {
    destination: Destination,
    /// Where the recording is now. Beside an earlier one, it starts under a temporary name.
    path: PathBuf,
    /// Files are made through this, so that they stay together if the directory is renamed.
    directory: Option<OwnedFd>,
    /// What has been made inside the directory.
    entries: Vec<String>,
    /// The file that was there, empty, before.
    borrowed_file: Option<File>,
    live_mark: Option<ByteLock>,
    published: bool,
}

impl RecordingFiles {
    fn off_disk(destination: &Destination) -> Self {
        Self {
            destination: destination.clone(),
            path: destination.path().to_owned(),
            directory: None,
            entries: Vec::new(),
            borrowed_file: None,
            live_mark: None,
            published: true,
        }
    }

    /// Also gives the main file, unless the recording is discarded.
    pub fn create(destination: &Destination) -> Result<(Self, Option<File>)> {
        match destination.placement {
            Placement::Discard => Ok((Self::off_disk(destination), None)),
            Placement::Stdout => {
                let stdout = io::stdout().as_fd().try_clone_to_owned();
                let stdout = stdout.map_err(|it| Error::file("write", destination.path(), it))?;
                Ok((Self::off_disk(destination), Some(stdout.into())))
            }
            _ => Self::on_disk(destination).map(|(this, file)| (this, Some(file))),
        }
    }

    fn on_disk(destination: &Destination) -> Result<(Self, File)> {
        let mut this = Self::off_disk(destination);
        let mut create_at = |path: &Path| {
            this.path = path.to_owned();
            if destination.is_directory() { this.create_directory() } else { this.create_file() }
        };
        let file = match destination.placement {
            Placement::MoveAside => {
                create_hidden(destination.path(), "new", create_at).map(|it| it.0)
            }
            _ => create_at(destination.path()),
        };
        let file = file.map_err(|error| {
            Error::file("create", destination.path(), error).or_remedy(
                "choose an output path in a directory that exists and that you may write to",
            )
        })?;
        this.live_mark = mark_live(&file);
        Ok((this, file))
    }

    fn create_file(&mut self) -> io::Result<File> {
        if self.destination.placement != Placement::UseEmpty {
            return create_private(CWD, &self.path).inspect(|_| self.published = false);
        }
        let file = File::from(openat(
            CWD,
            &self.path,
            OFlags::RDWR | OFlags::NONBLOCK | NO_LINKS,
            Mode::empty(),
        )?);
        let metadata = file.metadata()?;
        // Through a second name, which anyone may have made, this could be any empty file.
        if !metadata.is_file() || metadata.len() > 0 || metadata.nlink() > 1 {
            return Err(io::Error::other("it has another name too, or is no longer empty"));
        }
        fchmod(&file, PRIVATE_FILE)?;
        self.borrowed_file = Some(file.try_clone()?);
        self.published = false;
        Ok(file)
    }

    fn create_directory(&mut self) -> io::Result<File> {
        if self.destination.placement != Placement::UseEmpty {
            mkdir(&self.path, Mode::RWXU)?;
        }
        self.published = false;
        let directory = openat(CWD, &self.path, OFlags::DIRECTORY | NO_LINKS, Mode::empty())?;
        let directory = &*self.directory.insert(directory);
        let header = create_private(directory, DIRECTORY_HEADER.as_ref())?;
        self.entries.push(DIRECTORY_HEADER.to_owned());
        symlinkat(DIRECTORY_HEADER, directory, DIRECTORY_LINK)?;
        self.entries.push(DIRECTORY_LINK.to_owned());
        Ok(header)
    }

    /// From now on, others may replace the recording.
    pub fn end_writing(&mut self) {
        self.live_mark = None;
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn is_directory(&self) -> bool {
        self.directory.is_some()
    }

    pub fn is_single_file(&self) -> bool {
        self.destination.is_on_disk() && !self.is_directory()
    }

    /// The name of the main file, for messages.
    pub fn main_path(&self) -> PathBuf {
        let path = self.destination.path();
        if self.is_directory() { path.join(DIRECTORY_HEADER) } else { path.to_owned() }
    }

    /// Gives `None` unless the recording is a directory.
    pub fn create_ring_file(&mut self, index: usize) -> Result<Option<(PathBuf, File)>> {
        let Some(directory) = &self.directory else { return Ok(None) };
        let name = ring_file_name(index);
        let path = self.destination.path().join(&name);
        let file = create_private(directory, name.as_ref())
            .map_err(|error| Error::file("create", &path, error))?;
        self.entries.push(name);
        Ok(Some((path, file)))
    }

    pub fn publish(&mut self) -> Result<()> {
        if self.published || self.destination.placement != Placement::MoveAside {
            self.published = true;
            return Ok(());
        }
        let path = self.destination.path().to_owned();
        check_old_name(&path)?;
        // Deleting a large recording takes long, so it comes after the quick renames.
        let old = old_name(&path);
        let (_, oldest) = create_hidden(&path, "oldest", |oldest| rename_if_there(&old, oldest))
            .map_err(|error| rename_error(&path, &old, error))?;
        if let Err(error) = rename_if_there(&path, &old) {
            let _ = rename_if_there(&oldest, &old);
            return Err(rename_error(&path, &old, error));
        }
        self.published = true;
        self.rename(&path)?;
        remove_recording(&oldest)
    }

    /// Frees the recording's name for the next piece.
    pub fn hide(&mut self) -> Result<()> {
        let moved = create_hidden(&self.path, "piece", |hidden| fs::rename(&self.path, hidden));
        let failure =
            |it| Error::file("move", &self.path, it).or_remedy("choose another output path");
        self.path = moved.map_err(failure)?.1;
        Ok(())
    }

    pub fn rename(&mut self, path: &Path) -> Result<()> {
        fs::rename(&self.path, path).map_err(|error| rename_error(&self.path, path, error))?;
        self.path = path.to_owned();
        Ok(())
    }
}

impl Drop for RecordingFiles {
    fn drop(&mut self) {
        if self.published {
            return;
        }
        // The error that led here is the one to report; these are best efforts.
        if let Some(directory) = &self.directory {
            self.entries.iter().for_each(|name| _ = unlinkat(directory, name, AtFlags::empty()));
        }
        let _ = match (&self.borrowed_file, self.destination.placement) {
            (Some(file), _) => file.set_len(0),
            (None, Placement::UseEmpty) => Ok(()),
            (None, _) if self.destination.is_directory() => fs::remove_dir(&self.path),
            (None, _) => fs::remove_file(&self.path),
        };
    }
}

fn create_private(directory: impl AsFd, path: &Path) -> io::Result<File> {
    Ok(openat(
        directory,
        path,
        OFlags::RDWR | OFlags::CREATE | OFlags::EXCL | NO_LINKS,
        PRIVATE_FILE,
    )?
    .into())
}

fn rename_if_there(from: &Path, to: &Path) -> io::Result<()> {
    match fs::rename(from, to) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        outcome => outcome,
    }
}

fn rename_error(from: &Path, to: &Path, error: io::Error) -> Error {
    Error::io(format_args!("move {} to {}", from.display(), to.display()), error)
        .or_remedy("choose another output path")
}
