//! Finding the files in which a process described its code, and passing over those of others.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use super::code::Code;
use super::dump::MAX_DUMP_SIZE;
use super::map::{self, MAX_MAP_SIZE};
use crate::binary::archive::{ObjectFolder, member};
use crate::binary::finder::Finder;
use crate::binary::paths::under;
use crate::escape::printable_path;
use crate::process::ObjectKind;
use crate::sys::inode::Inode;
use crate::sys::{clock, mapped_file, value_file};
use crate::{Error, ErrorKind};

const SECOND: i128 = 1_000_000_000;
/// A process that is gone may have had any pid in its namespace. Those start at 1.
const MAX_GUESSED_PID: u32 = 64;

/// The lines of a process's perf map. One that is there but of no use gets a notice.
pub(crate) fn map(finder: &Finder, pid: u32) -> Vec<Code> {
    let path = |pid| PathBuf::from(format!("/tmp/perf-{pid}.map"));
    let parse = |(path, file): (PathBuf, File)| {
        parse_map(&file).map_err(|error| note_unusable(finder, &path, error)).ok()
    };
    let under_other_pid = || {
        let process = finder.origin.jit.by_pid.get(&pid)?;
        let is_generated = |code: &Code| {
            let mapping = process.space.find(code.start);
            mapping.is_some_and(|it| it.executable && it.object.kind == ObjectKind::Anonymous)
        };
        let others = (1..=MAX_GUESSED_PID).filter(|it| !finder.origin.jit.by_pid.contains_key(it));
        let mut fitting = others.filter_map(|other| {
            let file = mapped_file::open_regular(&path(other)).ok();
            let all = parse_map(&file.filter(|file| !is_older(finder, pid, file))?).ok()?;
            all.iter().any(is_generated).then_some(all)
        });
        fitting.next().filter(|_| fitting.next().is_none())
    };
    let is_gone = || finder.origin.has_processes_here() && start_if_running(finder, pid).is_none();
    let found = match open(finder, pid, member::JIT_MAP, path) {
        Some(file) => parse(file),
        None => is_gone().then(under_other_pid).flatten(),
    };
    found.unwrap_or_default()
}

/// The jitdump that a process mapped from `path`.
pub(crate) fn dump(finder: &Finder, pid: u32, path: &Path) -> io::Result<File> {
    let (_, file) =
        open(finder, pid, member::JITDUMP, |_| path.to_owned()).ok_or(io::ErrorKind::NotFound)?;
    size_within(&file, MAX_DUMP_SIZE).map(|_| file)
}

/// Tells the user why a file's names are missing, unless that has been said.
pub(crate) fn note_unusable(finder: &Finder, path: &Path, error: io::Error) {
    let name = printable_path(path).into_owned();
    let (kind, fault) = match error.kind() {
        io::ErrorKind::NotFound => (ErrorKind::NotFound, "is not found".to_owned()),
        _ => (ErrorKind::InvalidData, format!("cannot be used ({error})")),
    };
    let cause = format!("{name} {fault}, so generated code lacks its names");
    finder.notices.add(name, Error::new(kind, cause));
}

/// Read, not mapped: some runtimes write their map afresh while they run. Only as far as its
/// size, since a link may lead to a file of /proc that has no end.
fn parse_map(file: &File) -> io::Result<Vec<Code>> {
    map::parse(file.take(size_within(file, MAX_MAP_SIZE)?))
}

/// The code in a part of a map.
pub(crate) fn whole_lines(part: &[u8]) -> Vec<Code> {
    map::parse(part).unwrap_or_default()
}

fn size_within(file: &File, limit: u64) -> io::Result<u64> {
    let too_large =
        || io::Error::other(format!("it is larger than the limit of {} GiB", limit >> 30));
    Some(file.metadata()?.len()).filter(|&size| size <= limit).ok_or_else(too_large)
}

/// Looks in the archive, and then in each directory that may have been the process's `/`. `path`
/// takes the pid that it had there.
fn open(
    finder: &Finder,
    pid: u32,
    member: &str,
    path: impl Fn(u32) -> PathBuf,
) -> Option<(PathBuf, File)> {
    let archived = ObjectFolder::of_generated_code(pid).path().join(member);
    let in_root = |root: &Path, pid| {
        let path = under(root, &path(pid));
        mapped_file::open_regular(&path).ok().map(|file| (path, file))
    };
    let is_current = |(path, file): &(PathBuf, File)| {
        let is_stale = is_older(finder, pid, file);
        if is_stale {
            let cause = format!("it is older than process {pid}, and describes an earlier one");
            note_unusable(finder, path, io::Error::other(cause));
        }
        !is_stale
    };
    let in_process = || {
        start_if_running(finder, pid)?;
        let process = PathBuf::from(format!("/proc/{pid}"));
        in_root(&process.join("root"), innermost_pid(&process).unwrap_or(pid))
    };
    let here = || finder.origin.archive.is_none().then(|| in_root("/".as_ref(), pid))?;
    (finder.archived(&archived, |path, file| Ok((path.to_owned(), file))))
        .or_else(|| in_root(finder.symfs.as_ref()?, pid))
        .or_else(|| in_process().or_else(here).filter(is_current))
}

/// Whether a file on this host was last written before a process began.
fn is_older(finder: &Finder, pid: u32, file: &File) -> bool {
    let recorded = finder.origin.jit.by_pid.get(&pid).and_then(|process| process.started_after);
    let start = recorded.or_else(|| start_if_running(finder, pid));
    Inode::of(file).is_ok_and(|inode| start.is_some_and(|start| inode.written < start))
}

/// A time before the start of the process that has this pid now, if it is the recorded one.
pub(crate) fn start_if_running(finder: &Finder, pid: u32) -> Option<i128> {
    /// Among the fields that follow the name.
    const START_FIELD: usize = 19;
    /// Files' times are coarse, and so is this one.
    const MARGIN: i128 = 2 * SECOND;
    let here = finder.origin.has_processes_here();
    let stat = here.then(|| fs::read(format!("/proc/{pid}/stat")).ok())??;
    let fields = str::from_utf8(stat.rsplit(|&byte| byte == b')').next()?).ok()?;
    let ticks: i128 = fields.split_whitespace().nth(START_FIELD)?.parse().ok()?;
    let since_boot = ticks * SECOND / i128::from(rustix::param::clock_ticks_per_second());
    let now = SystemTime::now().duration_since(UNIX_EPOCH).ok()?.as_nanos() as i128;
    let start = now - i128::from(clock::now(libc::CLOCK_BOOTTIME)?) + since_boot - MARGIN;
    finder.origin.jit.recorded_by.is_none_or(|end| start <= end).then_some(start)
}

/// The pid that a process knows itself by.
fn innermost_pid(process: &Path) -> Option<u32> {
    let status = fs::read(process.join("status")).ok()?;
    value_file::field(&String::from_utf8_lossy(&status), "NSpid")?
        .split_whitespace()
        .last()?
        .parse()
        .ok()
}
