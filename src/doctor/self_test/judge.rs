//! Comparing a recording with what is known of the workload.
//!
//! No limit depends on how fast or how busy the machine is.

use std::iter::successors;
use std::ops::RangeInclusive;

use super::modes::Expectation;
use super::recording::{ObservedBranch, ObservedStack, TestRecording};
use crate::sys::known_code::KnownFunction::{
    self, Heavy, HeavyLeaf, Light, LightLeaf, Rounds, Touch,
};
use crate::sys::limits;

/// The share of stacks and of branches that must be right. The rest allows for the first and the
/// last instructions of a function, where frame pointers skip its caller.
const NEARLY_ALL: f64 = 0.98;

#[derive(Debug)]
pub(crate) struct CheckResult {
    pub name: &'static str,
    pub expected: String,
    pub found: String,
    pub is_right: bool,
}

pub(super) fn judge(expectation: Expectation, recording: &TestRecording) -> CheckResult {
    let faults = u64::from(recording.workload.faults);
    let periods = |event, wanted: fn(&ObservedStack) -> bool| {
        let stacks = recording.stacks.iter().filter(|it| it.event.contains(event) && wanted(it));
        stacks.map(|stack| stack.period).sum()
    };
    match expectation {
        Expectation::Event(name) => event(name, recording),
        Expectation::Samples => sample_count(recording),
        Expectation::Share => share(recording),
        Expectation::Stacks => stacks(recording),
        Expectation::Branches => branches(recording),
        // The function's own page may have to be read too.
        Expectation::EachFault => {
            count("page faults", samples_in(recording, &[Touch]), faults..=faults + 2)
        }
        // A member also counts the faults with which the program starts.
        Expectation::MemberFaults => {
            count("page faults", periods("page-faults", |_| true), faults..=2 * faults)
        }
        Expectation::MemberInstructions => {
            let (known, margin) = (recording.done.instructions, recording.done.instructions / 10);
            let found = periods("instructions", |stack| innermost(stack).is_some());
            count("instructions", found, known - margin..=known + margin)
        }
    }
}

fn innermost(stack: &ObservedStack) -> Option<KnownFunction> {
    *stack.functions.first()?
}

fn in_known_code(recording: &TestRecording) -> impl Iterator<Item = &ObservedStack> {
    recording.stacks.iter().filter(|stack| innermost(stack).is_some())
}

/// A group's members are left out, since they repeat their leader's samples.
fn samples_in(recording: &TestRecording, functions: &[KnownFunction]) -> u64 {
    let is_wanted = |stack: &&ObservedStack| {
        innermost(stack).is_some_and(|function| functions.contains(&function))
            && !stack.event.contains("instructions")
            && (functions == [Touch]) == stack.event.contains("page-faults")
    };
    recording.stacks.iter().filter(is_wanted).map(|stack| stack.samples).sum()
}

fn count(name: &'static str, found: u64, range: RangeInclusive<u64>) -> CheckResult {
    let expected = format!("{} to {}", range.start(), range.end());
    CheckResult { name, expected, found: found.to_string(), is_right: range.contains(&found) }
}

fn event(name: &str, recording: &TestRecording) -> CheckResult {
    let mut names: Vec<_> = in_known_code(recording).map(|stack| stack.event.as_str()).collect();
    names.dedup();
    let is_right = !names.is_empty() && names.iter().all(|found| found.contains(name));
    let found = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
    CheckResult { name: "event", expected: name.to_owned(), found, is_right }
}

fn sample_count(recording: &TestRecording) -> CheckResult {
    const DEFAULT_HERTZ: i64 = 4000;
    // The kernel lowers its limit by itself, so it is read after the recording.
    let limit = limits::kernel_setting("perf_event_max_sample_rate").unwrap_or(DEFAULT_HERTZ);
    let at = |hertz: i64| hertz.unsigned_abs() * u64::from(recording.workload.milliseconds) / 1000;
    // A virtual machine takes no samples while its host runs something else.
    let (least, most) = (at(limit.min(DEFAULT_HERTZ)) * 2 / 5, at(DEFAULT_HERTZ) * 8 / 5);
    let found = samples_in(recording, &[Rounds, Heavy, HeavyLeaf, Light, LightLeaf]);
    // A busy machine can keep the recorder waiting. What it has counted as lost is no wrong result.
    let lost = recording.lost_samples;
    let mut check = count("samples", found, least.saturating_sub(lost).max(1)..=most);
    if lost > 0 {
        check.found += &format!(", and {lost} lost");
    }
    check
}

