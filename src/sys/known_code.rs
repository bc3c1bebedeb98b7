//! Functions whose calls, branches and instruction counts are known, for the self-test.
//!
//! They are assembly, so that they have frame pointers and unwind tables whatever the build's
//! flags, and can be told apart by address in a stripped binary.

use std::arch::naked_asm;

/// Each function starts at a multiple of this many bytes, and is padded to that size.
pub(crate) const FUNCTION_SIZE: u64 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum KnownFunction {
    /// Calls `Heavy` three times and `Light` once, in each round.
    Rounds,
    Heavy,
    HeavyLeaf,
    Light,
    LightLeaf,
    /// Writes one byte.
    Touch,
}

impl KnownFunction {
    pub const ALL: [Self; 6] =
        [Self::Rounds, Self::Heavy, Self::HeavyLeaf, Self::Light, Self::LightLeaf, Self::Touch];

    pub fn address(self) -> u64 {
        let pointer = match self {
            Self::Rounds => run_rounds as *const (),
            Self::Heavy => heavy as *const (),
            Self::HeavyLeaf => heavy_leaf as *const (),
            Self::Light => light as *const (),
            Self::LightLeaf => light_leaf as *const (),
            Self::Touch => touch as *const (),
        };
        pointer.addr() as u64
    }

    /// Its only caller, if that is one of these.
    pub fn caller(self) -> Option<Self> {
        match self {
            Self::Rounds | Self::Touch => None,
            Self::Heavy | Self::Light => Some(Self::Rounds),
            Self::HeavyLeaf => Some(Self::Heavy),
            Self::LightLeaf => Some(Self::Light),
        }
    }
}

/// Runs `rounds` rounds, in which each call of a leaf loops `spins` times. Gives the number of
/// instructions in those loops.
pub(crate) fn run(rounds: u32, spins: u32) -> u64 {
    let (rounds, spins) = (u64::from(rounds.max(1)), u64::from(spins.max(1)));
    run_rounds(rounds, spins);
    rounds * 4 * spins * 2
}

/// Defines one function. `$own` is a number that keeps a linker from merging it with its twin.
macro_rules! known {
    ($visibility:vis fn $name:ident($($argument:ident: $type:ty),*) = $own:literal, $code:expr $(, $($operands:tt)*)?) => {
        // SAFETY: each body follows the C calling convention. It changes only the flags and the
        // registers that a caller must save, and writes only to its frame or its argument.
        #[unsafe(naked)]
        $visibility extern "C" fn $name($($argument: $type),*) {
            naked_asm!(
                ".p2align 6", ".cfi_startproc", $code, "ret", ".cfi_endproc",
                concat!(".long ", $own), ".p2align 6", $($($operands)*)?
            )
        }
    };
}

/// The frames differ in size and are described from the stack pointer, so that an address from
/// one moment does not unwind with the stack of another.
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
macro_rules! code {
    (frame $size:literal, $body:expr) => { concat!(
        "push rbp\n .cfi_def_cfa_offset 16\n .cfi_offset rbp, -16\n mov rbp, rsp\n",
        "sub rsp, ", $size, "\n .cfi_adjust_cfa_offset ", $size, "\n",
        $body, "\n",
        "add rsp, ", $size, "\n .cfi_def_cfa_offset 16\n",
        "pop rbp\n .cfi_def_cfa_offset 8\n .cfi_restore rbp"
    ) };
    (rounds) => { code!(frame 16, "2: call {0}\n call {0}\n call {0}\n call {1}\n dec rdi\n jnz 2b") };
    (middle) => { code!(frame 48, "call {0}") };
    (leaf) => { code!(frame 32, "mov rax, rsi\n 2: dec rax\n jnz 2b") };
    (touch) => { "mov byte ptr [rdi], 1" };
}

/// As in compiled code, a leaf has no frame, and its caller is only in the link register.
#[cfg(target_arch = "aarch64")]
#[rustfmt::skip]
macro_rules! code {
    (frame $size:literal, $body:expr) => { concat!(
        "stp x29, x30, [sp, #-", $size, "]!\n .cfi_def_cfa_offset ", $size, "\n",
        ".cfi_offset x29, -", $size, "\n .cfi_offset x30, 8-", $size, "\n mov x29, sp\n",
        $body, "\n",
        "ldp x29, x30, [sp], #", $size, "\n .cfi_def_cfa_offset 0\n",
        ".cfi_restore x29\n .cfi_restore x30"
    ) };
    (rounds) => { code!(frame 32, "2: bl {0}\n bl {0}\n bl {0}\n bl {1}\n subs x0, x0, #1\n b.ne 2b") };
    (middle) => { code!(frame 64, "bl {0}") };
    (leaf) => { "mov x2, x1\n 2: subs x2, x2, #1\n b.ne 2b" };
    (touch) => { "mov w1, #1\n strb w1, [x0]" };
}

// Both arguments stay in their registers all the way down.
known!(fn run_rounds(_rounds: u64, _spins: u64) = 1, code!(rounds), sym heavy, sym light);
known!(fn heavy(_rounds: u64, _spins: u64) = 2, code!(middle), sym heavy_leaf);
known!(fn heavy_leaf(_rounds: u64, _spins: u64) = 3, code!(leaf));
known!(fn light(_rounds: u64, _spins: u64) = 4, code!(middle), sym light_leaf);
known!(fn light_leaf(_rounds: u64, _spins: u64) = 5, code!(leaf));
known!(pub(crate) fn touch(_byte: &mut u8) = 6, code!(touch));
