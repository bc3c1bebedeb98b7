//! The flags that choose samples.

use clap::builder::NonEmptyStringValueParser;
use prec_kernel_abi::attr::SampleType;

use crate::analysis::time_ranges::TimeRanges;
use crate::analysis::unmatched::why_unmatched;
use crate::cli::message;
use crate::cli::values::{self, Ids};
use crate::data::read::Recording;
use crate::error::{Error, Result};
use crate::sample::{Filter, Machine};
use crate::sys::CpuMap;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Filters")]
pub(super) struct FilterArgs {
    /// Only these processes
    #[arg(long, value_name = "PID,…", value_parser = task_ids)]
    pid: Vec<Ids>,
    /// Only these threads
    #[arg(long, value_name = "TID,…", value_parser = task_ids)]
    tid: Vec<Ids>,
    /// Only threads with these names
    #[arg(short, long, alias = "comm", value_name = "NAME,…", value_delimiter = ',')]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    comms: Vec<String>,
    /// Only samples taken in these binaries, by file name or path
    #[arg(short, long, alias = "dso", value_name = "NAME,…", value_delimiter = ',')]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    dsos: Vec<String>,
    /// Only these CPUs, such as 0,2-3
    #[arg(short = 'C', long, value_name = "CPUS", value_parser = cpus)]
    cpu: Vec<CpuMap>,
    /// Only this time: START,STOP in seconds (either may be empty), 0%-50%, or 10%/2 for the
    /// second tenth
    #[arg(long, value_name = "RANGES", value_parser = TimeRanges::parse)]
    time: Vec<TimeRanges>,
}

impl FilterArgs {
    pub fn has_time(&self) -> bool {
        !self.time.is_empty()
    }

    pub fn objects(&self) -> &[String] {
        &self.dsos
    }

    /// For when no samples are left: says so, and gives true, if these flags are the cause.
    pub fn warn_if_unmatched(&self, recording: &Recording, machine: &Machine) -> Result<bool> {
        let cause = why_unmatched(&self.filter(recording)?, recording, machine)?;
        Ok(cause.map(message::warning).is_some())
    }

    /// Refuses a filter on something that the recording's samples do not have.
    pub fn filter(&self, recording: &Recording) -> Result<Filter> {
        let events = recording.events();
        for (is_used, field, flag, what, remedy) in [
            (!self.cpu.is_empty(), SampleType::CPU, "-C", "CPU", "record with --sample-cpu or -a"),
            (!self.time.is_empty(), SampleType::TIME, "--time", "time", "record with -T"),
        ] {
            let lacks = |index: usize| {
                !events.is_tracking(index) && !events[index].attr.sample_type.contains(field)
            };
            if is_used && (0..events.len()).any(lacks) {
                let cause = format!("{flag} needs each sample's {what}, which was not recorded");
                return Err(Error::usage(cause).remedy(remedy));
            }
        }
        let mut times = Vec::new();
        for list in &self.time {
            times.extend(list.nanoseconds_in(recording)?);
        }
        let all = |lists: &[Ids]| lists.iter().flat_map(|ids| &ids.0).copied().collect();
        Ok(Filter {
            pids: all(&self.pid),
            tids: all(&self.tid),
            thread_names: self.comms.clone(),
            objects: self.dsos.clone(),
            cpus: self.cpu.iter().flat_map(CpuMap::iter).collect(),
            times,
        })
    }
}

/// Unlike a target to record, these may name the idle task, 0.
pub(super) fn task_ids(list: &str) -> Result<Ids> {
    let (idle, others): (Vec<_>, Vec<_>) = values::items(list).partition(|&item| item == "0");
    let only_idle = others.is_empty() && !idle.is_empty();
    let mut ids = if only_idle { Ids(Vec::new()) } else { values::ids(&others.join(","))? };
    ids.0.extend(idle.first().map(|_| 0));
    Ok(ids)
}

pub(super) fn cpus(list: &str) -> Result<CpuMap> {
    Some(list.parse::<CpuMap>()?)
        .filter(|cpus| !cpus.is_empty())
        .ok_or_else(|| Error::usage("the list is empty").remedy("write one such as 0,2-3"))
}
