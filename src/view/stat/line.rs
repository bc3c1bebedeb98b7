//! One row of counts as text, CSV or JSON, in perf's columns.

use std::fmt::Display;
use std::time::Duration;

use crate::escape::printable;
use crate::stat::{CountRow, CountValue, Ratio, Scope, TopologyLevel};

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum CountFormat {
    Text { thousands: bool },
    Csv { separator: String },
    Json,
}

pub(super) struct CountLine<'a> {
    /// The end of the interval, since the start.
    pub time: Option<Duration>,
    pub row: &'a CountRow<'a>,
    pub ratio: Option<Ratio>,
    /// Whether CSV has the word `summary` in the place of the time.
    pub is_summary: bool,
    pub repeated: bool,
    /// Whether there is a column for cgroups.
    pub by_cgroup: bool,
}

impl CountFormat {
    pub(super) fn format(&self, line: &CountLine) -> String {
        let text = match self {
            Self::Text { thousands } => line.text(*thousands),
            Self::Csv { separator } => line.columns().join(separator),
            Self::Json => line.json(),
        };
        text + "\n"
    }
}

impl CountLine<'_> {
    fn text(&self, thousands: bool) -> String {
        let CountRow { column, scope, percent_running, .. } = self.row;
        let time = self.time().map(|time| format!("{time:>16} ")).unwrap_or_default();
        let scope = match (scope, self.scope()) {
            (Scope::Cpu(_), Some(name)) => format!("{name:<11}"),
            (Scope::Part(part), Some(name)) => {
                part_columns(part.level, &name, self.row.cpus().unwrap_or(0)) + " "
            }
            (_, name) => name.map(|name| format!("{name:>24}  ")).unwrap_or_default(),
        };
        let value = self.value(self.decimals());
        let value = if thousands { separate_thousands(&value) } else { value };
        let ratio = match self.ratio {
            Some(Ratio { value, decimals, is_percent: true, unit }) => {
                format!("# {value:7.decimals$}% {unit}")
            }
            Some(Ratio { value, decimals, unit, .. }) => format!("# {value:8.decimals$} {unit}"),
            None => String::new(),
        };
        let cgroup = self.cgroup().map(|name| format!("{name:<16} ")).unwrap_or_default();
        let mut text = format!(
            "{time}{scope}{value:>18} {:<4} {:<32} {cgroup}{ratio:<34}",
            column.unit().name,
            column.event.name
        );
        if let Some(noise) = self.noise().filter(|&noise| noise > 0.0) {
            text += &format!("  ( +-{noise:6.2}% )");
        }
        if *percent_running < 99.995 {
            text += &format!("  ({percent_running:.2}%)");
        }
        text.trim_end().to_owned()
    }

    fn columns(&self) -> Vec<String> {
        let CountRow { column, running, percent_running, .. } = self.row;
        let time = self.time().or_else(|| self.is_summary.then(|| "summary".to_owned()));
        let mut columns = Vec::from_iter(time.map(|time| format!("{time:>16}")));
        columns.extend(self.scope());
        columns.extend(self.row.cpus().map(|cpus| cpus.to_string()));
        columns.extend([
            self.value(self.decimals()),
            column.unit().name,
            column.event.name.clone(),
        ]);
        columns.extend(self.cgroup());
        columns.extend(self.noise().map(|noise| format!("{noise:.2}%")));
        columns.extend([format!("{running:.0}"), format!("{percent_running:.2}")]);
        let ratio = self
            .ratio
            .map(|ratio| [format!("{:.*}", ratio.decimals, ratio.value), ratio.unit.to_owned()]);
        columns.extend(ratio.unwrap_or_default());
        columns
    }

    fn json(&self) -> String {
        let CountRow { column, scope, running, percent_running, .. } = self.row;
        let string = |text: &str| serde_json::Value::from(text).to_string();
        let mut fields = Vec::from_iter(self.time().map(|time| ("interval", time)));
        fields.extend(match scope {
            Scope::Cpu(cpu) => Some(("cpu", string(&cpu.to_string()))),
            Scope::Part(part) => self.scope().map(|name| (level_name(part.level), string(&name))),
            _ => self.scope().map(|name| ("thread", string(&name))),
        });
        fields.extend(self.row.cpus().map(|cpus| ("aggregate-number", cpus.to_string())));
        fields.extend([
            ("counter-value", string(&self.value(6))),
            ("unit", string(&column.unit().name)),
            ("event", string(&column.event.name)),
        ]);
        fields.extend(self.cgroup().map(|name| ("cgroup", string(&name))));
        fields.extend(self.noise().map(|noise| ("variance", format!("{noise:.2}"))));
        let (ratio, unit) = self.ratio.map(|ratio| (ratio.value, ratio.unit)).unwrap_or_default();
        fields.extend([
            ("event-runtime", format!("{running:.0}")),
            ("pcnt-running", format!("{percent_running:.2}")),
            ("metric-value", format!("{ratio:.6}")),
            ("metric-unit", string(unit)),
        ]);
        let fields: Vec<_> =
            fields.iter().map(|(key, value)| format!("\"{key}\" : {value}")).collect();
        format!("{{{}}}", fields.join(", "))
    }

    fn time(&self) -> Option<String> {
        self.time.map(|time| format!("{}.{:09}", time.as_secs(), time.subsec_nanos()))
    }

    fn scope(&self) -> Option<String> {
        match self.row.scope {
            Scope::Everything => None,
            Scope::Cpu(cpu) => Some(format!("CPU{cpu}")),
            Scope::Part(part) => {
                let steps = part.path.iter().map(|(letter, number)| format!("{letter}{number}"));
                Some(steps.collect::<Vec<_>>().join("-"))
            }
            Scope::Thread { tid, name } => Some(format!("{}-{tid}", printable(name))),
        }
    }

    fn cgroup(&self) -> Option<String> {
        let name = self.row.column.event.cgroup.as_ref().map(|cgroup| cgroup.name.clone());
        self.by_cgroup.then(|| name.unwrap_or_default())
    }

    fn decimals(&self) -> usize {
        if self.row.column.unit().scale.fract() == 0.0 { 0 } else { 2 }
    }

    fn value(&self, decimals: usize) -> String {
        match self.row.value {
            CountValue::NotSupported => "<not supported>".to_owned(),
            CountValue::NotCounted => "<not counted>".to_owned(),
            CountValue::Counted(series) => {
                format!("{:.decimals$}", series.mean * self.row.column.unit().scale)
            }
        }
    }

    /// The standard error over the runs, in percent.
    fn noise(&self) -> Option<f64> {
        self.repeated.then(|| self.row.count().map_or(0.0, |count| count.error_percent()))
    }
}

