//! From the kernel's counts to the rows of a report: scaling, units, and means over runs.

use std::collections::BTreeMap;
use std::time::Duration;

use prec_kernel_abi::attr::config::{SW_CPU_CLOCK, SW_TASK_CLOCK};
use prec_kernel_abi::attr::event_type::SOFTWARE;

use super::times::CpuTime;
use super::topology::TopologyPart;
use crate::event::{Event, Timer, Unit};

/// What a row adds up.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Scope {
    Everything,
    Cpu(u32),
    Part(TopologyPart),
    Thread { tid: u32, name: Vec<u8> },
}

/// An event as it is reported. The instances of an uncore PMU share one.
#[derive(Clone, Debug)]
pub(crate) struct Column {
    pub event: Event,
    /// The number of its group.
    pub group: usize,
    pub supported: bool,
}

impl Column {
    pub fn is_clock(&self) -> bool {
        let attr = &self.event.attr;
        attr.event_type == SOFTWARE && matches!(attr.config, SW_CPU_CLOCK | SW_TASK_CLOCK)
    }

    pub fn unit(&self) -> Unit {
        let unit = |name: &str, scale| Unit { name: name.to_owned(), scale };
        match &self.event.unit {
            Some(unit) => unit.clone(),
            None if self.is_clock() => unit("msec", 1e-6),
            None if self.event.timer.is_some() => unit("ns", 1.0),
            None => unit("", 1.0),
        }
    }
}

/// A count, with the nanoseconds for which its event was wanted and for which it had a counter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Count {
    pub value: u64,
    pub enabled: u64,
    pub running: u64,
}

impl Count {
    /// Adds what happened between two readings.
    pub(super) fn add_between(&mut self, before: Self, after: Self) {
        self.value = self.value.saturating_add(after.value.saturating_sub(before.value));
        self.enabled += after.enabled.saturating_sub(before.enabled);
        self.running += after.running.saturating_sub(before.running);
    }

    /// What the count would be had the event never waited for a counter.
    fn scaled(self) -> f64 {
        self.value as f64 * (self.enabled as f64 / self.running as f64).max(1.0)
    }
}

/// One run, or one interval.
#[derive(Debug, Default)]
pub(crate) struct Measurement {
    /// By the number of the column, and by scope.
    pub counts: BTreeMap<(usize, Scope), Count>,
    pub elapsed: Duration,
    /// The command's, once it has ended.
    pub cpu_time: Option<CpuTime>,
}

impl Measurement {
    /// Adds the interval that follows.
    pub(super) fn extend(&mut self, next: &Self) {
        for (key, &count) in &next.counts {
            self.counts.entry(key.clone()).or_default().add_between(Count::default(), count);
        }
        self.elapsed += next.elapsed;
    }
}

/// A running mean and variance, by Welford's method.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RunningMean {
    pub length: u64,
    pub mean: f64,
    squares: f64,
}

impl RunningMean {
    fn push(&mut self, value: f64) {
        self.length += 1;
        let distance = value - self.mean;
        self.mean += distance / self.length as f64;
        self.squares += distance * (value - self.mean);
    }

    /// The standard error of the mean.
    pub fn error(&self) -> f64 {
        let length = self.length as f64;
        if self.length < 2 { 0.0 } else { (self.squares / (length - 1.0) / length).sqrt() }
    }

    pub fn error_percent(&self) -> f64 {
        if self.mean == 0.0 { 0.0 } else { 100.0 * self.error() / self.mean }
    }
}

/// One column in one scope, over the runs.
#[derive(Debug, Default)]
struct CountMeans {
    value: RunningMean,
    enabled: RunningMean,
    running: RunningMean,
}

/// The measurements of one or more runs.
#[derive(Debug, Default)]
pub(crate) struct RunTotals {
    cells: BTreeMap<(usize, Scope), CountMeans>,
    /// In seconds.
    pub elapsed: RunningMean,
    /// The seconds of each run.
    pub run_times: Vec<f64>,
    /// That of the last run.
    pub cpu_time: Option<CpuTime>,
}

/// One line of a report.
#[derive(Debug)]
pub(crate) struct CountRow<'a> {
    pub column: &'a Column,
    pub scope: &'a Scope,
    pub value: CountValue,
    /// Nanoseconds.
    pub running: f64,
    pub percent_running: f64,
}

