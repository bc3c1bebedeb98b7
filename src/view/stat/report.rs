//! The rows of a count, and the lines around them.

use std::time::{Duration, SystemTime};

use super::line::{CountFormat, CountLine, level_name, part_columns};
use crate::escape::printable;
use crate::record::target::Tasks;
use crate::stat::{Breakdown, Column, CountRow, CountingOptions, RunTotals, ratios};

#[derive(Debug)]
pub(crate) struct CountReport<'a> {
    pub options: &'a CountingOptions,
    pub format: CountFormat,
    /// Whether there is a column for cgroups.
    pub by_cgroup: bool,
    /// Whether the totals in CSV start with the word `summary`.
    pub marks_summary: bool,
    /// Whether to list the time of each run.
    pub lists_runs: bool,
}

impl CountReport<'_> {
    /// What a file starts with. Readers of perf's files skip these two lines.
    pub fn file_heading(&self) -> String {
        if self.format == CountFormat::Json {
            return String::new();
        }
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        format!("# started on {}\n\n", date(now.as_secs()))
    }

    pub fn is_text(&self) -> bool {
        matches!(self.format, CountFormat::Text { .. })
    }

    pub fn totals(&self, columns: &[Column], totals: &RunTotals) -> String {
        let lines = self.lines(columns, totals, None);
        if !self.is_text() {
            return lines;
        }
        let (elapsed, repeated) = (totals.elapsed, self.options.repeat > 1);
        let runs = if repeated { format!(" ({} runs)", elapsed.length) } else { String::new() };
        let mut text = format!(
            "\n Performance counter stats for {}{runs}:\n\n{lines}\n",
            subject(self.options)
        );
        if self.lists_runs {
            text += &run_table(totals);
        }
        if repeated {
            let (error, percent) = (elapsed.error(), elapsed.error_percent());
            text += &format!(
                "{:18.6} +- {error:.6} seconds time elapsed  ( +-{percent:6.2}% )\n",
                elapsed.mean
            );
        } else {
            text += &format!("{:18.9} seconds time elapsed\n", elapsed.mean);
            if let Some(time) = totals.cpu_time {
                let [user, system] = [time.user, time.system].map(|time| time.as_secs_f64());
                text += &format!("\n{user:18.9} seconds user\n{system:18.9} seconds sys\n");
            }
        }
        text + "\n"
    }

    /// The interval that ends at `time`, and has `earlier` ones before it.
    pub fn interval(
        &self,
        columns: &[Column],
        totals: &RunTotals,
        time: Duration,
        earlier: u64,
    ) -> String {
        const HEADING_EVERY: u64 = 25;
        let mut text = String::new();
        if self.is_text() && earlier.is_multiple_of(HEADING_EVERY) {
            let scope = match self.options.breakdown {
                Breakdown::None => String::new(),
                Breakdown::PerCpu => " CPU       ".to_owned(),
                Breakdown::PerPart(level) => {
                    format!(" {}", part_columns(level, level_name(level), "cpus"))
                }
                Breakdown::PerThread => "               comm-pid   ".to_owned(),
            };
            text = format!("#           time{scope}             counts unit events\n");
        }
        text + &self.lines(columns, totals, Some(time))
    }

    fn lines(&self, columns: &[Column], totals: &RunTotals, time: Option<Duration>) -> String {
        let rows = totals.rows(columns);
        // Most of a system's threads are asleep.
        let hide_zeros = self.options.breakdown == Breakdown::PerThread
            && self.options.target.tasks == Tasks::All;
        let is_shown =
            |row: &CountRow| !hide_zeros || row.count().is_some_and(|count| count.mean > 0.0);
        let lines =
            rows.iter().zip(ratios(&rows, totals.elapsed.mean)).filter(|(row, _)| is_shown(row));
        lines
            .map(|(row, ratio)| {
                self.format.format(&CountLine {
                    time,
                    row,
                    ratio,
                    is_summary: self.marks_summary,
                    repeated: self.options.repeat > 1,
                    by_cgroup: self.by_cgroup,
                })
            })
            .collect()
    }
}

/// Each run's seconds, how far they are from the mean, and a bar that grows with that distance.
fn run_table(totals: &RunTotals) -> String {
    const SHARE_OF_MARK: f64 = 0.05;
    const LONGEST_BAR: usize = 50;
    let mean = totals.elapsed.mean;
    let indent = " ".repeat(18usize.saturating_sub(format!("{mean:.6}").len()));
    let row = |&seconds: &f64| {
        let distance = seconds - mean;
        let marks = (distance.abs() / seconds / SHARE_OF_MARK) as usize;
        let bar = "#".repeat(marks.saturating_add(1).min(LONGEST_BAR));
        format!("{seconds:18.6} ({distance:+.6}) {bar}\n")
    };
    let rows: String = totals.run_times.iter().map(row).collect();
    format!("{indent}# Table of individual measurements:\n{rows}\n{indent}# Final result:\n")
}

fn subject(CountingOptions { target, command, .. }: &CountingOptions) -> String {
    match (&target.tasks, &target.cpus) {
        (Tasks::All, None) => "'system wide'".to_owned(),
        (Tasks::All, Some(cpus)) => format!("'CPU(s) {cpus}'"),
        (Tasks::User(user), _) => format!("user id '{user}'"),
        (Tasks::Command, _) => {
            let words: Vec<_> =
                command.iter().map(|word| printable(word.as_encoded_bytes())).collect();
            format!("'{}'", words.join(" "))
        }
        (Tasks::Named { pids, tids }, _) => {
            let lists =
                [("process", pids), ("thread", tids)].into_iter().filter(|list| !list.1.is_empty());
            let describe = |(noun, ids): (&str, &Vec<u32>)| {
                format!(
                    "{noun} id '{}'",
                    ids.iter().map(u32::to_string).collect::<Vec<_>>().join(",")
                )
            };
            lists.map(describe).collect::<Vec<_>>().join(" and ")
        }
    }
}

/// Seconds since 1970 in the form of `ctime`, in UTC.
fn date(seconds: u64) -> String {
    const MONTHS: [&str; 12] =
        ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
    let (mut day, time) = (seconds / 86_400, seconds % 86_400);
    let weekday = ["Thu", "Fri", "Sat", "Sun", "Mon", "Tue", "Wed"][day as usize % 7];
    let (mut year, mut month) = (1970u64, 0);
    loop {
        let leap =
            year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
        let length = [31, 28 + u64::from(leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month];
        if day < length {
            let (hour, minute, second) = (time / 3600, time / 60 % 60, time % 60);
            return format!(
                "{weekday} {} {:2} {hour:02}:{minute:02}:{second:02} {year}",
                MONTHS[month],
                day + 1
            );
        }
        day -= length;
        (year, month) = (year + u64::from(month == 11), (month + 1) % 12);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn dates_are_those_of_ctime() {
        assert_eq!(super::date(0), "Thu Jan  1 00:00:00 1970");
        assert_eq!(super::date(1_709_251_199), "Thu Feb 29 23:59:59 2024");
    }
}
