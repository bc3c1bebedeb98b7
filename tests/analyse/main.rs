//! `prec report`, `prec diff` and the library's `profile` module.

#[path = "../support/mod.rs"]
mod support;

mod against_perf;
mod corpus;
mod diff;
mod diff_runs;
mod fields;
mod filters;
mod latency;
mod layouts;
mod library;
mod made_up;
mod prompt;
mod refused;
mod report;
mod stream;
mod wall;
mod zoom;

use std::collections::BTreeMap;

use serde_json::Value;

type Counts = BTreeMap<String, u64>;

/// The sum of `field` over all rows of a JSON report, by their value for `key`. Zeros are left out.
fn sums(report: &Value, key: &str, field: &str) -> Counts {
    let mut sums = Counts::new();
    for row in report["events"].as_array().unwrap().iter().flat_map(rows) {
        let name = row[key].as_str().map_or_else(|| row[key].to_string(), str::to_owned);
        *sums.entry(name).or_default() += row[field].as_u64().unwrap();
    }
    sums.retain(|_, sum| *sum > 0);
    sums
}

fn rows(event: &Value) -> &Vec<Value> {
    event["rows"].as_array().unwrap()
}

fn counts<const N: usize>(pairs: [(&str, u64); N]) -> Counts {
    pairs.into_iter().map(|(name, count)| (name.to_owned(), count)).collect()
}
