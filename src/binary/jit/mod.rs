//! The files in which runtimes describe the code that they generate.

#[derive(Clone, Debug, Default)]
pub(crate) struct JitProcesses;
