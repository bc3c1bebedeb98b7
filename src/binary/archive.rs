//! Where an archive keeps its files, and reading them.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use prec_kernel_abi::side_band::FileId;

use super::directory::Directory;
use super::paths::as_path;
use crate::{Error, ErrorKind, Result};

/// The list of contents, for people. Its first line makes a directory recording an archive.
pub(crate) const MANIFEST: &str = "archive.txt";
pub(crate) const FIRST_LINE: &str = "prec archive, format 1\n";
/// Where perf looks for it too.
pub(crate) const KALLSYMS: &str = "kcore_dir/kallsyms";

/// The names of the files in an [`ObjectFolder`]. The first three are those of perf's cache.
pub(crate) mod member {
    pub const BINARY: &str = "elf";
    pub const VDSO: &str = "vdso";
    /// A binary's DWARF, symbol table and frame descriptions may each be in another file.
    pub const DEBUG: [&str; 3] = ["debug", "debug2", "debug3"];
    /// What `dwz` shares among binaries, in a folder of its own.
    pub const SUPPLEMENT: &str = "debug";
    pub const PACKAGE: &str = "dwp";
    pub const JIT_MAP: &str = "map";
    pub const JITDUMP: &str = "dump";

    pub fn split_unit(id: u64) -> String {
        format!("{id:016x}.dwo")
    }
}

/// The directory of an archive that holds one object's files. Whatever a recording calls the
/// object, this has one plain name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ObjectFolder(String);

impl ObjectFolder {
    /// Named by the build id, or else by all that the recording says of the file.
    pub fn of(path: &[u8], id: FileId) -> Self {
        const MAX_NAME: usize = 64;
        let mut checksum = crc32fast::Hasher::new();
        checksum.update(path);
        match id {
            FileId::BuildId(id) => return Self(id.to_string()),
            FileId::Inode { major, minor, inode, generation } => {
                checksum.update(format!("\0{major}:{minor} {inode} {generation}").as_bytes());
            }
            FileId::None => {}
        }
        let name = as_path(path).file_name().unwrap_or_default().as_encoded_bytes();
        let plain = |&byte: &u8| if byte.is_ascii_alphanumeric() { char::from(byte) } else { '_' };
        let name: String = name.iter().take(MAX_NAME).map(plain).collect();
        Self(format!("{name}-{:08x}", checksum.finalize()))
    }

    pub fn of_generated_code(pid: u32) -> Self {
        Self(format!("jit.{pid}"))
    }

    /// From the top of the archive.
    pub fn path(&self) -> PathBuf {
        Path::new("objects").join(&self.0)
    }
}

/// An archive that is being read.
#[derive(Debug)]
pub(crate) struct Archive {
    pub(super) path: PathBuf,
    pub(super) directory: Directory,
}

impl Archive {
    /// Gives `None` for a directory recording that is no archive.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        let directory =
            Directory::open(&path.join(".")).map_err(|error| Error::file("open", path, error))?;
        let mut start = Vec::new();
        let read = |file: File| file.take(FIRST_LINE.len() as u64).read_to_end(&mut start);
        let manifest = path.join(MANIFEST);
        match directory.read(MANIFEST.as_ref()).and_then(read) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Error::file("read", &manifest, error)),
            Ok(_) if start == FIRST_LINE.as_bytes() => {
                Ok(Some(Self { path: path.to_owned(), directory }))
            }
            Ok(_) => Err(Error::new(
                ErrorKind::Unsupported,
                format!("{} is damaged, or from a later release", manifest.display()),
            )
            .remedy("copy the archive again, or upgrade prec")),
        }
    }
}
