//! Sampled registers, by the names that perf gives them.

use prec_kernel_abi::sample::Registers;

use super::text::Text;
use crate::tracepoint::Digits;

const X86: [&str; 16] = [
    "AX", "BX", "CX", "DX", "SI", "DI", "BP", "SP", "IP", "FLAGS", "CS", "SS", "DS", "ES", "FS",
    "GS",
];
const RISCV: &str = "pc ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7 s2 s3 s4 s5 s6 s7 s8 s9 \
    s10 s11 t3 t4 t5 t6";

/// `mask` says which registers there are. `architecture` is as `uname -m` has it.
pub(super) fn write(registers: Registers, mask: u64, architecture: &str, out: &mut Vec<u8>) {
    if registers.abi == 0 {
        return;
    }
    out.add(" ABI:").add(&*Digits::decimal(registers.abi)).add(" ");
    for (bit, value) in (0..64).filter(|bit| mask >> bit & 1 != 0).zip(registers.values) {
        let (stem, number) = name(architecture, bit);
        let number = number.map(|number| Digits::decimal(number as u64));
        let number = number.as_deref().unwrap_or_default();
        out.right(5 - number.len(), stem.as_bytes()).add(number).add(":").hex(value.get()).add(" ");
    }
}

/// A word, and the number that follows it.
fn name(architecture: &str, bit: usize) -> (&'static str, Option<usize>) {
    match (architecture, bit) {
        ("x86_64" | "i386" | "i586" | "i686", _) => match bit {
            ..16 => (X86[bit], None),
            16..32 => ("R", Some(bit - 8)),
            _ => ("XMM", Some((bit - 32) / 2)),
        },
        ("aarch64" | "arm64", ..30) => ("x", Some(bit)),
        ("aarch64" | "arm64", 30..33) => (["lr", "sp", "pc"][bit - 30], None),
        ("aarch64" | "arm64", 46) => ("vg", None),
        (_, 11..16) if architecture.starts_with("arm") => {
            (["fp", "ip", "sp", "lr", "pc"][bit - 11], None)
        }
        ("riscv64" | "riscv32", ..32) => (RISCV.split(' ').nth(bit).unwrap_or_default(), None),
        _ => ("r", Some(bit)),
    }
}
