//! What works on this machine.

mod checks;

pub(crate) use checks::{Finding, findings};
