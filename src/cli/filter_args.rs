//! The flags that choose samples.

use std::ops::RangeInclusive;

use clap::builder::NonEmptyStringValueParser;
use prec_kernel_abi::attr::SampleType;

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
    #[arg(long, value_name = "RANGES", value_parser = times)]
    time: Vec<Times>,
}

#[derive(Clone, Debug, PartialEq)]
enum Times {
    Nanoseconds(Vec<RangeInclusive<u64>>),
    /// Of the time from the first sample to the last.
    Percent(Vec<(f64, f64)>),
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
            match list {
                Times::Nanoseconds(ranges) => times.extend_from_slice(ranges),
                Times::Percent(parts) => {
                    let span = recording.tally(|_| ())?.span.unwrap_or_default();
                    times.extend(parts.iter().map(|&part| part_of(span, part)));
                }
            }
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
fn task_ids(list: &str) -> Result<Ids> {
    let (idle, others): (Vec<_>, Vec<_>) = values::items(list).partition(|&item| item == "0");
    let only_idle = others.is_empty() && !idle.is_empty();
    let mut ids = if only_idle { Ids(Vec::new()) } else { values::ids(&others.join(","))? };
    ids.0.extend(idle.first().map(|_| 0));
    Ok(ids)
}

fn cpus(list: &str) -> Result<CpuMap> {
    Some(list.parse::<CpuMap>()?)
        .filter(|cpus| !cpus.is_empty())
        .ok_or_else(|| Error::usage("the list is empty").remedy("write one such as 0,2-3"))
}

/// Only the last part includes its end, so that adjacent parts share no sample.
fn part_of((first, last): (u64, u64), (from, to): (f64, f64)) -> RangeInclusive<u64> {
    let at = |percent: f64| first.saturating_add(((last - first) as f64 * percent / 100.0) as u64);
    at(from)..=if to >= 100.0 { last } else { at(to).saturating_sub(1) }
}

fn times(text: &str) -> Result<Times> {
    let times = if text.contains('%') {
        values::items(text).map(percent_range).collect::<Option<_>>().map(Times::Percent)
    } else {
        text.split_whitespace().map(time_range).collect::<Option<_>>().map(Times::Nanoseconds)
    };
    times.filter(|_| !text.trim().is_empty()).ok_or_else(|| {
        Error::usage("it is not a rising range of time").remedy(
            "write seconds as `prec script` shows them, such as 812.5,813, or 0%-50%, or 10%/2",
        )
    })
}

fn time_range(text: &str) -> Option<RangeInclusive<u64>> {
    let (start, stop) = text.split_once(',').unwrap_or((text, ""));
    let bound = |text: &str, open| if text.is_empty() { Some(open) } else { nanoseconds(text) };
    Some(bound(start, 0)?..=bound(stop, u64::MAX)?).filter(|range| !range.is_empty())
}

/// A float would round away the last digits of a long uptime.
fn nanoseconds(text: &str) -> Option<u64> {
    let (seconds, fraction) = text.split_once('.').unwrap_or((text, ""));
    (fraction.len() <= 9).then(|| format!("{seconds}{fraction:0<9}").parse().ok())?
}

fn percent_range(text: &str) -> Option<(f64, f64)> {
    let percent = |text: &str| values::percentage(text).ok();
    let (from, to) = if let Some((from, to)) = text.split_once('-') {
        (percent(from)?, percent(to)?)
    } else {
        let (size, number) = text.split_once('/').unwrap_or((text, "1"));
        let (size, number) = (percent(size)?, f64::from(number.parse::<u32>().ok()?));
        (size * (number - 1.0), size * number)
    };
    (0.0 <= from && from < to && to <= 100.0).then_some((from, to))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_exact_and_may_be_open() {
        let ranges = vec![0..=1_500_000_000, 17_000_000_000_000_001..=u64::MAX];
        assert_eq!(times(",1.5 17000000.000000001,").unwrap(), Times::Nanoseconds(ranges));
        assert_eq!(times("10%/2,50%-100%").unwrap(), Times::Percent(vec![(10., 20.), (50., 100.)]));
        assert_eq!([(0., 50.), (50., 100.)].map(|it| part_of((10, 20), it)), [10..=14, 15..=20]);
        for bad in ["", "2,1", "a,b", "1.0000000001,", "10%/0", "10%/11", "60%-50%", "1,2,3"] {
            assert!(times(bad).is_err(), "{bad}");
        }
    }
}
