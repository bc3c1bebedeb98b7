//! Running llvm-bolt, so that its output appears only once it is known to be good.

mod training;
mod workspace;

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::AtomicBool;

use self::workspace::Workspace;
use super::tool::{aggregate, operand, run_quietly};
use super::{Counts, Format, Subject, write_whole};
use crate::data::claim::NameClaim;
use crate::data::guard::refuse_recording;
use crate::data::staged::StagedPath;
use crate::error::{Error, Result};
use crate::sys::inode::is_same_file;

/// `--enable-bat` lets a recording of the result serve to optimise the original again.
const FLAGS: [&str; 5] = [
    "--reorder-blocks=ext-tsp",
    "--split-functions",
    "--split-all-cold",
    "--split-eh",
    "--enable-bat",
];
const FLAGS_WITH_RELOCATIONS: [&str; 1] = ["--reorder-functions=cdsort"];

/// Where the profile comes from.
#[derive(Clone, Copy)]
pub(crate) enum Evidence<'a> {
    /// Samples of the binary itself.
    Counts(&'a Counts),
    /// Samples of a copy that was optimised with `--enable-bat`.
    CountsOfCopy(&'a Counts, &'a Subject),
    /// A command to run with an instrumented copy. It shares this process's standard streams.
    Training(&'a [OsString]),
}

pub(crate) struct Optimizer<'a> {
    /// See [`find_tool`](super::find_tool).
    pub llvm_bolt: &'a Path,
    /// They follow the usual flags, and so override them.
    pub flags: &'a [OsString],
    /// A line of shell that must succeed. The new binary is `{}` or `$PREC_BINARY` in it, and
    /// comes first in `PATH` and `LD_LIBRARY_PATH` under the original's name.
    pub check: Option<&'a OsStr>,
    /// Setting it kills whatever is running, and makes [`Self::optimize`] fail.
    pub cancel: &'a AtomicBool,
}

#[derive(Clone, Debug)]
pub(crate) struct Optimized {
    /// What llvm-bolt printed.
    pub log: String,
    /// The number of functions that had a profile, if llvm-bolt said.
    pub functions: Option<u64>,
    /// The check passed without ever opening the new binary.
    pub check_was_blind: bool,
}

impl Optimizer<'_> {
    /// Works in a hidden directory beside `output`, and leaves nothing behind if it fails.
    pub fn optimize(
        &self,
        binary: &Subject,
        evidence: Evidence,
        output: &Path,
    ) -> Result<Optimized> {
        Self::accepts(binary, output)?;
        let workspace = Workspace::new(binary, output)?;
        let _claim = NameClaim::take(output)?;
        let profile = workspace.path("profile");
        let mut command = self.command(binary, &workspace);
        match evidence {
            Evidence::Counts(counts) => {
                let format = Format::for_bolt(counts);
                write_whole(&profile, &binary.render(counts, format)?.text)?;
                command.args(if format == Format::Preagg {
                    &["--pa", "-p"][..]
                } else {
                    &["--data"]
                });
            }
            Evidence::CountsOfCopy(counts, copy) => {
                let format = Format::for_bolt(counts);
                write_whole(&profile, &copy.render(counts, format)?.text)?;
                if format == Format::Preagg {
                    aggregate(self.llvm_bolt, copy, &profile, &profile, self.cancel)?;
                }
                command.arg("--data");
            }
            Evidence::Training(words) => {
                let (bolt, Self { flags, cancel, .. }) = (self.command(binary, &workspace), self);
                let text = training::profile(bolt, binary, &workspace, words, flags, cancel)?;
                write_whole(&profile, &text)?;
                command.arg("--data");
            }
        }
        command.arg(&profile).args(FLAGS);
        if binary.inspection.relocations {
            command.args(FLAGS_WITH_RELOCATIONS);
        }
        let log = run_quietly(command.args(self.flags), "llvm-bolt", self.cancel)?;
        let functions = functions_with_profile(&log);
        if functions == Some(0) {
            return Err(binary
                .error("has no function that llvm-bolt can match with the profile")
                .remedy("record for longer, with work that runs this binary's own code"));
        }
        finish(binary, workspace.binary())?;
        let check_was_blind = match self.check {
            Some(line) => !self.passes(line, &workspace, output)?,
            None => false,
        };
        // The training command or the check may have recorded to this path.
        refuse_recording(output)?;
        let published = StagedPath(workspace.binary().to_owned()).publish_durably(output);
        published.map_err(|error| Error::file("write", output, error))?;
        Ok(Optimized { log, functions, check_was_blind })
    }

    /// The refusals of [`Self::optimize`] that need no profile.
    pub fn accepts(binary: &Subject, output: &Path) -> Result<()> {
        let readiness = binary.inspection.readiness();
        if let Some((obstacle, remedy)) = readiness.obstacle().filter(|_| !readiness.can_optimize())
        {
            return Err(binary.error(obstacle).remedy(remedy));
        }
        let refuse = |what| {
            Err(Error::usage(format!("{} is {what}", output.display())).remedy("name a new file"))
        };
        if is_same_file(&binary.elf.path, output) {
            return refuse("the original, which is never changed");
        }
        let names_directory = output.as_os_str().as_encoded_bytes().ends_with(b"/");
        if names_directory || output.metadata().is_ok_and(|it| !it.is_file()) {
            return refuse("not a regular file");
        }
        NameClaim::take(output)?;
        refuse_recording(output)
    }

    fn command(&self, binary: &Subject, workspace: &Workspace) -> Command {
        // It looks for its run-time library beside the path that it was started by.
        let real = self.llvm_bolt.canonicalize().ok();
        let real = real.filter(|path| path.ends_with("llvm-bolt"));
        let mut command = Command::new(real.as_deref().unwrap_or(self.llvm_bolt));
        command.arg(operand(&binary.elf.path)).arg("-o").arg(workspace.binary());
        command
    }

    /// Gives whether the check opened the new binary.
    fn passes(&self, line: &OsStr, workspace: &Workspace, output: &Path) -> Result<bool> {
        let was_opened = workspace.watch();
        run_quietly(&mut workspace.shell(line), "the check", self.cancel).map_err(|error| {
            let output = output.display();
            error
                .remedy(format!("{output} was not written; see that the original passes the check"))
        })?;
        Ok(was_opened())
    }
}

/// Gives the new binary the original's permissions.
fn finish(original: &Subject, new: &Path) -> Result<()> {
    if !Subject::open(new).is_ok_and(|it| it.elf.has_section(".text")) {
        return Err(original
            .error("was not rewritten: llvm-bolt succeeded, but left no binary")
            .remedy("check which llvm-bolt this is, and the flags for it"));
    }
    let finish = || {
        let mode = original.elf.path.metadata()?.permissions().mode();
        fs::set_permissions(new, PermissionsExt::from_mode(mode & 0o777))
    };
    finish().map_err(|error| Error::file("write", new, error))
}

/// From `BOLT-INFO: 3 out of 17 functions in the binary (17.6%) have non-empty execution profile`.
fn functions_with_profile(log: &str) -> Option<u64> {
    let line = log.lines().find(|line| line.ends_with("have non-empty execution profile"))?;
    line.split(' ').nth(1)?.parse().ok()
}
