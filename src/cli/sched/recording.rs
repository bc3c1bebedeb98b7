//! What `prec sched record` adds to the flags of `prec record`.

use std::ffi::OsString;

use clap::ArgMatches;
use clap::parser::ValueSource;

use crate::error::{Error, Result};
use crate::event::tracefs::Tracefs;

/// In the order of perf's recordings.
const ALWAYS: [&str; 5] = [
    "sched_switch",
    "sched_stat_runtime",
    "sched_process_fork",
    "sched_wakeup_new",
    "sched_migrate_task",
];
/// Only a kernel with `CONFIG_SCHEDSTATS` has these.
const STATISTICS: [&str; 3] = ["sched_stat_wait", "sched_stat_sleep", "sched_stat_iowait"];

/// The flags that go in front of the user's, if `prec` was called as `prec sched record`.
pub(in crate::cli) fn implied_flags(prec: &ArgMatches) -> Result<Option<Vec<OsString>>> {
    let sched = prec.subcommand_matches("sched");
    let Some(record) = sched.and_then(|it| it.subcommand_matches("record")) else {
        return Ok(None);
    };
    let has = |flag: &str| record.value_source(flag) == Some(ValueSource::CommandLine);
    for (id, flag, cause) in [
        ("all_user", "--all-user", "the scheduler runs in the kernel"),
        ("no_samples", "--no-samples", "the scheduler's events are samples"),
        // Without the field, the kernel takes a sample for each nanosecond of `sched_stat_runtime`.
        ("no_period", "--no-period", "the kernel counts run time in periods"),
    ] {
        if has(id) {
            return Err(Error::usage(format!("`sched record` cannot take {flag}: {cause}"))
                .remedy("leave it out"));
        }
    }
    // A thread's own events say when it leaves a CPU, and only switch records say when it is back.
    let follows_threads = ["pid", "tid", "uid", "per_thread"].into_iter().any(has);
    let events = format!("--event={}", events(&Tracefs::open()?));
    let flags = [
        (!follows_threads).then_some("--all-cpus"),
        (follows_threads || has("cgroup")).then_some("--switch-events"),
        Some("--mmap-pages=4M"),
        Some(&events),
    ];
    Ok(Some(flags.into_iter().flatten().map(OsString::from).collect()))
}

/// Each has a period of its own, so that -F and -c are for the events that the user adds.
fn events(tracefs: &Tracefs) -> String {
    let exists = |name: &&str| !tracefs.find("sched", name).is_empty();
    let waking = Some("sched_waking").filter(exists).unwrap_or("sched_wakeup");
    let names = ALWAYS.into_iter().chain([waking]).chain(STATISTICS.into_iter().filter(exists));
    names.map(|name| format!("sched:{name}/period=1/")).collect::<Vec<_>>().join(",")
}
