//! The samples of one event, and what their periods measure.

use prec_kernel_abi::attr::{Attr, Flags, config, event_type};
use prec_kernel_abi::feature::EventDesc;

use super::stack::{Stack, Weight};
use super::timeline::Timeline;
use crate::event::wall;
use crate::sample::{are_twins, has_call_chains, plain_name, without_pmu};

const HW_CYCLES: u32 = 0;
const HW_REF_CYCLES: u32 = 9;

/// In the order in which formats show them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Measure {
    Wall,
    CpuTime,
    Cycles,
    Count,
    OffCpu,
    Tracepoint,
}

impl Measure {
    pub(super) fn of(event: &EventDesc) -> Self {
        // On a hybrid CPU, the high half of `config` names the PMU.
        match (event.attr.event_type, event.attr.config) {
            _ if wall::is(event) => Self::Wall,
            _ if matches!(plain_name(&event.name), "off-cpu" | "offcpu-time") => Self::OffCpu,
            (event_type::SOFTWARE, config::SW_CPU_CLOCK | config::SW_TASK_CLOCK) => Self::CpuTime,
            (event_type::HARDWARE, id) if matches!(id as u32, HW_CYCLES | HW_REF_CYCLES) => {
                Self::Cycles
            }
            (event_type::TRACEPOINT, _) => Self::Tracepoint,
            _ if matches!(without_pmu(&event.name), "cycles" | "cpu-cycles" | "cpu_cycles") => {
                Self::Cycles
            }
            _ => Self::Count,
        }
    }
}

/// The samples of one event.
#[derive(Debug)]
pub struct Event {
    pub(crate) name: String,
    /// The name, with a number if an earlier event has it too.
    pub(crate) label: String,
    pub(crate) measure: Measure,
    /// The field of a tracepoint whose values are its periods.
    pub(crate) weight_field: Option<String>,
    /// Each period was divided by the number of running threads.
    pub(crate) is_latency: bool,
    pub(crate) attr: Attr,
    pub(crate) has_call_chains: bool,
    /// A number that the events of one group share.
    pub(crate) group: Option<u32>,
    pub(crate) weight: Weight,
    /// The samples that were left out for their thread or their object.
    pub(crate) filtered: Weight,
    /// The sum of each sample's period squared, from which sampling error follows.
    pub(crate) squared_periods: u128,
    pub(crate) stacks: Vec<Stack>,
    /// Empty unless the pass was asked for it.
    pub(crate) timeline: Timeline,
}

impl Event {
    /// It has no samples yet.
    pub(super) fn new(event: &EventDesc) -> Self {
        Self {
            name: event.name.clone(),
            label: event.name.clone(),
            measure: Measure::of(event),
            weight_field: None,
            is_latency: false,
            attr: event.attr,
            has_call_chains: has_call_chains(event),
            group: None,
            weight: Weight::default(),
            filtered: Weight::default(),
            squared_periods: 0,
            stacks: Vec::new(),
            timeline: Timeline::default(),
        }
    }

    /// The name, such as `cycles:u`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of samples.
    pub fn samples(&self) -> u64 {
        self.weight.samples
    }

    /// The sum of the samples' periods: about how often the event happened.
    pub fn period(&self) -> u64 {
        self.weight.period
    }

    /// One entry for each distinct thread and list of code addresses. The order has no meaning,
    /// but is the same for any number of jobs.
    pub fn stacks(&self) -> &[Stack] {
        &self.stacks
    }

    /// The label, and what it is weighed by if that is not its periods.
    pub(crate) fn title(&self) -> String {
        match &self.weight_field {
            Some(field) => format!("{} by {field}", self.label),
            None if self.is_latency => format!("{} by latency", self.label),
            None => self.label.clone(),
        }
    }

    /// Whether its periods are nanoseconds.
    pub(crate) fn is_time(&self) -> bool {
        matches!(self.measure, Measure::Wall | Measure::CpuTime | Measure::OffCpu)
    }

    pub(crate) fn unit(&self) -> &str {
        self.weight_field.as_deref().unwrap_or(if self.is_time() { "nanoseconds" } else { "count" })
    }

    /// The nanoseconds of running between samples, if the event aims at a steady rate.
    pub(crate) fn interval(&self) -> Option<u64> {
        let attr = &self.attr;
        match self.measure {
            Measure::Wall | Measure::OffCpu | Measure::Tracepoint => None,
            _ if attr.flags.contains(Flags::FREQ) => {
                1_000_000_000u64.checked_div(attr.sample_period)
            }
            Measure::CpuTime => Some(attr.sample_period),
            _ => None,
        }
        .filter(|&interval| interval > 0)
    }

    /// How to turn periods into time, if that can be done.
    pub(crate) fn as_time(&self) -> Option<Scale> {
        match self.measure {
            Measure::Wall | Measure::CpuTime | Measure::OffCpu => Some(Scale::Exact),
            // The kernel tunes the period until one lasts an interval. The mean is weighed by
            // period, so that the tiny ones with which each thread starts do not count.
            Measure::Cycles => {
                let usual = self.squared_periods as f64 / self.period().max(1) as f64;
                Some(Scale::Estimate(self.interval()? as f64 / usual.max(1.0)))
            }
            Measure::Count | Measure::Tracepoint => None,
        }
    }

    /// Whether both count the same thing, on the two kinds of core of a hybrid CPU.
    pub(crate) fn is_twin_of(&self, other: &Self) -> bool {
        self.is_latency == other.is_latency
            && are_twins((&self.name, &self.attr), (&other.name, &other.attr))
    }
}

/// From periods to weights.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Scale {
    Exact,
    Estimate(f64),
}

impl Scale {
    #[inline]
    pub fn apply(self, period: u64) -> u64 {
        match self {
            Self::Exact => period,
            Self::Estimate(factor) => (period as f64 * factor).round() as u64,
        }
    }
}
