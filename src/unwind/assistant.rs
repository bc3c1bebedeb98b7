//! Help with the stacks of a recording, from those who know more than unwind tables say.

use prec_kernel_abi::attr::Attr;
use prec_kernel_abi::sample::Sample;
use zerocopy::little_endian::U64;

use super::ends::ShortStack;
use super::frame::FrameState;
use super::isa::Isa;
use super::rules::Loading;
use crate::process::AddressSpace;

/// A frame's registers, and the sample's copy of the stack. An error is why the stack ends.
pub(crate) struct Registers<'a>(pub(super) &'a FrameState<'a>);

impl Registers<'_> {
    pub fn pc(&self) -> u64 {
        self.0.pc
    }

    /// Whether `pc` follows a call. Otherwise the thread was interrupted there.
    pub fn is_return(&self) -> bool {
        self.0.is_return
    }

    pub fn frame_pointer(&self) -> Result<u64, ShortStack> {
        self.get(Isa::NATIVE.frame_pointer())
    }

    /// By DWARF's number, below 32. In a caller, only those that calls preserve are right.
    pub fn get(&self, register: u8) -> Result<u64, ShortStack> {
        self.0.get(register)
    }

    pub fn word_at(&self, address: u64) -> Result<u64, ShortStack> {
        self.0.word_at(address)
    }
}

/// The outcome of a step over generated code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stepped {
    /// The unwinder goes on by itself.
    Unknown,
    /// `pc` is a return address. The stack pointer must not fall.
    Caller {
        pc: u64,
        stack_pointer: u64,
        frame_pointer: u64,
    },
    End(ShortStack),
}

/// Steps over a frame, and adds the entries that stand for it to a chain.
pub(super) type Guide<'a> = dyn FnMut(&Registers, &mut Vec<U64>) -> Stepped + 'a;

/// A sample, with what it takes to read it.
#[derive(Clone, Copy)]
pub(crate) struct Sampled<'a> {
    /// `fields.identity` has its process, thread and time.
    pub fields: &'a Sample<'a>,
    pub attr: &'a Attr,
    pub space: &'a AddressSpace,
}

/// Works with the unwinder of one ring.
pub(crate) trait Assistant: Send {
    /// Comes once for each sample, at once. It gives what [`Self::complete`] will get.
    fn capture(&mut self, sample: Sampled) -> Vec<u8>;

    /// Whether it has steps or frames for a sample. It comes before each attempt to unwind that.
    fn guides(&mut self, sample: Sampled) -> Result<bool, Loading>;

    fn step(&mut self, sample: Sampled, at: &Registers, chain: &mut Vec<U64>) -> Stepped;

    /// Takes a chain that is about to be stored. If it guided the walk, `stack_pointers` has one
    /// for each entry but the end.
    fn complete(
        &mut self,
        sample: Sampled,
        captured: &[u8],
        chain: &mut Vec<U64>,
        stack_pointers: &[u64],
    );
}
