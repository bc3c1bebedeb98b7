//! What a runtime implements. Every method but two has a default that does nothing.

use std::ffi::OsString;
use std::sync::Arc;

use prec_kernel_abi::attr::Attr;

use super::frame::Frame;
use super::process::Process;
use crate::sys::perf_event::PerfEvent;
use crate::unwind::{Registers, Sampled, ShortStack, Stepped};

/// One kind of runtime, for the length of one recording.
pub(super) trait Runtime: Send + Sync {
    /// Whether a file that is mapped as code may be this runtime. It must not wait for anything.
    fn recognises(&self, path: &[u8]) -> bool;

    /// Looks at a process that has mapped such a file, on a thread that may wait. The process may
    /// have only just mapped it. Its samples wait for the first answer, for half a second at most.
    fn attach(&self, process: &Arc<Process>) -> Attached;

    /// Variables to set for a command that prec starts. Each is named to the user.
    fn environment(&self) -> Vec<(&'static str, OsString)> {
        Vec::new()
    }

    /// Whether rings must be drained at each sample. It is asked before they are mapped.
    fn wants_every_sample(&self) -> bool {
        false
    }

    /// Takes each open event whose samples are unwound, before it is enabled.
    fn add_event(&self, _attr: &Attr, _event: &PerfEvent) {}
}

pub(super) enum Attached {
    Walker(Arc<dyn Walker>),
    /// The runtime has not started yet. It is asked again, less and less often.
    Later,
    /// It is another program, or one that cannot be read, which a notice should say.
    No,
}

/// The reader of one process, which the threads of all rings share. It is dropped after the
/// process has ended, or when the recording does.
pub(super) trait Walker: Send + Sync {
    /// Comes once for each sample, as soon as it is drained. What it adds to `captured` is kept
    /// for [`Self::merge`].
    fn capture(&self, _sample: &Sampled, _captured: &mut Vec<u8>) {}

    /// Steps over a frame in generated code. What it adds to `frames`, innermost first, takes the
    /// place of the frame's address. It can come again for a sample that had to wait.
    fn step(&self, _sample: &Sampled, _at: &Registers, _frames: &mut Vec<Frame>) -> Stepped {
        Stepped::Unknown
    }

    /// Edits the user part of an unwound stack, which is innermost first.
    fn merge(&self, _sample: &Sampled, _captured: &[u8], _stack: &mut Vec<Entry>) {}

    /// The frame for a name in the process's perf map or jitdump. `place` is the jitdump's file
    /// and line for the sampled address. With `None`, the name is stored as it is.
    fn describe(&self, _name: &str, _place: Option<(&str, u32)>) -> Option<Frame> {
        None
    }

    /// Whether readers fold away the native frames of the recognised file, in stacks that have a
    /// frame of a language.
    fn is_folded(&self) -> bool {
        true
    }
}

#[derive(Clone)]
pub(super) enum Entry {
    /// Its frame lies from `stack_pointer` up to that of the next native entry.
    Native {
        address: u64,
        stack_pointer: u64,
        follows_marker: bool,
    },
    Named(Frame),
    /// It can only be the last.
    End(ShortStack),
}
