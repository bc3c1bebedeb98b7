//! Public recordings from other machines, with the counts that stock perf gives.

use std::io::Write;

use serde_json::{Map, Value};

use crate::support::Scratch;
use crate::{info, perf_samples, perf_script};

/// Each recording's path, and what is expected of it.
fn corpus() -> Vec<(String, Value)> {
    let Ok(root) = std::env::var("PREC_CORPUS") else {
        // The test harness hides what `eprintln!` prints.
        std::io::stderr().write_all(b"PREC_CORPUS is not set: the corpus was not run\n").unwrap();
        return Vec::new();
    };
    let text = std::fs::read_to_string(format!("{root}/expected.json")).unwrap();
    let expected: Map<String, Value> = serde_json::from_str(&text).unwrap();
    assert!(!expected.is_empty());
    expected.into_iter().map(|(name, expected)| (format!("{root}/{name}"), expected)).collect()
}

#[track_caller]
fn check_counts(info: &Value, expected: &Value, path: &str) {
    assert_eq!(
        (&info["samples"], &info["complete"]),
        (&expected["samples"], &true.into()),
        "{path}"
    );
    let sampled = info["events"].as_array().unwrap().iter().filter(|event| event["samples"] != 0);
    let events: Map<_, _> = sampled
        .map(|it| (it["name"].as_str().unwrap().to_owned(), it["samples"].clone()))
        .collect();
    assert_eq!(expected["events"].as_object().unwrap_or(&events), &events, "{path}");
}

#[test]
#[ignore = "needs scripts/test"]
fn every_recording_gives_its_counts() {
    let scratch = Scratch::new();
    for (path, expected) in corpus() {
        check_counts(&info(&scratch, &path), &expected, &path);
        check_counts(
            &scratch.json(&format!("gzip -1c {path} | prec info --json -i -")),
            &expected,
            &path,
        );
    }
}

#[test]
#[ignore = "needs scripts/test"]
fn every_recording_converts_to_what_perf_reads_alike() {
    for (path, expected) in corpus() {
        let scratch = Scratch::new();
        scratch.sh(&format!(
            "prec convert -i {path} -z -o packed/ && prec convert -i packed -o plain"
        ));
        scratch.sh("prec convert -i plain -o - > piped");
        // The others are newer than some releases of perf.
        let original = expected["events"].is_object().then(|| perf_script(&scratch, &path));
        check_counts(&info(&scratch, "piped"), &expected, &path);
        for copy in ["packed", "plain", "piped"] {
            match &original {
                Some(original) => {
                    assert!(perf_script(&scratch, copy) == *original, "{path} as {copy}")
                }
                None => assert_eq!(
                    perf_samples(&scratch, copy),
                    expected["samples"],
                    "{path} as {copy}"
                ),
            }
        }
    }
}

#[test]
#[ignore = "needs scripts/test"]
fn files_list_the_events_and_build_ids_that_perf_lists() {
    let scratch = Scratch::new();
    for (path, expected) in corpus() {
        if expected["events"].is_object() && info(&scratch, &path)["layout"] == "file" {
            for command in ["evlist", "buildid-list"] {
                let [ours, perfs] = ["prec", "perf"]
                    .map(|tool| scratch.sh(&format!("{tool} {command} -f -i {path}")));
                assert_eq!(ours, perfs, "{command} {path}");
            }
        }
    }
}
