//! Optimising the allow-list, one binary at a time.
//!
//! The work is done by `prec optimize`, in a process of its own: its memory is returned in full,
//! it can be stopped at once, and sampling goes on meanwhile.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use prec_kernel_abi::side_band::BuildId;
use rustix::process::{Pid, Signal, kill_process, setpriority_pgrp};

use super::config::Config;
use super::fold::build_id_at;
use super::journal::Journal;
use super::store::{Attempt, Writer, now};
use crate::error::{Error, Result};

/// At the lowest priority, a job would hardly advance on a machine that is always busy.
const NICE: i32 = 10;
/// How long a job has to act on SIGTERM.
const GRACE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct Scheduler {
    job: Option<Optimization>,
    /// The samples that each build had when it was last tried. A failure counts only until a
    /// reload or a restart, by which time its cause may have been put right.
    tried: BTreeMap<BuildId, u64>,
}

struct Optimization {
    id: BuildId,
    binary: PathBuf,
    samples: u64,
    directory: PathBuf,
    child: Child,
}

/// The allow-list's binaries as they are now.
pub(super) fn allowed<'a>(config: &'a Config, journal: &mut Journal) -> Vec<(BuildId, &'a Path)> {
    let identify = |path: &'a PathBuf| {
        let id = build_id_at(path);
        if id.is_none() {
            let cause =
                format!("cannot optimise {}: no binary with a build id is there", path.display());
            journal.warn(Error::usage(cause).remedy("correct `optimize`, or link with --build-id"));
        }
        Some((id?, path.as_path()))
    };
    config.optimize.iter().filter_map(identify).collect()
}

impl Scheduler {
    pub fn is_busy(&self) -> bool {
        self.job.is_some()
    }

    pub fn forget_failures(&mut self) {
        self.tried.clear();
    }

    /// Starts on the first binary that has enough samples, and twice as many as the last time.
    pub fn start_next(&mut self, config: &Config, writer: &Writer, journal: &mut Journal) {
        if self.is_busy() {
            return;
        }
        let is_due = |(id, _): &(BuildId, _)| {
            let success = writer.store.attempt(id).ok().flatten();
            let success =
                success.filter(|it| it.error.is_none() && writer.store.optimized(id).exists());
            let last = self.tried.get(id).copied().or(success.map(|it| it.samples)).unwrap_or(0);
            writer.samples(id) >= config.min_samples.max(last.saturating_mul(2))
        };
        if let Some((id, binary)) = allowed(config, journal).into_iter().find(is_due) {
            self.job =
                Optimization::start(id, binary, writer).map_err(|error| journal.warn(error)).ok();
        }
    }

    /// Takes the result of a job that has ended, and says whether there was one.
    pub fn collect(&mut self, config: &Config, writer: &mut Writer, journal: &mut Journal) -> bool {
        let status = self.job.as_mut().and_then(|job| job.child.try_wait().ok()?);
        let Some((status, job)) = status.and_then(|it| Some((it, self.job.take()?))) else {
            return false;
        };
        // If the file was replaced meanwhile, the output may be of either build.
        if build_id_at(&job.binary) != Some(job.id) {
            return true;
        }
        self.tried.insert(job.id, job.samples);
        let (output, name) = (job.directory.join("output"), job.binary.display());
        let too_large = output.metadata().is_ok_and(|file| file.len() > config.max_size / 2);
        let too_large =
            too_large.then(|| "the result would take over half of `max_size`".to_owned());
        let error = if status.success() { too_large } else { Some(job.failure(status)) };
        let attempt = Attempt { time: now(), samples: job.samples, error };
        let saved =
            writer.add_attempt(&job.id, &attempt, attempt.error.is_none().then_some(&output));
        match attempt.error.or(saved.err().map(|error| error.to_string())) {
            Some(error) => journal.warn(format_args!("cannot optimise {name}: {error}")),
            None => journal.note(format_args!(
                "optimised {name} with {} samples: {}",
                job.samples,
                writer.store.optimized(&job.id).display()
            )),
        }
        true
    }
}

impl Optimization {
    fn start(id: BuildId, binary: &Path, writer: &Writer) -> Result<Self> {
        // The job of a service that was killed may still be writing, under another name.
        let directory = writer.work_directory()?.join(format!("optimize-{}", std::process::id()));
        let spawn = || {
            fs::create_dir_all(&directory)?;
            // This path still works after an upgrade has replaced the file.
            let mut command = Command::new("/proc/self/exe");
            command.arg0("prec").arg("optimize").arg(binary);
            command.arg("-o").arg(directory.join("output"));
            command.arg("--store").arg(std::path::absolute(writer.store.directory())?);
            command.env_remove("NOTIFY_SOCKET").process_group(0);
            command.stdin(Stdio::null()).stdout(Stdio::null());
            command.stderr(File::create(directory.join("log"))?).spawn()
        };
        let child = spawn().map_err(|error| Error::file("start to optimise", binary, error))?;
        // It fails only if the job is over already.
        let _ = setpriority_pgrp(Some(Pid::from_child(&child)), NICE);
        Ok(Self { id, binary: binary.to_owned(), samples: writer.samples(&id), directory, child })
    }

    fn failure(&self, status: ExitStatus) -> String {
        const MAX_LENGTH: usize = 2000;
        let log = fs::read(self.directory.join("log")).unwrap_or_default();
        match String::from_utf8_lossy(&log).rsplit_once("prec: error: ") {
            Some((_, error)) => error.trim_end().chars().take(MAX_LENGTH).collect(),
            None => format!("`prec optimize` ended with {status}"),
        }
    }
}

impl Drop for Optimization {
    fn drop(&mut self) {
        // SIGTERM has it end llvm-bolt too. Until it is waited for, its id can be no other's.
        let (pid, deadline) = (Pid::from_child(&self.child), Instant::now() + GRACE);
        while let Ok(None) = self.child.try_wait() {
            let _ = kill_process(
                pid,
                if Instant::now() < deadline { Signal::TERM } else { Signal::KILL },
            );
            std::thread::sleep(Duration::from_millis(20));
        }
        let _ = fs::remove_dir_all(&self.directory);
    }
}
