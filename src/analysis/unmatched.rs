//! Why a filter leaves no samples.

use std::fmt::Display;

use super::keys::{SortKey, retention_for};
use super::rows::Grouping;
use crate::data::read::Recording;
use crate::error::{Error, ErrorKind, Result};
use crate::escape::printable;
use crate::profile::{Profile, Retention};
use crate::sample::{Filter, Machine};

/// How many of the values that would match are named.
const MAX_CHOICES: usize = 8;

/// Names the flag that matches no sample, and the values that would. Gives `None` if `filter` is
/// not to blame. It reads the recording several times, so it is for when a result is empty.
pub(crate) fn why_unmatched(
    filter: &Filter,
    recording: &Recording,
    machine: &Machine,
) -> Result<Option<Error>> {
    let read = |retention: Retention| retention.run(recording, machine, |_| ());
    let matches = |filter: Filter| {
        let profile = read(Retention { filter, ..Retention::default() })?;
        Ok::<_, Error>(profile.events().iter().any(|event| event.samples() > 0))
    };
    let all = Filter::default;
    if matches(filter.clone())? || !matches(all())? {
        return Ok(None);
    }
    let unmatched = |cause: String| Error::new(ErrorKind::InvalidData, cause);
    let Filter { pids, tids, thread_names, objects, cpus, times } = filter.clone();
    let flags = [
        ("--pid", SortKey::Pid, "process with that id", list(&pids), Filter { pids, ..all() }),
        ("--tid", SortKey::Tid, "thread with that id", list(&tids), Filter { tids, ..all() }),
        (
            "--comms",
            SortKey::Comm,
            "thread of that name",
            list(&thread_names),
            Filter { thread_names, ..all() },
        ),
        (
            "--dsos",
            SortKey::Dso,
            "binary of that name",
            list(&objects),
            Filter { objects, ..all() },
        ),
        ("--cpu", SortKey::Cpu, "such CPU", list(cpus.iter()), Filter { cpus, ..all() }),
    ];
    for (flag, key, what, values, alone) in flags {
        if !values.is_empty() && !matches(alone)? {
            let cause = format!("`{flag} {values}` matches nothing: no {what} has samples");
            let choices = busiest(&read(retention_for(&[key]))?, key);
            return Ok(Some(unmatched(cause).remedy(format!("choose from {choices}"))));
        }
    }
    if !times.is_empty() && !matches(Filter { times, ..all() })? {
        let (first, last) = recording.tally(|_| ())?.span.unwrap_or_default();
        let [first, last] =
            [first, last].map(|it| format!("{}.{:09}", it / 1_000_000_000, it % 1_000_000_000));
        let error = unmatched("--time matches nothing: no sample was taken then".into());
        return Ok(Some(error.remedy(format!("choose from within {first},{last}"))));
    }
    let cause = "each filter matches some samples, but none passes them all";
    Ok(Some(unmatched(cause.into()).remedy("leave one out")))
}

fn list(values: impl IntoIterator<Item = impl Display>) -> String {
    let values: Vec<_> = values.into_iter().map(|value| value.to_string()).collect();
    printable(&values.join(",")).into_owned()
}

/// The values of `key` with the most samples in the busiest event.
fn busiest(profile: &Profile, key: SortKey) -> String {
    let keys = [key];
    let grouping = Grouping::new(profile.frames(), &keys, false, &[]);
    let event = profile.events().iter().max_by_key(|event| event.samples());
    let rows = event.map(|event| grouping.rows(event)).unwrap_or_default();
    let names = list(rows.iter().take(MAX_CHOICES).map(|row| &row.cells[0]));
    match rows.len().saturating_sub(MAX_CHOICES) {
        0 => names,
        more => format!("{names} and {more} more; `prec report -s {}` lists them", key.name()),
    }
}
