//! Judging a recording of one of the programs that divide their time 60 to 30 to 10.

use crate::support::Scratch;

/// Each stack, outermost first, with its number of samples.
pub fn folded(scratch: &Scratch) -> Vec<(String, u64)> {
    let text = scratch.sh("prec script --no-inline --max-stack 9999 -F ip,sym");
    let mut counts = std::collections::BTreeMap::new();
    for sample in text.split("\n\n").filter(|it| !it.trim().is_empty()) {
        let names = sample.lines().rev().filter_map(|line| Some(line.trim().split_once(' ')?.1));
        *counts.entry(names.collect::<Vec<_>>().join(";")).or_default() += 1;
    }
    counts.into_iter().collect()
}

pub fn count(stacks: &[(String, u64)], is_wanted: impl Fn(&str) -> bool) -> f64 {
    stacks.iter().filter(|it| is_wanted(&it.0)).map(|it| it.1 as f64).sum()
}

/// Checks that the leaves have whole stacks with these callers, and their shares of the time.
#[track_caller]
pub fn assert_split(scratch: &Scratch, callers: &str) {
    let mut stacks = folded(scratch);
    // The first samples do not wait long for a busy machine to load tables.
    stacks.retain(|it| !it.0.starts_with("[shortened]"));
    let all = count(&stacks, |it| it.contains("leaf_"));
    let whole = count(&stacks, |it| {
        (!it.starts_with('[') || it.starts_with("[unknown]"))
            && it.split_once(callers).is_some_and(|it| it.1.contains("leaf_"))
    });
    assert!(all >= 30.0 && whole >= 0.98 * all, "{whole} of {all}: {stacks:#?}");
    // Three points, and four times the error of so few samples.
    let margin = 0.03 + 2.0 / all.sqrt();
    for (leaf, share) in [("leaf_six", 0.6), ("leaf_three", 0.3), ("leaf_one", 0.1)] {
        let found = count(&stacks, |it| it.contains(leaf)) / all;
        assert!((found - share).abs() <= margin, "{leaf} has {found}: {stacks:#?}");
    }
}
