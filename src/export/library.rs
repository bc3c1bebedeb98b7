//! The way into exporting for other programs.

use std::path::Path;

use super::format::Format;
use super::job::{Job, Options};
use super::outputs::Outputs;
use super::selection::Selection;
use super::write::retention;
use crate::error::Result;
use crate::profile::{Reader, Retention, thread_pool};

impl Reader {
    /// Reads a recording once, and writes it in the format that each output's name ends with:
    /// `.json.gz` or `.json` for Firefox Profiler, `.pb.gz` or `.pprof`, `.folded`, `.svg` or
    /// `.parquet`. With [`Self::debug_info`], the files are those that `prec export` writes.
    /// It gives what a user should know about them.
    ///
    /// # Errors
    /// As for [`Self::read`], or if an output has none of those endings or cannot be written.
    /// No file is replaced before all are whole.
    pub fn export(
        &self,
        recording: impl AsRef<Path>,
        outputs: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<Vec<String>> {
        let recording = recording.as_ref();
        let outputs = Outputs::check(outputs, Format::of_name, &[recording])?;
        let (needed, inlines) = (retention(&outputs.formats()), self.retention.inlines);
        let kept = Retention { inlines, lines: needed.lines && self.retention.lines, ..needed };
        thread_pool(self.jobs)?.install(|| {
            let profile = self.read_keeping(recording, &kept)?;
            let (selection, options) = (&Selection::new(&profile, &[]), &Options::default());
            let job = &Job { selection, baseline: None, options };
            let warnings = profile.warnings().iter().cloned().chain(profile.loss_warning());
            let warnings = warnings.chain(outputs.warnings(job)?).collect();
            outputs.stage(job)?.into_iter().try_for_each(|(_, file)| file.publish().map(drop))?;
            Ok(warnings)
        })
    }
}
