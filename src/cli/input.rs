//! The flags that choose a recording, and how it is read.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use rustix::fs::FileType;

use crate::cli::output::progress_bar;
use crate::cli::{message, pager, signals};
use crate::data::read::Recording;
use crate::error::{Error, ErrorKind, Result};
use crate::profile::{Profile, Retention};
use crate::sample::Machine;
use crate::sys::{heap, mapped_file};

const DEFAULT_INPUT: &str = "perf.data";

#[derive(Debug, clap::Args)]
pub(super) struct InputArgs {
    /// The recording: a file, a directory, or - for standard input [default: perf.data]
    #[arg(short, long, value_name = "PATH")]
    input: Option<PathBuf>,
    /// The same as -i
    #[arg(conflicts_with = "input")]
    recording: Option<PathBuf>,
    #[command(flatten)]
    pub reading: ReadingArgs,
}

/// The flags of [`InputArgs`] that also suit a command that names its recordings otherwise.
#[derive(Debug, clap::Args)]
pub(super) struct ReadingArgs {
    /// Do not warn about a recording that another user owns
    #[arg(short, long)]
    force: bool,
    /// Threads to read with; the output is the same for any number [default: one for each CPU]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
}

impl InputArgs {
    /// The recording that the command line names.
    pub fn named(&self) -> Option<&Path> {
        self.input.as_deref().or(self.recording.as_deref())
    }

    /// The file that would be read, unless the recording comes through a pipe.
    pub fn path(&self) -> &Path {
        self.named().unwrap_or(Path::new(DEFAULT_INPUT))
    }

    /// Starts the threads, opens the recording and prints its warnings.
    pub fn open(&self) -> Result<Recording> {
        if let Some(path) = self.named() {
            return self.reading.open(path);
        }
        // A pipe does not win over the file, as it does in perf: CI runners leave one open.
        let is_pipe = stdin_is_pipe();
        let has_input =
            || is_pipe && rustix::io::ioctl_fionread(io::stdin()).is_ok_and(|size| size > 0);
        let default = Path::new(DEFAULT_INPUT);
        if is_pipe && !default.exists() {
            return self.reading.open(Path::new("-"));
        }
        let recording = self.reading.open(default)?;
        if has_input() {
            message::warning(format_args!("reading {DEFAULT_INPUT}; to read the pipe, add `-i -`"));
        }
        Ok(recording)
    }
}

impl ReadingArgs {
    /// Starts the threads if they do not run yet, opens a recording and prints its warnings.
    fn open(&self, path: &Path) -> Result<Recording> {
        self.open_one_of_several(path, "")
    }

    /// Each of the recording's warnings starts with `label`.
    pub fn open_one_of_several(&self, path: &Path, label: &str) -> Result<Recording> {
        self.start_threads()?;
        signals::survive_file_size_limit()?;
        let recording =
            if path == "-" && stdin_is_pipe() { open_pipe() } else { Recording::open(path) }?;
        let trusted = [0, rustix::process::geteuid().as_raw()];
        if !self.force
            && path != "-"
            && let Ok(metadata) = path.metadata()
            && !trusted.contains(&metadata.uid())
        {
            let (path, owner) = (path.display(), metadata.uid());
            message::warning(format_args!("{path} belongs to user {owner}; -f accepts that"));
        }
        recording.warnings().for_each(|it| message::warning(format_args!("{label}{it}")));
        Ok(recording)
    }

    fn start_threads(&self) -> Result<()> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.jobs.unwrap_or(0).into());
        // This thread is one of the jobs, so one job needs no other. Only a failure to start a
        // thread has a source; the other error is that the pool exists.
        match pool.use_current_thread().build_global() {
            Err(error) if std::error::Error::source(&error).is_some() => {
                Err(Error::new(ErrorKind::Other, format!("cannot start threads: {error}"))
                    .remedy("ask for fewer with --jobs"))
            }
            _ => Ok(()),
        }
    }
}

/// Runs the pass with a progress bar, and prints its warnings.
pub(super) fn read_profile(
    recording: &Recording,
    machine: &Machine,
    retention: &Retention,
) -> Result<Profile> {
    let bar = progress_bar("reading", recording.data_size());
    let profile = retention.run(recording, machine, |size| bar.inc(size))?;
    bar.finish_and_clear();
    profile.warnings().iter().for_each(message::warning);
    Ok(profile)
}

/// Runs a reader: its text is paged, and its result is wrong if a file shrinks under it.
pub(super) fn reading_files(run: impl FnOnce() -> Result<ExitCode>) -> Result<ExitCode> {
    mapped_file::survive_truncation();
    heap::grow_in_large_steps();
    let outcome = pager::around(run);
    refuse_truncated_files()?;
    outcome
}

pub(super) fn refuse_truncated_files() -> Result<()> {
    if mapped_file::met_truncation() {
        let cause = "the recording or a binary was cut short while it was being read, so the result is incomplete";
        return Err(Error::new(ErrorKind::InvalidData, cause)
            .remedy("run this again once nothing rewrites those files"));
    }
    Ok(())
}

fn stdin_is_pipe() -> bool {
    rustix::fs::fstat(io::stdin())
        .is_ok_and(|stat| FileType::from_raw_mode(stat.st_mode) == FileType::Fifo)
}

/// Ctrl-C reaches a whole pipeline, and the first is meant for the recorder: it ends the stream,
/// which is then still to be read. Any later one kills as usual.
fn open_pipe() -> Result<Recording> {
    signals::surviving_one_interrupt(|| Recording::open(Path::new("-")))
}
