//! The pages and their keys. The figures are those of the text report.

use crate::pane::Pane;
use crate::support::{Scratch, compile};
use crate::{names, recorded, shares};

/// Self and Total, from the text.
fn expected(scratch: &Scratch, flags: &str, name: &str) -> Vec<f64> {
    let text = scratch.sh(&format!("prec report -g none {flags}"));
    shares(&text, name).into_iter().rev().collect()
}

#[test]
fn the_table_sorts_searches_and_zooms() {
    let scratch = recorded();
    let pane = Pane::new(&scratch);
    pane.start("exec prec report -s dso,sym");
    let screen = pane.screen();
    for name in ["leaf_six", "leaf_one", "descend", "worker"] {
        assert_eq!(shares(&screen, name), expected(&scratch, "-s dso,sym", name), "{name}");
    }
    let screen = pane.after("s", &["▼Self"]);
    assert_eq!(names(&screen)[..3], ["leaf_six", "leaf_three", "leaf_one"]);
    let screen = pane.after("/ L e a f _ Enter '<'", &["Function▲", "1/3"]);
    assert_eq!(names(&screen), ["leaf_one", "leaf_six", "leaf_three"]);
    assert_eq!(names(&pane.after("R", &["Function▼"])), ["leaf_three", "leaf_six", "leaf_one"]);
    pane.after("/ z z Enter", &["nothing matches"]);

    pane.after("Left t", &["T in the table"]);
    pane.after("T / r - 1 Enter t", &[", thread worker-1"]);
    let screen = pane.after("Left Left t", &["TID", "thread worker-"]);
    let thread = if screen.contains("worker-0") { "worker-0" } else { "worker-1" };
    for (keys, mark, base) in [("F", "relative", "relative"), ("F n", "Samples", "absolute")] {
        let flags = format!("-s dso,sym --comms {thread} --percentage {base}");
        assert_eq!(
            shares(&pane.after(keys, &[mark]), "leaf_six"),
            expected(&scratch, &flags, "leaf_six")
        );
    }
    let screen = pane.after("t T / _ o n e Enter o s", &["through leaf_one", "▼Total"]);
    let own = expected(&scratch, "-s sym", "leaf_one")[1];
    assert!(shares(&screen, "worker") == [0.0, own] && !screen.contains("leaf_six"), "{screen}");
    let screen = pane.after("Left / w o r k Enter d BSpace", &["\"work\""]);
    assert!(!screen.contains("through"), "{screen}");
    pane.after("k", &["the kernel", "nothing matches"]);
    pane.after("k Tab", &["page-faults:u", "event 2 of 2"]);
    pane.after("BTab i", &["event 1 of 2", "Command: ", "./spin 2 0.1"]);
    pane.after("x '?'", &["this help"]);
    pane.after("End", &["to the end"]);
    pane.press("q q");
    assert_eq!(pane.status(), "0");
}

#[test]
fn calls_the_tree_and_the_flame_graph_count_recursion_once() {
    let scratch = recorded();
    let pane = Pane::new(&scratch);
    pane.start("exec prec report -s sym");
    let total = |name| expected(&scratch, "-s sym", name)[1];
    let screen = pane.after("/ d e s c Enter Enter", &["Callers", "Callees", "Esc back"]);
    assert!(screen.contains(&format!("Total {:.2}%", total("descend"))), "{screen}");
    assert_eq!(shares(&screen, "<- [.] worker"), [100.0, total("descend")]);
    assert!(shares(&screen, "<- [.] descend")[0] > 95.0, "{screen}");
    for leaf in ["leaf_six", "leaf_three", "leaf_one"] {
        assert_eq!(shares(&screen, leaf)[1], total(leaf), "{leaf}");
    }

    let screen = pane.after("3", &["all stacks", "] worker"]);
    assert_eq!(shares(&screen, "] worker").last(), Some(&total("worker")));
    pane.after("/ f _ t h r Enter", &["leaf_three in spin", "q quit"]);
    let screen = pane.after("Home", &["the stacks that match"]);
    assert_eq!(shares(&screen, "match"), [total("leaf_three")]);
    assert!(!screen.contains("leaf_six"), "{screen}");

    let found = format!("The search matches {:.2}%", total("leaf_three"));
    pane.after("4", &[&found]);
    pane.after("Home", &["▏all", "▏worker", "Total 100.00%"]);
    let screen = pane.after("Down Down Down", &["descend in spin"]);
    assert!(screen.contains(&format!("Total {:.2}%", total("descend"))), "{screen}");
    // The function that is zoomed to is the root.
    let fills = |screen: &str| screen.lines().any(|line| line.trim_end() == "▏leaf_three");
    pane.after("1 o 4", &["through leaf_three", "▏all"]);
    pane.wait_until("the function as the root", |it| fills(it) && !it.contains("▏descend"));

    pane.after("BSpace BSpace 1 / Enter s +", &["▼Self", "<- [.] descend"]);
    pane.press("C");
    pane.wait_until("closed chains", |it| !it.contains("<-"));
    pane.after("E", &["- <- [.] descend"]);
    for size in ["-x 1 -y 1", "-x 30 -y 6", "-x 80 -y 24"] {
        pane.tmux(&format!("resize-window {size}"));
        pane.press("End PgUp 3 E End 4 End Enter Left Up c m Down Enter '?' x 1");
    }
    pane.wait_until("the new size", |it| it.lines().nth(23).is_some_and(|it| it.contains("quit")));
    pane.press("C-c");
    assert_eq!(pane.status(), "0");
}

