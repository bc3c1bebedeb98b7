//! Lists of kernel symbols in the format of /proc/kallsyms.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use rustc_hash::FxHashMap;

use super::list::{Binding, PAGE_SIZE, Symbol, SymbolList};
use super::saved_kallsyms::{Tidied, tidy};
use super::table::Function;
use crate::binary::bytes::Bytes;
use crate::binary::{cache, search, unpack};
use crate::sys::mapped_file;
use crate::units::size_text;

/// A kernel with all its modules lists some 20 MB. Some files of /proc have no end.
const MAX_SIZE: u64 = 256 << 20;

/// The list's text.
#[derive(Clone)]
pub(super) struct Kallsyms(Bytes);

/// The kernel's own lines. They are sorted, so the text is searched as it is: parsing it all would
/// take longer than the rest of a small report.
pub(super) struct KernelLines(Bytes);

/// A module's symbols, and the address of the lowest that is code.
pub(super) struct ModuleSymbols {
    pub list: SymbolList,
    pub first_code: u64,
}

struct Line<'a> {
    address: u64,
    kind: u8,
    name: &'a [u8],
    module: Option<&'a [u8]>,
}

impl Line<'_> {
    fn is_code(&self) -> bool {
        matches!(self.kind, b't' | b'T')
    }

    fn write(&self, address: u64, output: &mut impl Write) -> io::Result<()> {
        write!(output, "{address:x}")?;
        let module = self.module.into_iter().flat_map(|module| [b"\t[", module, b"]"]);
        let parts = [&[b' ', self.kind, b' '], self.name];
        parts.into_iter().chain(module).try_for_each(|part| output.write_all(part))?;
        output.write_all(b"\n")
    }
}

impl Kallsyms {
    pub fn read(path: &Path) -> Option<Self> {
        let list = mapped_file::open_regular(path).and_then(|file| Self::of_file(&file));
        list.inspect_err(|error| search::log_failure(path, error)).ok()
    }

    pub fn of_file(file: &File) -> io::Result<Self> {
        let size = file.metadata()?.len();
        // Files of /proc have no size, and cannot be mapped.
        let mut text = Vec::new();
        if size > MAX_SIZE
            || size == 0 && file.take(MAX_SIZE).read_to_end(&mut text)? as u64 == MAX_SIZE
        {
            return Err(io::Error::other(format!(
                "it is past the limit of {}",
                size_text(MAX_SIZE)
            )));
        }
        text.shrink_to_fit();
        Ok(Self(if size == 0 { Bytes::new(text) } else { Bytes::of_file(file)? }))
    }

    /// The list in the kernel's own form, and the numbers of the lines that are no symbols.
    pub fn tidied(self) -> io::Result<(Self, Vec<usize>)> {
        let Tidied { text, skipped } = tidy(&unpack::file(self.0)?);
        Ok((Self(Bytes::new(text)), skipped))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether it has no address but zero, as the list does for users who may not see them.
    pub fn is_blank(&self) -> bool {
        symbols(&self.0).next().is_none()
    }

    pub fn kernel(&self) -> KernelLines {
        let mut own = self
            .0
            .split_inclusive(|&byte| byte == b'\n')
            .filter(|line| parse(line).is_some_and(|line| line.module.is_none()));
        let first = own.next().unwrap_or(&self.0[..0]);
        let last = own.next_back().unwrap_or(first);
        KernelLines(
            self.0.share(&self.0[self.0.offset_of(first)..self.0.offset_of(last) + last.len()]),
        )
    }

    pub fn modules(&self) -> FxHashMap<Vec<u8>, ModuleSymbols> {
        let mut modules: FxHashMap<_, (Vec<Symbol>, u64)> = FxHashMap::default();
        for line in symbols(&self.0) {
            let Some(module) = line.module else { continue };
            let (symbols, first_code) = modules.entry(module).or_insert((Vec::new(), u64::MAX));
            symbols.extend(self.symbol(&line));
            if line.is_code() {
                *first_code = line.address.min(*first_code);
            }
        }
        let finish = |(name, (symbols, first_code)): (&[u8], _)| {
            let mut list = SymbolList::in_text();
            list.extend(symbols, self.0.clone());
            (name.to_vec(), ModuleSymbols { list, first_code })
        };
        modules.into_iter().map(finish).collect()
    }

    /// A module's lines, with `distance` added to their addresses.
    pub fn module_moved_by(&self, name: &str, distance: u64) -> Vec<u8> {
        moved(symbols(&self.0).filter(|line| line.module == Some(name.as_bytes())), distance)
    }

    fn symbol(&self, line: &Line) -> Option<Symbol> {
        let binding = match line.kind {
            b'W' => Binding::Weak,
            b'T' | b'D' | b'B' => Binding::Global,
            _ => Binding::Local,
        };
        let name = u32::try_from(self.0.offset_of(line.name)).ok()?;
        Some(Symbol { start: line.address, size: 0, name, strings: 0, binding })
    }
}

impl KernelLines {
    /// A symbol reaches to the next. Of aliases, perf takes the last.
    pub fn find(&self, address: u64) -> Option<Function<'_>> {
        let text = &*self.0;
        let (mut low, mut high) = (0, text.len());
        while low < high {
            let before = &text[low..low.midpoint(high)];
            let middle =
                low + before.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
            let line = text[middle..].split_inclusive(|&byte| byte == b'\n').next()?;
            let next = text[middle..].split(|&byte| byte == b'\n').find_map(parse);
            if next.is_some_and(|next| next.address <= address) {
                low = middle + line.len();
            } else {
                high = middle;
            }
        }
        let line = symbols(&text[..low]).next_back()?;
        let name = str::from_utf8(line.name).ok()?;
        (low < text.len() || address.wrapping_sub(line.address) < PAGE_SIZE)
            .then_some(Function { name, start: line.address })
    }

