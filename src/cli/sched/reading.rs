//! What `latency` and `timehist` share.

use crate::analysis::sched::Trace;
use crate::cli::input::InputArgs;
use crate::cli::message;
use crate::data::read::Recording;
use crate::error::{Error, Result};
use crate::sys::CpuMap;

#[derive(Debug, clap::Args)]
pub(super) struct SourceArgs {
    #[command(flatten)]
    input: InputArgs,
    /// Say which files are tried, and why they are passed over; -vv says more
    #[arg(short, long, action = clap::ArgAction::Count)]
    verbose: u8,
}

impl SourceArgs {
    pub fn open(&self) -> Result<Recording> {
        message::show_log(self.verbose);
        self.input.open()
    }
}

/// Refuses `flag` if the recording does not say on which CPU each switch was.
pub(super) fn require_cpus(trace: &Trace, flag: &str) -> Result<()> {
    trace.cpus.map(drop).ok_or_else(|| {
        Error::usage(format!("{flag} needs each switch's CPU, which was not recorded"))
            .remedy("record with --sample-cpu, or with `prec sched record`")
    })
}

/// All the CPUs that `-C` lists.
pub(super) fn chosen_cpus(trace: &Trace, lists: &[CpuMap]) -> Result<CpuMap> {
    if !lists.is_empty() {
        require_cpus(trace, "-C")?;
    }
    Ok(lists.iter().flat_map(CpuMap::iter).collect())
}

/// Prints `warnings` and one about losses. Gives the number of records that were lost.
pub(super) fn warn(recording: &Recording, warnings: &[String]) -> Result<u64> {
    warnings.iter().for_each(message::warning);
    let losses = recording.losses()?;
    let lost = losses.samples.saturating_add(losses.side_band);
    if lost > 0 {
        message::warning(format_args!(
            "{lost} records were lost while recording, and the switches among them are missing \
             here; record with larger rings, as in -m 64M"
        ));
    }
    Ok(lost)
}
