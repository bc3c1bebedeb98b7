//! Comparing a recording with what is known of the workload.
//!
//! No limit depends on how fast or how busy the machine is.

use std::iter::successors;
use std::ops::RangeInclusive;

use super::evidence::{Evidence, ObservedBranch, ObservedStack};
use super::modes::Expectation;
use crate::sys::known_code::KnownFunction::{
    self, Heavy, HeavyLeaf, Light, LightLeaf, Rounds, Touch,
};
use crate::sys::limits;

/// The share of stacks and of branches that must be right. The rest allows for the first and the
/// last instructions of a function, where frame pointers skip its caller.
const NEARLY_ALL: f64 = 0.98;

#[derive(Debug)]
pub(crate) struct Verdict {
    pub check: &'static str,
    pub expected: String,
    pub found: String,
    pub is_right: bool,
}

pub(super) fn judge(expectation: Expectation, evidence: &Evidence) -> Verdict {
    let faults = u64::from(evidence.workload.faults);
    let periods = |event, wanted: fn(&ObservedStack) -> bool| {
        let stacks = evidence.stacks.iter().filter(|it| it.event.contains(event) && wanted(it));
        stacks.map(|stack| stack.period).sum()
    };
    match expectation {
        Expectation::Event(name) => event(name, evidence),
        Expectation::Samples => sample_count(evidence),
        Expectation::Share => share(evidence),
        Expectation::Stacks => stacks(evidence),
        Expectation::Branches => branches(evidence),
        // The function's own page may have to be read too.
        Expectation::EachFault => {
            count("page faults", samples_in(evidence, &[Touch]), faults..=faults + 2)
        }
        // A member also counts the faults with which the program starts.
        Expectation::MemberFaults => {
            count("page faults", periods("page-faults", |_| true), faults..=2 * faults)
        }
        Expectation::MemberInstructions => {
            let (known, margin) = (evidence.done.instructions, evidence.done.instructions / 10);
            let found = periods("instructions", |stack| innermost(stack).is_some());
            count("instructions", found, known - margin..=known + margin)
        }
    }
}

fn innermost(stack: &ObservedStack) -> Option<KnownFunction> {
    *stack.functions.first()?
}

fn in_known_code(evidence: &Evidence) -> impl Iterator<Item = &ObservedStack> {
    evidence.stacks.iter().filter(|stack| innermost(stack).is_some())
}

/// A group's members are left out, since they repeat their leader's samples.
fn samples_in(evidence: &Evidence, functions: &[KnownFunction]) -> u64 {
    let is_wanted = |stack: &&ObservedStack| {
        innermost(stack).is_some_and(|function| functions.contains(&function))
            && !stack.event.contains("instructions")
            && (functions == [Touch]) == stack.event.contains("page-faults")
    };
    evidence.stacks.iter().filter(is_wanted).map(|stack| stack.samples).sum()
}

fn count(check: &'static str, found: u64, range: RangeInclusive<u64>) -> Verdict {
    let expected = format!("{} to {}", range.start(), range.end());
    Verdict { check, expected, found: found.to_string(), is_right: range.contains(&found) }
}

fn event(name: &str, evidence: &Evidence) -> Verdict {
    let mut names: Vec<_> = in_known_code(evidence).map(|stack| stack.event.as_str()).collect();
    names.dedup();
    let is_right = !names.is_empty() && names.iter().all(|found| found.contains(name));
    let found = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
    Verdict { check: "event", expected: name.to_owned(), found, is_right }
}

fn sample_count(evidence: &Evidence) -> Verdict {
    const DEFAULT_HERTZ: i64 = 4000;
    // The kernel lowers its limit by itself, so it is read after the recording.
    let limit = limits::kernel_setting("perf_event_max_sample_rate").unwrap_or(DEFAULT_HERTZ);
    let at = |hertz: i64| hertz.unsigned_abs() * u64::from(evidence.workload.milliseconds) / 1000;
    // A virtual machine takes no samples while its host runs something else.
    let (least, most) = (at(limit.min(DEFAULT_HERTZ)) * 2 / 5, at(DEFAULT_HERTZ) * 8 / 5);
    let found = samples_in(evidence, &[Rounds, Heavy, HeavyLeaf, Light, LightLeaf]);
    let mut verdict = count("samples", found, least..=most);
    if evidence.lost_samples > 0 {
        verdict.found += &format!(", and {} lost", evidence.lost_samples);
    }
    verdict
}

