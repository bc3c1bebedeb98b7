//! Branch stacks: `FROM/TO/PREDICTED/IN_TRANSACTION/ABORTED/CYCLES/TYPE`, newest first.

use prec_kernel_abi::sample::Branch;

use super::fields::Field;
use super::frames::{Context, Frames};
use super::text::Text;

/// `PERF_BR_*`. The number after the last says that the type is one of [`NEWER_TYPES`].
const TYPES: [&str; 15] = [
    "",
    "COND",
    "UNCOND",
    "IND",
    "CALL",
    "IND_CALL",
    "RET",
    "SYSCALL",
    "SYSRET",
    "COND_CALL",
    "COND_RET",
    "ERET",
    "IRQ",
    "SERROR",
    "NO_TX",
];
const NEWER_TYPES: [&str; 8] =
    ["FAULT_ALGN", "FAULT_DATA", "FAULT_INST", "ARCH_1", "ARCH_2", "ARCH_3", "ARCH_4", "ARCH_5"];

#[inline]
pub(super) fn write(branches: &[Branch], frames: &mut Frames, at: &Context, out: &mut Vec<u8>) {
    let styles = [Field::Branches, Field::BranchSymbols, Field::BranchOffsets];
    let Some(style) = styles.into_iter().find(|&field| at.fields.has(field)) else { return };
    let needs_mapping = style != Field::Branches || at.fields.has(Field::Dso);
    let mut write_end = |address, out: &mut Vec<u8>| {
        if !needs_mapping {
            out.hex(address);
            return;
        }
        let frame = at.sample.frame_anywhere(address);
        match (style, frame.mapping()) {
            (Field::BranchSymbols, _) => frames.write_function(frame, at, true, out),
            (Field::BranchOffsets, Some(mapping)) => _ = out.hex(mapping.offset_of(address)),
            _ => _ = out.hex(address),
        }
        if at.fields.has(Field::Dso) {
            frames.write_binary(frame.mapping(), out);
        }
    };
    for branch in branches {
        out.extend((style != Field::BranchSymbols).then_some(b' '));
        write_end(branch.from.get(), out);
        write_end(branch.to.get(), out.add("/"));
        write_flags(branch.flags.get(), out);
    }
}

fn write_flags(flags: u64, out: &mut Vec<u8>) {
    let bits = |first: u32, count: u32| (flags >> first & ((1 << count) - 1)) as usize;
    let (prediction, in_transaction, aborted) =
        (b"-MPP"[bits(0, 2)], b"-X"[bits(2, 1)], b"-A"[bits(3, 1)]);
    let name = TYPES.get(bits(20, 4)).or(NEWER_TYPES.get(bits(26, 4))).unwrap_or(&"");
    out.add([b'/', prediction, b'/', in_transaction, b'/', aborted, b'/']);
    out.number(bits(4, 16) as i64).add("/").add(name).add(" ");
}
