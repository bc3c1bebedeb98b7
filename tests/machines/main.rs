//! prec on models of machines that have PMUs, with stock perf as a check on the models.
//!
//! A model is a sysfs tree and a preloaded library, tests/workloads/pmu_model.c. The tests need
//! CPUs 0 and 1. `PREC_UNDER_TEST` names another build of prec to put through the same cases.

#[path = "../support/attributes.rs"]
mod attributes;
#[path = "../support/mod.rs"]
mod support;

mod bench;
mod cases;
mod models;
mod readers;
mod self_test;
