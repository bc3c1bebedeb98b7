//! llvm-profgen's unsymbolized profile: ranges that ran, and then branches, each after its number.

use object::{Object, ObjectSegment};

use super::input::{Input, summed};
use crate::binary::elf::Elf;
use crate::bolt::OUTSIDE;

/// What llvm-profgen calls any address in another binary.
const EXTERNAL: u64 = 1;
const PAGE_SIZE: u64 = 4096;

/// Two addresses, and a count.
type Pair = ((u64, u64), u64);

pub(super) fn of_branches(input: &Input) -> Option<Vec<u8>> {
    let straight = input.branches().filter(|&(branch, _)| input.falls_through(branch));
    let inward = input.branches().filter(|(branch, _)| branch.to != OUTSIDE);
    render(
        input,
        summed(straight.map(|(branch, taken)| ((branch.to, branch.until), taken.count))),
        summed(inward.map(|(branch, taken)| ((branch.from, branch.to), taken.count))),
    )
}

/// Each sample is a range of one instruction.
pub(super) fn of_samples(input: &Input) -> Option<Vec<u8>> {
    let ranges = input.addresses().into_iter().map(|(at, count)| ((at, at), count));
    render(input, ranges.collect(), Vec::new())
}

fn render(input: &Input, ranges: Vec<Pair>, branches: Vec<Pair>) -> Option<Vec<u8>> {
    if ranges.is_empty() && branches.is_empty() {
        return None;
    }
    let base = first_page_of_code(&input.subject.elf)?;
    let offset = |at: u64| if at == OUTSIDE { EXTERNAL } else { at }.wrapping_sub(base);
    let mut text = String::new();
    for (counts, separator) in [(ranges, "-"), (branches, "->")] {
        text += &format!("{}\n", counts.len());
        for ((first, second), count) in counts {
            text += &format!("{:x}{separator}{:x}:{count}\n", offset(first), offset(second));
        }
    }
    Some(text.into_bytes())
}

/// What llvm-profgen adds to each number, unless it is told otherwise.
fn first_page_of_code(elf: &Elf) -> Option<u64> {
    let file = elf.parse()?;
    let code = file.segments().find(|segment| segment.permissions().executable())?;
    Some(code.address() - code.address() % PAGE_SIZE)
}
