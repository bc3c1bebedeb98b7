//! Reports of recordings whose every record is known.

use prec_kernel_abi::sample::context::{KERNEL, USER};
use serde_json::json;

use crate::stream::{Hit, Stream, hit};
use crate::{counts, sums};

const IN_KERNEL: u64 = 0xffff_ffff_c000_0000;

#[test]
fn weights_follow_periods() {
    let mut stream = Stream::new();
    stream.exec(1, b"often").samples(1000, hit(1, 1));
    let scratch = stream.exec(2, b"heavy").samples(3, Hit { period: 1000, ..hit(2, 1) }).scratch();
    let report = scratch.json("prec report --json --no-children -s comm");
    let rows = json!([
        { "comm": "heavy", "samples": 3, "period": 3000, "percent": 75.0 },
        { "comm": "often", "samples": 1000, "period": 1000, "percent": 25.0 },
    ]);
    assert_eq!(
        report["events"],
        json!([{ "name": "cpu-clock:HG", "samples": 1003, "period": 4000, "rows": rows }])
    );
    let limited = scratch.json("prec report --json -s comm --percent-limit 30");
    assert_eq!(sums(&limited, "comm", "samples"), counts([("heavy", 3)]));
}

#[test]
fn two_programs_with_one_pid_stay_apart() {
    let mut stream = Stream::new();
    stream.exec(1, b"shell").map(1, 0x1000, "/none/shell");
    for (name, count) in [("early", 2), ("late", 5)] {
        stream.fork(1, 7).samples(1, hit(7, 0x1010)).exec(7, name.as_bytes());
        stream.map(7, 0x1000, &format!("/none/{name}")).samples(count, hit(7, 0x1010));
    }
    let report = stream.scratch().json("prec report --json -s comm,dso");
    let expected = counts([("shell", 2), ("early", 2), ("late", 5)]);
    assert_eq!(
        [sums(&report, "comm", "samples"), sums(&report, "dso", "samples")],
        [expected.clone(), expected]
    );
}

#[test]
#[ignore = "needs scripts/test"]
fn each_filter_keeps_its_samples() {
    let mut stream = Stream::new();
    stream.exec(1, b"one").map(1, 0x1000, "/none/a.so").fork(1, 2).exec(3, b"with space");
    stream.samples(1, hit(1, 0x1000)).samples(2, hit(2, 0x5000));
    let scratch =
        stream.samples(4, Hit { cpu: 3, ..hit(3, 0x1000) }).samples(8, hit(0, 1)).scratch();
    for (filter, samples) in [
        ("--pid 1,3", 5),
        ("--pid 0 --pid 2", 10),
        ("--tid 2", 2),
        ("--comms one", 3),
        ("--comms 'with space,swapper'", 12),
        ("--dsos a.so", 1),
        ("--dsos /none/a.so", 1),
        ("--dsos '[unknown]' --comms one", 2),
        ("-C 1-3", 4),
        ("--time 6,8", 3),
        ("--time ',5 19,'", 2),
        ("--time 0%-50%", 7),
        ("--time 50%/2", 8),
        ("--pid 9", 0),
    ] {
        let report = scratch.json(&format!("prec report --json -s pid {filter}"));
        assert_eq!(report["events"][0]["samples"], samples, "{filter}");
        assert_eq!(sums(&report, "pid", "samples").values().sum::<u64>(), samples, "{filter}");
    }
    for (base, percent) in [("absolute", 20.0), ("relative", 100.0)] {
        let report =
            scratch.json(&format!("prec report --json -s comm -c one --percentage {base}"));
        assert_eq!(report["events"][0]["rows"][0]["percent"], percent);
    }
    let by_cpu = scratch.json("prec report --json -s cpu");
    assert_eq!(sums(&by_cpu, "cpu", "samples"), counts([("0", 11), ("3", 4)]));
}

#[test]
fn branch_call_stacks_replace_the_user_part_of_a_chain() {
    let (chain, calls) =
        (&[KERNEL, IN_KERNEL + 4, USER, 0x99], &[[0x20, 0x10, 0], [0x30, 0x18, 0]]);
    let mut stream = Stream::new();
    stream
        .kernel_function(IN_KERNEL, b"bpf_prog")
        .samples(1, Hit { chain, calls, ..hit(1, IN_KERNEL + 4) });
    let report = stream.scratch().json("prec report --json --no-children -g");
    let frames =
        json!(["bpf_prog", "0x0000000000000010", "0x0000000000000020", "0x0000000000000030"]);
    assert_eq!(report["events"][0]["rows"][0]["chains"][0]["frames"], frames);
}

