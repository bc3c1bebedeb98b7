//! `prec export`, checked in the programs that read each format.

#[path = "../support/mod.rs"]
mod support;

mod consumers;
mod events;
mod every_format;
mod fields;
mod firefox;
mod flame_graph;
mod fleet;
mod library;
mod outputs;
mod recorded;
mod stream;
mod wall;

use std::collections::BTreeMap;

/// Each function's own and total weight. Time is in nanoseconds.
type Functions = BTreeMap<String, [u64; 2]>;

fn functions<const N: usize>(rows: [(&str, u64, u64); N]) -> Functions {
    rows.into_iter().map(|(name, own, total)| (name.to_owned(), [own, total])).collect()
}

/// Each stack starts at its outermost frame. A recursive function counts once in it.
fn add_up<'a>(stacks: impl IntoIterator<Item = (Vec<&'a str>, u64)>) -> Functions {
    let mut all = Functions::new();
    for (mut names, weight) in stacks {
        all.entry(names[names.len() - 1].to_owned()).or_default()[0] += weight;
        names.sort_unstable();
        names.dedup();
        names.into_iter().for_each(|name| all.entry(name.to_owned()).or_default()[1] += weight);
    }
    all
}

const MS: u64 = 1_000_000;
const ALL_FORMATS: &str = "-o p.json.gz -o p.pb.gz -o p.folded -o p.svg -o p.parquet";
