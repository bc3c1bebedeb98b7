//! What works on this machine.

mod checks;
mod self_test;

pub(crate) use checks::{Finding, findings};
pub(crate) use self_test::{SelfTest, TestedMode, run_workload};
