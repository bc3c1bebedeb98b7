//! `prec doctor --self-test` on the models.

use serde_json::Value;

use crate::bench::Bench;
use crate::models::{ALDER_LAKE, BIG_LITTLE_OLD, Model};

/// Each mode, with the checks that failed in it. A model has neither branches nor instructions to
/// count, so the self-test must fail.
fn outcomes(model: Model) -> Vec<String> {
    let report = Bench::new(model).run("./prec doctor --self-test --json").exits(1).stdout;
    let report: Value = serde_json::from_str(&report).unwrap();
    let outcome = |mode: &Value| {
        let wrong = mode["checks"].as_array().unwrap().iter().filter(|it| it["ok"] == false);
        let wrong: String = wrong.map(|it| format!(": {}", it["name"].as_str().unwrap())).collect();
        let offer = if mode["not_offered"].is_null() { "" } else { " is not offered" };
        format!("{}{offer}{wrong}", mode["name"].as_str().unwrap())
    };
    report["modes"].as_array().unwrap().iter().map(outcome).collect()
}

#[test]
fn alder_lake_is_tried_in_every_mode_and_its_missing_branches_are_caught() {
    assert_eq!(
        outcomes(ALDER_LAKE).join(", "),
        "default, -g, unwind, lbr: right branches, -b: right branches, -c 1, software group, \
         hardware group: instructions, cpu_core, cpu_atom"
    );
}

#[test]
fn big_little_is_tried_on_each_kind_of_core_and_without_branches() {
    assert_eq!(
        outcomes(BIG_LITTLE_OLD).join(", "),
        "default, -g, unwind, lbr is not offered, -b is not offered, -c 1, software group, \
         hardware group: instructions, armv8_cortex_a55, armv8_cortex_a76"
    );
}