pub(super) fn level_name(level: TopologyLevel) -> &'static str {
    match level {
        TopologyLevel::Core => "core",
        TopologyLevel::Cluster => "cluster",
        TopologyLevel::Cache(_) => "cache",
        TopologyLevel::Die => "die",
        TopologyLevel::Socket => "socket",
        TopologyLevel::Node => "node",
    }
}

/// The name of a core or a larger part and its number of CPUs, or their headings.
pub(super) fn part_columns(level: TopologyLevel, name: &str, cpus: impl Display) -> String {
    let width = match level {
        TopologyLevel::Core => 15,
        TopologyLevel::Cluster | TopologyLevel::Cache(_) => 20,
        TopologyLevel::Die => 12,
        TopologyLevel::Socket | TopologyLevel::Node => 6,
    };
    format!("{name:<width$} {cpus:>4}")
}

fn separate_thousands(number: &str) -> String {
    let digits = number.find(|c: char| !c.is_ascii_digit()).unwrap_or(number.len());
    let mut text = number.to_owned();
    (1..digits).rev().skip(2).step_by(3).for_each(|index| text.insert(index, ','));
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_whole_digits_are_separated() {
        let numbers = ["999", "1000", "1234567.89", "<not counted>"];
        assert_eq!(
            numbers.map(super::separate_thousands),
            ["999", "1,000", "1,234,567.89", "<not counted>"]
        );
    }
}
