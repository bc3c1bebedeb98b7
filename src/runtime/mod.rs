//! The frames of language runtimes, and names that outlive their files: `--stacks`.
//!
//! A runtime is a folder behind the traits in `hooks`. `stage` puts them to work in a recording:
//! `attachments` finds each process's walker, `ring` calls that for each sample, `code_namer` names
//! machine code, and `table` has the names written.

mod attachments;
mod code_namer;
mod dotnet;
mod effects;
mod frame;
mod generated;
mod hooks;
mod hotspot;
mod launch;
mod node;
mod others;
mod process;
mod python;
mod ring;
mod stage;
mod table;
mod workspace;

use std::sync::Arc;

use self::hooks::Runtime;
pub(crate) use self::stage::Stacks;
use crate::error::Result;
use crate::record::options::Capture;

/// Every runtime that prec knows.
fn runtimes() -> Vec<Arc<dyn Runtime>> {
    vec![
        // One line for each.
        Arc::new(hotspot::HotSpot),
        Arc::new(python::Python::default()),
        Arc::new(node::Node),
        Arc::new(dotnet::DotNet),
        Arc::new(others::Others),
    ]
}

/// Gives a capture its stage. `is_stored` says that its samples are read later, and not at once.
pub(crate) fn stacks(capture: &mut Capture, is_stored: bool) -> Result<Arc<Stacks>> {
    // Runtimes tell the time by this clock.
    capture.clock.get_or_insert(libc::CLOCK_MONOTONIC);
    let stage = Arc::new(Stacks::start(runtimes(), capture, is_stored)?);
    capture.stage = Some(stage.clone());
    Ok(stage)
}
