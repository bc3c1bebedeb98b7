//! The directory where a new binary waits, and commands that run it in place of the original.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{DirBuilderExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use object::read::elf::{Dyn, ElfFile64};
use object::{LittleEndian, elf};
use rustix::fs::inotify;

use crate::binary::elf::Elf;
use crate::bolt::Subject;
use crate::bolt::tool::in_path;
use crate::data::guard::refuse_planted_links;
use crate::data::staged::{StagedPath, create_hidden};
use crate::error::{Error, Result};
use crate::sys::inode::is_same_file;

const PLACEHOLDER: &str = "{}";
const VARIABLE: &str = "PREC_BINARY";

/// Dropping it removes it.
pub(super) struct Workspace {
    root: StagedPath,
    /// It has the original's name, in a directory that holds nothing else but links to it.
    binary: PathBuf,
    original: PathBuf,
    /// Where the original finds libraries by paths that are relative to itself.
    libraries: Vec<OsString>,
}

impl Workspace {
    /// On the file system of `output`, so that the binary can be renamed to it.
    pub fn new(original: &Subject, output: &Path) -> Result<Self> {
        let (elf, fail) = (&original.elf, |error| Error::file("write", output, error));
        refuse_planted_links(output)?;
        let beside = std::path::absolute(output).map_err(fail)?;
        beside.parent().map(fs::create_dir_all).transpose().map_err(fail)?;
        let make = |root: &Path| fs::DirBuilder::new().mode(0o755).create(root);
        let root = StagedPath(create_hidden(&beside, "optimize", make).map_err(fail)?.1);
        let name = elf.path.file_name().unwrap_or("binary".as_ref());
        let binary = root.0.join("bin").join(name);
        let this = Self { root, binary, original: elf.path.clone(), libraries: own_libraries(elf) };
        fs::create_dir(this.path("bin")).map_err(fail)?;
        // Programs ask for a library by this name.
        for soname in dynamic_strings(elf, &[elf::DT_SONAME]) {
            if soname != name && Path::new(&soname).file_name() == Some(&soname) {
                symlink(name, this.binary.with_file_name(soname)).map_err(fail)?;
            }
        }
        Ok(this)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.0.join(name)
    }

    pub fn binary(&self) -> &Path {
        &self.binary
    }

    /// A line of shell, in which `{}` is the new binary.
    pub fn shell(&self, line: &OsStr) -> Command {
        let mut command = self.environment(Command::new("/bin/sh"));
        // With a group of its own, all that it starts can be killed.
        command.process_group(0).arg("-c").arg(OsString::from_vec(with_variable(line.as_bytes())));
        command
    }

    /// A command in which `{}`, and any word that names the original, is the new binary.
    pub fn command(&self, program: &OsStr, arguments: &[OsString]) -> Command {
        let replaced = |word: &OsStr, file: &Path| {
            if is_same_file(file, &self.original) {
                return self.binary.clone().into();
            }
            replace(word, PLACEHOLDER, self.binary.as_os_str())
        };
        let program = replaced(program, &in_path(program.as_ref()).unwrap_or_default());
        let mut command = self.environment(Command::new(program));
        command.args(arguments.iter().map(|word| replaced(word, word.as_ref())));
        command
    }

    /// The result says whether anything has opened the binary since, or that it cannot tell.
    pub fn watch(&self) -> impl FnOnce() -> bool + use<> {
        let watch = inotify::init(inotify::CreateFlags::CLOEXEC).and_then(|queue| {
            inotify::add_watch(&queue, &self.binary, inotify::WatchFlags::OPEN).map(|_| queue)
        });
        || watch.and_then(rustix::io::ioctl_fionread) != Ok(0)
    }

    fn environment(&self, mut command: Command) -> Command {
        for (variable, last) in [("PATH", &[][..]), ("LD_LIBRARY_PATH", &self.libraries)] {
            let inherited = std::env::var_os(variable).filter(|value| !value.is_empty());
            let all = [self.path("bin").into()].into_iter().chain(inherited).chain(last.to_vec());
            command.env(variable, all.collect::<Vec<OsString>>().join(OsStr::new(":")));
        }
        command.env(VARIABLE, &self.binary);
        command
    }
}

/// Makes each `{}` one word that holds the variable's value, inside quotes or not.
fn with_variable(mut line: &[u8]) -> Vec<u8> {
    let (mut result, mut quote) = (Vec::new(), None);
    while let [first, rest @ ..] = line {
        if let Some(rest) = line.strip_prefix(PLACEHOLDER.as_bytes()) {
            // The quote that is open closes before the word, and opens again after it.
            result.extend(quote.into_iter().chain(format!("\"${VARIABLE}\"").bytes()).chain(quote));
            line = rest;
            continue;
        }
        result.push(*first);
        line = rest;
        match (*first, quote, rest) {
            (b'\\', None | Some(b'"'), [escaped, rest @ ..]) => {
                result.push(*escaped);
                line = rest;
            }
            (b'"' | b'\'', None, _) => quote = Some(*first),
            _ if quote == Some(*first) => quote = None,
            _ => {}
        }
    }
    result
}

fn replace(text: &OsStr, pattern: &str, value: &OsStr) -> OsString {
    let (mut rest, mut result) = (text.as_bytes(), Vec::new());
    while let Some(at) = rest.windows(pattern.len()).position(|part| part == pattern.as_bytes()) {
        result.extend([&rest[..at], value.as_bytes()].concat());
        rest = &rest[at + pattern.len()..];
    }
    OsString::from_vec([&result, rest].concat())
}

/// The entries of a binary's run path that start from `$ORIGIN`, which a copy elsewhere loses.
fn own_libraries(elf: &Elf) -> Vec<OsString> {
    let Ok(path) = elf.path.canonicalize() else { return Vec::new() };
    let origin = path.parent().unwrap_or(&path).as_os_str();
    let mut directories = Vec::new();
    for list in dynamic_strings(elf, &[elf::DT_RUNPATH, elf::DT_RPATH]) {
        for entry in std::env::split_paths(&list).map(PathBuf::into_os_string) {
            let expanded = replace(&replace(&entry, "${ORIGIN}", origin), "$ORIGIN", origin);
            directories.extend((expanded != entry).then_some(expanded));
        }
    }
    directories
}

fn dynamic_strings(elf: &Elf, tags: &[elf::DynamicTag]) -> Vec<OsString> {
    let read = || {
        let file = ElfFile64::<LittleEndian>::parse(&*elf.bytes).ok()?;
        let sections = file.elf_section_table();
        let (entries, link) = sections.dynamic(LittleEndian, file.data()).ok()??;
        let strings = sections.strings(LittleEndian, file.data(), link).ok()?;
        let wanted = entries.iter().filter(|entry| tags.contains(&entry.d_tag(LittleEndian)));
        let values = wanted.filter_map(|entry| entry.string(LittleEndian, strings).ok());
        Some(values.map(|value| OsStr::from_bytes(value).to_owned()).collect())
    };
    read().unwrap_or_default()
}
