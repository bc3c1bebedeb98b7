//! Where the counts go, and the lines around them.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::args::{Args, OutputArgs};
use super::layout::{Layout, Line};
use crate::data::write::refuse_planted_links;
use crate::error::{Error, Result};
use crate::escape::printable;
use crate::record::target::{Target, Tasks};
use crate::stat::{Breakdown, Column, Row, Summary, Value, ratios};
use crate::sys::descriptor;

#[derive(Debug)]
pub(super) struct Report {
    out: File,
    layout: Layout,
    subject: String,
    breakdown: Breakdown,
    repeated: bool,
    by_cgroup: bool,
    /// Most of a system's threads are asleep.
    hide_zeros: bool,
    /// How many have been printed.
    pub intervals: u64,
}

impl Report {
    pub fn open(args: &Args, target: &Target) -> Result<Self> {
        let breakdown = args.breakdown();
        let mut this = Self {
            out: destination(&args.output)?,
            layout: Layout::new(&args.output),
            subject: subject(args, target),
            breakdown,
            repeated: args.repeat > 1,
            by_cgroup: !args.cgroup.is_empty(),
            hide_zeros: breakdown == Breakdown::PerThread && target.tasks == Tasks::All,
            intervals: 0,
        };
        // Readers of perf's files skip these two lines.
        if file_name(&args.output).is_some() && this.layout != Layout::Json {
            let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
            this.write(&format!("# started on {}\n\n", date(now.as_secs())))?;
        }
        Ok(this)
    }

    pub fn is_text(&self) -> bool {
        matches!(self.layout, Layout::Text { .. })
    }

    /// Gives false if the reader has gone away.
    pub fn totals(&mut self, columns: &[Column], summary: &Summary) -> Result<bool> {
        let lines = self.lines(columns, summary, None);
        if !self.is_text() {
            return self.write(&lines);
        }
        let elapsed = summary.elapsed;
        let runs =
            if self.repeated { format!(" ({} runs)", elapsed.length) } else { String::new() };
        let mut text =
            format!("\n Performance counter stats for {}{runs}:\n\n{lines}\n", self.subject);
        if self.repeated {
            let (error, percent) = (elapsed.error(), elapsed.error_percent());
            text += &format!(
                "{:18.6} +- {error:.6} seconds time elapsed  ( +-{percent:6.2}% )\n",
                elapsed.mean
            );
        } else {
            text += &format!("{:18.9} seconds time elapsed\n", elapsed.mean);
            if let Some(time) = summary.cpu_time {
                let [user, system] = [time.user, time.system].map(|time| time.as_secs_f64());
                text += &format!("\n{user:18.9} seconds user\n{system:18.9} seconds sys\n");
            }
        }
        self.write(&(text + "\n"))
    }

    /// Gives false if the reader has gone away.
    pub fn interval(
        &mut self,
        columns: &[Column],
        summary: &Summary,
        time: Duration,
    ) -> Result<bool> {
        const HEADING_EVERY: u64 = 25;
        let mut text = String::new();
        if self.is_text() && self.intervals.is_multiple_of(HEADING_EVERY) {
            let scope = match self.breakdown {
                Breakdown::None => "",
                Breakdown::PerCpu => " CPU       ",
                Breakdown::PerThread => "               comm-pid   ",
            };
            text = format!("#           time{scope}             counts unit events\n");
        }
        self.intervals += 1;
        text += &self.lines(columns, summary, Some(time));
        self.write(&text)
    }

    fn lines(&self, columns: &[Column], summary: &Summary, time: Option<Duration>) -> String {
        let rows = summary.rows(columns);
        let is_shown = |row: &Row| {
            !self.hide_zeros || matches!(row.value, Value::Counted(series) if series.mean > 0.0)
        };
        let lines =
            rows.iter().zip(ratios(&rows, summary.elapsed.mean)).filter(|(row, _)| is_shown(row));
        lines
            .map(|(row, ratio)| {
                self.layout.format(&Line {
                    time,
                    row,
                    ratio,
                    repeated: self.repeated,
                    by_cgroup: self.by_cgroup,
                })
            })
            .collect()
    }

    fn write(&mut self, text: &str) -> Result<bool> {
        match self.out.write_all(text.as_bytes()) {
            Ok(()) => Ok(true),
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
            Err(error) => Err(Error::io("write the counts", error)),
        }
    }
}

/// To perf, `-o -` is standard error.
fn file_name(args: &OutputArgs) -> Option<&Path> {
    args.output.as_deref().filter(|path| path.as_os_str() != "-")
}

fn destination(args: &OutputArgs) -> Result<File> {
    if let Some(path) = file_name(args) {
        refuse_planted_links(path)?;
        let file = File::options()
            .create(true)
            .write(true)
            .append(args.append)
            .truncate(!args.append)
            .open(path);
        return file.map_err(|error| Error::file("write to", path, error));
    }
    let descriptor = args.log_fd.unwrap_or(2);
    let file = descriptor::duplicate(descriptor.into());
    file.map_err(|error| {
        Error::io(format_args!("write to descriptor {descriptor}"), error)
            .remedy(format!("open it in the shell, as in `{descriptor}>FILE`"))
    })
}

fn subject(args: &Args, target: &Target) -> String {
    match (&target.tasks, &target.cpus) {
        (Tasks::All, None) => "'system wide'".to_owned(),
        (Tasks::All, Some(cpus)) => format!("'CPU(s) {cpus}'"),
        (Tasks::User(user), _) => format!("user id '{user}'"),
        (Tasks::Command, _) => {
            let words: Vec<_> =
                args.command.iter().map(|word| printable(word.as_encoded_bytes())).collect();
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
