//! `prec sched`.

mod command_line;
mod known;
mod like_perf;

use std::collections::BTreeMap;

use serde_json::Value;

use crate::support::Scratch;

/// The rings have room for whatever else the machine does meanwhile.
const PERF: &str = "perf sched record -q --no-bpf-event -N -B -m 32M";
const PREC: &str = "prec sched record -q -m 32M --fail-on-loss";

/// A recording of `turns`, as `perf.data`.
struct Turns {
    scratch: Scratch,
    /// By role. `home` and `away` are the two CPUs that it uses.
    ids: BTreeMap<String, u64>,
}

impl Turns {
    fn recorded(recorder: &str, mode: &str) -> Self {
        let scratch = Scratch::new().with_workload("turns");
        let _held = crate::machine();
        let printed = scratch.sh(&format!("{recorder} -o perf.data -- ./turns {mode}"));
        let id = |line: &str| line.split_once(' ').map(|it| (it.0.into(), it.1.parse().unwrap()));
        Self { ids: printed.lines().filter_map(id).collect(), scratch }
    }

    fn tids(&self, roles: &str) -> String {
        roles.split(' ').map(|role| self.ids[role].to_string()).collect::<Vec<_>>().join(",")
    }

    /// The rows of `latency -p` that have the id of `role`.
    fn rows(&self, role: &str, flags: &str) -> Vec<Value> {
        let json = self.scratch.json(&format!("prec sched latency -p --json {flags}"));
        let rows = json["tasks"].as_array().unwrap().iter();
        let rows = rows.filter(|row| row["comm"] != "(outside)");
        rows.filter(|row| row["tids"][0] == self.ids[role]).cloned().collect()
    }

    fn timehist(&self, role: &str, flags: &str) -> String {
        self.scratch.sh(&format!("prec sched timehist -t {} {flags}", self.tids(role)))
    }

    fn stays(&self, role: &str, flags: &str) -> Vec<Stay> {
        stays(&self.timehist(role, &format!("--state {flags}")))
    }
}

/// A line of `timehist --state`. Lengths of time are in milliseconds.
#[derive(Debug)]
struct Stay {
    time: String,
    wait: f64,
    delay: f64,
    run: f64,
    state: char,
    rest: String,
}

fn stays(text: &str) -> Vec<Stay> {
    let at = text.find("wait time").unwrap() - 1;
    let stay = |line: &str| {
        let number = |index: usize| line[at + 11 * index..][..10].trim().parse().unwrap();
        Stay {
            time: line[..15].trim().to_owned(),
            wait: number(0),
            delay: number(1),
            run: number(2),
            state: line.as_bytes()[at + 38].into(),
            rest: line[at + 39..].trim().to_owned(),
        }
    };
    text.lines().skip(3).map(stay).collect()
}
