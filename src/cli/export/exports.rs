//! Reading for an export and writing it, with messages. `prec record --export` does the same.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crossbeam_channel::Sender;

use crate::cli::filter_args::FilterArgs;
use crate::cli::input::{read_profile, refuse_truncated_files};
use crate::cli::message;
use crate::cli::output::to_stdout;
use crate::data::read::Recording;
use crate::error::Result;
use crate::export::{Format, Job, Options, Outputs, Selection, retention};
use crate::profile::{Inlines, Profile, Retention};
use crate::sample::Machine;
use crate::symbols::{self, KeptFiles};
use crate::sys::mapped_file;
use crate::units::size_text;

pub(in crate::cli) struct Exports {
    pub(super) outputs: Outputs,
    kept: Option<Arc<KeptFiles>>,
}

impl Exports {
    pub(super) fn new(outputs: Outputs) -> Self {
        Self { outputs, kept: None }
    }

    /// Checks that each name has a format and can be written. `recording` need not exist yet.
    pub fn check(paths: &[PathBuf], recording: &Path) -> Result<Self> {
        Outputs::check(paths, Format::of_name, &[recording]).map(Self::new)
    }

    /// Gives the listener through which a recorder has its binaries held open for the export.
    pub fn keep_mapped_files(&mut self) -> Result<Option<Sender<Vec<u8>>>> {
        if self.outputs.formats().is_empty() {
            return Ok(None);
        }
        let (kept, listener) = KeptFiles::start()?;
        self.kept = Some(kept);
        Ok(Some(listener))
    }

    /// Exports a recording with the default settings. With no outputs, it does nothing.
    /// `quiet` leaves out the summary, but not the warnings.
    pub fn export(&self, recording: &Path, quiet: bool) -> Result<()> {
        let formats = self.outputs.formats();
        if formats.is_empty() {
            return Ok(());
        }
        mapped_file::survive_truncation();
        let recording = Recording::open(recording)?;
        recording.warnings().for_each(message::warning);
        let retention = Retention { inlines: Inlines::All, ..retention(&formats) };
        let symbols =
            symbols::Options { kept: self.kept.clone(), ..symbols::Options::from_environment() };
        let profile = read(recording, &retention, symbols, None)?;
        let options = &Options::default();
        self.write(
            &Job { selection: &Selection::new(&profile, &[]), baseline: None, options },
            quiet,
        )
    }

    pub(super) fn write(&self, job: &Job, quiet: bool) -> Result<()> {
        self.outputs.warnings(job)?.iter().for_each(message::warning);
        if job.selection.samples() == 0 {
            message::warning("there are no samples to export");
        }
        let files = self.outputs.stage(job)?;
        if let Some(format) = self.outputs.stream {
            to_stdout(|out| Ok(job.write(format, out)?))?;
        }
        refuse_truncated_files()?;
        for (path, file) in files {
            let size = size_text(file.publish()?);
            if !quiet {
                message::note(format_args!("wrote {} ({size})", path.display()));
            }
        }
        Ok(())
    }
}

pub(super) fn read(
    recording: Recording,
    retention: &Retention,
    symbols: symbols::Options,
    filter: Option<&FilterArgs>,
) -> Result<Profile> {
    let machine = Machine::of(&recording, symbols)?;
    let profile = read_profile(&recording, &machine, retention)?;
    profile.loss_warning().inspect(|it| message::warning(it));
    if let Some(filter) = filter.filter(|_| profile.events().iter().all(|it| it.samples() == 0)) {
        filter.warn_if_unmatched(&recording, &machine)?;
    }
    // Exiting frees them all at once.
    std::mem::forget((recording, machine));
    Ok(profile)
}
