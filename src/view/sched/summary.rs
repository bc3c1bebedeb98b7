//! The summary of `sched timehist`.

use std::io::{self, Write};

use super::cells::{self, THREAD_WIDTH, milliseconds, padding};
use crate::analysis::sched::{Summary, Thread, Totals};
use crate::view::script::text::Text;

/// `by_state` shows how each thread waited, and not how long its stays were.
pub(crate) fn write(
    out: &mut impl Write,
    summary: &Summary,
    by_state: bool,
    cpus: Option<u32>,
) -> io::Result<()> {
    let (title, columns, last_unit) = if by_state {
        ("Wait-time", "      sleep      iowait     preempt       delay", "(msec)")
    } else {
        ("Runtime", "    min-run     avg-run     max-run  stddev  migrations", "%")
    };
    let units = "(count)       (msec)     (msec)      (msec)      (msec)";
    writeln!(out, "\n{title} summary")?;
    writeln!(out, "{:>THREAD_WIDTH$}  parent   sched-in     run-time{columns}", "comm")?;
    writeln!(out, "{:THREAD_WIDTH$}            {units}       {last_unit}\n{:-<117}", "", "")?;
    for (has_exited, heading, none) in [
        (false, "", "<no still running tasks>"),
        (true, "\nTerminated tasks:\n", "<no terminated tasks>"),
    ] {
        write!(out, "{heading}")?;
        let mut rows = summary.threads.iter().filter(|it| it.0.has_exited == has_exited).peekable();
        if rows.peek().is_none() {
            writeln!(out, "{none}")?;
        }
        rows.try_for_each(|(thread, totals)| out.write_all(&row(thread, totals, by_state)))?;
    }
    if summary.is_filtered { Ok(()) } else { out.write_all(&foot(summary, cpus)) }
}

fn row(thread: &Thread, totals: &Totals, by_state: bool) -> Vec<u8> {
    let (mut name, mut text) = (Vec::new(), Vec::new());
    cells::thread(&mut name, thread, None);
    text.spaces(padding(&name, THREAD_WIDTH)).add(name);
    text.add(format!("   {:5}  {:9} ", thread.parent.unwrap_or(-1), totals.stays));
    milliseconds(&mut text, 8, totals.run_time);
    let times: &[u64] = if by_state {
        &[totals.asleep, totals.uninterruptible, totals.preempted, totals.delay]
    } else {
        &[totals.shortest, totals.mean as u64, totals.longest]
    };
    for (index, &time) in times.iter().enumerate() {
        milliseconds(text.spaces(usize::from(index > 0)), 6, time);
    }
    if !by_state {
        text.add(format!("  {:5.2}   {:5}", totals.relative_error() as f32, totals.migrations));
    }
    text.add("\n");
    text
}

fn foot(summary: &Summary, cpus: Option<u32>) -> Vec<u8> {
    let mut text = Vec::new();
    if !summary.idle.is_empty() {
        text.add("\nIdle stats:\n");
    }
    for (cpu, idle) in &summary.idle {
        text.add(format!("    CPU {cpu:2} "));
        let Some(idle) = idle else {
            text.add("made no switch in the time window\n");
            continue;
        };
        milliseconds(text.add("idle for "), 6, idle.run_time);
        let share = 100.0 * idle.run_time as f64 / summary.duration.max(1) as f64;
        text.add(format!(" msec  ({share:6.2}%)\n"));
    }

    text.add(format!("\n    Total number of unique tasks: {}\n", summary.threads.len()));
    text.add(format!("Total number of context switches: {}\n", summary.switches));
    let run_time = summary.threads.iter().fold(0u64, |sum, it| sum.saturating_add(it.1.run_time));
    milliseconds(text.add("           Total run time (msec): "), 2, run_time);
    milliseconds(text.add("\n    Total scheduling time (msec): "), 2, summary.duration);
    text.add(cpus.map(|cpus| format!(" (x {cpus})")).unwrap_or_default()).add("\n");
    text
}