impl CountRow<'_> {
    /// How many CPUs a row of a core, die, socket or node adds up.
    pub fn cpus(&self) -> Option<usize> {
        let (Scope::Part(part), event) = (self.scope, &self.column.event) else { return None };
        let cpus = part.cpus.iter().filter(|&&cpu| event.runs_on(Some(cpu)));
        Some(if event.timer.is_some() { 1 } else { cpus.count() })
    }

    pub fn count(&self) -> Option<RunningMean> {
        if let CountValue::Counted(count) = self.value { Some(count) } else { None }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum CountValue {
    NotSupported,
    /// The event never had a counter, or its thread never ran.
    NotCounted,
    Counted(RunningMean),
}

impl RunTotals {
    /// `scale` makes up for the time that an event waited for a counter.
    pub fn add(&mut self, columns: &[Column], measurement: Measurement, scale: bool) {
        let Measurement { counts, elapsed, cpu_time } = measurement;
        for ((column, scope), mut count) in counts {
            let time = columns[column].event.timer.and_then(|timer| match timer {
                Timer::Elapsed => Some(elapsed),
                Timer::User => Some(cpu_time?.user),
                Timer::System => Some(cpu_time?.system),
            });
            if let Some(time) = time {
                let whole = elapsed.as_nanos() as u64;
                count = Count { value: time.as_nanos() as u64, enabled: whole, running: whole };
            }
            let CountMeans { value, enabled, running } =
                self.cells.entry((column, scope)).or_default();
            enabled.push(count.enabled as f64);
            running.push(count.running as f64);
            if count.running > 0 {
                value.push(if scale { count.scaled() } else { count.value as f64 });
            }
        }
        self.elapsed.push(elapsed.as_secs_f64());
        self.run_times.push(elapsed.as_secs_f64());
        self.cpu_time = cpu_time;
    }

    pub fn rows<'a>(&'a self, columns: &'a [Column]) -> Vec<CountRow<'a>> {
        let row = |((index, scope), means): (&'a (usize, Scope), &CountMeans)| {
            let CountMeans { value, enabled, running } = means;
            let column: &Column = &columns[*index];
            let value = match value.length {
                _ if !column.supported => CountValue::NotSupported,
                0 => CountValue::NotCounted,
                _ => CountValue::Counted(*value),
            };
            let share = if running.mean < enabled.mean { running.mean / enabled.mean } else { 1.0 };
            CountRow { column, scope, value, running: running.mean, percent_running: 100.0 * share }
        };
        let mut rows: Vec<_> = self.cells.iter().map(row).collect();
        // As in perf, the rows of a core or a socket stay together. Others go event by event.
        rows.sort_by_key(|row| matches!(row.scope, Scope::Part(_)).then_some(row.scope));
        rows
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The one row's mean, error and share of time, after a run for each count.
    fn outcome(counts: &[[u64; 3]], scale: bool) -> (Option<(f64, f64)>, f64) {
        let columns = [Column { event: Event::default(), group: 0, supported: true }];
        let mut summary = RunTotals::default();
        for &[value, enabled, running] in counts {
            let counts = [((0, Scope::Everything), Count { value, enabled, running })].into();
            summary.add(&columns, Measurement { counts, ..Measurement::default() }, scale);
        }
        let row = summary.rows(&columns).remove(0);
        (row.count().map(|count| (count.mean, count.error_percent())), row.percent_running)
    }

    #[test]
    fn a_multiplexed_count_is_scaled_to_the_whole_time() {
        assert_eq!(outcome(&[[300, 1000, 250]], true), (Some((1200.0, 0.0)), 25.0));
        assert_eq!(outcome(&[[300, 1000, 250]], false), (Some((300.0, 0.0)), 25.0));
        assert_eq!(outcome(&[[0, 1000, 0]], true), (None, 0.0));
    }

    #[test]
    fn runs_give_a_mean_and_its_standard_error() {
        assert_eq!(outcome(&[[90, 1, 1], [110, 1, 1]], true), (Some((100.0, 10.0)), 100.0));
        assert_eq!(outcome(&[[90, 1, 1], [0, 1, 0]], true), (Some((90.0, 0.0)), 50.0));
    }
}
