//! A binary's call frame information: `.eh_frame`, and `.debug_frame` for what that leaves out.

use std::ops::Range;

use gimli::{
    BaseAddresses, CieOrFde, DebugFrame, EhFrame, EhFrameHdr, EndianSlice, LittleEndian,
    UnwindContext, UnwindSection, Vendor,
};
use object::{Architecture, Object as _};
use prec_kernel_abi::side_band::FileId;

use super::go;
use super::instructions::Instructions;
use super::isa::Isa;
use super::rule::{Rule, Site};
use crate::binary::bytes::Bytes;
use crate::binary::elf::Elf;
use crate::binary::finder::{Binary, Finder};
use crate::binary::go::GoTable;
use crate::binary::layout::Layout;
use crate::binary::place::Place;
use crate::process::ObjectKind;

type Slice<'a> = EndianSlice<'a, LittleEndian>;
/// A rule, and the addresses that it holds for.
type Row = (Rule, Range<u64>);
pub(super) type Context = UnwindContext<usize>;

const STUB_SECTIONS: [&str; 6] = [".plt", ".plt.sec", ".plt.got", ".iplt", ".init", ".fini"];
/// The dynamic linker's entry point has no tables, and makes its calls within this many bytes.
const ENTRY_SIZE: u64 = 80;
/// The same for musl's, in a program.
const PROGRAM_ENTRY_SIZE: u64 = 24;
/// A generated function has one entry in its tables, or a few.
const MAX_ENTRIES_IN_FUNCTION: usize = 256;

pub(crate) struct Tables {
    isa: Isa,
    /// Empty for a debug file, which has no code.
    file: Bytes,
    layout: Layout,
    bases: BaseAddresses,
    eh_frame: Bytes,
    eh_frame_index: Index,
    debug_frame: Bytes,
    debug_frame_index: Starts,
    go: Option<GoTable>,
    stubs: Vec<Range<u64>>,
    entry: u64,
    has_constructors: bool,
}

enum Index {
    /// The linker's sorted table, `.eh_frame_hdr`.
    Header(Bytes),
    Built(Starts),
}

/// The first address of each function, in order, with the offset of its entry.
struct Starts(Vec<(u64, usize)>);

impl Starts {
    fn of<'a>(section: &impl UnwindSection<Slice<'a>>, bases: &BaseAddresses) -> Self {
        Self::of_first(usize::MAX, section, bases)
    }

    fn of_first<'a>(
        count: usize,
        section: &impl UnwindSection<Slice<'a>>,
        bases: &BaseAddresses,
    ) -> Self {
        let (mut entries, mut starts) = (section.entries(bases), Vec::new());
        for entry in std::iter::from_fn(|| entries.next().ok()?).take(count) {
            // Linkers point the entries of functions that they dropped at address zero.
            if let CieOrFde::Fde(entry) = entry
                && let Ok(entry) = entry.parse(UnwindSection::cie_from_offset)
                && entry.initial_address() != 0
                && entry.len() != 0
            {
                starts.push((entry.initial_address(), entry.offset()));
            }
        }
        starts.sort_unstable();
        Self(starts)
    }

    fn entry_before(&self, address: u64) -> Option<usize> {
        Some(self.0[..self.0.partition_point(|start| start.0 <= address)].last()?.1)
    }
}

impl Tables {
    /// Opens the file behind a mapped object, if it can have tables.
    pub fn find(
        finder: &Finder,
        kind: ObjectKind,
        path: &[u8],
        file: FileId,
        places: &[Place],
    ) -> Option<Binary> {
        match kind {
            ObjectKind::File if path.starts_with(b"/") => finder.binary(path, file, places).ok(),
            ObjectKind::Vdso => finder.vdso(file, places),
            _ => None,
        }
    }

    /// Gives `None` for a binary of another instruction set than x86-64 and aarch64.
    pub fn load(finder: &Finder, binary: &Binary) -> Option<Self> {
        let debug_file = finder.with_section(binary, ".debug_frame");
        Self::new(&binary.elf, debug_file.and_then(|elf| elf.section(".debug_frame")))
    }

    /// Likewise, from the file alone.
    pub fn of(elf: &Elf) -> Option<Self> {
        Self::new(elf, elf.section(".debug_frame"))
    }

    /// The addresses of the function that holds an address.
    pub fn function_around(&self, address: u64) -> Option<Range<u64>> {
        fn extent<'a, Section: UnwindSection<Slice<'a>>>(
            section: Section,
            bases: &BaseAddresses,
            entry: Option<usize>,
        ) -> Option<Range<u64>> {
            let entry = section.fde_from_offset(bases, entry?.into(), Section::cie_from_offset);
            entry.ok().map(|entry| entry.initial_address()..entry.end_address())
        }
        let (isa, bases) = (self.isa, &self.bases);
        let holds = |extent: &Range<u64>| extent.contains(&address);
        let usual = extent(as_eh_frame(isa, &self.eh_frame), bases, self.eh_frame_entry(address));
        usual.filter(holds).or_else(|| {
            let entry = self.debug_frame_index.entry_before(address);
            extent(as_debug_frame(isa, &self.debug_frame), bases, entry).filter(holds)
        })
    }

