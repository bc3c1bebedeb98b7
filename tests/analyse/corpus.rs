//! Recordings from other machines, against what `perf script` counts in them.

use std::io::Write;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::Scratch;
use crate::{Counts, sums};

#[test]
#[ignore = "needs scripts/test"]
fn samples_go_to_the_threads_and_files_that_perf_gives_them_to() {
    let Some(corpus) = std::env::var_os("PREC_CORPUS").map(PathBuf::from) else {
        // Straight to the descriptor, which the test harness does not capture.
        return writeln!(std::io::stderr(), "the corpus was not run: PREC_CORPUS is not set")
            .unwrap();
    };
    let expected: Value =
        serde_json::from_slice(&std::fs::read(corpus.join("expected.json")).unwrap()).unwrap();
    let (scratch, mut compared) = (Scratch::new(), Counts::new());
    for (name, expected) in expected.as_object().unwrap() {
        let report =
            scratch.json(&format!("prec report --json -i '{}'", corpus.join(name).display()));
        let comms = sums(&report, "comm", "samples");
        let mut files = sums(&report, "dso", "samples");
        files.retain(|name, _| !name.starts_with('['));
        let found = [
            ("samples", json!(comms.values().sum::<u64>())),
            ("comms", json!(comms)),
            ("user_dsos", json!(files)),
        ];
        // A recording has a key only where two versions of perf agree.
        for (key, found) in found.into_iter().filter(|(key, _)| expected.get(key).is_some()) {
            assert_eq!(expected[key], found, "{key} of {name}");
            *compared.entry(key.into()).or_default() += 1;
        }
    }
    // Otherwise a key that was renamed or dropped would pass unseen.
    for (key, least) in [("samples", 23), ("comms", 14), ("user_dsos", 18)] {
        assert!(compared.get(key) >= Some(&least), "{key} was compared too seldom: {compared:?}");
    }
}
