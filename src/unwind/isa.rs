//! What unwinding needs to know of a recording's instruction set. Registers have DWARF's numbers.

/// One more than the highest register number that is followed.
pub(super) const REGISTERS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Isa {
    X86_64,
    Aarch64,
}

/// What a bit of `sample_regs_user` stands for.
pub(super) enum Sampled {
    Register(u8),
    ProgramCounter,
    Other,
}

/// Where the kernel has saved the interrupted registers, from the trampoline's stack pointer.
pub(super) struct SignalContext {
    pub start: u64,
    /// Where it has described the stack for signals, as a `stack_t`.
    pub signal_stack: u64,
    /// One word each, followed by the program counter.
    pub registers: &'static [u8],
}

impl Isa {
    pub const NATIVE: Self =
        if cfg!(target_arch = "aarch64") { Self::Aarch64 } else { Self::X86_64 };

    /// `name` is what `uname -m` prints.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "x86_64" | "amd64" => Some(Self::X86_64),
            "aarch64" | "arm64" => Some(Self::Aarch64),
            _ => None,
        }
    }

    pub(super) const fn stack_pointer(self) -> u8 {
        match self {
            Self::X86_64 => 7,
            Self::Aarch64 => 31,
        }
    }

    pub(super) const fn frame_pointer(self) -> u8 {
        match self {
            Self::X86_64 => 6,
            Self::Aarch64 => 29,
        }
    }

    pub(super) const fn return_address(self) -> u8 {
        match self {
            Self::X86_64 => 16,
            Self::Aarch64 => 30,
        }
    }

    pub(super) fn sampled(self, bit: u32) -> Sampled {
        // perf's order is ax, bx, cx, dx; DWARF's is ax, dx, cx, bx.
        const X86_LOW: [u8; 8] = [0, 3, 2, 1, 4, 5, 6, 7];
        match (self, bit) {
            (Self::X86_64, 0..8) => Sampled::Register(X86_LOW[bit as usize]),
            (Self::X86_64, 16..24) => Sampled::Register(bit as u8 - 8),
            (Self::Aarch64, 0..32) => Sampled::Register(bit as u8),
            (Self::X86_64, 8) | (Self::Aarch64, 32) => Sampled::ProgramCounter,
            _ => Sampled::Other,
        }
    }

    pub(super) fn signal_context(self) -> SignalContext {
        match self {
            // `ucontext.uc_mcontext`; the handler's return has popped the word before `ucontext`.
            Self::X86_64 => SignalContext {
                start: 40,
                signal_stack: 16,
                registers: &[8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7],
            },
            // A `siginfo`, `ucontext` up to `uc_mcontext`, and the fault address.
            Self::Aarch64 => SignalContext {
                start: 128 + 176 + 8,
                signal_stack: 128 + 16,
                registers: &[
                    0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                    22, 23, 24, 25, 26, 27, 28, 29, 30, 31,
                ],
            },
        }
    }

    /// The sizes that addresses can have, widest first. Pointer authentication puts a signature
    /// above them, and a recording does not say which size its kernel had.
    pub(super) fn address_bits(self) -> &'static [u32] {
        match self {
            Self::X86_64 => &[64],
            Self::Aarch64 => &[48, 47, 42, 39],
        }
    }
}
