//! The program or library that a user means by a name such as `bash` or `libc`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use object::{Architecture, Object};

use super::elf::Elf;
use super::paths::{as_path, undeleted};
use crate::error::{Error, ErrorKind, Result};
use crate::escape::{printable, printable_path};
use crate::sys::procfs::Maps;

const NATIVE: Architecture =
    if cfg!(target_arch = "x86_64") { Architecture::X86_64 } else { Architecture::Aarch64 };

/// Whether this machine runs the file's code with 64 bits.
pub(crate) fn is_native(elf: &Elf) -> bool {
    elf.parse().is_some_and(|file| file.architecture() == NATIVE)
}

/// A file, with its path as a process has it, and one by which prec can open it.
#[derive(Debug)]
pub(crate) struct NamedFile {
    pub path: PathBuf,
    pub reached_by: PathBuf,
    /// The process that has it mapped.
    pub pid: Option<u32>,
}

impl From<PathBuf> for NamedFile {
    fn from(path: PathBuf) -> Self {
        Self { path: path.canonicalize().unwrap_or(path.clone()), reached_by: path, pid: None }
    }
}

/// What `running` processes have mapped comes first: they may be in a container, or older than
/// the file that has the name now. Then come PATH, the libraries and the working directory.
pub(crate) fn find(name: &str, running: &[u32]) -> Result<NamedFile> {
    if let Some(mapped) = only(name, mapped_by(running, name))? {
        return Ok(mapped);
    }
    if name.contains('/') {
        return Ok(PathBuf::from(name).into());
    }
    let in_directory = |directory: PathBuf| Some(directory.join(name)).filter(|it| it.is_file());
    if let Some(program) = directories("PATH").into_iter().find_map(in_directory) {
        return Ok(program.into());
    }
    let listed = |directory: PathBuf| {
        let entries = std::fs::read_dir(directory).into_iter().flatten().flatten();
        entries.map(|entry| entry.path()).collect()
    };
    // A system may have no cache.
    let own_kind = format!("/lib/{}-linux-gnu", std::env::consts::ARCH);
    let usual = [&*own_kind, "/lib64", "/lib", "/usr/local/lib", "/usr/lib"];
    let usual = usual.into_iter().map(PathBuf::from).map(listed);
    let own = directories("LD_LIBRARY_PATH").into_iter().map(listed);
    for paths in own.chain([cached_libraries()]).chain(usual) {
        let fits = |path: &PathBuf| {
            is_called(path, name) && Elf::open(path).is_ok_and(|it| is_native(&it))
        };
        let files = paths.into_iter().filter(fits).map(NamedFile::from);
        let distinct: BTreeMap<_, _> = files.map(|file| (file.path.clone(), file)).collect();
        if let Some(library) = only(name, distinct.into_values().collect())? {
            return Ok(library);
        }
    }
    in_directory(".".into()).map(NamedFile::from).ok_or_else(|| {
        let cause = format!("`{}` is neither a program on PATH nor a library", printable(name));
        Error::new(ErrorKind::NotFound, cause).remedy("give its path")
    })
}

fn directories(variable: &str) -> Vec<PathBuf> {
    std::env::var_os(variable).iter().flat_map(std::env::split_paths).collect()
}

/// Every format of the dynamic linker's cache holds the paths as plain strings.
fn cached_libraries() -> Vec<PathBuf> {
    let cache = std::fs::read("/etc/ld.so.cache").unwrap_or_default();
    let paths = cache.split(|&byte| byte == 0).filter(|text| text.starts_with(b"/"));
    paths.map(|path| as_path(path).to_owned()).collect()
}

/// `libc` stands for `libc.so.6`, and for `libc-2.31.so`.
fn is_called(path: &Path, name: &str) -> bool {
    let rest = path.file_name().and_then(|file| file.to_str()?.strip_prefix(name));
    rest.is_some_and(|rest| {
        let is_version = |text: &str| text.chars().all(|it| it.is_ascii_digit() || it == '.');
        match rest.split_once(".so") {
            Some(("", after)) => is_version(after),
            Some((before, "")) => before.strip_prefix('-').is_some_and(is_version),
            _ => {
                rest.is_empty() || name.contains(".so") && rest.starts_with('.') && is_version(rest)
            }
        }
    })
}

fn mapped_by(running: &[u32], name: &str) -> Vec<NamedFile> {
    let whole = Path::new(name).canonicalize().unwrap_or(name.into());
    let mut files = BTreeMap::new();
    for &pid in running {
        for mapping in Maps::read(pid).iter().filter(|it| it.is_executable() && it.inode != 0) {
            let path = as_path(undeleted(mapping.path));
            if if name.contains('/') { path == whole } else { is_called(path, name) } {
                let link = format!("/proc/{pid}/map_files/{:x}-{:x}", mapping.start, mapping.end);
                let file =
                    NamedFile { path: path.to_owned(), reached_by: link.into(), pid: Some(pid) };
                files.entry((mapping.major, mapping.minor, mapping.inode)).or_insert(file);
            }
        }
    }
    files.into_values().collect()
}

fn only(name: &str, mut files: Vec<NamedFile>) -> Result<Option<NamedFile>> {
    if files.len() <= 1 {
        return Ok(files.pop());
    }
    let paths: Vec<_> = files.iter().map(|file| printable_path(&file.reached_by)).collect();
    Err(Error::usage(format!("`{}` stands for several files", printable(name)))
        .remedy(format!("give one of {}", paths.join(", "))))
}

#[test]
fn a_library_is_named_without_its_version() {
    let called = |file: &str, name| is_called(Path::new(file), name);
    assert!(["/l/libc.so.6", "/l/libc-2.31.so", "/l/libc.so"].iter().all(|it| called(it, "libc")));
    assert!(called("/l/libz.so.1.2.13", "libz.so.1") && called("/l/libz.so.1", "libz.so"));
    assert!(
        !["/l/libcap.so.2", "/l/libc-client.so", "/l/libc.a"].iter().any(|it| called(it, "libc"))
    );
}
