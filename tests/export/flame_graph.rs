//! The SVG, used in Chromium.

use serde_json::json;

use crate::MS;
use crate::consumers::browse;
use crate::stream::Stream;
use crate::support::Scratch;

fn record(scratch: &Scratch, name: &str, build: u8, stacks: &[(&str, u64)]) {
    let mut stream = Stream::new(scratch, &["cpu-clock"], "one", build);
    stacks
        .iter()
        .for_each(|&(stack, period)| _ = stream.samples(1, "cpu-clock", 10, period, stack));
    stream.save(name);
}

#[test]
#[ignore = "needs scripts/test"]
fn it_zooms_and_searches() {
    let scratch = Scratch::new();
    let stacks = [
        ("main draw", 75 * MS),
        ("main parse parse_name", 20 * MS),
        ("main parse skip", 4990 * 1000),
        ("main parse skip tiny(", 10_000),
    ];
    record(&scratch, "perf.data", 1, &stacks);
    scratch.sh("prec export -o p.svg --title 'A & B'");
    let script = "
        const whole = widths();
        click('parse');
        const once = widths();
        click('skip');
        const [twice, link] = [widths().slice(-2), frames[0].location.hash];
        press('Escape');
        const back = widths();
        click('draw');
        all('#reset')[0].click();
        return {
            whole, once, twice, link, title: text('#title'),
            isBack: [back, widths()].map((it) => `${it}` === `${whole}`),
            found: ['PARSE', 'parse', '^(draw|skip)$', 'tiny(', ''].map(search),
        }";
    assert_eq!(
        browse(&scratch, "p.svg", script),
        json!({
            "whole": [["all", 1200], ["main", 1200], ["draw", 900], ["parse", 300], ["parse_name", 240], ["skip", 60]],
            "once": [["main", 1200], ["all", 1200], ["parse", 1200], ["parse_name", 960], ["skip", 240]],
            "twice": [["skip", 1200], ["tiny(", 2]],
            "link": "#zoom=5",
            "title": ["A & B"],
            "isBack": [true, true],
            "found": [
                ["Matched: 0.00%"],
                ["Matched: 25.00%", "parse", "parse_name"],
                ["Matched: 80.00%", "draw", "skip"],
                ["Matched: 0.01%"],
                [""],
            ],
        })
    );
}

#[test]
#[ignore = "needs scripts/test"]
fn a_baseline_colours_the_change_of_share() {
    let scratch = Scratch::new();
    let before = [
        ("main grew", 2 * MS),
        ("main shrank", 10 * MS),
        ("main same", 6 * MS),
        ("main gone", 2 * MS),
    ];
    record(&scratch, "old.data", 1, &before);
    record(
        &scratch,
        "perf.data",
        2,
        &[("main same", 3 * MS), ("main shrank", 2 * MS), ("main grew", 5 * MS)],
    );
    scratch.sh("prec export -o p.svg --baseline old.data");
    let script = "
        const redness = (name) => Math.sign(colour(name)[0] - colour(name)[2]);
        return [['grew', 'same', 'shrank'].map(redness), tooltip(frame('grew'))[3], text('.heading')]";
    let heading = "cpu-clock: 10.00 ms in 3 samples, against 20.00 ms in the baseline, of which 10.0% is in stacks that are gone";
    let expected = json!([[1, 0, -1], "Baseline: 10.00% · 2.00 ms · +40.00 points", [heading]]);
    assert_eq!(browse(&scratch, "p.svg", script), expected);

    Stream::new(&scratch, &["faults"], "one", 3)
        .samples(1, "faults", 10, 1, "main")
        .save("other.data");
    scratch
        .run("prec export -o q.svg --baseline other.data")
        .exits(1)
        .says("no samples of cpu-clock");
}

#[test]
#[ignore = "needs scripts/test"]
fn a_huge_profile_gives_a_small_file_with_exact_totals() {
    let scratch = Scratch::new();
    let mut stream = Stream::of_cpu_time(&scratch);
    let names: Vec<_> = (0..30).map(|number| format!("f{number}")).collect();
    // 27,000 stacks, which end in 216,000 frames of their own.
    for number in 0..27_000 {
        let digits = [number / 900, number / 30 % 30, number % 30, 0, 0, 0, 0, 0, 0, 0];
        stream.sample("cpu-clock", 10, MS, &digits.map(|digit| names[digit].as_bytes()));
    }
    stream.samples(1, "cpu-clock", 10, 3000 * MS, &["deep"; 400].join(" ")).save("perf.data");
    scratch.sh("prec export -o p.svg");
    let size = scratch.path("p.svg").metadata().unwrap().len();
    assert!(size < 4 << 20, "{size} bytes");
    let script = "return [document.images[0].naturalHeight < 2500, tooltip(frame('f0'))[1], search('deep').length]";
    assert_eq!(
        browse(&scratch, "p.svg", script),
        json!([true, "Total: 3.00% · 900.00 ms · 900 samples", 401])
    );
}
