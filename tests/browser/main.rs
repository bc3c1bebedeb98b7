//! `prec report` on a pseudo-terminal: the browser, and the pager.

#[path = "../support/mod.rs"]
mod support;

mod pager;
mod pages;
// `top` is the same view, and its tests drive the same terminal.
#[allow(dead_code)]
#[path = "../top/pane.rs"]
mod pane;
mod terminal;
mod weights;

use support::Scratch;

/// Two threads of a workload whose profile is known, with call chains and two events.
fn recorded() -> Scratch {
    let scratch = Scratch::new().with_workload("spin");
    scratch.sh("prec record -q -g -F 1999 -e cpu-clock:u,page-faults:u -- ./spin 2 0.1");
    scratch
}

/// The percentages in the first line that ends with `name`.
#[track_caller]
fn shares(screen: &str, name: &str) -> Vec<f64> {
    let line = screen.lines().find(|line| line.contains('%') && line.trim_end().ends_with(name));
    let words = line.unwrap_or_else(|| panic!("no {name} in:\n{screen}")).split_whitespace();
    words.filter_map(|word| word.strip_suffix('%')?.parse().ok()).collect()
}

/// The last words of the lines with a percentage.
fn names(screen: &str) -> Vec<&str> {
    let rows = screen.lines().filter(|line| line.contains("% "));
    rows.filter_map(|line| line.split_whitespace().last()).collect()
}
