//! The flags that say what a sample weighs.

use clap::builder::NonEmptyStringValueParser;

use crate::data::read::Recording;
use crate::error::{Error, Result};
use crate::profile::{Latency, Retention};
use crate::sample::Parallelism;
use crate::sys::CpuMap;

#[derive(Debug, clap::Args)]
pub(super) struct WeightArgs {
    /// Weigh each sample by a tracepoint's FIELD or EVENT.FIELD, such as bytes_req
    #[arg(long, value_name = "FIELD", value_parser = NonEmptyStringValueParser::new())]
    weight: Option<String>,
    /// Divide each sample's weight by the number of threads that were running then
    #[arg(long, conflicts_with = "weight")]
    pub latency: bool,
    /// Only the samples that were taken while this many threads were running, such as 1-2,8
    #[arg(long, value_name = "COUNTS", value_parser = counts)]
    parallelism: Vec<CpuMap>,
}

impl WeightArgs {
    pub fn retention(&self, latency: Latency, kept: Retention) -> Result<Retention> {
        let flags = [
            (self.weight.is_some(), "--weight"),
            (latency != Latency::None, "latency"),
            (!self.parallelism.is_empty(), "--parallelism"),
        ];
        if let Some((_, flag)) = flags.iter().find(|it| it.0 && kept.branches) {
            return Err(Error::usage(format!("{flag} does not apply to branches"))
                .remedy("leave it out, or leave out -b and keys such as symbol_from"));
        }
        if self.weight.is_some() && latency != Latency::None {
            return Err(Error::usage("a field has no latency").remedy("leave out one of them"));
        }
        Ok(Retention {
            weight: self.weight.as_ref().map(|it| it.trim().to_owned()),
            latency,
            parallelism: self.parallelism.iter().flat_map(CpuMap::iter).collect(),
            ..kept
        })
    }

    /// Whether a recording was made for latency, and no flag asks for another weight. Its events
    /// are those of `--switch-events`, so only its command line tells.
    pub fn finds_latency_in(&self, recording: &Recording) -> bool {
        let words = recording.features().command_line().unwrap_or_default();
        self.weight.is_none()
            && Parallelism::is_in(recording)
            && words.iter().take_while(|it| *it != "--").any(|it| it == "--latency")
    }
}

/// They are written as a list of CPUs is.
fn counts(list: &str) -> Result<CpuMap> {
    list.parse::<CpuMap>().ok().filter(|it| !it.is_empty() && !it.contains(0)).ok_or_else(|| {
        Error::usage("it is not a list of numbers above zero").remedy("write one such as 1-2,8")
    })
}