    pub fn is_sorted(&self) -> bool {
        symbols(&self.0).is_sorted_by_key(|line| line.address)
    }

    pub fn address_of(&self, name: &str) -> Option<u64> {
        symbols(&self.0).find(|line| line.name == name.as_bytes()).map(|line| line.address)
    }

    /// The lines, with `distance` added to their addresses.
    pub fn moved_by(&self, distance: u64) -> Vec<u8> {
        moved(self.after_offsets(), distance)
    }

    /// Writes the symbols, moved so as not to tell where it is in memory.
    pub fn save(&self, path: &Path) -> io::Result<()> {
        const BASE: u64 = 0x1000;
        let Some(start) = self.after_offsets().next().map(|line| line.address) else {
            return Ok(());
        };
        let entry = cache::new_entry(path)?;
        let mut output = BufWriter::with_capacity(64 << 10, &entry.file);
        for line in self.after_offsets() {
            line.write((line.address - start).saturating_add(BASE), &mut output)?;
        }
        output.into_inner()?;
        entry.publish()
    }

    /// Before the code come per-CPU variables, whose offsets do not move with the kernel.
    fn after_offsets(&self) -> impl Iterator<Item = Line<'_>> {
        let start = symbols(&self.0).find(Line::is_code).map_or(u64::MAX, |line| line.address);
        symbols(&self.0).filter(move |line| line.address >= start && line.module.is_none())
    }
}

fn moved<'a>(lines: impl Iterator<Item = Line<'a>>, distance: u64) -> Vec<u8> {
    let mut text = Vec::new();
    // Writing to memory cannot fail.
    lines.for_each(|line| _ = line.write(line.address.wrapping_add(distance), &mut text));
    text
}

/// The lines that name code or variables.
fn symbols(text: &[u8]) -> impl DoubleEndedIterator<Item = Line<'_>> {
    text.split(|&byte| byte == b'\n').filter_map(parse).filter(|line| {
        let is_named = line.name.first().is_some_and(|&first| first != b'$');
        is_named
            && line.address != 0
            && matches!(line.kind.to_ascii_lowercase(), b't' | b'w' | b'd' | b'b')
    })
}

/// `ADDRESS KIND NAME`, and for a module's symbol a tab and `[MODULE]`.
fn parse(line: &[u8]) -> Option<Line<'_>> {
    let (address, rest) = hex_prefix(line.trim_ascii_end())?;
    let &[b' ', kind, b' ', ref rest @ ..] = rest else { return None };
    let (name, module) = match rest.strip_suffix(b"]") {
        Some(rest) => {
            let tab = rest.iter().position(|&byte| byte == b'\t')?;
            (&rest[..tab], Some(rest[tab..].strip_prefix(b"\t[")?))
        }
        None => (rest, None),
    };
    Some(Line { address, kind, name, module })
}

/// The hexadecimal number that starts `text`, and what follows it.
pub(super) fn hex_prefix(text: &[u8]) -> Option<(u64, &[u8])> {
    let digits = text.iter().map_while(|&byte| char::from(byte).to_digit(16));
    let (value, count) =
        digits.fold((0, 0), |(value, count), digit| (value << 4 | u64::from(digit), count + 1));
    (1..=16).contains(&count).then(|| (value, &text[count..]))
}
