//! CPython's frames, from the real interpreters.

use std::collections::BTreeSet;
use std::fs;

use crate::support::{AS_NOBODY, Scratch, WITH_CGROUP, compile, wait_until, workload_source};

const RECORD: &str = "prec --stacks -e cpu-clock -F 1000";
/// Debian's 3.11 is stripped. Each of them holds its interpreter itself.
const PYTHONS: [&str; 6] =
    ["python3.9", "python3.10", "/usr/bin/python3.11", "python3.12", "python3.13", "python3.14"];
const HEADERS: &str = "-I/usr/include/python3.11";
const UNSURE: &str = "[unsure]";
const FROM_OUTSIDE: &str = "Python frames are read just after each sample";

/// Each frame's function and its `FILE:LINE`, outermost first.
type Stack = Vec<(String, String)>;

fn with_programs() -> Scratch {
    let extension = compile("python_native.c", &["-O2", "-shared", "-fPIC", HEADERS]);
    let shared = compile("python_main.c", &["-lpython3.11"]);
    let [split, cases] = ["split.py", "python_cases.py"].map(workload_source);
    let scratch = Scratch::new();
    scratch
        .sh(&format!("cp {split:?} {cases:?} .; cp {extension:?} native.so; cp {shared:?} shared"));
    scratch
}

fn stacks(scratch: &Scratch) -> Vec<Stack> {
    let text = scratch.sh("prec script --no-inline --max-stack 9999 -F ip,sym,srcline");
    let stack = |sample: &str| {
        let frame = |text: &str| {
            let (frame, place) = text.split_once('\n').unwrap_or((text, ""));
            Some((frame.trim().split_once(' ')?.1.to_owned(), place.trim().to_owned()))
        };
        sample.rsplit('\t').filter_map(frame).collect::<Stack>()
    };
    text.split("\n\n").map(stack).filter(|stack| !stack.is_empty()).collect()
}

fn has(stack: &Stack, function: &str) -> bool {
    stack.iter().any(|frame| frame.0 == function)
}

/// Checks the samples of split.py from the first in a leaf to the last.
#[track_caller]
fn assert_split(stacks: &[Stack], caller: &str) {
    let leaf = |stack: &Stack| {
        let names: Vec<_> =
            stack.iter().filter(|it| it.1.starts_with("split.py:") || it.0 == UNSURE).collect();
        let [.., outer, worker, descend, leaf] = names[..] else { return None };
        let is_whole = [&outer.0, &worker.0, &descend.0] == [caller, "worker", "descend"];
        ["leaf_six", "leaf_three", "leaf_one"]
            .iter()
            .position(|it| is_whole && leaf.0.ends_with(it))
    };
    let leaves: Vec<_> = stacks.iter().map(leaf).collect();
    let first = leaves.iter().position(Option::is_some).expect("no whole stack");
    let leaves = &leaves[first..=leaves.iter().rposition(Option::is_some).unwrap()];
    let counts = [0, 1, 2].map(|leaf| leaves.iter().filter(|&&it| it == Some(leaf)).count());
    let whole: usize = counts.iter().sum();
    assert!(whole > 100 && whole * 100 >= leaves.len() * 98, "{whole} of {}", leaves.len());
    for (count, share) in counts.into_iter().zip([60.0, 30.0, 10.0]) {
        assert!((100.0 * count as f64 / whole as f64 - share).abs() <= 3.0, "{counts:?}");
    }
}

#[test]
fn the_split_of_a_command_is_right() {
    let scratch = with_programs();
    // The time that a busy machine gives it must not decide how many samples there are.
    let limited = "import split, time; time.monotonic = time.process_time; import runpy; \
                   runpy.run_path('split.py', run_name='__main__')";
    for (python, mode, caller) in [
        ("python3.9", "native", "<module>"),
        ("./shared", "", "<module>"),
        ("python3.14", "asyncio", "task"),
    ] {
        let ended = scratch.run(&format!("{RECORD} -- {python} -c \"{limited}\" 1.5 {mode}"));
        assert!(!ended.success().stderr.contains(FROM_OUTSIDE));
        assert_split(&stacks(&scratch), caller);
    }
}

