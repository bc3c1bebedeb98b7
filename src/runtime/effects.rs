//! What the user is told of runtimes, and the files that prec caused them to write.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashSet;

use crate::binary::paths::under;
use crate::escape::{printable, printable_path};
use crate::sys::foreign::Rights;
use crate::sys::poison::IgnorePoison;

/// A busy host has any number of processes to speak of.
const MAX_NOTICES: usize = 100;

#[derive(Default)]
pub(super) struct Effects {
    /// All that were given, and those that have not been taken.
    notices: Mutex<(FxHashSet<String>, Vec<String>)>,
    files: Mutex<Vec<CausedFile>>,
}

struct CausedFile {
    pid: u32,
    rights: Arc<Rights>,
    path: PathBuf,
}

impl Effects {
    pub fn notice(&self, text: String) {
        let (given, untaken) = &mut *self.notices.lock().ignore_poison();
        if given.len() < MAX_NOTICES && given.insert(text.clone()) {
            untaken.push(printable(text.as_bytes()).into_owned());
            if given.len() == MAX_NOTICES {
                untaken.push("further notices about runtimes are left out".to_owned());
            }
        }
    }

    pub fn take_notices(&self) -> Vec<String> {
        std::mem::take(&mut self.notices.lock().ignore_poison().1)
    }

    pub fn remove_later(&self, pid: u32, rights: &Arc<Rights>, path: &Path) {
        let file = CausedFile { pid, rights: Arc::clone(rights), path: path.to_owned() };
        self.files.lock().ignore_poison().push(file);
    }

    pub fn remove_files(&self, is_done: impl Fn(u32) -> bool) {
        let due: Vec<_> =
            self.files.lock().ignore_poison().extract_if(.., |it| is_done(it.pid)).collect();
        for CausedFile { rights, path, .. } in due {
            if let Err(error) = rights.act(|root| std::fs::remove_file(under(root, &path)))
                && error.kind() != std::io::ErrorKind::NotFound
            {
                self.notice(format!("{} could not be removed: {error}", printable_path(&path)));
            }
        }
    }
}
