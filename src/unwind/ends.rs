//! Why stacks are not whole, how many are not, and what to tell the user.

use std::ops::AddAssign;

use prec_kernel_abi::Words;
use prec_kernel_abi::attr::Attr;
use prec_kernel_abi::sample::StackEnd;

use super::events::can_skid;

const CUT: u64 = StackEnd::Cut as u64;
const BROKEN: u64 = StackEnd::Broken as u64;

/// Why a stack is not whole. Its value ends the call chain, and differs from that of a
/// [`StackEnd`] only in the lowest byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(u64)]
pub(crate) enum ShortStack {
    /// The copy was as large as was asked for.
    Cut = CUT,
    /// The copy was as large as a record allows.
    CutAtLimit = CUT + 1,
    /// The kernel's copy stopped at a page that was not in memory.
    CutAtGap = CUT + 2,
    /// A signal handler ran on a stack of its own.
    SignalStack = CUT + 3,
    /// The thread had no user stack to copy.
    NoStack = CUT + 4,
    /// A file's code has no tables, and no frame pointer led to a caller.
    Broken = BROKEN,
    /// The same for generated code.
    GeneratedCode = BROKEN + 1,
    /// Tables led to something that is no caller.
    Astray = BROKEN + 2,
    /// The code has 32 bits and no frame pointer, or is of another instruction set.
    Unsupported = BROKEN + 3,
    /// The stack had changed between a precise sample and its copy.
    Skid = BROKEN + 4,
    /// A uretprobe had replaced a return address, or the kernel was stepping over a probe.
    Probed = BROKEN + 5,
    /// The recorder could not wait for the rest.
    Shortened = StackEnd::Shortened as u64,
}

impl ShortStack {
    const ALL: [Self; 12] = [
        Self::Cut,
        Self::CutAtLimit,
        Self::CutAtGap,
        Self::SignalStack,
        Self::NoStack,
        Self::Broken,
        Self::GeneratedCode,
        Self::Astray,
        Self::Unsupported,
        Self::Skid,
        Self::Probed,
        Self::Shortened,
    ];

    #[inline]
    pub fn of(entry: u64) -> Option<Self> {
        // User addresses are below all of them, and kernel addresses above.
        let is_near = (Self::Shortened as u64..=Self::NoStack as u64).contains(&entry);
        is_near.then(|| Self::ALL.into_iter().find(|&end| end as u64 == entry))?
    }

    #[inline]
    pub fn of_chain(chain: Words) -> Option<Self> {
        Self::of(chain.last()?.get())
    }

    /// What stands for the missing frames, in place of a function's name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cut | Self::CutAtLimit | Self::CutAtGap | Self::SignalStack => "[cut]",
            Self::NoStack => "[no stack]",
            Self::Broken
            | Self::GeneratedCode
            | Self::Astray
            | Self::Unsupported
            | Self::Probed => "[broken]",
            Self::Skid => "[skid]",
            Self::Shortened => "[shortened]",
        }
    }

    /// The cause, and the remedy if there is one.
    fn explanation(self) -> &'static str {
        match self {
            Self::Cut => "their copy of the stack ended; a larger size may help",
            Self::CutAtLimit => "they are larger than any copy that the kernel makes",
            Self::CutAtGap => "the kernel's copy stopped at a page that was not in memory",
            Self::SignalStack => {
                "a signal handler ran on a stack of its own, and the kernel copies no other"
            }
            Self::NoStack => "there was none to copy, as inside execve or exit, or while it grows",
            Self::Broken => "a binary or its unwind tables are missing",
            Self::GeneratedCode => {
                "generated code has no frame pointer, and no jitdump had its tables; \
                 if its jitdump is written late, --call-graph dwarf helps"
            }
            Self::Astray => "the tables led to no caller, as where code switches stacks",
            Self::Unsupported => {
                "only 64-bit x86 and Arm code is unwound by its tables, and other code needs \
                 frame pointers; -g follows those of any instruction set"
            }
            Self::Skid => "the stack had changed by the time it was copied",
            Self::Probed => "a uretprobe hides its function's caller until that returns",
            Self::Shortened => "the recorder fell behind",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct StackEnds {
    samples: u64,
    /// For each of [`ShortStack::ALL`].
    ended: [u64; ShortStack::ALL.len()],
    can_skid: bool,
}

impl StackEnds {
    /// `end` is `None` for whole stacks.
    #[inline]
    pub fn count(&mut self, end: Option<ShortStack>, samples: u64) {
        self.samples += samples;
        let index = end.and_then(|end| ShortStack::ALL.iter().position(|&it| it == end));
        index.into_iter().for_each(|index| self.ended[index] += samples);
    }

    /// Takes an event whose stacks are counted, so that the warning can say if they are in doubt.
    pub fn note_event(&mut self, attr: &Attr) {
        self.can_skid |= can_skid(attr);
    }

    /// `None` if no stack is in doubt, or lacks callers that it had.
    pub fn warning(&self) -> Option<String> {
        let ends = ShortStack::ALL.into_iter().zip(self.ended).filter(|(_, count)| *count > 0);
        // Nearly every command has a sample inside `execve`, and nothing is amiss there.
        let counts = ends.clone().any(|(end, _)| end != ShortStack::NoStack).then(|| {
            let parts = ends.map(|(end, count)| {
                format!("{count} end in {} ({})", end.name(), end.explanation())
            });
            format!("of {} stacks, {}", self.samples, parts.collect::<Vec<_>>().join(", "))
        });
        let doubt = (self.can_skid && self.samples > 0).then(|| {
            format!(
                "all {} stacks are in doubt: a precise event's address is older than its copy of \
                 the stack, so one that looks whole can have wrong callers; record without :p, as \
                 with -e cycles",
                self.samples
            )
        });
        counts.into_iter().chain(doubt).reduce(|counts, doubt| format!("{counts}; {doubt}"))
    }
}

impl AddAssign for StackEnds {
    fn add_assign(&mut self, other: Self) {
        self.samples += other.samples;
        self.can_skid |= other.can_skid;
        self.ended.iter_mut().zip(other.ended).for_each(|(count, more)| *count += more);
    }
}