#[test]
fn a_running_process_in_a_container_is_read() {
    let scratch = with_programs();
    // Its interpreter is at a path that only it has.
    let inside = "mount -t tmpfs none /mnt; cp /usr/bin/python3.11 /mnt; exec /mnt/python3.11 -c \
                  \"import split; open(\\\"ready\\\", \\\"w\\\"); split.worker(999)\"";
    let container = scratch.spawn(&format!("exec unshare -mpf --kill-child sh -c '{inside}'"));
    wait_until("the interpreter", || scratch.path("ready").exists());
    scratch.sh(&format!("{RECORD} -p $(pgrep -P {}) -- sleep 1", container.pid()));
    drop(container);
    assert_mostly(&stacks(&scratch), "descend", 90);
}

#[test]
fn a_cgroup_is_read() {
    let scratch = with_programs();
    let enter = "echo $$ >$cgroup/cgroup.procs; exec python3.13 -c \"import split; \
                 [split.descend(1) for _ in range(80)]\"";
    scratch.sh(&format!("{WITH_CGROUP} {RECORD} -a -G $name -- sh -c '{enter}'"));
    assert_mostly(&stacks(&scratch), "descend", 50);
}

#[test]
fn a_recorder_in_a_container_reads_its_processes() {
    let scratch = with_programs();
    let record = format!("unshare -pf --mount-proc {RECORD} -- python3.12 python_cases.py work");
    scratch.sh(&record);
    assert_mostly(&burning(&stacks(&scratch)), "short_calls", 100);
}

#[track_caller]
fn assert_mostly(stacks: &[Stack], function: &str, percent: usize) {
    let count = stacks.iter().filter(|it| has(it, function)).count();
    assert!(count >= 10 && count * 100 >= stacks.len() * percent, "{count} of {}", stacks.len());
}

fn burning(stacks: &[Stack]) -> Vec<Stack> {
    stacks.iter().filter(|it| has(it, "burn_even") || has(it, "burn_odd")).cloned().collect()
}

/// The Python frames and those of the extension, by function and the comment on their line.
fn outline(stack: &Stack) -> String {
    let lines: Vec<_> = include_str!("../workloads/python_cases.py").lines().collect();
    let frame = |(function, place): &(String, String)| {
        let name = function.rsplit('.').next().unwrap();
        let line = place.strip_prefix("python_cases.py:").map(|it| it.parse::<usize>().unwrap());
        match line.map(|line| lines[line.max(1) - 1].split_once("  # ")) {
            Some(Some((_, comment))) => Some(format!("{name}({comment})")),
            Some(None) => Some(name.to_owned()),
            None => {
                let is_shown = name.starts_with("burn_") || [UNSURE, "call_back"].contains(&name);
                (is_shown || place.starts_with("<string>")).then(|| name.to_owned())
            }
        }
    };
    stack.iter().filter_map(frame).collect::<Vec<_>>().join(";")
}

const WORK: &str = "work(makes);for_a_while;<lambda>(makes);__init__(iterates);\
                    generator(delegates);größe_λ(calls back);call_back";

