//! Named frames, and the objects that they are in.

use std::fmt;
use std::sync::Arc;

use prec_kernel_abi::side_band::{BuildId, FileId};

use crate::process::{Object, ObjectKind};
use crate::sample::schedule::State;
use crate::sample::{Machine, Mode};
use crate::unwind::ShortStack;

#[derive(Clone)]
pub(super) struct FrameTable(pub Arc<Vec<Frame>>);

impl fmt::Debug for FrameTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} frames", self.0.len())
    }
}

/// The names of an object that holds code.
#[derive(Debug)]
pub(crate) struct ObjectNames {
    /// The object's id in its machine.
    pub id: u64,
    pub path: Box<str>,
    pub short: Box<str>,
    pub kind: ObjectKind,
    pub file: FileId,
    pub build_id: Option<BuildId>,
    /// Where it was first mapped.
    pub start: u64,
}

impl ObjectNames {
    pub(crate) fn of(object: &Object, machine: &Machine) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into();
        Self {
            id: object.id,
            path: text(object.long_name()),
            short: text(&object.short_name()),
            kind: object.kind,
            file: object.file,
            build_id: machine.build_id(object.long_name(), object.file),
            start: object.first_use.range.start,
        }
    }

    /// Whether it is a file, and not named as libraries are.
    pub fn is_program(&self) -> bool {
        let is_library = self.short.ends_with(".so") || self.short.contains(".so.");
        self.kind == ObjectKind::File && self.path.starts_with('/') && !is_library
    }
}

/// A function in a call stack. Its names come from outside, and may hold any character.
#[derive(Clone, Debug)]
pub struct Frame {
    pub(crate) object: Option<Arc<ObjectNames>>,
    pub(crate) offset: u64,
    pub(crate) mode: Mode,
    pub(crate) function: Option<Arc<str>>,
    /// The offset at which its function starts, if that has no name but has known bounds.
    pub(crate) start: Option<u64>,
    pub(crate) file: Option<Arc<str>>,
    pub(crate) line: Option<u32>,
    pub(crate) inlined: bool,
    /// Why the stack ends here, if this stands for its missing frames.
    pub(crate) end: Option<ShortStack>,
    /// The state of its thread, if this stands for a wait.
    pub(crate) wait: Option<State>,
}

impl Frame {
    /// The function's demangled name, if a symbol covers the address.
    pub fn function(&self) -> Option<&str> {
        self.function.as_deref()
    }

    /// The path of the binary, or a name such as `[kernel.kallsyms]`, if anything was mapped.
    pub fn object(&self) -> Option<&str> {
        self.object.as_deref().map(|names| &*names.path)
    }

    /// The code's offset in the binary's file, or its address if it is in no file. It is 0 for a
    /// caller at which nothing was mapped.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The source file, if there is debug information.
    pub fn file(&self) -> Option<&str> {
        self.file.as_deref()
    }

    /// The line in [`Self::file`]. In a caller, it is the line of the call.
    pub fn line(&self) -> Option<u32> {
        self.line
    }

    /// Whether the compiler put this function's code into that of the next frame.
    pub fn is_inlined(&self) -> bool {
        self.inlined
    }

    /// Whether this is the kernel's code.
    pub fn is_kernel(&self) -> bool {
        self.mode == Mode::Kernel
    }
}
