//! perf's everyday flags for a report, most of them against stock perf.

use std::path::PathBuf;

use crate::against_perf::lines;
use crate::stream::{Hit, Stream, hit};
use crate::support::Scratch;
use crate::{counts, sums};

const RECORD: &str = "perf record -q --no-bpf-event -N -F 2000";

#[test]
#[ignore = "needs scripts/test"]
fn columns_parents_and_levels_agree_with_perf() {
    let scratch = Scratch::new().with_workload("spin");
    scratch.sh(&format!("{RECORD} -e '{{cpu-clock,task-clock}}:u' -g ./spin 2 0.15"));
    let plain = "-g none --no-children --no-inline --percent-limit 4";
    for flags in [
        "--no-group -q -n",
        "--no-group -F sample,sym,overhead",
        "--no-group -F overhead,period -s comm",
        "--no-group -S leaf_six,leaf_one",
        "--no-group -p 'desc|work'",
        "--no-group -p leaf_six -x -s comm",
        "--no-group -s parent",
        "--no-group --hierarchy -n",
        "--group -n --show-total-period",
    ] {
        let [ours, theirs] = ["prec", "perf"].map(|tool| {
            let mut lines = lines(&scratch, &format!("{tool} report {plain} {flags}"));
            lines.retain(|it| !it.starts_with('#') && !it.starts_with("no entry"));
            lines
        });
        assert!(ours.len() > 1, "{flags}");
        assert_eq!(ours, theirs, "{flags}");
    }
    let both = |flags: &str| ["prec", "perf"].map(|it| scratch.sh(&format!("{it} report {flags}")));
    let separated = format!("{plain} --stdio --no-group -q -n -t , | tr -d ' ' | grep . | sort");
    let kinds = "-D | grep -oE 'PERF_RECORD_(SAMPLE.*|COMM.*|FORK.*|EXIT.*|MMAP2.*)' | sort";
    let chains = "-D | grep -E '^[.]{5} +[0-9]+: ' | sort";
    for flags in ["--tasks | sort", &separated, kinds, chains] {
        let [ours, theirs] = both(flags);
        assert!(ours.lines().count() > 3, "{flags}");
        assert_eq!(ours, theirs, "{flags}");
    }
    let header = scratch.sh("prec report --header-only");
    assert_eq!(header, scratch.sh("perf script --header-only"));
    assert_eq!(scratch.sh("prec report --header"), header + &scratch.sh("prec report"));
}

#[test]
fn levels_keep_their_rows_under_them() {
    let mut stream = Stream::new();
    for (pid, name, count) in [(1, b"a,b", 3), (2, b"big", 4), (3, b"a,b", 2)] {
        stream.exec(pid, name).samples(count, hit(pid, 1));
    }
    let scratch = stream.samples(1, hit(1, 1)).scratch();
    let expected = "    60.00%  a,b\n       40.00%  1\n       20.00%  3\n    40.00%  big\n       40.00%  2\n\n";
    assert_eq!(scratch.sh("prec report -q -g none --hierarchy -s comm,pid"), expected);
    let separated = scratch.sh("prec report -q -g none -t , -F comm,sample");
    assert_eq!(separated, "a.b,6\nbig,4\n\n");
    assert_eq!(scratch.run("prec report -q --comms none").success().stderr, "");
    for (flags, complaint) in [
        ("-t .", "columns"),
        ("-F overhead_sys", "`overhead_sys`"),
        ("--hierarchy --children", "--children"),
        ("--group --json", "--json"),
        ("-b -s sym", "`sym`"),
        ("-b -g", "callers"),
        ("-D --pid 1", "--pid"),
        ("--tasks --focus f", "--focus"),
        ("--header-only -s sym", "--sort"),
        ("--tasks -n", "--show-nr-samples"),
        ("--tasks -D", "--tasks"),
        ("--max-stack 0", "--max-stack"),
    ] {
        scratch.run(&format!("prec report {flags}")).exits(2).says(complaint);
    }
}

#[test]
#[ignore = "needs scripts/test"]
fn each_branch_counts_once() {
    let mut stream = Stream::new();
    let calls = &[[0x1010, 0x2020, 2 | 7 << 4], [0x2030, 0x1040, 1 | 4]];
    stream.map(1, 0x1000, "/none/a").map(1, 0x2000, "/none/b");
    let scratch = stream.samples(3, Hit { calls, period: 50, ..hit(1, 0x1000) }).scratch();
    let text =
        scratch.sh("prec report -q -t ' ' -F period,dso_from,addr_to,mispredict,in_tx,cycles");
    assert_eq!(text, "3 a 0x0000000000000020 N . 7\n3 b 0x0000000000000040 Y T -\n\n");
    let report = scratch.json("prec report -b --json");
    let targets = counts([("0x0000000000000020", 3), ("0x0000000000000040", 3)]);
    assert_eq!(sums(&report, "symbol_to", "samples"), targets);
    scratch.sh("prec record -e cpu-clock -o plain true");
    scratch.run("prec report -b -i plain").exits(2).says("no branch stacks");
}

#[test]
#[ignore = "needs scripts/test"]
fn recorded_branches_agree_with_perf() {
    // The test of the whole corpus says when it is not run.
    let Some(corpus) = std::env::var_os("PREC_CORPUS").map(PathBuf::from) else { return };
    let (scratch, path) = (Scratch::new(), corpus.join("perf.data.branch-4.14"));
    for keys in ["comm,cycles", "dso_from,dso_to,mispredict,abort,in_tx"] {
        let flags = format!("report -f -i '{}' -b -n -s {keys}", path.display());
        // perf prints the 16 bits of one long wait as a signed number.
        let [ours, theirs] = ["prec", "perf"]
            .map(|it| lines(&scratch, &format!("{it} {flags} --stdio | sed s/-23395/42141/; :")));
        assert!(ours.len() > 4);
        assert_eq!(ours, theirs, "{keys}");
    }
}

#[test]
fn a_named_vmlinux_gives_the_kernels_symbols() {
    const TEXT: u64 = 0xffff_ffff_8500_0000;
    let scratch = Stream::new().kernel(TEXT).samples(2, hit(1, TEXT + 70)).scratch();
    let function = |name| {
        format!(".globl {name}; .type {name},%function; {name}: .zero 64; .size {name},64\n")
    };
    std::fs::write(scratch.path("k.s"), function("_text") + &function("made_up")).unwrap();
    scratch.sh("cc -static -nostdlib -Wl,-e,_text k.s -o vmlinux && strip vmlinux -o stripped");
    let report = scratch.json("prec report --json -k vmlinux");
    assert_eq!(sums(&report, "sym", "samples"), counts([("made_up", 2)]));
    scratch.run("prec report -k stripped").exits(1).says("unstripped");
    scratch.run("prec report -k missing").exits(1).says("missing");
}