#[test]
fn trees_go_both_ways_and_drop_light_branches() {
    let mut stream = Stream::new();
    stream.map(1, 0, "/none/code");
    for (count, chain) in [(6, [USER, 1, 2, 4]), (3, [USER, 1, 3, 4]), (1, [USER, 1, 5, 4])] {
        stream.samples(count, Hit { chain: &chain, ..hit(1, 1) });
    }
    let scratch = stream.scratch();
    let tree = |flags: &str| {
        let text = scratch.sh(&format!("prec report -s comm --no-children {flags} | grep -v '^#'"));
        text.replace("0x000000000000000", "f")
            .lines()
            .skip(1)
            .map(str::trim)
            .collect::<Vec<_>>()
            .join("\n")
    };
    assert_eq!(tree("-g 20"), "|\n---f1\n|\n|--60.00%--f2\n|          f4\n|\n--30.00%--f3\nf4\n\n");
    assert_eq!(tree("-G -g 50,count"), "|\n---f4\n|\n--6--f2\nf1\n\n");
    assert_eq!(tree("-g folded,20,caller"), "60.00% f4;f2;f1\n30.00% f4;f3;f1\n");
    assert_eq!(tree("-g flat,50,period"), "6\nf1\nf2\nf4\n\n");
}

#[test]
fn a_fractal_tree_gives_shares_of_the_parent() {
    let mut stream = Stream::new();
    stream.map(1, 0, "/none/code");
    for (count, chain) in [(6, [USER, 1, 2, 4]), (3, [USER, 1, 3, 4]), (1, [USER, 1, 3, 5])] {
        stream.samples(count, Hit { chain: &chain, ..hit(1, 1) });
    }
    let shares =
        stream.scratch().sh("prec report -s comm --no-children -g fractal | grep -o '[0-9.]*%--'");
    assert_eq!(shares, "60.00%--\n40.00%--\n75.00%--\n25.00%--\n");
}

#[test]
fn callers_in_no_mapping_are_one_function() {
    let mut stream = Stream::new();
    for junk in 100..200 {
        stream.samples(1, Hit { chain: &[USER, 1, junk], ..hit(1, 1) });
    }
    let report = stream.scratch().json("prec report --json -s sym");
    assert_eq!(
        sums(&report, "sym", "children_samples"),
        counts([("0x0000000000000001", 100), ("[unknown]", 100)])
    );
}

#[test]
fn a_tree_can_be_as_deep_as_a_record_allows() {
    let chain: Vec<u64> = [USER].into_iter().chain([1; 8000]).collect();
    let mut stream = Stream::new();
    stream.map(1, 0, "/none/code");
    for depth in (2..chain.len()).step_by(40) {
        stream.samples(1, Hit { chain: &chain[..depth], ..hit(1, 1) });
    }
    let forks = stream.scratch().sh("prec report -s comm -g 0 | grep -c -e '%--'");
    assert_eq!(forks.trim(), "199");
}

#[test]
fn names_never_reach_a_terminal_as_control_codes() {
    let mut stream = Stream::new();
    stream.exec(1, b"a\x1b[2J\xff\n").map(1, 0, "/none/\x07\u{9b}.so").samples(1, hit(1, 1));
    let scratch = stream.scratch();
    for command in ["report", "report --json", "diff perf.data perf.data --all -s comm,dso"] {
        let text = scratch.sh(&format!("prec {command} 2>&1"));
        assert!(
            text.contains("[2J") && !text.contains(|c: char| c.is_control() && c != '\n'),
            "{text:?}"
        );
    }
}

#[test]
#[ignore = "needs scripts/test"]
fn long_work_shows_progress_on_a_terminal_only() {
    let scratch = Stream::new().samples(20_000, Hit { chain: &[1; 120], ..hit(1, 1) }).scratch();
    let screen =
        scratch.sh("TERM=xterm script -qec 'stty cols 80; prec report >/dev/null' /dev/null");
    assert!(screen.contains("reading") && screen.contains('%'), "{screen:?}");
    assert_eq!(scratch.run("prec report").success().stderr, "");
}

#[test]
fn a_cut_recording_gives_its_whole_samples() {
    let scratch = Stream::new().samples(10, hit(1, 1)).scratch();
    let ended =
        scratch.run("head -c -1 perf.data | prec report -i - --json").success().says("incomplete");
    let report: serde_json::Value = serde_json::from_str(&ended.stdout).unwrap();
    assert_eq!((&report["complete"], &report["events"][0]["samples"]), (&json!(false), &json!(9)));
}

#[test]
fn bad_flags_are_refused() {
    let scratch = Stream::new().samples(1, hit(1, 1)).scratch();
    for (flags, complaint) in [
        ("--sort colour", "srcline"),
        ("-g sideways", "`sideways`"),
        ("--percent-limit 101", "`101`"),
        ("--time 9,1", "rising"),
        ("--pid x", "`x`"),
        ("-C ''", "empty"),
        ("--comms ''", "--comms"),
        ("--jobs 0", "--jobs"),
        ("--stdio --json", "--json"),
        ("--debuginfod", "DEBUGINFOD_URLS"),
    ] {
        scratch.run(&format!("prec report {flags}")).exits(2).says(complaint);
    }
    scratch.run("prec report --symfs missing").exits(1).says("missing");
}
