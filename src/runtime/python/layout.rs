//! Where each version of CPython keeps what prec reads. tests/workloads/python_layout.c prints
//! these numbers from a version's headers.

use std::ops::Index;

/// An offset in bytes, named for its structure and its field.
#[derive(Clone, Copy)]
pub(super) enum Field {
    RuntimeInterpreters,
    RuntimeMainThread,
    InterpreterNext,
    InterpreterThreads,
    ThreadNext,
    /// Its `pthread_t`, which is an address just above its stack, except for the main thread.
    ThreadId,
    /// The innermost frame. In 3.11 and 3.12, a `_PyCFrame` on the native stack that leads to it.
    ThreadFrame,
    CframeFrame,
    CframePrevious,
    FramePrevious,
    FrameCode,
    /// The address of its instruction. Before 3.11, an index of 32 bits.
    FramePosition,
    /// A byte that tells where native code entered the interpreter: `is_entry`, later `owner`.
    FrameEntry,
    CodeName,
    CodeFile,
    CodeFirstLine,
    CodeLines,
    CodeQualifiedName,
    CodeInstructions,
    /// A number that no other code object has had. It is 0 before 3.12, which have none.
    CodeVersion,
    AsciiText,
    OtherText,
}

pub(super) const FIELDS: usize = Field::OtherText as usize + 1;
/// No structure is read beyond this many bytes.
pub(super) const BLOCK: usize = 256;
/// From 3.12 on, a frame with this `owner` or a higher one is on the native stack, and runs no code.
pub(super) const NATIVE_OWNER: u8 = 3;

// These are the same in every version.
pub(super) const OBJECT_TYPE: u64 = 8;
pub(super) const OBJECT_LENGTH: u64 = 16;
pub(super) const TYPE_NAME: u64 = 24;
pub(super) const TEXT_STATE: u64 = 32;
pub(super) const BYTES_DATA: u64 = 32;

#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub minor: u8,
    pub offsets: [u16; FIELDS],
}

#[rustfmt::skip]
pub(super) const LAYOUTS: [Layout; 6] = [
    Layout { minor: 9, offsets: [32, 72, 0, 8, 8, 176, 24, 0, 0, 24, 32, 104, 0, 112, 104, 40, 120, 112, 0, 0, 48, 72] },
    Layout { minor: 10, offsets: [32, 72, 0, 8, 8, 176, 24, 0, 0, 24, 32, 96, 0, 112, 104, 40, 120, 112, 0, 0, 48, 72] },
    Layout { minor: 11, offsets: [40, 80, 0, 16, 8, 152, 56, 8, 16, 48, 32, 56, 68, 120, 112, 72, 136, 128, 184, 0, 48, 72] },
    Layout { minor: 12, offsets: [40, 64, 0, 72, 8, 136, 56, 0, 8, 8, 0, 56, 70, 120, 112, 68, 136, 128, 192, 92, 40, 56] },
    Layout { minor: 13, offsets: [632, 656, 7264, 7344, 8, 152, 72, 0, 0, 8, 0, 56, 70, 120, 112, 68, 136, 128, 200, 92, 40, 56] },
    Layout { minor: 14, offsets: [808, 832, 7272, 7344, 8, 152, 72, 0, 0, 8, 0, 56, 74, 120, 112, 68, 136, 128, 208, 92, 40, 56] },
];

/// The fields that can move within a minor version. 3.13 and later publish their offsets.
const PUBLISHED: [Field; 3] =
    [Field::RuntimeInterpreters, Field::InterpreterNext, Field::InterpreterThreads];
/// Published fields that must be where the table has them.
const CHECKED: [Field; 5] = [
    Field::ThreadNext,
    Field::ThreadId,
    Field::ThreadFrame,
    Field::FramePrevious,
    Field::CodeInstructions,
];
/// Where `_Py_DebugOffsets` has those two lists.
const PLACES: [(u8, [u16; 8]); 2] =
    [(13, [40, 64, 72, 168, 192, 184, 232, 344]), (14, [40, 64, 72, 192, 216, 208, 256, 384])];

impl Layout {
    /// `runtime` gives the word at an offset in the initial value of `_PyRuntime`.
    pub fn of(minor: u8, runtime: impl Fn(u64) -> Option<u64>) -> Option<Self> {
        let known = LAYOUTS.into_iter().find(|it| it.minor == minor)?;
        let Some((_, places)) = PLACES.iter().find(|it| it.0 == minor) else { return Some(known) };
        let (mut layout, mut published) = (known, places.iter().map(|&it| runtime(it.into())));
        for field in PUBLISHED {
            layout.offsets[field as usize] = published.next()??.try_into().ok()?;
        }
        let distance = known[Field::RuntimeMainThread] - known[Field::RuntimeInterpreters];
        layout.offsets[Field::RuntimeMainThread as usize] =
            layout[Field::RuntimeInterpreters].checked_add(distance)?;
        published.eq(CHECKED.map(|field| Some(known[field].into()))).then_some(layout)
    }

    pub fn has_cframes(&self) -> bool {
        matches!(self.minor, 11 | 12)
    }

    /// The bytes of a frame that hold all its fields.
    pub fn frame_size(&self) -> u16 {
        (self[Field::FramePosition] + 8).max(self[Field::FrameEntry] + 1)
    }
}

impl Index<Field> for Layout {
    type Output = u16;

    fn index(&self, field: Field) -> &u16 {
        &self.offsets[field as usize]
    }
}
