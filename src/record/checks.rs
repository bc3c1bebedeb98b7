//! Settings that contradict each other.

use prec_kernel_abi::attr::Flags;

use super::drain::DrainLayout;
use super::options::{Options, Rotation};
use super::target::Tasks;
use crate::data::write::COMPRESSION_LEVELS;
use crate::error::{Error, Result};
use crate::event::CallGraph;

impl Options {
    /// Refuses what is wrong whatever the machine and the output are.
    pub(crate) fn check(&self) -> Result<()> {
        let Self { capture, storage, .. } = self;
        let (target, unwinds) = (&capture.target, self.stage_maker.is_some());
        let knows_mappings = capture.synthesis.mappings && !capture.synthesis.at_end;
        let mistakes = [
            (
                storage.compression.is_some_and(|level| !COMPRESSION_LEVELS.contains(&level)),
                "that is not a zstd level",
                "choose one from 1 to 22",
            ),
            (
                storage.max_pieces.is_some() && storage.rotation.is_none() && !capture.overwrite,
                "--switch-max-files limits pieces, and this recording has none",
                "add --switch-output",
            ),
            (
                capture.overwrite && matches!(storage.rotation, Some(Rotation::AtSize(_))),
                "with --overwrite, a piece does not grow until it is dumped",
                "switch on a signal, or after a time",
            ),
            (
                capture.overwrite && unwinds,
                "--overwrite drains no ring, so nothing can be unwound meanwhile",
                "use `--call-graph dwarf`, and then `prec convert --unwind`",
            ),
            (
                unwinds && !knows_mappings && target.tasks != Tasks::Command,
                "unwinding needs the mappings of running processes from the start",
                "leave out --synth and --tail-synthesize, or use `--call-graph dwarf`",
            ),
            (
                unwinds && capture.flags.contains(Flags::EXCLUDE_CALLCHAIN_USER),
                "--kernel-callchains leaves nothing to unwind",
                "use -g instead of `--call-graph unwind`",
            ),
            (
                capture.per_thread && (target.tasks == Tasks::All || target.cpus.is_some()),
                "--per-thread has no rings for CPUs",
                "name a command, -p or -t, and leave out -a and -C",
            ),
            (
                capture.per_thread && capture.layout != DrainLayout::default(),
                "--per-thread has no rings for CPUs, so no thread can be placed by its ring",
                "leave out --affinity, and the value of --threads",
            ),
            (
                capture.per_thread && target.inherit == Some(true),
                "the kernel cannot follow new threads with --per-thread",
                "leave out --per-thread or --inherit",
            ),
            (
                capture.wall && (target.cpus.is_some() || capture.per_thread),
                "--wall follows each thread, and those who wake it, on every CPU",
                "leave out -C and --per-thread",
            ),
            (
                capture.wall && capture.call_graph == CallGraph::Lbr,
                "a thread that leaves its CPU has no last-branch records",
                "leave out `--call-graph lbr`",
            ),
        ];
        match mistakes.into_iter().find(|(is_made, ..)| *is_made) {
            Some((_, cause, remedy)) => Err(Error::usage(cause).remedy(remedy)),
            None => capture.layout.check(),
        }
    }
}
