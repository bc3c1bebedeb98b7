//! A store that the first release wrote. It must stay readable, so it is never made anew.
//!
//! It has three windows of tests/workloads/serve.c, linked with `-nostdlib -e forever`, which ran
//! in a mount namespace and a cgroup of its own.

use serde_json::json;

use crate::lab::{Lab, stop};

const STORE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/store-v1");
const ID: &str = "10e3455a8aee0b7a533e23a57011b64868fe4e33";
const PROFILE: &str = "\
no_lbr cpu-clock:u:
1 seldom 17 1
1 seldom 1a 3
1 seldom 1e 2
1 seldom 22 3
1 often 17 8
1 often 1a 1
1 often 1e 3
1 often 22 25
";

#[test]
fn a_store_of_version_1_is_read_and_carried_on() {
    let lab = Lab::new();
    lab.sh(&format!("cp -r '{STORE}' store"));
    let (status, entry) = (lab.status(), lab.entry(ID));
    assert_eq!(
        json!([status["host"], status["windows"], status["samples"]]),
        json!(["example", 3, 46])
    );
    assert_eq!(
        json!([entry["path"], entry["samples"], entry["first_seen"], entry["last_seen"]]),
        json!(["/opt/serve", 46, 1_798_211_910_772_u64, 1_798_211_913_892_u64])
    );
    assert_eq!(lab.lacks(ID), ["samples"]);
    // As docs/format.md reads it.
    let sum = "zstd -dc store/builds/*/counts.zst | awk '$1 == \"A\" { n += $3 } END { print n }'";
    assert_eq!(lab.sh(sum), "46\n");

    lab.configure("max_age = '100000d'");
    let service = lab.serve();
    lab.wait_for_window();
    stop(service);
    let export = "prec service export --store store --out-dir out > /dev/null; cat out/serve.fdata";
    assert_eq!(lab.sh(export), PROFILE);
}

#[test]
fn stored_branches_give_every_kind_of_profile() {
    let lab = Lab::new();
    let summary = r#"{"paths":["/opt/serve"],"at_path":false,"first_seen":1,"last_seen":1,"events":["cycles:u"],"samples":9,"branch_samples":9}"#;
    // The loop of `often`, as docs/format.md has it.
    lab.sh(&format!(
        "cp -r '{STORE}' store
         printf '%s\n' '{summary}' 'B 17d 160 17d 70 3' | zstd -q > store/builds/{ID}/counts.zst"
    ));
    lab.sh("prec service export --store store --out-dir out --format bolt,autofdo --fdata");
    assert_eq!(lab.sh("ls out"), "serve.autofdo\nserve.fdata\nserve.preagg\n");
    assert_eq!(lab.sh("cat out/serve.fdata"), "1 often 2d 1 often 10 3 70\n");
}
