//! What `prec stat` prints, and how it ends.

use serde_json::Value;

use crate::csv;
use crate::support::{Scratch, wait_until};

/// Each adds columns of its own.
const MODES: [&str; 12] = [
    "",
    "-r 2",
    "-I 100000",
    "-a -A -I 100000",
    "--per-thread -t $$",
    "-a -r 2 -G /",
    "-a --per-core -I 100000 --summary",
    "-a --per-die",
    "-C 1 --per-socket",
    "-a --per-node -r 2",
    "--summary",
    "-I 100000 --summary --no-csv-summary",
];

/// What both tools print for the same arguments.
fn both(arguments: &str) -> [String; 2] {
    let scratch = Scratch::new();
    // The shell must stay, to be the thread `$$`.
    ["prec", "perf"]
        .map(|tool| scratch.run(&format!("{tool} stat {arguments}; exit")).success().stderr)
}

/// The text with each number as `9` and its decimals as `0`s, and without the prefixes of rates.
fn shape(text: &str) -> String {
    let mut shape = String::new();
    for c in text.replace("K/", "/").replace("M/", "/").replace("G/", "/").chars() {
        match (c.is_ascii_digit(), shape.chars().next_back()) {
            (true, Some('.' | '0')) => shape.push('0'),
            (true, Some('9')) => {}
            (true, _) => shape.push('9'),
            (false, _) => shape.push(c),
        }
    }
    shape
}

#[test]
fn csv_has_perfs_columns() {
    for mode in MODES {
        let [ours, perf] = both(&format!("-x, -e cpu-clock,faults,1:99 {mode} sleep 0.01"))
            .map(|text| shape(&text));
        assert_eq!(ours, perf, "{mode}");
    }
    let text = Scratch::new().run(r"prec stat -x '\t' -e cs true").success().stderr;
    assert_eq!(text.split('\t').nth(2), Some("cs"));
}

#[test]
fn json_has_perfs_keys_and_types() {
    for mode in MODES {
        let [ours, perf] = both(&format!("-j -e cpu-clock,faults,1:99 {mode} sleep 0.01"));
        assert!(ours.lines().all(|line| serde_json::from_str::<Value>(line).is_ok()), "{ours}");
        assert_eq!(shape(&ours), shape(&perf), "{mode}");
    }
}

#[test]
fn text_has_perfs_words() {
    let words =
        |text: String| shape(&text).split_whitespace().map(str::to_owned).collect::<Vec<_>>();
    for mode in [
        "",
        "-C 0 -A",
        "-I 100000",
        "-t $$ --per-thread",
        "-a --per-core -I 100000 --summary",
        "-a --per-node",
    ] {
        let [ours, perf] = both(&format!("-e cpu-clock,faults,1:99 {mode} sleep 0.01")).map(words);
        assert_eq!(ours, perf, "{mode}");
    }
}

#[test]
fn cpus_are_added_up_as_perf_does_wherever_they_sit() {
    let scratch = Scratch::new();
    let place = |[socket, die, core]: [i32; 3]| {
        format!(
            "rm -rf topology; cp -r /sys/devices/system/cpu/cpu1/topology .; cd topology
             echo {socket} > physical_package_id; echo {die} > die_id; echo {core} > core_id
             mount --bind . /sys/devices/system/cpu/cpu1/topology"
        )
    };
    // The second CPU is put on the first one's core, on another die, and in another socket.
    for (ids, level, expected) in [
        ([0, -1, 0], "core", "S0-D0-C0 2"),
        ([0, 1, 0], "die", "S0-D0 1 S0-D1 1"),
        ([0, 1, 0], "socket", "S0 2"),
        ([1, 0, 12], "core", "S0-D0-C0 1 S1-D0-C12 1"),
    ] {
        for tool in ["prec", "perf"] {
            let stat = format!("{tool} stat -x, -C 0,1 --per-{level} -e cs true");
            let ended = scratch.run(&crate::unshared(&format!("{}; {stat}", place(ids))));
            let rows = csv(&ended.success().stderr);
            let parts: Vec<_> = rows.iter().map(|row| row[..2].join(" ")).collect();
            assert_eq!(parts.join(" "), expected, "{tool}");
        }
    }
    let scratch = scratch.with_workload("counted");
    let work = "sh -c 'taskset -c 0 ./counted 1 100; taskset -c 1 ./counted 1 900'";
    let stat = format!("prec stat -x, --per-core -e mem:0x10000000:w:u {work}");
    let line = format!("({}); {stat}", place([0, 0, 0]));
    assert_eq!(csv(&scratch.run(&crate::unshared(&line)).success().stderr)[0][2], "1000");
}

