//! The flags that say what a sample weighs.

use clap::builder::NonEmptyStringValueParser;

use crate::error::{Error, Result};
use crate::profile::Retention;

#[derive(Debug, clap::Args)]
pub(super) struct WeightArgs {
    /// Weigh each sample by a tracepoint's FIELD or EVENT.FIELD, such as bytes_req
    #[arg(long, value_name = "FIELD", value_parser = NonEmptyStringValueParser::new())]
    weight: Option<String>,
}

impl WeightArgs {
    pub fn retention(&self, kept: Retention) -> Result<Retention> {
        if kept.branches && self.weight.is_some() {
            return Err(Error::usage("--weight does not apply to branches")
                .remedy("leave it out, or leave out -b and keys such as symbol_from"));
        }
        Ok(Retention { weight: self.weight.as_ref().map(|it| it.trim().to_owned()), ..kept })
    }
}
