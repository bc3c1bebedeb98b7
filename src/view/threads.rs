//! The split of each thread's wall time.

use serde_json::{Value, json};

use crate::escape::printable;
use crate::profile::ThreadTimes;

pub(crate) fn json(threads: &[ThreadTimes]) -> Value {
    let thread = |ThreadTimes { pid, tid, name, times: [running, runnable, blocked] }: &_| {
        json!({
            "pid": pid,
            "tid": tid,
            "comm": name,
            "running_ns": running,
            "runnable_ns": runnable,
            "blocked_ns": blocked,
        })
    };
    threads.iter().map(thread).collect()
}

/// A heading, a line for each of the first `most` threads, and one for the sum of the others.
/// `hint` says how to see those.
pub(crate) fn lines(threads: &[ThreadTimes], most: usize, hint: &str) -> Vec<String> {
    let line = |times: [u64; 3], tid: &str, name: &str| {
        let whole = times.iter().fold(0, |sum: u64, &it| sum.saturating_add(it)).max(1) as f64;
        let [running, runnable, blocked] =
            times.map(|it| format!("{:9.3} s {:3.0}%", it as f64 / 1e9, 100.0 * it as f64 / whole));
        format!("{running} {runnable} {blocked} {tid:>8}  {name}")
    };
    let (shown, others) = threads.split_at(most.min(threads.len()));
    let mut lines = vec![format!(
        "{:>16} {:>16} {:>16} {:>8}  Thread",
        "Running", "Runnable", "Blocked", "Tid"
    )];
    lines.extend(shown.iter().map(|it| line(it.times, &it.tid.to_string(), &printable(&it.name))));
    if !others.is_empty() {
        let sum = |state: usize| {
            others.iter().fold(0, |sum: u64, it| sum.saturating_add(it.times[state]))
        };
        lines.push(line([0, 1, 2].map(sum), "", &format!("{} more; {hint}", others.len())));
    }
    lines
}
