//! The table of `sched latency`, as text and as JSON.

use std::io::{self, Write};

use serde_json::{Value, json};

use crate::analysis::sched::Latency;
use crate::escape::printable;

const HEADING: &str = "  Task                  |   Runtime ms  | Switches | Avg delay ms    | Max delay ms    | Max delay start           | Max delay end          |";

fn milliseconds(nanoseconds: u64) -> f64 {
    nanoseconds as f64 / 1e6
}

fn seconds(time: u64) -> String {
    format!("{}.{:06}", time / 1_000_000_000, time % 1_000_000_000 / 1000)
}

/// The run time and the switches of all rows.
fn totals(rows: &[Latency]) -> (u64, u64) {
    let run_time = rows.iter().fold(0u64, |sum, row| sum.saturating_add(row.run_time));
    (run_time, rows.iter().map(|row| row.switches).sum())
}

pub(crate) fn write(out: &mut impl Write, rows: &[Latency]) -> io::Result<()> {
    writeln!(out, "\n {:-<139}\n{HEADING}\n {:-<139}", "", "")?;
    for row in rows {
        let name = printable(&row.name);
        let task = match row.tids[..] {
            [tid] => format!("{name}:{tid} "),
            _ => format!("{name}:({}) ", row.tids.len()),
        };
        let [run_time, average, max] =
            [row.run_time, row.average_delay(), row.max_delay()].map(milliseconds);
        let [start, end] = [row.longest.start, row.longest.end].map(seconds);
        write!(out, "  {task:22}|{run_time:11.3} ms |{:9} | avg:{average:8.3} ms |", row.switches)?;
        writeln!(out, " max:{max:8.3} ms | max start: {start:>12} s | max end: {end:>12} s")?;
    }
    let (run_time, switches) = totals(rows);
    writeln!(out, " {:-<113}", "")?;
    writeln!(out, "  {:22}|{:11.3} ms |{switches:9} |", "TOTAL:", milliseconds(run_time))?;
    writeln!(out, " {:-<51}\n", "")
}

pub(crate) fn json(rows: &[Latency], lost: u64) -> Value {
    let task = |row: &Latency| {
        json!({
            "comm": String::from_utf8_lossy(&row.name),
            "tids": row.tids,
            "runtime_ns": row.run_time,
            "switches": row.switches,
            "total_delay_ns": row.total_delay,
            "avg_delay_ns": row.average_delay(),
            "max_delay_ns": row.max_delay(),
            "max_delay_start_ns": row.longest.start,
            "max_delay_end_ns": row.longest.end,
        })
    };
    let (run_time, switches) = totals(rows);
    let tasks: Vec<_> = rows.iter().map(task).collect();
    json!({ "tasks": tasks, "runtime_ns": run_time, "switches": switches, "lost": lost })
}
