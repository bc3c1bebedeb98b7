//! The symbols of one object, or the reason why it has none.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::body::{Body, no_code};
use super::pieces::Piece;
use crate::binary::finder::Absence;
use crate::binary::notices::list_briefly;
use crate::{Error, ErrorKind, Result};

/// The function, or variable, that holds a position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Function<'a> {
    /// Demangled. It may hold control characters.
    pub name: &'a str,
    /// The position of its first byte.
    pub start: u64,
}

impl Function<'_> {
    pub(super) fn moved_by(self, distance: u64) -> Self {
        Self { start: self.start.wrapping_add(distance), ..self }
    }
}

/// A function as the source has it, and the place in it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Frame<Text = String> {
    /// Demangled.
    pub name: Option<Text>,
    /// With its directory.
    pub file: Option<Text>,
    pub line: Option<u32>,
}

/// The frames of one position among many, which share their texts.
pub(crate) type SharedFrames = Vec<Frame<Arc<str>>>;

/// One format's way to answer for a [`Table`].
pub(super) trait SymbolLookup: Send + Sync {
    fn function(&self, position: u64, time: u64) -> Option<Function<'_>>;

    fn frames(&self, _position: u64, _time: u64) -> Vec<Frame> {
        Vec::new()
    }

    fn sweep(&self, _positions: &[u64], _with_lines: bool) -> Option<Vec<Option<SharedFrames>>> {
        None
    }

    fn changes_over_time(&self) -> bool {
        false
    }

    fn nameless_start(&self, _position: u64) -> Option<u64> {
        None
    }

    fn is_stripped(&self) -> bool {
        false
    }

    fn body(&self, position: u64, name: Option<&str>) -> Result<Body>;

    fn callee_in_slot(&self, _address: u64) -> Option<String> {
        None
    }

    /// What an archive must hold to give the same answers.
    fn pieces(&self) -> Vec<Piece>;
}

/// The symbols of one object. Any number of threads may ask at once.
pub(crate) struct Table(Result<Box<dyn SymbolLookup>, Unresolved>);

impl Table {
    pub(super) fn new(lookup: Result<Box<dyn SymbolLookup>, Unresolved>) -> Self {
        Self(lookup)
    }

    /// A binary search; it reads no DWARF. `time` is the sample's, and matters only if the table
    /// [changes over time](Self::changes_over_time).
    pub fn function(&self, position: u64, time: u64) -> Option<Function<'_>> {
        self.0.as_ref().ok()?.function(position, time)
    }

    /// The inlined calls at a position, innermost first, and then the function that holds them.
    /// Empty without debug information, which the first call loads. For a return address, ask
    /// about the byte before it.
    pub fn frames(&self, position: u64, time: u64) -> Vec<Frame> {
        let Ok(lookup) = &self.0 else { return Vec::new() };
        let mut frames = lookup.frames(position, time);
        // Assembly has lines, but no functions.
        if let Some(Frame { name: name @ None, .. }) = frames.last_mut() {
            *name = lookup.function(position, time).map(|function| function.name.to_owned());
        }
        frames
    }

    /// [`Self::frames`] for many positions, at a fraction of the cost, on rayon's current pool.
    /// An outermost frame has no name, since a symbol covers it. Each `None` needs a call of its own.
    pub fn sweep(&self, positions: &[u64], with_lines: bool) -> Vec<Option<SharedFrames>> {
        let found = self.0.as_ref().ok().and_then(|lookup| lookup.sweep(positions, with_lines));
        found.unwrap_or_else(|| vec![None; positions.len()])
    }

    /// Whether a JIT reused addresses, so that answers cannot be cached by position alone.
    pub fn changes_over_time(&self) -> bool {
        self.0.as_ref().is_ok_and(|lookup| lookup.changes_over_time())
    }

    /// Where the function starts that holds a position with no symbol, if unwind tables say so.
    pub fn nameless_start(&self, position: u64) -> Option<u64> {
        self.0.as_ref().ok()?.nameless_start(position)
    }

    /// Whether it has at most the names that its file exports.
    pub fn is_stripped(&self) -> bool {
        self.0.as_ref().is_ok_and(|lookup| lookup.is_stripped())
    }

    /// The code of the function that holds a position. `name` chooses among those that a JIT put
    /// there in turn. An error's cause completes "cannot show the function: …".
    pub fn body(&self, position: u64, name: Option<&str>) -> Result<Body> {
        let absence = |reason: &Unresolved| {
            let (cause, remedy) = reason.explanation().unwrap_or(match reason {
                Unresolved::NoFile => {
                    ("no file holds its code", "have its runtime write a jitdump")
                }
                _ => ("another file is at its path", COPY_FILES),
            });
            no_code(&format!("its code is not to be had ({cause})"), remedy)
        };
        self.0.as_ref().map_err(absence)?.body(position, name)
    }

    /// What a call reaches through the pointer at an address of a [`Body`]'s file.
    pub fn callee_in_slot(&self, address: u64) -> Option<String> {
        self.0.as_ref().ok()?.callee_in_slot(address)
    }

    pub(super) fn pieces(&self) -> Vec<Piece> {
        self.0.as_ref().map(|lookup| lookup.pieces()).unwrap_or_default()
    }

    pub(super) fn unresolved(&self) -> Option<&Unresolved> {
        self.0.as_ref().err()
    }
}

const COPY_FILES: &str = "name a copy of the recorded machine's files with --symfs";

/// Why an object has no symbols.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Unresolved {
    Absent(Absence),
    /// Memory that no file backs and no JIT has described.
    NoFile,
    OtherKernel,
    OtherVdso,
    HiddenKernel,
    /// A list of kernel symbols that is of no use, with the reason.
    UnusableKallsyms(String),
}

impl From<Absence> for Unresolved {
    fn from(absence: Absence) -> Self {
        Self::Absent(absence)
    }
}

impl Unresolved {
    pub fn text(&self) -> String {
        self.explanation().map_or("another file is at its path", |(reason, _)| reason).to_owned()
    }

    /// The reason and the remedy, unless there is nothing to say or a notice has said it.
    fn explanation(&self) -> Option<(&str, &'static str)> {
        const COPY_KALLSYMS: &str =
            "name a copy of the recorded machine's /proc/kallsyms with --kallsyms";
        Some(match self {
            Self::NoFile | Self::Absent(Absence::Replaced) => return None,
            Self::Absent(Absence::NotFound) => ("not found", COPY_FILES),
            Self::Absent(Absence::Unreadable(reason)) => (reason.as_str(), COPY_FILES),
            Self::OtherKernel => ("the recording is from another kernel", COPY_KALLSYMS),
            Self::OtherVdso => (
                "it is from another kernel, or of a 32-bit process",
                "unpack the recording's `perf archive` into ~/.debug",
            ),
            Self::HiddenKernel => (
                "/proc/kallsyms hides its addresses from this user",
                "run as root, or see kernel.kptr_restrict",
            ),
            Self::UnusableKallsyms(reason) => (reason.as_str(), COPY_KALLSYMS),
        })
    }

    /// One warning for all the objects that have this reason.
    pub fn warning(&self, names: &BTreeSet<String>) -> Option<Error> {
        let (reason, remedy) = self.explanation()?;
        let list = list_briefly(names);
        Some(
            Error::new(ErrorKind::NotFound, format!("no symbols for {list}: {reason}"))
                .remedy(remedy),
        )
    }
}