    fn new(elf: &Elf, debug_frame: Option<Bytes>) -> Option<Self> {
        let file = elf.parse()?;
        let isa = match file.architecture() {
            Architecture::X86_64 => Isa::X86_64,
            Architecture::Aarch64 => Isa::Aarch64,
            _ => return None,
        };
        let range = |name| elf.addresses_of(name);
        let start = |name| range(name).map_or(0, |range| range.start);
        let bases = BaseAddresses::default()
            .set_eh_frame(start(".eh_frame"))
            .set_eh_frame_hdr(start(".eh_frame_hdr"))
            .set_text(start(".text"))
            .set_got(start(".got"));
        let eh_frame = elf.section(".eh_frame").unwrap_or_default();
        let header = elf.section(".eh_frame_hdr").filter(|header| {
            let parsed = EhFrameHdr::new(header, LittleEndian).parse(&bases, 8);
            parsed.is_ok_and(|header| header.table().is_some())
        });
        let built = || Index::Built(Starts::of(&as_eh_frame(isa, &eh_frame), &bases));
        let debug_frame = debug_frame.unwrap_or_default();
        let has_code = range(".text").is_none() || elf.has_section(".text");
        Some(Self {
            isa,
            file: if has_code { elf.bytes.clone() } else { Bytes::default() },
            layout: Layout::of(elf),
            eh_frame_index: header.map_or_else(built, Index::Header),
            debug_frame_index: Starts::of(&as_debug_frame(isa, &debug_frame), &bases),
            go: GoTable::of(elf).and_then(Result::ok),
            stubs: STUB_SECTIONS.into_iter().filter_map(range).collect(),
            entry: file.entry(),
            has_constructors: range(".init_array").is_some(),
            bases,
            eh_frame,
            debug_frame,
        })
    }

    /// Reads the tables in from the disk, so that a lookup never has to wait for it.
    pub(super) fn touch(&self) {
        let header = if let Index::Header(header) = &self.eh_frame_index { &**header } else { &[] };
        for bytes in [header, &self.eh_frame] {
            std::hint::black_box(bytes.iter().step_by(4096).fold(0, |all, byte| all | byte));
        }
    }

    /// What is at an offset in the file. A return address has the rule of the call before it.
    /// With a plain rule come the offsets of all the instructions that it holds for.
    pub(super) fn site(
        &self,
        offset: u64,
        is_return: bool,
        context: &mut Context,
    ) -> (Site, Range<u64>) {
        let code = self.instructions_at(offset);
        let follows_call = code.filter(|_| is_return).map(Instructions::follow_call);
        let call = offset.wrapping_sub(is_return.into());
        let address = self.layout.address_at(call);
        let of_go = address.and_then(|address| {
            let function = self.go.as_ref()?.table().function_at(address)?;
            go::rule(self.isa, &function, address, code.filter(|_| !is_return).map(|it| it.after))
        });
        let is_go = of_go.is_some();
        let described = address.and_then(|address| {
            let (rule, row) =
                of_go.or_else(|| self.in_eh_frame(address, context)).or_else(|| {
                    let entry = self.debug_frame_index.entry_before(address)?;
                    let section = as_debug_frame(self.isa, &self.debug_frame);
                    evaluate(self.isa, &section, &self.bases, entry, address, context)
                })?;
            let as_offset = |it: u64| call.wrapping_add(it.wrapping_sub(address));
            Some((rule, as_offset(row.start)..as_offset(row.end)))
        });
        let (rule, stretch) = match described {
            Some(plain @ (Rule::Plain(_), _)) if !is_return => plain,
            // Tables describe these two badly or not at all, and the byte before them can be
            // another function's.
            _ if code.is_some_and(|it| it.are_signal_trampoline(is_return)) => {
                (Rule::Trampoline, 0..0)
            }
            _ if follows_call == Some(false) && code.is_some_and(Instructions::end_fiber) => {
                (Rule::FiberEnd, 0..0)
            }
            Some(plain @ (Rule::Plain(_), _)) => plain,
            Some((rule, _)) => (rule, 0..0),
            None if is_return && code.is_some_and(Instructions::follow_thread_start) => {
                (Rule::Outermost, 0..0)
            }
            None => (address.map_or(Rule::Undescribed, |it| self.undescribed(it, call)), 0..0),
        };
        (Site { rule, follows_call, is_generated: false, is_go }, stretch)
    }

    fn undescribed(&self, address: u64, offset: u64) -> Rule {
        let distance = address.wrapping_sub(self.entry);
        let is_entry = if self.has_constructors {
            // A library with constructors may name any code of its own as its entry point.
            let entry = self.instructions_at(offset.wrapping_sub(distance));
            distance < PROGRAM_ENTRY_SIZE && entry.is_some_and(Instructions::clear_frame_pointer)
        } else {
            distance < ENTRY_SIZE && self.entry != 0
        };
        if self.stubs.iter().any(|stubs| stubs.contains(&address)) {
            Rule::Stub
        } else if is_entry {
            Rule::Outermost
        } else {
            Rule::Undescribed
        }
    }