fn share(evidence: &Evidence) -> Verdict {
    const KNOWN: f64 = 0.75;
    let heavy = samples_in(evidence, &[Heavy, HeavyLeaf]);
    let all = heavy + samples_in(evidence, &[Light, LightLeaf]);
    // Five standard errors: chance takes a right result further once in two million runs.
    let margin = (0.01 + 5.0 * (KNOWN * (1.0 - KNOWN) / all as f64).sqrt()).min(0.2);
    fraction("share", heavy, all, KNOWN - margin..=KNOWN + margin)
}

fn stacks(evidence: &Evidence) -> Verdict {
    let is_right = |stack: &&ObservedStack| {
        let known: Vec<_> = successors(innermost(stack), |it| it.caller()).map(Some).collect();
        // What calls the outermost is other code, which need not have frame pointers.
        stack.functions.starts_with(&known)
    };
    let right = in_known_code(evidence).filter(is_right).map(|stack| stack.samples).sum();
    let all = in_known_code(evidence).map(|stack| stack.samples).sum();
    fraction("right stacks", right, all, NEARLY_ALL..=1.0)
}

fn branches(evidence: &Evidence) -> Verdict {
    let offsets = evidence.offsets;
    let is_right = |&ObservedBranch { from, to }: &ObservedBranch| {
        let (source, target) = (offsets.function_at(from)?, offsets.function_at(to)?);
        let loops = source == target && to < from && !matches!(source, Heavy | Light);
        let calls = target.caller() == Some(source) && to == offsets.start(target);
        let returns = source.caller() == Some(target) && to != offsets.start(target);
        Some(loops || calls || returns)
    };
    let answers: Vec<_> = evidence.branches.iter().filter_map(is_right).collect();
    let right = answers.iter().filter(|&&is_right| is_right).count() as u64;
    // Each sample in the known code must have brought at least one.
    let samples = in_known_code(evidence).map(|stack| stack.samples).sum();
    fraction("right branches", right, (answers.len() as u64).max(samples), NEARLY_ALL..=1.0)
}

fn fraction(check: &'static str, part: u64, whole: u64, range: RangeInclusive<f64>) -> Verdict {
    let found = part as f64 / whole.max(1) as f64;
    Verdict {
        check,
        expected: format!("{:.0}% to {:.0}%", 100.0 * range.start(), 100.0 * range.end()),
        found: format!("{:.1}% of {whole}", 100.0 * found),
        is_right: range.contains(&found),
    }
}

#[cfg(test)]
mod tests {
    use super::super::workload::{KnownOffsets, WorkDone, Workload};
    use super::*;

    /// No machine of the tests records branches or counts instructions, so these are made up.
    fn evidence(instructions: u64) -> Evidence {
        let functions = vec![Some(HeavyLeaf)];
        let event = "cpu_core/instructions/u".to_owned();
        Evidence {
            workload: Workload { faults: 0, milliseconds: 1, spins: 1, cpu: None },
            done: WorkDone { instructions: 1000, load_bias: 0 },
            offsets: KnownOffsets::find().unwrap(),
            stacks: vec![ObservedStack { event, functions, samples: 1, period: instructions }],
            branches: Vec::new(),
            lost_samples: 0,
        }
    }

    #[test]
    fn only_the_branches_that_the_code_has_are_right() {
        let is_right = |from: (KnownFunction, u64), to: (KnownFunction, u64)| {
            let mut evidence = evidence(0);
            let [from, to] = [from, to].map(|(function, at)| evidence.offsets.start(function) + at);
            evidence.branches.push(ObservedBranch { from, to });
            judge(Expectation::Branches, &evidence).is_right
        };
        assert!(is_right((HeavyLeaf, 12), (HeavyLeaf, 8)));
        assert!(is_right((Heavy, 8), (HeavyLeaf, 0)));
        assert!(is_right((HeavyLeaf, 16), (Heavy, 12)));
        assert!(!is_right((HeavyLeaf, 8), (HeavyLeaf, 12)));
        assert!(!is_right((HeavyLeaf, 0), (Heavy, 0)));
        assert!(!is_right((Light, 8), (HeavyLeaf, 0)));
        assert!(!judge(Expectation::Branches, &evidence(0)).is_right);
    }

    #[test]
    fn a_member_must_count_the_known_instructions() {
        let is_right = |count| judge(Expectation::MemberInstructions, &evidence(count)).is_right;
        assert_eq!([0, 500, 1010, 2000].map(is_right), [false, false, true, false]);
    }
}