fn share(recording: &TestRecording) -> CheckResult {
    const KNOWN: f64 = 0.75;
    let heavy = samples_in(recording, &[Heavy, HeavyLeaf]);
    let all = heavy + samples_in(recording, &[Light, LightLeaf]);
    // Five standard errors: chance takes a right result further once in two million runs.
    let margin = (0.01 + 5.0 * (KNOWN * (1.0 - KNOWN) / all as f64).sqrt()).min(0.2);
    fraction("share", heavy, all, KNOWN - margin..=KNOWN + margin)
}

fn stacks(recording: &TestRecording) -> CheckResult {
    let is_right = |stack: &&ObservedStack| {
        let known: Vec<_> = successors(innermost(stack), |it| it.caller()).map(Some).collect();
        // What calls the outermost is other code, which need not have frame pointers.
        stack.functions.starts_with(&known)
    };
    let right = in_known_code(recording).filter(is_right).map(|stack| stack.samples).sum();
    let all = in_known_code(recording).map(|stack| stack.samples).sum();
    fraction("right stacks", right, all, NEARLY_ALL..=1.0)
}

fn branches(recording: &TestRecording) -> CheckResult {
    let offsets = recording.offsets;
    let is_right = |&ObservedBranch { from, to }: &ObservedBranch| {
        let (source, target) = (offsets.function_at(from)?, offsets.function_at(to)?);
        let loops = source == target && to < from && !matches!(source, Heavy | Light);
        let calls = target.caller() == Some(source) && to == offsets.start(target);
        let returns = source.caller() == Some(target) && to != offsets.start(target);
        Some(loops || calls || returns)
    };
    let answers: Vec<_> = recording.branches.iter().filter_map(is_right).collect();
    let right = answers.iter().filter(|&&is_right| is_right).count() as u64;
    // Each sample in the known code must have brought at least one.
    let samples = in_known_code(recording).map(|stack| stack.samples).sum();
    fraction("right branches", right, (answers.len() as u64).max(samples), NEARLY_ALL..=1.0)
}

fn fraction(name: &'static str, part: u64, whole: u64, range: RangeInclusive<f64>) -> CheckResult {
    let found = part as f64 / whole.max(1) as f64;
    CheckResult {
        name,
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
    fn recording(instructions: u64) -> TestRecording {
        let functions = vec![Some(HeavyLeaf)];
        let event = "cpu_core/instructions/u".to_owned();
        TestRecording {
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
            let mut recording = recording(0);
            let [from, to] =
                [from, to].map(|(function, at)| recording.offsets.start(function) + at);
            recording.branches.push(ObservedBranch { from, to });
            judge(Expectation::Branches, &recording).is_right
        };
        assert!(is_right((HeavyLeaf, 12), (HeavyLeaf, 8)));
        assert!(is_right((Heavy, 8), (HeavyLeaf, 0)));
        assert!(is_right((HeavyLeaf, 16), (Heavy, 12)));
        assert!(!is_right((HeavyLeaf, 8), (HeavyLeaf, 12)));
        assert!(!is_right((HeavyLeaf, 0), (Heavy, 0)));
        assert!(!is_right((Light, 8), (HeavyLeaf, 0)));
        assert!(!judge(Expectation::Branches, &recording(0)).is_right);
    }

    #[test]
    fn a_member_must_count_the_known_instructions() {
        let is_right = |count| judge(Expectation::MemberInstructions, &recording(count)).is_right;
        assert_eq!([0, 500, 1010, 2000].map(is_right), [false, false, true, false]);
    }
}