#[test]
fn each_version_has_the_frames_and_lines_of_the_moment() {
    let scratch = with_programs();
    for python in PYTHONS {
        scratch.sh(&format!(
            "{RECORD} -- {python} python_cases.py replaced threads forked deep churn"
        ));
        let stacks = stacks(&scratch);
        let strangers: Vec<_> = stacks.iter().filter(|it| has(it, "stranger")).collect();
        assert!(!strangers.is_empty() && strangers.iter().all(|it| outline(it).is_empty()));

        let mut met = BTreeSet::new();
        for stack in burning(&stacks).iter().map(outline) {
            let (callers, kind) = stack.rsplit_once("burn_").unwrap();
            let calls = format!(";short_calls(calls {kind});{kind}({kind});");
            let start = callers.strip_suffix(&calls).unwrap_or("");
            let made = callers.strip_prefix("<module>;churn;<module>;made_");
            met.insert(match start {
                _ if start.strip_prefix("<module>;threads;") == Some(WORK) => "main thread",
                WORK => "other thread",
                "<module>;forked;for_a_while" => "child",
                _ if start.starts_with("[unsure];deep;deep;") && start.len() > 4000 => "too deep",
                _ if made.is_some_and(|it| it.ends_with(&format!("_{};", &kind[..1]))) => "reused",
                // Code can be freed, and a child can run, before the recorder gets to it.
                _ if callers.ends_with("[unsure];") || callers.contains("[unsure];made_") => {
                    continue;
                }
                _ => panic!("{python}: {stack}"),
            });
        }
        assert_eq!(met.len(), 5, "{python}: {met:?}");
    }
}

#[test]
fn without_privileges_frames_are_read_from_outside() {
    let scratch = with_programs().open_to_all();
    let work = "import split; [split.descend(1) for _ in range(100)]";
    // The capability stands in for a perf_event_paranoid that lets users record.
    let user = format!("{AS_NOBODY},+perfmon --ambient-caps=+perfmon");
    // A late read is marked, so other tests must not keep the recorder waiting.
    let record = format!("chrt -f 1 {user} ./{RECORD} -F 200");
    scratch
        .run(&format!("{record} -- chrt -o 0 /usr/bin/python3.11 -c '{work}'"))
        .success()
        .says(FROM_OUTSIDE);
    let stacks = stacks(&scratch);
    assert_mostly(&stacks, "descend", 70);
    let mut leaves = stacks.iter().filter(|it| it.iter().any(|it| it.0.starts_with("leaf_")));
    assert!(leaves.all(|it| has(it, "descend") && has(it, "<module>")));
}

#[test]
fn an_unknown_interpreter_has_native_stacks_and_a_notice() {
    let scratch = Scratch::new();
    for (version, mark, kind) in [
        ("0x036300f0", "nothing", "it is CPython 3.99"),
        // It does not publish the offsets that this version has.
        ("0x030d00f0", "nothing", "it is CPython 3.13"),
        ("0x030c00a1", "nothing", "it is a prerelease of CPython 3.12"),
        ("0x030c00f0", "_Py_NegativeRefcount", "it is a debug build of CPython 3.12"),
        ("0x030e00f0", "_Py_DecRefShared", "it is a free-threaded build of CPython 3.14"),
    ] {
        let flags = ["-rdynamic", &format!("-DVERSION={version}"), &format!("-DMARK={mark}")];
        let program = compile("python_main.c", &flags);
        scratch.run(&format!("cp {program:?} python; {RECORD} -- ./python")).success().says(kind);
        let stacks = stacks(&scratch);
        assert!(stacks.iter().any(|it| has(it, "main") && has(it, "_PyEval_EvalFrameDefault")));
        assert!(!stacks.iter().any(|it| has(it, UNSURE)));
    }
}

#[test]
fn the_offsets_are_those_of_each_versions_headers() {
    let table =
        fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/src/runtime/python/layout.rs"));
    let (scratch, table) = (Scratch::new(), table.unwrap());
    for (python, minor) in PYTHONS.into_iter().zip(9..) {
        let ask = "import sysconfig; print(sysconfig.get_path(\"include\"))";
        let source = workload_source("python_layout.c");
        let printed = scratch.sh(&format!("cc -I$({python} -c '{ask}') {source:?} && ./a.out"));
        assert_eq!(printed.lines().count(), if minor < 13 { 1 } else { 2 });
        let starts = [format!("minor: {minor}, offsets: "), format!("({minor}, ")];
        for (line, start) in printed.lines().zip(starts) {
            let row = format!("{start}[{}]", line.trim().replace(' ', ", "));
            assert!(table.contains(&row), "{row}");
        }
    }
}
