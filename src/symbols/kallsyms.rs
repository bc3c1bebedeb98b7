//! Lists of kernel symbols in the format of /proc/kallsyms.

use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use rustc_hash::FxHashMap;

use super::list::{Binding, Symbol, SymbolList};
use crate::binary::cache::Partial;
use crate::binary::elf::Bytes;
use crate::sys::mapped_file;

/// The list's text. It is parsed once for the kernel and once for all modules.
#[derive(Clone)]
pub(super) struct Kallsyms(Bytes);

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
}

impl Kallsyms {
    pub fn read(path: &Path) -> Option<Self> {
        let mut file = mapped_file::open_regular(path).ok()?;
        if file.metadata().ok()?.len() > 0 {
            return Some(Self(Bytes::new(mapped_file::map(&file).ok()?)));
        }
        // Files of /proc have no size, and cannot be mapped.
        let mut text = Vec::new();
        file.read_to_end(&mut text).ok()?;
        text.shrink_to_fit();
        Some(Self(Bytes::new(text)))
    }

    /// Whether it has no address but zero, as the list does for users who may not see them.
    pub fn is_blank(&self) -> bool {
        self.lines().next().is_none()
    }

    pub fn kernel(&self) -> SymbolList {
        let own = self.lines().filter(|line| line.module.is_none());
        let mut list = SymbolList::default();
        list.extend(own.filter_map(|line| self.symbol(&line)).collect(), self.0.clone());
        list
    }

    pub fn modules(&self) -> FxHashMap<Vec<u8>, ModuleSymbols> {
        let mut modules: FxHashMap<_, (Vec<Symbol>, u64)> = FxHashMap::default();
        for line in self.lines() {
            let Some(module) = line.module else { continue };
            let (symbols, first_code) = modules.entry(module).or_insert((Vec::new(), u64::MAX));
            symbols.extend(self.symbol(&line));
            if line.is_code() {
                *first_code = line.address.min(*first_code);
            }
        }
        let finish = |(name, (symbols, first_code)): (&[u8], _)| {
            let mut list = SymbolList::default();
            list.extend(symbols, self.0.clone());
            (name.to_vec(), ModuleSymbols { list, first_code })
        };
        modules.into_iter().map(finish).collect()
    }

    /// Writes the kernel's own symbols, moved so as not to tell where it is in memory.
    pub fn save(&self, path: &Path) -> io::Result<()> {
        const BASE: u64 = 0x1000;
        let own = || self.lines().filter(|line| line.module.is_none());
        let Some(start) = own().find(Line::is_code).map(|line| line.address) else { return Ok(()) };
        let partial = Partial::beside(path)?;
        let mut output = BufWriter::with_capacity(64 << 10, &partial.file);
        for line in own().filter(|line| line.address >= start) {
            write!(output, "{:x}", (line.address - start).saturating_add(BASE))?;
            for part in [&[b' ', line.kind, b' '], line.name, b"\n"] {
                output.write_all(part)?;
            }
        }
        output.into_inner()?;
        partial.publish(path)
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

    fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        let mut rest = &*self.0;
        let lines = std::iter::from_fn(move || {
            let line = rest;
            // `skip_until` searches with memchr, which is several times faster than `split`.
            let length =
                io::BufRead::skip_until(&mut rest, b'\n').ok().filter(|&length| length > 0)?;
            Some(line[..length].trim_ascii_end())
        });
        lines.filter_map(parse)
    }
}

/// `ADDRESS KIND NAME`, and for a module's symbol a tab and `[MODULE]`.
fn parse(line: &[u8]) -> Option<Line<'_>> {
    let (address, rest) = hex_prefix(line)?;
    let &[b' ', kind, b' ', ref rest @ ..] = rest else { return None };
    let (name, module) = match rest.strip_suffix(b"]") {
        Some(rest) => {
            let tab = rest.iter().position(|&byte| byte == b'\t')?;
            (&rest[..tab], Some(rest[tab..].strip_prefix(b"\t[")?))
        }
        None => (rest, None),
    };
    let is_wanted = matches!(kind.to_ascii_lowercase(), b't' | b'w' | b'd' | b'b');
    (is_wanted && address != 0 && *name.first()? != b'$').then_some(Line {
        address,
        kind,
        name,
        module,
    })
}

/// The hexadecimal number that starts `text`, and what follows it.
pub(super) fn hex_prefix(text: &[u8]) -> Option<(u64, &[u8])> {
    const VALUES: [u8; 256] = {
        let (mut values, mut byte) = ([u8::MAX; 256], 0);
        while byte < 128 {
            if let Some(digit) = (byte as u8 as char).to_digit(16) {
                values[byte] = digit as u8;
            }
            byte += 1;
        }
        values
    };
    let digits = text.iter().map(|&byte| VALUES[usize::from(byte)]).take_while(|&digit| digit < 16);
    let (value, count) =
        digits.fold((0, 0), |(value, count), digit| (value << 4 | u64::from(digit), count + 1));
    (1..=16).contains(&count).then(|| (value, &text[count..]))
}
