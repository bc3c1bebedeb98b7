//! Naming and writing profiles.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use prec_kernel_abi::side_band::BuildId;

use crate::binary::directory::Directory;
use crate::data::claim::NameClaim;
use crate::data::guard::{refuse_planted_links, refuse_recording};
use crate::data::staged::StagedFile;
use crate::error::{Error, Result};

/// Leaves room in a file name for a build id, an extension and a temporary suffix.
const MAX_NAME: usize = 180;
const ID_DIGITS: usize = 8;

/// File names for the profiles of some binaries, without extensions.
pub(crate) struct Names {
    shared: HashSet<OsString>,
    taken: HashSet<OsString>,
}

impl Names {
    /// `binaries` are the paths of all that will ask for a name.
    pub fn new<'a>(binaries: impl IntoIterator<Item = &'a Path>) -> Self {
        let mut seen = HashSet::new();
        let names = binaries.into_iter().map(plain_name);
        Self {
            shared: names.filter(|it| !seen.insert(it.clone())).collect(),
            taken: HashSet::new(),
        }
    }

    /// Keeps `name` from being given out.
    pub fn reserve(&mut self, name: &OsStr) {
        self.taken.insert(name.to_owned());
    }

    /// `NAME`; or, for each of the binaries that share one, `NAME-` and the start of its build id.
    /// A number follows where that is not enough.
    pub fn take(&mut self, binary: &Path, build_id: Option<BuildId>) -> PathBuf {
        let mut name = plain_name(binary);
        if let Some(id) = build_id
            && (self.shared.contains(&name) || self.taken.contains(&name))
        {
            name.push(format!("-{:.ID_DIGITS$}", id.to_string()));
        }
        let mut candidate = name.clone();
        for number in 2.. {
            if self.taken.insert(candidate.clone()) {
                break;
            }
            candidate.clone_from(&name);
            candidate.push(format!("-{number}"));
        }
        candidate.into()
    }
}

fn plain_name(binary: &Path) -> OsString {
    let name = binary.file_name().map_or(&b"binary"[..], OsStr::as_bytes);
    let name = name.strip_suffix(b" (deleted)").filter(|it| !it.is_empty()).unwrap_or(name);
    OsStr::from_bytes(&name[..name.len().min(MAX_NAME)]).to_owned()
}

/// The file appears whole or not at all, and its directory is made if need be. A device or a pipe
/// is written to, not replaced.
pub(crate) fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    refuse_planted_links(path)?;
    let failure = |error| Error::file("write", path, error);
    if path.metadata().is_ok_and(|it| !it.is_file()) {
        return std::fs::write(path, bytes).map_err(failure);
    }
    let target = if path.is_symlink() { &path.canonicalize().map_err(failure)? } else { path };
    Directory::make(target.parent().unwrap_or(target)).map_err(failure)?;
    let _claim = NameClaim::take(target)?;
    refuse_recording(target)?;
    let mut staged = StagedFile::beside(target).map_err(failure)?;
    staged.file.write_all(bytes).and_then(|()| staged.publish()).map_err(failure)
}
