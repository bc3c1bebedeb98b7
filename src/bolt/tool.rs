//! Finding and running LLVM's programs, and the user's commands.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rustix::fs::{Access, MemfdFlags};
use rustix::process::{Pid, Signal, kill_process_group};

use super::Subject;
use crate::binary::directory::Directory;
use crate::data::staged::{StagedPath, create_hidden};
use crate::error::{Error, ErrorKind, Result};
use crate::escape::printable_lines;

/// How much of a failed program's output goes into the error.
const QUOTED_LINES: usize = 12;
const KEPT_BYTES: u64 = 1 << 20;
const LONGEST_NAP: Duration = Duration::from_millis(100);

/// `named`, or else `name` in PATH, or else the `name-VERSION` there with the highest version.
pub(crate) fn find_tool(name: &str, named: Option<&Path>) -> Result<PathBuf> {
    let found = match named {
        Some(named) => in_path(named),
        None => in_path(name.as_ref()).or_else(|| newest_in_path(name)),
    };
    found.ok_or_else(|| {
        let cause = format!("cannot find {}", named.unwrap_or(name.as_ref()).display());
        Error::new(ErrorKind::NotFound, cause).remedy(format!(
            "install BOLT (Debian's package is bolt-19 or later), or give its path with --{name}"
        ))
    })
}

/// The file that a shell would run for `program`.
pub(super) fn in_path(program: &Path) -> Option<PathBuf> {
    if program.as_os_str().as_encoded_bytes().contains(&b'/') {
        return Some(program.to_owned()).filter(|path| is_executable(path));
    }
    search_path().into_iter().map(|it| it.join(program)).find(|path| is_executable(path))
}

fn newest_in_path(name: &str) -> Option<PathBuf> {
    let entries = search_path().into_iter().rev().flat_map(fs::read_dir).flatten().flatten();
    let versioned = entries.filter_map(|entry| {
        let file = entry.file_name();
        let version: u32 = file.to_str()?.strip_prefix(name)?.strip_prefix('-')?.parse().ok()?;
        Some((version, entry.path())).filter(|(_, path)| is_executable(path))
    });
    versioned.max_by_key(|&(version, _)| version).map(|(_, path)| path)
}

fn search_path() -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect()
}

fn is_executable(path: &Path) -> bool {
    path.is_file() && rustix::fs::access(path, Access::EXEC_OK).is_ok()
}

/// Has BOLT turn a pre-aggregated profile into `.fdata`, which appears whole or not at all.
/// `tool` is perf2bolt or llvm-bolt.
pub(crate) fn aggregate(
    tool: &Path,
    subject: &Subject,
    preagg: &Path,
    fdata: &Path,
    cancel: &AtomicBool,
) -> Result<()> {
    let create = |path: &Path| {
        Directory::make(path.parent().unwrap_or(path))?
            .create(path.file_name().unwrap_or_default().as_ref())
    };
    let (_, hidden) = create_hidden(fdata, "fdata", create)
        .map_err(|error| Error::file("write", fdata, error))?;
    let partial = StagedPath(hidden);
    let mut command = Command::new(tool);
    command.arg(operand(&subject.elf.path)).args(["--aggregate-only", "--pa", "-p"]);
    run_quietly(
        command.arg(operand(preagg)).arg("-o").arg(operand(&partial.0)),
        "perf2bolt",
        cancel,
    )?;
    let text = fs::read(&partial.0).map_err(|error| Error::file("read", &partial.0, error))?;
    if !text.split(|&byte| byte == b'\n').any(|line| line.first().is_some_and(u8::is_ascii_digit)) {
        return Err(subject
            .error("has no branches that perf2bolt can use")
            .remedy("record for longer, and check that this is the binary that ran"));
    }
    super::write_whole(fdata, &text)
}

/// A path that LLVM takes neither for a flag nor for a file of flags.
pub(super) fn operand(path: &Path) -> PathBuf {
    Path::new(".").join(path)
}

/// Gives what the command printed. Setting `cancel` kills it, and its group if it leads one.
pub(super) fn run_quietly(
    command: &mut Command,
    what: &str,
    cancel: &AtomicBool,
) -> Result<String> {
    let fail = |error: io::Error| Error::io(format_args!("run {what}"), error);
    let log = rustix::fs::memfd_create("output", MemfdFlags::CLOEXEC);
    let mut log = File::from(log.map_err(|errno| fail(errno.into()))?);
    let (stdout, stderr) = (log.try_clone().map_err(fail)?, log.try_clone().map_err(fail)?);
    let status = run(command.stdin(Stdio::null()).stdout(stdout).stderr(stderr), what, cancel)?;

    let mut bytes = Vec::new();
    let size = log.metadata().map_err(fail)?.len();
    log.seek(io::SeekFrom::Start(size.saturating_sub(KEPT_BYTES))).map_err(fail)?;
    log.take(KEPT_BYTES).read_to_end(&mut bytes).map_err(fail)?;
    let text = printable_lines(String::from_utf8_lossy(&bytes).replace('\t', " "));
    if status.success() {
        return Ok(text);
    }
    let lines: Vec<_> = text.lines().collect();
    let last = lines[lines.len().saturating_sub(QUOTED_LINES)..].iter();
    let quoted: String = last.map(|line| format!("\n  | {line}")).collect();
    Err(Error::new(ErrorKind::Other, format!("{what} failed ({status}){quoted}")))
}

/// Runs a command to its end, or until `cancel` is set.
pub(super) fn run(command: &mut Command, what: &str, cancel: &AtomicBool) -> Result<ExitStatus> {
    let fail = |error| Error::io(format_args!("run {what}"), error);
    let mut child = command.spawn().map_err(fail)?;
    let mut nap = Duration::from_millis(1);
    loop {
        let ended = child.try_wait().map_err(fail)?;
        if cancel.load(Ordering::SeqCst) {
            if ended.is_none() {
                let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
                let _ = child.kill();
                let _ = child.wait();
            }
            return Err(Error::new(ErrorKind::Other, format!("{what} was interrupted")));
        }
        if let Some(status) = ended {
            return Ok(status);
        }
        std::thread::sleep(nap);
        nap = LONGEST_NAP.min(nap + nap / 8);
    }
}
