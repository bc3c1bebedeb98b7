//! Recordings from other machines, against what `perf script` counts in them.

use std::io::Write;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::sums;
use crate::support::Scratch;

#[test]
fn samples_go_to_the_threads_and_files_that_perf_gives_them_to() {
    let Some(corpus) = std::env::var_os("PREC_CORPUS").map(PathBuf::from) else {
        // Straight to the descriptor, which the test harness does not capture.
        return writeln!(std::io::stderr(), "the corpus was not run: PREC_CORPUS is not set")
            .unwrap();
    };
    let expected: Value =
        serde_json::from_slice(&std::fs::read(corpus.join("expected.json")).unwrap()).unwrap();
    let scratch = Scratch::new();
    for (name, expected) in expected.as_object().unwrap() {
        let report =
            scratch.json(&format!("prec report --json -i '{}'", corpus.join(name).display()));
        let comms = sums(&report, "comm", "samples");
        let mut files = sums(&report, "dso", "samples");
        files.retain(|name, _| !name.starts_with('['));
        let found =
            json!({ "samples": comms.values().sum::<u64>(), "comms": comms, "user_dsos": files });
        for (key, found) in found.as_object().unwrap() {
            assert_eq!(expected.get(key).unwrap_or(found), found, "{key} of {name}");
        }
    }
}
