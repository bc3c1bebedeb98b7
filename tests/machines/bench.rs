//! Running a command line on a model, and judging what comes of it.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::attributes::{Fields, stored};
use crate::models::Model;
use crate::support::{AS_NOBODY, Ended, PREC, Scratch, WITH_CGROUP, compile};

pub struct Bench {
    pub scratch: Scratch,
    variables: String,
}

impl Bench {
    pub fn new(model: Model) -> Self {
        let scratch = Scratch::new().with_workload("hop");
        let library = compile("pmu_model.c", &["-O2", "-shared", "-fPIC", "-Wall", "-Werror"]);
        scratch.sh(&format!("cp '{}' model.so; touch prec", library.display()));
        fs::set_permissions(scratch.root(), fs::Permissions::from_mode(0o777)).unwrap();
        let variables = model.write(&scratch);
        Self { scratch, variables }
    }

    /// Runs a command, in which `./prec` is the build under test, and `$name` an empty cgroup.
    pub fn run(&self, command: &str) -> Ended {
        let prec = std::env::var("PREC_UNDER_TEST").unwrap_or(PREC.to_owned());
        // A mount lets any user run it, and costs less than a copy.
        // The kernel's symbols would take most of perf's time.
        let mounts = format!(
            "mount --bind pmus /sys/bus/event_source/devices && mount --bind \"{prec}\" prec \
             && mount --bind /dev/null /proc/kallsyms"
        );
        let cgroup = if command.contains("$name") { WITH_CGROUP } else { "" };
        self.scratch.run(&format!(
            "{cgroup} unshare -m sh -c '{mounts} && exec \"$@\"' - env {} LD_PRELOAD=$PWD/model.so {command}",
            self.variables
        ))
    }
}

/// What must be true after a command.
#[derive(Clone, Copy, Debug)]
pub enum Check {
    /// There are samples from both CPUs, of as many events on each.
    Samples(usize),
    /// There are samples from this CPU alone.
    SamplesOn(u32),
    /// The values of this field in the stored attributes, in any order.
    Stored(&'static str, &'static [&'static str]),
    /// Each time that the workload sleeps is there once, on both CPUs.
    Switches,
    /// This many events have a count above zero.
    Counts(usize),
    /// The counts cover the workload's time on both CPUs.
    CountsBoth,
    Fails,
    /// Standard error has this text. perf has its own words, so it need not.
    Says(&'static str),
    /// It does not have this text.
    Omits(&'static str),
}

pub struct Case {
    /// What follows the tool's name, after `nobody` for a user without privileges.
    pub line: &'static str,
    pub checks: &'static [Check],
    pub perf: Perf,
}

/// How perf 6.1 does.
#[derive(Clone, Copy, PartialEq)]
pub enum Perf {
    Right,
    /// It fails the checks, or records traces. It is run only if `PERF_UNDER_TEST` is set.
    Differs,
}

impl Bench {
    /// Gives the first check that `tool` does not pass.
    fn fault(&self, tool: &str, case: &Case) -> Option<String> {
        let (user, line) =
            case.line.strip_prefix("nobody ").map_or(("", case.line), |it| (AS_NOBODY, it));
        let (verb, rest) = line.split_once(' ').unwrap();
        let flags = match verb {
            "stat" => "-x, --no-scale",
            _ if tool == "perf" => "--no-bpf-event --synth=no -B -N",
            _ => "",
        };
        let _ = fs::remove_file(self.scratch.path("perf.data"));
        let ended = self.run(&format!("{user} {tool} {verb} {flags} {rest}"));
        let fails = case.checks.iter().any(|check| matches!(check, Check::Fails));
        let check = match (ended.code == Some(0)) == fails {
            true => format!("status {:?}", ended.code),
            false => {
                let applies = |check: &&Check| {
                    tool != "perf" || !matches!(check, Check::Says(_) | Check::Omits(_))
                };
                let judge = |check| {
                    self.judge(check, &ended).err().map(|it| format!("{check:?}, but {it}"))
                };
                case.checks.iter().filter(applies).find_map(judge)?
            }
        };
        Some(format!("{tool} {}: {check}\n{}", case.line, ended.stderr))
    }

    fn judge(&self, check: &Check, ended: &Ended) -> Result<(), String> {
        let require = |holds: bool, found: &dyn std::fmt::Debug| {
            holds.then_some(()).ok_or_else(|| format!("{found:?}"))
        };
        let script = |flags| self.scratch.sh(&format!("prec script -G {flags}"));
        // The number of events with samples on each CPU.
        let sampled = || {
            let lines: BTreeSet<_> =
                script("-F comm,event").lines().map(|it| it.trim().to_owned()).collect();
            ["on_cpu0", "on_cpu1"]
                .map(|name| lines.iter().filter(|it| it.starts_with(name)).count())
        };
        let counts = || -> Vec<u64> {
            let firsts = ended.stderr.lines().filter_map(|line| line.split(',').next());
            firsts.filter_map(|it| it.parse().ok()).filter(|&count| count > 0).collect()
        };
        match *check {
            Check::Samples(events) => {
                let found = sampled();
                require(found == [events; 2], &found)
            }
            Check::SamplesOn(cpu) => {
                require(sampled().map(|it| it > 0) == [cpu == 0, cpu == 1], &"other CPUs")
            }
            Check::Stored(field, expected) => {
                self.scratch.sh("chown 0 perf.data");
                let value = |fields: &Fields| fields.get(field).cloned().unwrap_or("0".to_owned());
                let mut found: Vec<_> =
                    stored(&self.scratch, "perf.data").iter().map(value).collect();
                found.sort();
                require(found == expected, &found)
            }
            Check::Switches => {
                let text = script("--show-switch-events -F comm");
                let is_sleep =
                    |line: &&str| line.contains("SWITCH OUT") && !line.contains("preempt");
                let sleeps =
                    |name| text.lines().filter(is_sleep).filter(|it| it.contains(name)).count();
                // A sleep can be over before it begins, and a page fault can add one.
                let found = ["on_cpu0", "on_cpu1"].map(sleeps);
                require(found.iter().all(|count| (2..8).contains(count)), &found)
            }
            Check::Counts(events) => require(counts().len() == events, &counts()),
            // The model counts nanoseconds, and the workload takes 10 ms on each CPU.
            Check::CountsBoth => {
                let counts = counts();
                require(counts.len() == 2 && counts.iter().all(|&it| it > 7_000_000), &counts)
            }
            Check::Fails => Ok(()),
            Check::Says(text) => require(ended.stderr.contains(text), &"it does not"),
            Check::Omits(text) => require(!ended.stderr.contains(text), &"it says so"),
        }
    }
}

/// Puts prec and perf through each case, and prints how many each gets right.
#[track_caller]
pub fn check(model: Model, cases: &[Case]) {
    let bench = Bench::new(model);
    let mut faults: Vec<_> = cases.iter().filter_map(|case| bench.fault("./prec", case)).collect();
    let (prec_right, mut perf_right) = (cases.len() - faults.len(), 0);
    let tries_all = std::env::var_os("PERF_UNDER_TEST").is_some();
    for case in cases.iter().filter(|case| tries_all || case.perf == Perf::Right) {
        match (bench.fault("perf", case), case.perf) {
            (None, _) => perf_right += 1,
            (Some(fault), Perf::Right) => faults.push(fault),
            (Some(fault), Perf::Differs) => println!("{fault}"),
        }
    }
    println!("{}: of {} cases, prec {prec_right}, perf {perf_right}", model.name, cases.len());
    assert!(faults.is_empty(), "on {}:\n{}", model.name, faults.join("\n"));
}
