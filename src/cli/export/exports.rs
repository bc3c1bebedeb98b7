//! A list of outputs: checked before any work, and written together.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::FormatName;
use crate::cli::analyse::read_profile;
use crate::cli::output::to_stdout;
use crate::cli::symbol_args::SymbolArgs;
use crate::cli::{message, refuse_truncated_files};
use crate::data::read::Recording;
use crate::error::{Error, Result};
use crate::export::{Chosen, Format, Job, Options, Output, Staged, retention};
use crate::profile::{Inlines, Profile, Retention};
use crate::sys::mapped_file;

#[derive(Debug, Default)]
pub(in crate::cli) struct Exports {
    files: Vec<(Output, Format)>,
    stdout: Option<Format>,
}

impl Exports {
    /// Checks that each name has a format and can be written. `recording` need not exist yet.
    pub fn check(paths: &[PathBuf], recording: &Path) -> Result<Self> {
        Self::check_as(paths, None, &[recording])
    }

    /// Exports a recording with the default settings. With no outputs, it does nothing.
    /// `quiet` leaves out the summary, but not the warnings.
    pub fn export(&self, recording: &Path, quiet: bool) -> Result<()> {
        let formats = self.formats();
        if formats.is_empty() {
            return Ok(());
        }
        mapped_file::survive_truncation();
        let recording = Recording::open(recording)?;
        recording.warnings().for_each(message::warning);
        let retention = Retention { inlines: Inlines::All, ..retention(&formats) };
        let profile = read(recording, &retention, &SymbolArgs::default())?;
        let options = &Options::default();
        self.write(&Job { chosen: &Chosen::new(&profile, &[]), baseline: None, options }, quiet)
    }

    pub(super) fn check_as(
        paths: &[PathBuf],
        format: Option<FormatName>,
        recordings: &[&Path],
    ) -> Result<Self> {
        let mut this = Self::default();
        for path in paths {
            let format =
                format.map_or_else(|| Format::of_name(path), |it| Ok(it.for_file(path)))?;
            let is_repeated = if path == "-" {
                this.stdout.replace(format).is_some()
            } else {
                let output = Output::check(path, recordings)?;
                let is_repeated = this.files.iter().any(|(it, _)| it.is_same_as(&output));
                this.files.push((output, format));
                is_repeated
            };
            if is_repeated {
                let cause = format!("{} is named twice as an output", path.display());
                return Err(Error::usage(cause).remedy("name it once"));
            }
        }
        if this.stdout.is_some_and(Format::is_binary) && io::stdout().is_terminal() {
            return Err(Error::usage("that format is binary, and standard output is a terminal")
                .remedy("pipe it to a reader, or name a file"));
        }
        Ok(this)
    }

    pub(super) fn formats(&self) -> Vec<Format> {
        self.files.iter().map(|&(_, format)| format).chain(self.stdout).collect()
    }

    /// No file takes its place before all are whole.
    pub(super) fn write(&self, job: &Job, quiet: bool) -> Result<()> {
        for format in self.formats() {
            job.check(format)?.iter().for_each(message::warning);
        }
        let samples = job.chosen.samples();
        if samples == 0 {
            message::warning("there are no samples to export");
        }
        let files = self.files.iter().map(|(output, _)| output.stage());
        let mut files = files.collect::<Result<Vec<_>>>()?;
        let write = |(staged, (output, format)): (&mut Staged, &(Output, Format))| {
            job.write(*format, &mut staged.file)
                .map_err(|it| Error::file("write", output.path(), it))
        };
        files.par_iter_mut().zip(&self.files).with_max_len(1).try_for_each(write)?;
        if let Some(format) = self.stdout {
            to_stdout(|out| Ok(job.write(format, out)?))?;
        }
        refuse_truncated_files()?;
        for (staged, (output, _)) in files.into_iter().zip(&self.files) {
            let (size, path) = (message::size(staged.publish()?), output.path().display());
            if !quiet {
                message::note(format_args!("wrote {path} ({size})"));
            }
        }
        Ok(())
    }
}

pub(super) fn read(
    recording: Recording,
    retention: &Retention,
    symbols: &SymbolArgs,
) -> Result<Profile> {
    let machine = symbols.machine(&recording)?;
    let profile = read_profile(&recording, &machine, retention)?;
    if let lost @ 1.. = profile.lost_samples() {
        message::warning(format_args!("samples were lost while recording: {lost}"));
    }
    // Exiting frees them all at once.
    std::mem::forget((recording, machine));
    Ok(profile)
}
