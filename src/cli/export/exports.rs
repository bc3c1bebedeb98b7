//! Reading for an export and writing it, with messages. `prec record --export` does the same.

use std::path::{Path, PathBuf};

use crate::cli::filter_args::FilterArgs;
use crate::cli::input::{read_profile, refuse_truncated_files};
use crate::cli::message;
use crate::cli::output::to_stdout;
use crate::cli::symbol_args::SymbolArgs;
use crate::data::read::Recording;
use crate::error::Result;
use crate::export::{Format, Job, Options, Outputs, Selection, retention};
use crate::profile::{Inlines, Profile, Retention};
use crate::sys::mapped_file;
use crate::units::size_text;

pub(in crate::cli) struct Exports(pub(super) Outputs);

impl Exports {
    /// Checks that each name has a format and can be written. `recording` need not exist yet.
    pub fn check(paths: &[PathBuf], recording: &Path) -> Result<Self> {
        Outputs::check(paths, Format::of_name, &[recording]).map(Self)
    }

    /// Exports a recording with the default settings. With no outputs, it does nothing.
    /// `quiet` leaves out the summary, but not the warnings.
    pub fn export(&self, recording: &Path, quiet: bool) -> Result<()> {
        let formats = self.0.formats();
        if formats.is_empty() {
            return Ok(());
        }
        mapped_file::survive_truncation();
        let recording = Recording::open(recording)?;
        recording.warnings().for_each(message::warning);
        let retention = Retention { inlines: Inlines::All, ..retention(&formats) };
        let profile = read(recording, &retention, &SymbolArgs::default(), None)?;
        let options = &Options::default();
        self.write(
            &Job { selection: &Selection::new(&profile, &[]), baseline: None, options },
            quiet,
        )
    }

    pub(super) fn write(&self, job: &Job, quiet: bool) -> Result<()> {
        self.0.warnings(job)?.iter().for_each(message::warning);
        if job.selection.samples() == 0 {
            message::warning("there are no samples to export");
        }
        let files = self.0.stage(job)?;
        if let Some(format) = self.0.stream {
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
    symbols: &SymbolArgs,
    filter: Option<&FilterArgs>,
) -> Result<Profile> {
    let machine = symbols.machine(&recording)?;
    let profile = read_profile(&recording, &machine, retention)?;
    profile.loss_warning().inspect(|it| message::warning(it));
    if let Some(filter) = filter.filter(|_| profile.events().iter().all(|it| it.samples() == 0)) {
        filter.warn_if_unmatched(&recording, &machine)?;
    }
    // Exiting frees them all at once.
    std::mem::forget((recording, machine));
    Ok(profile)
}