#[test]
fn the_default_events_are_perfs() {
    for flags in ["", "-a", "-d", "-dd", "-ddd", "-e cs -d", "-n"] {
        let [ours, perf] = both(&format!("-x, {flags} true")).map(|text| {
            let names = csv(&text).into_iter().map(|mut row| row.swap_remove(2));
            // With a PMU, perf may add lines of metrics, and the events behind them.
            names
                .filter(|name| {
                    !name.is_empty() && !name.contains("topdown") && !name.contains("slots")
                })
                .collect::<Vec<_>>()
        });
        assert_eq!(ours, perf, "{flags}");
    }
}

#[test]
fn timers_and_privilege_flags_work() {
    let scratch = Scratch::new().with_workload("spin").with_workload("counted");
    let values = |arguments: &str| -> Vec<f64> {
        let rows = csv(&scratch.run(&format!("prec stat -x, {arguments}")).success().stderr);
        rows.iter().map(|row| row[0].parse().unwrap()).collect()
    };
    let times = values("-e duration_time,user_time,system_time ./spin 1 0.1");
    assert!(times[0] >= 1e8 && times[1] + times[2] >= 8e7, "{times:?}");
    let [user, kernel] = ["user", "kernel"]
        .map(|level| values(&format!("--all-{level} -e faults ./counted 1 1000"))[0]);
    assert!(user >= 1000.0 && kernel < 100.0, "{user} {kernel}");
    scratch.run("prec stat -B -e mem:0x10000000:w:u ./counted 1 1234").success().says(" 1,234 ");
}

#[test]
fn counts_go_where_they_are_sent() {
    let scratch = Scratch::new();
    let ended = scratch
        .run("for flag in '' '' --append; do prec stat -x, -e cs -o out $flag echo hello; done")
        .success();
    assert_eq!((ended.stdout.as_str(), ended.stderr.as_str()), ("hello\nhello\nhello\n", ""));
    let text = scratch.sh("cat out");
    assert!(text.starts_with("# started on "), "{text}");
    assert_eq!(csv(&text).len(), 2);
    assert_eq!(csv(&scratch.sh("prec stat -x, -e cs --log-fd 5 true 5>log; cat log"))[0][2], "cs");
    scratch.run("prec stat -j -o /dev/full true").exits(1).says("No space left");
    scratch.run("prec stat -o missing/out touch ran").exits(1).says("missing/out");
    assert!(!scratch.path("ran").exists());
    assert_eq!(
        scratch.sh("prec stat -a -e cs -x, -I 5 --log-fd 1 | head -1 | cut -d, -f4"),
        "cs\n"
    );
}

#[test]
fn a_sleeping_process_is_not_counted_and_its_name_is_escaped() {
    let scratch = Scratch::new();
    let sleeper =
        scratch.spawn(r#"name=$(printf 'a"\033b'); cp /bin/sleep "$name"; exec "./$name" 1000"#);
    let stat = format!("/proc/{}/stat", sleeper.pid());
    wait_until("sleep", || std::fs::read_to_string(&stat).unwrap().contains("b) S"));
    let row = scratch
        .json(&format!("prec stat -j --per-thread -e cs -p {} --log-fd 1 true", sleeper.pid()));
    assert_eq!(row["counter-value"], "<not counted>");
    assert_eq!(row["thread"], format!("a\"\\x1bb-{}", sleeper.pid()));
}

#[test]
fn the_status_is_the_commands_or_names_the_mistake() {
    let scratch = Scratch::new();
    for (arguments, status, message) in [
        ("sh -c 'exit 7'", 7, "task-clock"),
        ("sh -c 'kill -9 $$'", 137, "task-clock"),
        ("-r 2 sh -c 'mkdir once && exit 3; true'", 3, "2 runs"),
        ("./missing", 127, "./missing"),
        ("-e cs,cyclse true", 2, "did you mean `cycles`"),
        ("-e cs --filter 'a == 1' true", 2, "not a tracepoint"),
        ("--filter 'a == 1' true", 2, "no event"),
        ("--per-thread true", 2, "add -p"),
        ("-C 9999 true", 1, "CPU 9999"),
        ("-p 4194303 true", 1, "4194303"),
        ("-I 0 true", 2, "--interval-print"),
        ("-x, -j true", 2, "--json-output"),
        ("-A --per-core true", 2, "--per-core"),
        ("--table true", 2, "add -r"),
        ("-r 2 --table -x, true", 2, "--table"),
        ("-D -1 true", 2, "could never start"),
        ("-D 5 ./missing", 127, "./missing"),
    ] {
        scratch.run(&format!("prec stat {arguments}")).exits(status).says(message);
    }
    let line = crate::unshared("prec stat -e sched:sched_switch --filter 'nonsense == 1' true");
    scratch.run(&line).exits(1).says("nonsense == 1");
}
