//! The tutorial's commands find the slow spot that it names, and its fix removes that.

use crate::pages::{self, ROOT};
use crate::support::Scratch;

#[test]
fn the_tutorial_finds_and_fixes_its_slow_spot() {
    let page = pages::manual().into_iter().find(|it| it.name == "docs/tutorial.md").unwrap();
    let scratch = Scratch::new();
    scratch.sh(&format!("cp -r '{ROOT}/examples' ."));
    let shown: String = page.commands.iter().map(|command| scratch.sh(command)).collect();
    assert_eq!(shown.matches("4096 different words").count(), 2, "{shown}");
    assert!(page.text.contains(scratch.sh("sed -n 27p examples/words.c").trim()));

    // The first column of the line's row includes what the line calls.
    let row = shown.lines().find(|row| row.ends_with(" words.c:27")).expect(&shown);
    let before: f64 = row.split('%').next().unwrap().trim().parse().unwrap();
    let report = scratch.json("prec report -i after.data --sort sym --json");
    let rows = report["events"][0]["rows"].as_array().unwrap();
    let share = |name: &str| {
        let row = rows.iter().find(|row| row["sym"] == name);
        row.map_or(0.0, |row| row["children_percent"].as_f64().unwrap())
    };
    assert!(before > 40.0, "{shown}");
    assert!(share("lower_case") < share("count_words") / 2.0, "{report}");
}
