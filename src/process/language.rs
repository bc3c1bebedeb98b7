//! The languages whose frames a recording can hold, and their made-up addresses.

use std::ops::Range;

/// No process can have an address from here on. Each language has 2⁵⁶ of them.
const FIRST: u64 = 0x10 << SHIFT;
const SHIFT: u32 = 56;

/// The numbers are part of the format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Language {
    /// A symbol, or a name that some JIT wrote.
    Unknown = 0,
    Python = 1,
    Java = 2,
    JavaScript = 3,
    DotNet = 4,
}

impl Language {
    pub const ALL: [Self; 5] =
        [Self::Unknown, Self::Python, Self::Java, Self::JavaScript, Self::DotNet];

    pub fn name(self) -> &'static str {
        ["JIT", "Python", "Java", "JavaScript", ".NET"][self as usize]
    }

    /// Gives `None` for an address that is not made up.
    #[inline]
    pub fn at(address: u64) -> Option<Self> {
        Self::ALL.get((address.wrapping_sub(FIRST) >> SHIFT) as usize).copied()
    }

    pub fn addresses(self) -> Range<u64> {
        let start = FIRST + ((self as u64) << SHIFT);
        start..start + (1 << SHIFT)
    }
}
