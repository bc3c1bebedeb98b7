//! The flags that choose stacks by the functions in them.

use regex_lite::Regex;

use crate::analysis::zoom::Zoom;
use crate::cli::message;
use crate::error::{Error, Result};
use crate::profile::Profile;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Filters")]
pub(super) struct ZoomArgs {
    /// Only stacks through a function whose name has a match of this regular expression
    #[arg(long, value_name = "REGEX", value_parser = pattern)]
    focus: Vec<Regex>,
    /// No stacks through such a function
    #[arg(long, value_name = "REGEX", value_parser = pattern)]
    ignore: Vec<Regex>,
}

impl ZoomArgs {
    pub fn zoom(&self) -> Zoom {
        Zoom { focus: self.focus.clone(), ignore: self.ignore.clone() }
    }

    /// Warns if these flags leave nothing.
    pub fn apply(&self, profile: Profile) -> Profile {
        let has_samples = |profile: &Profile| profile.events().iter().any(|it| it.samples() > 0);
        let (had_samples, profile) = (has_samples(&profile), self.zoom().apply(profile));
        if had_samples && !has_samples(&profile) {
            message::warning(
                "--focus and --ignore leave no stack; `prec report -s sym` lists the functions",
            );
        }
        profile
    }
}

pub(super) fn pattern(text: &str) -> Result<Regex> {
    if text.is_empty() {
        return Err(Error::usage("it is empty").remedy("write a part of a function's name"));
    }
    Regex::new(text).map_err(|error| {
        Error::usage(format!("it is no regular expression: {error}"))
            .remedy("put \\ before a character such as ( or [ to mean that character")
    })
}