    fn instructions_at(&self, offset: u64) -> Option<Instructions<'_>> {
        let (before, after) = self.file.split_at_checked(offset as usize)?;
        Some(Instructions { isa: self.isa, before, after })
    }

    /// The offset of the last entry that starts at or before an address.
    fn eh_frame_entry(&self, address: u64) -> Option<usize> {
        Some(match &self.eh_frame_index {
            Index::Built(starts) => starts.entry_before(address)?,
            Index::Header(header) => {
                let header = EhFrameHdr::new(header, LittleEndian).parse(&self.bases, 8).ok()?;
                let table = header.table()?;
                table.pointer_to_offset(table.lookup(address, &self.bases).ok()?).ok()?.0
            }
        })
    }

    fn in_eh_frame(&self, address: u64, context: &mut Context) -> Option<Row> {
        let entry = self.eh_frame_entry(address)?;
        evaluate(
            self.isa,
            &as_eh_frame(self.isa, &self.eh_frame),
            &self.bases,
            entry,
            address,
            context,
        )
    }
}

/// The rule at an offset in a generated function of `size` bytes, which `eh_frame` follows.
pub(super) fn rule_in_function(
    isa: Isa,
    eh_frame: &[u8],
    size: u64,
    offset: u64,
    context: &mut Context,
) -> Option<Rule> {
    /// Any place will do that leaves room for the code below it.
    const START: u64 = 1 << 40;
    let end = size.checked_next_multiple_of(8)?.checked_add(START)?;
    let (section, bases) = (as_eh_frame(isa, eh_frame), BaseAddresses::default().set_eh_frame(end));
    let starts = Starts::of_first(MAX_ENTRIES_IN_FUNCTION, &section, &bases);
    // A sole entry is the function's, wherever the runtime believed that the tables would lie.
    let address = if let [(start, _)] = starts.0[..] { start } else { START }.wrapping_add(offset);
    Some(evaluate(isa, &section, &bases, starts.entry_before(address)?, address, context)?.0)
}

fn evaluate<'a, Section: UnwindSection<Slice<'a>> + gimli::Section<Slice<'a>>>(
    isa: Isa,
    section: &Section,
    bases: &BaseAddresses,
    entry: usize,
    address: u64,
    context: &mut Context,
) -> Option<Row> {
    let entry = section.fde_from_offset(bases, entry.into(), Section::cie_from_offset);
    let entry = entry.ok().filter(|entry| entry.contains(address))?;
    let row = entry.unwind_info_for_address(section, bases, context, address).ok()?;
    let (column, is_signal) = (entry.cie().return_address_register(), entry.is_signal_trampoline());
    let rule = Rule::of_row(isa, row, column, is_signal, section.reader().slice())?;
    Some((rule, row.start_address()..row.end_address()))
}

fn vendor(isa: Isa) -> Vendor {
    if isa == Isa::Aarch64 { Vendor::AArch64 } else { Vendor::Default }
}

fn as_eh_frame(isa: Isa, bytes: &[u8]) -> EhFrame<Slice<'_>> {
    let mut section = EhFrame::new(bytes, LittleEndian);
    section.set_vendor(vendor(isa));
    section
}

fn as_debug_frame(isa: Isa, bytes: &[u8]) -> DebugFrame<Slice<'_>> {
    let mut section = DebugFrame::new(bytes, LittleEndian);
    section.set_vendor(vendor(isa));
    section
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// For 11 bytes of code, which have 8 more on the stack from offset 4 to offset 10.
    const EH_FRAME: [u8; 48] = [
        20, 0, 0, 0, 0, 0, 0, 0, 1, b'z', b'R', 0, 1, 0x78, 16, 1, 0x1b, 12, 7, 8, 0x90, 1, 0, 0,
        20, 0, 0, 0, 28, 0, 0, 0, 0xd0, 255, 255, 255, 11, 0, 0, 0, 0, 0x44, 14, 16, 0x46, 14, 8,
        0,
    ];

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_generated_function_has_its_rules_and_damage_is_survived(
            damage in prop::collection::vec((0..EH_FRAME.len(), any::<u8>()), 0..4),
            size in prop_oneof![11..40u64, any::<u64>()],
            offset in 0..11u64,
        ) {
            let mut bytes = EH_FRAME;
            damage.iter().for_each(|&(place, byte)| bytes[place] = byte);
            let rule = rule_in_function(Isa::X86_64, &bytes, size, offset, &mut Context::new());
            let frame_size = if (4..10).contains(&offset) { 16 } else { 8 };
            let is_right = matches!(rule, Some(Rule::Plain(rule)) if rule.offset == frame_size);
            prop_assert!(is_right || !damage.is_empty() || size >= 40);
        }
    }
}
