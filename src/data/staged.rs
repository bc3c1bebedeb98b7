//! Outputs that appear whole or not at all: written out of sight, and then renamed.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use rustix::fs::{
    AtFlags, CWD, Mode, OFlags, XattrFlags, fremovexattr, fsetxattr, getxattr, linkat, openat,
    renameat, unlinkat,
};

use super::guard::is_planted;

/// Has `create` make something under a new name beside `target`, which starts with
/// `.prec-PURPOSE-`. `create` is called again if it finds the name taken.
pub(crate) fn create_hidden<T>(
    target: &Path,
    purpose: &str,
    mut create: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<(T, PathBuf)> {
    // Only the name is used: an absolute path can lead through directories that are closed.
    let beside = |path: &Path| {
        let path = target.with_file_name(path.file_name().unwrap_or_default());
        Ok((create(&path)?, path))
    };
    let prefix = format!(".prec-{purpose}-");
    let made = tempfile::Builder::new().prefix(&prefix).disable_cleanup(true).make_in("/", beside);
    Ok(made?.into_parts().0)
}

/// The path of an unfinished file or directory, which is deleted unless it is published.
#[derive(Debug)]
pub(crate) struct StagedPath(pub PathBuf);

impl StagedPath {
    /// Takes the place of a file, or of an empty directory.
    pub fn publish(mut self, target: &Path) -> io::Result<()> {
        fs::rename(&self.0, target).map(|()| self.0.clear())
    }

    /// Publishes a file so that a power cut leaves either the old contents or the new.
    pub fn publish_durably(self, target: &Path) -> io::Result<()> {
        File::open(&self.0)?.sync_data()?;
        self.publish(target)
    }
}

impl Drop for StagedPath {
    fn drop(&mut self) {
        // The error that led here is the one to report.
        if !self.0.as_os_str().is_empty() {
            let _ = fs::remove_file(&self.0).or_else(|_| fs::remove_dir_all(&self.0));
        }
    }
}

/// A file that vanishes unless it is published.
pub(crate) struct StagedFile {
    /// Open for reading and writing.
    pub file: File,
    directory: OwnedFd,
    name: PathBuf,
    /// The name that it has until it is published, if it has one.
    hidden: Option<PathBuf>,
}

impl StagedFile {
    /// It gets the permissions of the file that it is to replace.
    pub fn beside(target: &Path) -> io::Result<Self> {
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let directory = openat(CWD, target.with_file_name("."), flags, Mode::empty())?;
        let this = Self::in_directory(directory, target.file_name().unwrap_or_default())?;
        copy_permissions(target, &this.file);
        Ok(this)
    }

    /// Where it can, the file has no name, so that even a killed process leaves nothing behind.
    pub fn in_directory(directory: impl AsFd, name: &OsStr) -> io::Result<Self> {
        let (directory, name) = (directory.as_fd().try_clone_to_owned()?, PathBuf::from(name));
        let open = |path: &Path, flags| {
            let flags = flags | OFlags::RDWR | OFlags::CLOEXEC;
            Ok(File::from(openat(&directory, path, flags, Mode::from(0o666))?))
        };
        let (file, hidden) = match open(".".as_ref(), OFlags::TMPFILE) {
            Ok(file) if link_to(&file).exists() => (file, None),
            _ => create_hidden(&name, "file", |it| open(it, OFlags::CREATE | OFlags::EXCL))
                .map(|(file, hidden)| (file, Some(hidden)))?,
        };
        Ok(Self { file, directory, name, hidden })
    }

    pub fn publish(mut self) -> io::Result<()> {
        let (directory, follow) = (&self.directory, AtFlags::SYMLINK_FOLLOW);
        let link = |name: &Path| Ok(linkat(CWD, link_to(&self.file), directory, name, follow)?);
        let hidden = match &mut self.hidden {
            Some(hidden) => hidden,
            none => none.insert(create_hidden(&self.name, "file", link)?.1),
        };
        renameat(directory, &*hidden, directory, &self.name)?;
        self.hidden = None;
        Ok(())
    }
}

impl Drop for StagedFile {
    fn drop(&mut self) {
        // The error that led here is the one to report.
        self.hidden.iter().for_each(|name| _ = unlinkat(&self.directory, name, AtFlags::empty()));
    }
}

/// Copies the owner, group, mode and access list, as far as this user and the file system allow.
fn copy_permissions(old_path: &Path, new: &File) {
    const ACCESS_LIST: &str = "system.posix_acl_access";
    const MAX_ATTRIBUTE: usize = 64 << 10;
    let (Ok(old), Ok(usual)) = (old_path.symlink_metadata(), new.metadata()) else { return };
    let mut mode = old.mode() & 0o777;
    if !old.is_file() {
        return;
    } else if is_planted(old_path) || fchown(new, None, Some(old.gid())).is_err() {
        // With other owners the same mode could let more users in, so it only narrows the usual.
        mode &= usual.mode();
    } else {
        let mut list = vec![0; MAX_ATTRIBUTE];
        let _ = match getxattr(old_path, ACCESS_LIST, &mut list[..]) {
            Ok(size) => fsetxattr(new, ACCESS_LIST, &list[..size], XattrFlags::empty()),
            Err(_) => fremovexattr(new, ACCESS_LIST),
        };
        let _ = fchown(new, Some(old.uid()), None);
    }
    let _ = new.set_permissions(PermissionsExt::from_mode(mode));
}

fn link_to(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}
