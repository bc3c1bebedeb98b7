//! The kinds of frame that a stack can hold.

use super::address::{Address, Mode};
use crate::process::{Mapping, ObjectKind, Snapshot};
use crate::unwind::ShortStack;

/// What perf calls code that is in no mapping.
pub(crate) const UNKNOWN: &str = "[unknown]";

/// One entry of a stack. Visitors use its methods and `Symbols`, so a new kind needs no change
/// in them.
#[derive(Clone, Copy, Debug)]
pub(crate) enum StackFrame<'m> {
    /// Code in a file, in the kernel or in the vdso.
    Native(Address, &'m Mapping),
    /// Code that a runtime generated. Another function can take its place later.
    Jit(Address, &'m Mapping),
    /// A frame of a language. Its address is made up, and its mapping stands for the language.
    Interpreted(Address, &'m Mapping),
    Unmapped(Address),
    /// It stands for the frames that are missing.
    End(Address, ShortStack),
}

impl<'m> StackFrame<'m> {
    /// `sampled` is the mode that the task was sampled in.
    pub(super) fn at(address: Address, task: &Snapshot<'m>, sampled: Mode) -> Self {
        let Address { value, mode, .. } = address;
        let mapping = match mode {
            Mode::Kernel => task.kernel.find(value),
            Mode::User if sampled == Mode::Kernel => {
                task.user.find(value).or_else(|| task.user.find_before_exec(value))
            }
            Mode::User => task.user.find(value),
            Mode::Foreign => None,
        };
        match mapping {
            Some(it) if it.object.kind == ObjectKind::Anonymous => Self::Jit(address, it),
            Some(it) => Self::Native(address, it),
            None => match task.names.mapping(value).filter(|_| mode == Mode::User) {
                Some(it) => Self::Interpreted(Address::exact(value, mode), it),
                None => ShortStack::of(value)
                    .map_or(Self::Unmapped(address), |it| Self::End(address, it)),
            },
        }
    }

    #[inline]
    pub fn address(self) -> Address {
        match self {
            Self::Native(it, _)
            | Self::Jit(it, _)
            | Self::Interpreted(it, _)
            | Self::Unmapped(it)
            | Self::End(it, _) => it,
        }
    }

    #[inline]
    pub fn mapping(self) -> Option<&'m Mapping> {
        match self {
            Self::Native(_, mapping) | Self::Jit(_, mapping) | Self::Interpreted(_, mapping) => {
                Some(mapping)
            }
            Self::Unmapped(_) | Self::End(..) => None,
        }
    }

    pub fn end(self) -> Option<ShortStack> {
        if let Self::End(_, reason) = self { Some(reason) } else { None }
    }

    /// The id of its object, or 0 for none, and an offset. They are the same in all processes.
    #[inline]
    pub fn code(self) -> (u64, u64) {
        match self {
            Self::Native(address, mapping)
            | Self::Jit(address, mapping)
            | Self::Interpreted(address, mapping) => {
                (mapping.object.id, mapping.offset_of(address.value))
            }
            // Walking code that has no frame pointers gives any word as a caller. Telling those
            // apart would multiply the stacks and say nothing.
            Self::Unmapped(Address { is_return: true, .. }) => (0, 0),
            Self::Unmapped(address) | Self::End(address, _) => (0, address.value),
        }
    }
}
