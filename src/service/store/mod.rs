//! The store: a directory for each build id. docs/format.md describes the format.
//!
//! Readers take no lock. Counts are appended in frames that have checksums, and every other
//! change is a rename or a removal.

mod counts_file;
mod lock;
mod records;
mod retention;
mod writer;

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use prec_kernel_abi::side_band::BuildId;
use serde::de::DeserializeOwned;

pub(crate) use self::records::{Attempt, State, Summary, Totals};
pub(super) use self::writer::Writer;
use crate::binary::cache::path_variable;
use crate::bolt::Counts;
use crate::error::{Error, ErrorKind, Result};
use crate::sys::mapped_file;

const VERSION: u32 = 1;
const VERSION_PREFIX: &str = "prec store ";
const VERSION_FILE: &str = "version";
const STATE_FILE: &str = "state.json";
const BUILDS: &str = "builds";
const COUNTS_FILE: &str = "counts.zst";
const COPY_FILE: &str = "binary";
const OPTIMIZED_FILE: &str = "optimized";
const ATTEMPT_FILE: &str = "attempt.json";

/// The system's store, unless there is none and this user could not make it.
pub(crate) fn default_store() -> PathBuf {
    let system = PathBuf::from("/var/lib/prec");
    if rustix::process::geteuid().is_root() || system.symlink_metadata().is_ok() {
        return system;
    }
    let state = path_variable("XDG_STATE_HOME");
    let state = state.or_else(|| Some(path_variable("HOME")?.join(".local/state")));
    state.map_or(system, |state| state.join("prec"))
}

/// Milliseconds since 1970, as the store has its times.
pub(crate) fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as u64)
}

/// A store of a version that this release reads.
#[derive(Clone, Debug)]
pub(crate) struct Store {
    directory: PathBuf,
}

impl Store {
    pub fn open(directory: &Path) -> Result<Self> {
        let (path, name) = (directory.join(VERSION_FILE), directory.display());
        let text = read_small(&path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => {
                Error::new(ErrorKind::NotFound, format!("there is no store at {name}"))
                    .remedy("make one with `prec service run`, or name another with --store")
            }
            _ => Error::file("read", &path, error)
                .remedy("run this as the store's owner, or as root"),
        })?;
        let number = str::from_utf8(&text).ok().and_then(|it| it.strip_prefix(VERSION_PREFIX));
        match number.and_then(|number| number.trim().parse::<u32>().ok()) {
            Some(VERSION) => Ok(Self { directory: directory.to_owned() }),
            Some(newer) if newer > VERSION => Err(Error::new(
                ErrorKind::Unsupported,
                format!(
                    "the store {name} has version {newer}, and this prec reads version {VERSION}"
                ),
            )
            .remedy("use a newer prec, or another directory")),
            _ => Err(Error::new(
                ErrorKind::InvalidData,
                format!("{} does not give a store's version", path.display()),
            )
            .remedy(format!(
                "if this release wrote the store, put the line `{VERSION_PREFIX}{VERSION}` there"
            ))),
        }
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    /// Whether a service is using it. That service must not ask.
    pub fn is_in_use(&self) -> bool {
        lock::is_held(&self.directory)
    }

    /// Gives `None` before the first window.
    pub fn state(&self) -> Result<Option<State>> {
        read_json(&self.directory.join(STATE_FILE))
    }

    pub fn builds(&self) -> Result<Vec<BuildId>> {
        let path = self.directory.join(BUILDS);
        let names = fs::read_dir(&path).and_then(|entries| {
            entries.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()
        });
        let names = match names {
            // Some ways of copying leave empty directories out.
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            names => names.map_err(|error| Error::file("list", &path, error))?,
        };
        Ok(names.iter().filter_map(|name| build_id_of(name.to_str()?)).collect())
    }

    fn build_directory(&self, id: &BuildId) -> PathBuf {
        self.directory.join(BUILDS).join(id.to_string())
    }

    /// What is known of a build, if it has samples. Its counts are added to `counts`. `warn` hears
    /// of any part that is left out because it is damaged.
    pub fn read(
        &self,
        id: &BuildId,
        counts: Option<&mut Counts>,
        warn: &mut dyn FnMut(Error),
    ) -> Result<Option<Summary>> {
        let path = self.build_directory(id).join(COUNTS_FILE);
        let contents = counts_file::read(&path, counts)?;
        // The last frame may be on its way.
        if contents.damaged > 0 || contents.unfinished > 0 && !self.is_in_use() {
            warn(contents.damage(&path).remedy("run the service on this store, which repairs it"));
        }
        Ok(contents.summary)
    }

    /// A build's counts, if it has any.
    pub fn counts(&self, id: &BuildId, warn: &mut dyn FnMut(Error)) -> Result<Option<Counts>> {
        let mut counts = Counts::default();
        Ok(self.read(id, Some(&mut counts), warn)?.map(|_| counts))
    }

    /// Where the copy of a build's binary is, if there is one.
    pub fn copy(&self, id: &BuildId) -> PathBuf {
        self.build_directory(id).join(COPY_FILE)
    }

    /// Where a build's optimised binary is, if there is one.
    pub fn optimized(&self, id: &BuildId) -> PathBuf {
        self.build_directory(id).join(OPTIMIZED_FILE)
    }

    pub fn attempt(&self, id: &BuildId) -> Result<Option<Attempt>> {
        read_json(&self.build_directory(id).join(ATTEMPT_FILE))
    }
}

fn build_id_of(digits: &str) -> Option<BuildId> {
    let byte = |at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
    let bytes: Vec<u8> = (0..digits.len()).step_by(2).map(byte).collect::<Option<_>>()?;
    BuildId::new(&bytes).filter(|id| id.to_string() == digits)
}

fn read_small(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    mapped_file::open_regular(path)?.take(1 << 20).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let bytes = match read_small(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        bytes => bytes.map_err(|error| Error::file("read", path, error))?,
    };
    serde_json::from_slice(&bytes).map(Some).map_err(|error| {
        Error::new(ErrorKind::InvalidData, format!("{} is damaged: {error}", path.display()))
            .remedy("remove it, or let the service write it anew; it holds no counts")
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn only_a_build_ids_own_spelling_names_a_build(name in "[0-9a-f]{0,44}[+Aé]?[0-9]?") {
            let is_digits = name.chars().all(|it| matches!(it, '0'..='9' | 'a'..='f'));
            let is_id = is_digits && name.len() % 2 == 0 && (2..=40).contains(&name.len());
            prop_assert_eq!(build_id_of(&name).map(|id| id.to_string()), is_id.then_some(name));
        }
    }
}
