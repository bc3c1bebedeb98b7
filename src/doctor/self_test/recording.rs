//! Recording the workload as a user would, and reading what came of it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use super::workload::{KnownOffsets, WorkDone, Workload};
use crate::error::{Error, ErrorKind, Result};
use crate::profile::{Frame, Reader};
use crate::sys::known_code::KnownFunction;

/// The samples of one event with one stack.
#[derive(Debug)]
pub(super) struct ObservedStack {
    pub event: String,
    /// Innermost first, with `None` for any other code.
    pub functions: Vec<Option<KnownFunction>>,
    pub samples: u64,
    pub period: u64,
}

/// A taken branch, by offsets in the program's file.
#[derive(Clone, Copy, Debug)]
pub(super) struct ObservedBranch {
    pub from: u64,
    pub to: u64,
}

#[derive(Debug)]
pub(super) struct TestRecording {
    pub workload: Workload,
    pub done: WorkDone,
    pub offsets: KnownOffsets,
    pub stacks: Vec<ObservedStack>,
    pub branches: Vec<ObservedBranch>,
    pub lost_samples: u64,
}

/// Runs this program's own command line, so that the test covers all that a user's does.
#[derive(Debug)]
pub(super) struct TestRecorder {
    program: PathBuf,
    offsets: KnownOffsets,
    directory: TempDir,
}

impl TestRecorder {
    pub fn new() -> Result<Self> {
        let program = std::env::current_exe().map_err(|error| Error::io("find prec", error))?;
        let directory = TempDir::with_prefix("prec-self-test-").map_err(|error| {
            Error::io("make a temporary directory", error).or_remedy("set TMPDIR")
        })?;
        Ok(Self { program, offsets: KnownOffsets::find()?, directory })
    }

    /// The error names no path, since a path may hold a user's name.
    pub fn record(
        &self,
        flags: &str,
        workload: Workload,
        has_branches: bool,
    ) -> Result<TestRecording> {
        self.try_record(flags, workload, has_branches).map_err(|error| {
            let hide =
                |text: String, path: &Path, name| text.replace(&*path.to_string_lossy(), name);
            let cause = hide(error.cause().to_owned(), self.directory.path(), "TMPDIR");
            Error::new(error.kind(), hide(cause, &self.program, "prec"))
        })
    }

    fn try_record(
        &self,
        flags: &str,
        workload: Workload,
        has_branches: bool,
    ) -> Result<TestRecording> {
        let path = self.directory.path().join("perf.data");
        let mut record = Command::new(&self.program);
        record.args(["record", "-q", "-o"]).arg(&path).args(flags.split_whitespace()).arg("--");
        record.arg(&self.program).args(["doctor", "--workload"]);
        let answer = output(record.arg(serde_json::json!(workload).to_string()))?;
        let done: WorkDone = serde_json::from_str(&answer)
            .map_err(|_| Error::new(ErrorKind::Other, "the workload did not finish"))?;
        let profile = Reader::new().read(&path)?;
        let mut stacks = Vec::new();
        for event in profile.events() {
            stacks.extend(event.stacks().iter().map(|stack| ObservedStack {
                event: event.name().to_owned(),
                functions: stack.frames().map(|frame| self.function_of(frame)).collect(),
                samples: stack.samples(),
                period: stack.period(),
            }));
        }
        let mut branches = Vec::new();
        if has_branches {
            let mut script = Command::new(&self.program);
            let text = output(script.args(["script", "-F", "brstack", "-i"]).arg(&path))?;
            branches.extend(text.split_whitespace().filter_map(|it| branch(it, done.load_bias)));
        }
        let (offsets, lost_samples) = (self.offsets, profile.lost_samples());
        Ok(TestRecording { workload, done, offsets, stacks, branches, lost_samples })
    }

    fn function_of(&self, frame: &Frame) -> Option<KnownFunction> {
        let name = Path::new(frame.object()?).file_name().map(OsStr::to_string_lossy);
        let is_ours = name == self.program.file_name().map(OsStr::to_string_lossy);
        self.offsets.function_at(frame.offset()).filter(|_| is_ours)
    }
}

/// What a command of prec prints, or else the first line of its error.
fn output(command: &mut Command) -> Result<String> {
    let output =
        command.stdin(Stdio::null()).output().map_err(|error| Error::io("run prec", error))?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let messages = String::from_utf8_lossy(&output.stderr);
    let error = messages.lines().find_map(|line| line.strip_prefix("prec: error: "));
    Err(Error::new(ErrorKind::Other, error.map_or(output.status.to_string(), str::to_owned)))
}

/// From `0xFROM/0xTO/FLAGS…`.
fn branch(text: &str, load_bias: u64) -> Option<ObservedBranch> {
    let mut offsets = text.split('/').map(|address| {
        let address = u64::from_str_radix(address.strip_prefix("0x")?, 16).ok()?;
        Some(address.wrapping_sub(load_bias))
    });
    Some(ObservedBranch { from: offsets.next()??, to: offsets.next()?? })
}
