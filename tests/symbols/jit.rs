//! Generated code.

use crate::*;

fn with_jit() -> Scratch {
    let scratch = Scratch::new();
    scratch.sh(&format!("{} -o jit", cc("jit.c")));
    scratch
}

#[test]
fn a_map_names_generated_code() {
    let scratch = with_jit();
    let pid = scratch.sh(&format!("{RECORD} ./jit map"));
    let (report, by_perf) = (Report::of(&scratch, "sym", ""), scratch.sh("perf script -F ip,sym"));
    std::fs::remove_file(format!("/tmp/perf-{}.map", pid.trim())).unwrap();
    let report = report.has("generated loop");
    assert_eq!(report.counts["generated loop"], by_perf.matches("generated loop").count() as u64);
}

#[test]
fn a_map_is_found_in_the_namespaces_of_its_process() {
    let scratch = with_jit();
    // The working directory stays in reach when /tmp is covered.
    let container =
        "unshare -mpf --mount-proc sh -c 'mount -t tmpfs none /tmp && exec ./jit map done'";
    let _alive = record_and_keep_alive(&scratch, container);
    Report::of(&scratch, "sym", "").has("generated loop");
}

#[test]
fn a_jitdump_is_found_in_the_namespaces_of_its_process() {
    let scratch = Scratch::new();
    let linger =
        r#"__attribute__((destructor)) void linger(void) { creat("/mnt/done", 0); pause(); }"#;
    scratch.sh(&format!(
        "echo '{linger}' > linger.c; {} -include fcntl.h -include unistd.h -w linger.c -o jit",
        cc("jit.c")
    ));
    let container = "unshare -mpf --mount-proc sh -c 'mount --bind . /mnt &&
        mount -t tmpfs none /tmp && cd /tmp && exec /mnt/jit dump'";
    let _alive = record_and_keep_alive(&scratch, container);
    Report::of(&scratch, "sym,srcline", "").has("second source.js:22");
}

#[test]
fn a_jitdump_follows_code_that_is_replaced_and_moved() {
    let scratch = with_jit();
    scratch.sh(&format!("{RECORD} -k mono ./jit dump"));
    let report = Report::of(&scratch, "sym,srcline", "")
        .has("first source.js:11")
        .has("second source.js:22");
    assert!(
        !report.counts.iter().any(|(row, &count)| count >= MANY && !row.contains("source.js")),
        "{:#?}",
        report.counts
    );
    scratch.sh("rm jit-*.dump");
    Report::of(&scratch, "sym", "").lacks("second").says_once(".dump is not found");
}

#[test]
fn on_another_clock_the_newest_code_of_a_jitdump_counts() {
    let scratch = with_jit();
    scratch.sh(&format!("{PERF_RECORD} -k boottime ./jit dump"));
    Report::of(&scratch, "sym", "").has("second").lacks("first");
}

/// Runs lines of shell with an empty /tmp of their own, and gives the last one's report by `sym`.
fn in_own_tmp(scratch: &Scratch, lines: &str) -> Report {
    // The working directory and an open file stay in reach when /tmp is covered.
    let line = format!(
        "unshare -m bash -ec 'exec 9<$(which prec); prec() {{ /proc/self/fd/9 \"$@\"; }}
        mount -t tmpfs none /tmp; {{ {lines}; }} >/dev/null; prec report --json --sort sym'"
    );
    Report::from(scratch.run(&line), "sym")
}

#[test]
fn a_map_names_code_in_a_memfd() {
    in_own_tmp(&with_jit(), &format!("{RECORD} ./jit memfd")).has("generated loop");
}

#[test]
fn a_map_that_is_older_than_its_process_names_nothing() {
    let scratch = with_jit();
    for record in [RECORD, PERF_RECORD, &format!("{RECORD} -k mono")] {
        in_own_tmp(&scratch, &format!("{record} ./jit map; touch -d 2001-01-01 /tmp/perf-*.map"))
            .lacks("generated loop")
            .says_once("is older than process");
    }
    // A copy of a recording does not make its processes younger.
    in_own_tmp(&scratch, &format!("{PERF_RECORD} ./jit map; touch -d tomorrow perf.data"))
        .has("generated loop");
}

#[test]
fn a_map_that_is_older_than_a_process_that_was_attached_to_names_nothing() {
    let scratch = with_jit();
    let container = "unshare -m sh -c 'mount -t tmpfs none /tmp && exec ./jit forever done'";
    let alive = scratch.spawn(&format!("exec {container}"));
    wait_until("the map", || scratch.path("done").exists());
    scratch.sh(&format!("{RECORD} -p {} --duration 0.5", alive.pid()));
    assert!(Report::of(&scratch, "sym", "").counts.contains_key("generated loop"));
    scratch.sh(&format!("touch -d '1 hour ago' /proc/{}/root/tmp/perf-*.map", alive.pid()));
    Report::of(&scratch, "sym", "").lacks("generated loop").says_once("is older than process");
}

#[test]
fn a_map_is_found_under_the_pid_of_a_namespace_that_is_gone() {
    let scratch = with_jit();
    let record = format!("{RECORD} -- unshare -pf ./jit map");
    in_own_tmp(&scratch, &format!("{record}; echo 1000 10 other >/tmp/perf-2.map"))
        .has("generated loop");
    // Another run has written the file again, with its own addresses.
    in_own_tmp(&scratch, &format!("{record}; unshare -pf ./jit map")).lacks("generated loop");
}

#[test]
fn a_map_past_its_limits_is_refused_by_name() {
    let scratch = with_jit();
    for (size, limit) in [("1G", "limit of 1 MiB"), ("5G", "limit of 4 GiB")] {
        in_own_tmp(&scratch, &format!("{RECORD} ./jit map; truncate -s {size} /tmp/perf-*.map"))
            .says_once(limit);
    }
}

#[test]
fn v8_code_has_the_lines_of_its_source() {
    let scratch = Scratch::new();
    let script = "function hot(sum) {
            for (let i = 0; i < 300000; i++) sum = Math.imul(sum, 31) % 1000003 + i;
            return sum;
        }
        for (let round = 0; round < 200; round++) hot(round);";
    std::fs::write(scratch.path("hot.js"), script).unwrap();
    scratch.sh(&format!("{RECORD} -k mono node --perf-prof --no-turbo-inlining hot.js"));
    let counts = Report::of(&scratch, "sym,srcline", "").counts;
    let in_hot = |line: &str| -> u64 {
        counts
            .iter()
            .filter(|(row, _)| row.contains("hot ") && row.ends_with(line))
            .map(|it| it.1)
            .sum()
    };
    assert!(in_hot("") >= MANY && in_hot(" hot.js:2") * 10 >= in_hot("") * 9, "{counts:#?}");
}
