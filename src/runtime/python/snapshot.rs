//! A thread's Python frames as they are captured, by the BPF program or from outside.

use zerocopy::IntoBytes;

pub(super) const MAX_FRAMES: usize = 1000;
/// The most interpreters and threads that are looked at.
pub(super) const MAX_THREADS: usize = 4096;
/// Stands for the main thread's id, which says nothing of its stack.
pub(super) const MAIN_THREAD: u64 = u64::MAX - 1;
pub(super) const NO_THREAD: u64 = u64::MAX;

/// The words with which a snapshot starts. Those of [`RawFrame`]s follow, innermost first.
#[derive(Clone, Copy)]
pub(super) enum Head {
    /// 0 if it was read from outside, after its sample.
    Time,
    /// The thread's id, with the process's in the upper half.
    Task,
    StackPointer,
    /// The lowest thread id above the stack pointer, or else [`MAIN_THREAD`] or [`NO_THREAD`].
    Thread,
    /// Unless it is 0, outer frames are missing.
    Rest,
    /// Unless it is 0, some code is met for the first time.
    HasNewCode,
}

pub(super) const HEAD_WORDS: usize = Head::HasNewCode as usize + 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct RawFrame {
    /// The code object, or 0 for a frame that runs none.
    pub code: u64,
    pub position: u64,
    /// For the outermost frame of an entry into the interpreter: an address in that native frame.
    pub anchor: u64,
    /// Tells the code object from others that had its address.
    pub stamp: u64,
}

impl RawFrame {
    /// Stands for frames that were changing while they were read.
    pub const UNSURE: Self = Self { code: 1, position: 0, anchor: 0, stamp: 0 };
}

#[derive(Clone, Copy)]
pub(super) struct Snapshot<'a>(&'a [[u8; 8]]);

impl<'a> Snapshot<'a> {
    pub fn new(bytes: &'a [u8]) -> Option<Self> {
        (bytes.len() >= 8 * HEAD_WORDS).then_some(Self(bytes.as_chunks().0))
    }

    pub fn write(head: [u64; HEAD_WORDS], frames: &[RawFrame], out: &mut Vec<u8>) {
        out.extend_from_slice(head.as_bytes());
        for it in frames {
            out.extend_from_slice([it.code, it.position, it.anchor, it.stamp].as_bytes());
        }
    }

    pub fn get(self, word: Head) -> u64 {
        u64::from_ne_bytes(self.0[word as usize])
    }

    pub fn frames(self) -> impl Iterator<Item = RawFrame> + 'a {
        self.0[HEAD_WORDS..].as_chunks().0.iter().map(|words: &[_; 4]| {
            let [code, position, anchor, stamp] = words.map(u64::from_ne_bytes);
            RawFrame { code, position, anchor, stamp }
        })
    }
}