#[test]
fn an_annotation_has_the_samples_of_the_text_and_opens_at_the_hottest() {
    let scratch = recorded();
    let text = scratch.json("prec annotate --json leaf_six");
    let function = &text["functions"][0];
    let counts = function["instructions"].as_array().unwrap().iter();
    let mut counts: Vec<_> = counts.filter_map(|it| it["samples"].as_u64()).collect();
    counts.retain(|&count| count > 0);
    let pane = Pane::new(&scratch);
    pane.tmux("resize-window -x 100 -y 70");
    pane.start("exec prec report -s sym --no-children");
    let samples = format!("{} samples  % of the function", function["samples"]);
    pane.after("a t", &[&samples, "LEAF(leaf_six, 6)", "q back"]);
    let count = |line: &str| line.split_once("% ")?.1.split_whitespace().next()?.parse().ok();
    let shown = |screen: &str| screen.lines().skip(3).filter_map(count).collect::<Vec<u64>>();
    pane.wait_until(&format!("{counts:?}"), |it| shown(it) == counts);
    let coloured = pane.tmux("capture-pane -ep");
    let chosen = coloured.lines().skip(3).find(|line| line.contains("\x1b[7m")).unwrap();
    assert_eq!(count(chosen), counts.iter().copied().max(), "{coloured:?}");

    let screen = pane.after("s / j n e Enter", &["→", "q back", "\"jne\""]);
    assert!(!screen.contains("LEAF("), "{screen}");
    pane.press("Enter");
    pane.wait_until("the jump", |it| !it.contains('→'));
    pane.after("q", &["→"]);
    pane.after("p", &["% of the event"]);
    pane.after("q", &["q quit", "leaf_three"]);
    pane.press("q");
    assert_eq!(pane.status(), "0");

    scratch.sh("mkdir empty");
    pane.start("exec prec report --symfs empty --buildid-dir empty --no-children");
    pane.after("a", &["cannot annotate", "--symfs", "any other key goes back"]);
}

#[test]
fn cpp_names_are_short_until_v_is_pressed() {
    let scratch = Scratch::new();
    let program = compile("shapes.cpp", &["-O2"]);
    scratch.sh(&format!("prec record -q -e cpu-clock:u -- '{}'", program.display()));
    let pane = Pane::new(&scratch);
    pane.start("exec prec report -s sym");
    let screen = pane.after("/ b o x : : a r Enter", &["1/1", "q quit"]);
    assert_eq!(names(&screen), ["shapes::Box::area"]);
    pane.after("V", &["[.] shapes::Box<double, 4u>::area"]);
}

#[test]
fn the_two_kinds_of_core_are_one_event() {
    let Some(corpus) = std::env::var_os("PREC_CORPUS") else {
        return println!("the corpus was not run: PREC_CORPUS is not set");
    };
    let scratch = Scratch::new();
    let pane = Pane::new(&scratch);
    pane.start(&format!("exec prec report -f '{}/perf.data.hybrid_topology'", corpus.display()));
    pane.wait_for("cpu_core/cycles:ppp/ + cpu_atom/cycles:ppp/  7 samples");
}

#[test]
fn flags_apply_to_the_browser_or_ask_for_text() {
    let scratch = recorded();
    let pane = Pane::new(&scratch);
    for flags in [
        "--no-children -s sym --percent-limit 20",
        "--dsos spin --comms worker-1 --percentage relative -s comm,sym --percent-limit 20",
        "-s srcline --no-children --percent-limit 20",
        "-s comm --percent-limit 20",
    ] {
        pane.start(&format!("exec prec report {flags}"));
        let (screen, text) = (pane.screen(), scratch.sh(&format!("prec report -g none {flags}")));
        let text = text.split("page-faults").next().unwrap();
        assert!(names(&screen) == names(text) && !names(text).is_empty(), "{screen}\n{text}");
        for name in names(text) {
            assert_eq!(shares(&screen, name), expected(&scratch, flags, name), "{flags}");
        }
        pane.press("q");
        assert_eq!(pane.status(), "0");
    }
    pane.after("'clear; PAGER=head prec report -g folded' Enter", &["# Total Lost"]);
    pane.after("'clear; prec report --tui -g flat' Enter", &["cannot be used with -g flat"]);
    scratch.run("prec report --tui").exits(2).says("needs a terminal");
}

#[test]
fn names_are_text_and_fit_their_columns() {
    let scratch = Scratch::new();
    let program = compile("named.c", &["-O2", "-DNAME=alpha"]);
    let name = format!(r"計算\e[2J\n{}の終わり", "x".repeat(300));
    scratch.sh(&format!("objcopy --redefine-sym alpha=$'{name}' '{}' 表示幅", program.display()));
    scratch.sh("prec record -q -e cpu-clock:u -- ./表示幅");
    let pane = Pane::new(&scratch);
    pane.tmux("resize-window -x 80 -y 24");
    pane.start("exec prec report");
    let screen = pane.screen();
    let row = screen.lines().nth(3).unwrap();
    assert!(row.contains(r"[.] 計算\x1b") && row.ends_with("xxの終わり"), "{screen}");
    let width =
        |text: &str| text.chars().map(|c| if c > '\u{3000}' { 2 } else { 1 }).sum::<usize>();
    let column = |line: &str, text| width(line.split(text).next().unwrap());
    assert_eq!(column(row, "[.]"), column(screen.lines().nth(2).unwrap(), "Function"), "{screen}");
    let screen = pane.after("i", &["Function: "]).replace('\n', "");
    assert!(screen.contains(&format!(r"計算\x1b[2J\x0a{}の終わり", "x".repeat(300))), "{screen}");
    pane.after("x 3", &["record with -g"]);
    pane.after("Enter", &["Zoom to 表示幅"]);
}
