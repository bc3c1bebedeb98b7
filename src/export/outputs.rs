//! A list of outputs: checked before any work, and written together.

use std::path::Path;

use rayon::prelude::*;

use super::format::Format;
use super::job::Job;
use super::output::{Output, Staged};
use crate::error::{Error, Result};

#[derive(Debug, Default)]
pub(crate) struct Outputs {
    files: Vec<(Output, Format)>,
    /// The format for `-`, which the caller writes.
    pub stream: Option<Format>,
}

impl Outputs {
    /// Checks that each file can be written, and is none of `recordings`, which need not exist yet.
    pub fn check(
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
        format_of: impl Fn(&Path) -> Result<Format>,
        recordings: &[&Path],
    ) -> Result<Self> {
        let mut this = Self::default();
        for path in paths {
            let path = path.as_ref();
            let format = format_of(path)?;
            let is_repeated = if path == "-" {
                this.stream.replace(format).is_some()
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
        Ok(this)
    }

    pub fn formats(&self) -> Vec<Format> {
        self.files.iter().map(|&(_, format)| format).chain(self.stream).collect()
    }

    /// Refuses what a format cannot hold, and gives a warning for what one leaves out.
    pub fn warnings(&self, job: &Job) -> Result<Vec<String>> {
        self.formats().into_iter().filter_map(|format| job.check(format).transpose()).collect()
    }

    /// Writes all files out of sight, so that none takes its place before all are whole.
    pub fn stage(&self, job: &Job) -> Result<Vec<(&Path, Staged<'_>)>> {
        let each = self.files.par_iter().with_max_len(1).map(|(output, format)| {
            let (path, mut staged) = (output.path(), output.stage()?);
            job.write(*format, &mut staged.file).map_err(|it| Error::file("write", path, it))?;
            Ok((path, staged))
        });
        each.collect()
    }
}
