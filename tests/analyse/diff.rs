use serde_json::json;

use crate::rows;
use crate::stream::{Hit, Stream, hit};
use crate::support::Scratch;

#[test]
#[ignore = "needs scripts/test"]
fn a_function_that_grew_fails_the_check_even_in_a_renamed_binary() {
    let scratch = Scratch::new().with_workload("mix");
    scratch.sh("prec record -e cpu-clock:u -g -o old ./mix 0.4 4 1");
    scratch.sh("cp mix other && prec record -e cpu-clock -g -o new ./other 0.4 1 4");
    let ended = scratch.run("prec diff old new --fail-above 20").exits(1).says("second grew");
    assert!(ended.stdout.contains("[.] first") && !ended.stderr.contains("first"));
    scratch.run("prec diff old new --fail-above 90").success();
    assert!(scratch.sh("prec diff old old --fail-above 0").contains("No share changed"));

    let diff = scratch.json("prec diff old new --json --jobs 1");
    let second = rows(&diff["events"][0]).iter().find(|row| row["sym"] == "second").unwrap();
    assert!((second["change"].as_f64().unwrap() - 60.0).abs() < 15.0, "{second}");
    assert_eq!(diff, scratch.json("prec diff old new --json --jobs 4"));

    let diff = scratch.json("prec diff old new --json --all --children");
    let mut callers =
        rows(&diff["events"][0]).iter().filter(|row| row["old"]["percent"].as_f64() > Some(90.0));
    assert!(callers.next().is_some(), "{diff}");

    scratch.sh("prec record -e page-faults -c 1 -o faults ./mix 0 1 1");
    scratch.run("prec diff old faults").exits(1).says("no event in common");
    scratch.run("prec diff old faults --children").exits(1).says("no call chains");
    scratch.run("prec diff old new --comms mix").exits(1).says("new has no samples");
}

#[test]
fn a_change_counts_only_beyond_sampling_error() {
    let scratch = Scratch::new();
    let save = |name: &str, a: usize, b: usize, outlier: u64| {
        let mut stream = Stream::new();
        stream
            .exec(1, b"a")
            .samples(a - 1, hit(1, 1))
            .samples(1, Hit { period: outlier, ..hit(1, 1) });
        stream.exec(2, b"b").samples(b, hit(2, 1)).save(&scratch, name);
    };
    save("few-old", 50, 50, 1);
    save("few-new", 60, 40, 1);
    save("old", 5000, 5000, 1);
    save("new", 6000, 4000, 1);
    save("one-heavy", 5000, 5000, 2501);
    scratch.run("prec diff few-old few-new -s comm --fail-above 5").success();
    scratch.run("prec diff old one-heavy -s comm --fail-above 5").success();
    scratch.run("prec diff old new -s comm --fail-above 10.1").success();
    let ended = scratch.run("prec diff old new -s comm --fail-above 9.9 --json").exits(1);
    let diff: serde_json::Value = serde_json::from_str(&ended.stdout).unwrap();
    let row = &diff["events"][0]["rows"][0];
    assert_eq!(
        [&diff["failed"], &row["comm"], &row["change"]],
        [&json!(true), &json!("a"), &json!(10.0)]
    );
    assert_eq!(row["new"], json!({ "samples": 6000, "period": 6000, "percent": 60.0 }));
}
