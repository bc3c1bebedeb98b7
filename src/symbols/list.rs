//! Symbols sorted by address, sized and chosen among as perf does.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;
use std::sync::OnceLock;

use super::demangle::Naming;
use super::table::Function;
use crate::binary::bytes::Bytes;

pub(super) const PAGE_SIZE: u64 = 4096;
/// How many smaller symbols, such as labels, may lie between an address and the start of the
/// function that holds it.
const MAX_NESTED: usize = 32;
const NAMES_PER_BLOCK: usize = 32;

/// In rising order of preference among aliases.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Binding {
    Weak,
    Local,
    Global,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Symbol {
    pub start: u64,
    pub size: u32,
    /// The offset of a name that ends with a NUL, or in lines of text with a tab or a newline.
    pub name: u32,
    /// Which of the list's string tables has the name.
    pub strings: u8,
    pub binding: Binding,
}

/// The alias that stands for an address.
struct ChosenAlias {
    size: u32,
    name: Box<str>,
}

type Block = Box<[OnceLock<ChosenAlias>]>;

#[derive(Default)]
pub(super) struct SymbolList {
    symbols: Vec<Symbol>,
    strings: Vec<Bytes>,
    /// `None` for names that are never mangled.
    naming: Option<Naming>,
    is_text: bool,
    /// Filled in on demand: few of a large file's functions are ever hit.
    chosen: Vec<OnceLock<Block>>,
}

impl SymbolList {
    pub fn demangling(naming: Naming) -> Self {
        Self { naming: Some(naming), ..Self::default() }
    }

    /// For names that are in lines of text.
    pub fn in_text() -> Self {
        Self { is_text: true, ..Self::default() }
    }

    /// Adds one table's symbols. One that has no size reaches to the next.
    pub fn extend(&mut self, mut symbols: Vec<Symbol>, strings: Bytes) {
        symbols.iter_mut().for_each(|symbol| symbol.strings = self.strings.len() as u8);
        self.strings.push(strings);
        if self.symbols.is_empty() {
            self.symbols = symbols;
        } else {
            self.symbols.append(&mut symbols);
        }
        self.symbols.shrink_to_fit();
        if !self.symbols.is_sorted_by_key(|symbol| symbol.start) {
            self.symbols.sort_by_key(|symbol| symbol.start);
        }
        let last =
            self.symbols.last().and_then(|last| last.start.checked_next_multiple_of(PAGE_SIZE));
        let mut next = last.map_or(u64::MAX, |page| page.saturating_add(PAGE_SIZE));
        for symbol in self.symbols.iter_mut().rev() {
            if symbol.size == 0 {
                symbol.size = u32::try_from(next - symbol.start).unwrap_or(PAGE_SIZE as u32);
            }
            next = symbol.start;
        }
        self.chosen.resize_with(self.symbols.len().div_ceil(NAMES_PER_BLOCK), OnceLock::new);
    }

    /// The innermost symbol that holds `address`.
    pub fn find(&self, address: u64) -> Option<Function<'_>> {
        self.innermost(address).map(|(start, chosen)| Function { name: &chosen.name, start })
    }

    /// The addresses of that symbol.
    pub fn extent(&self, address: u64) -> Option<Range<u64>> {
        self.innermost(address).map(|(start, it)| start..start.saturating_add(it.size.into()))
    }

    #[inline]
    fn innermost(&self, address: u64) -> Option<(u64, &ChosenAlias)> {
        let mut end = self.symbols.partition_point(|symbol| symbol.start <= address);
        for _ in 0..MAX_NESTED {
            let start = self.symbols[..end].last()?.start;
            let first = self.symbols[..end]
                .iter()
                .rposition(|symbol| symbol.start != start)
                .map_or(0, |before| before + 1);
            let aliases = &self.symbols[first..end];
            let holds = |size| address - start < u64::from(size);
            if aliases.iter().any(|alias| holds(alias.size)) {
                let new_block = || {
                    let length = NAMES_PER_BLOCK.min(self.symbols.len());
                    std::iter::repeat_with(OnceLock::new).take(length).collect()
                };
                let block = self.chosen[first / NAMES_PER_BLOCK].get_or_init(new_block);
                let chosen = block[first % NAMES_PER_BLOCK].get_or_init(|| self.choose(aliases));
                if holds(chosen.size) {
                    return Some((start, chosen));
                }
            }
            end = first;
        }
        None
    }

    /// The address of the symbol with this undemangled name.
    pub fn address_of(&self, name: &str) -> Option<u64> {
        self.symbols
            .iter()
            .find(|symbol| self.raw_name(symbol) == name.as_bytes())
            .map(|symbol| symbol.start)
    }

    /// Prefers a size, then the stronger binding, fewer leading underscores, the longer name,
    /// and the earlier entry.
    fn choose(&self, aliases: &[Symbol]) -> ChosenAlias {
        let named = aliases.iter().map(|alias| (alias, self.name(alias)));
        let best = named.min_by_key(|(alias, name)| {
            let underscores = name.bytes().take_while(|&byte| byte == b'_').count();
            (alias.size == 0, Reverse(alias.binding), underscores, Reverse(name.len()))
        });
        let (size, name) = best.map(|(alias, name)| (alias.size, name)).unwrap_or_default();
        ChosenAlias { size, name: name.into() }
    }

    fn name(&self, symbol: &Symbol) -> Cow<'_, str> {
        self.spell(self.raw_name(symbol))
    }

    /// A name from elsewhere, in the way of this list's own.
    pub fn spell<'a>(&self, raw: &'a [u8]) -> Cow<'a, str> {
        self.naming.map_or_else(|| String::from_utf8_lossy(raw), |naming| naming.spell(raw))
    }

    fn raw_name(&self, symbol: &Symbol) -> &[u8] {
        let rest = self.strings[usize::from(symbol.strings)]
            .get(symbol.name as usize..)
            .unwrap_or_default();
        let ends = |&byte: &u8| byte == 0 || self.is_text && matches!(byte, b'\t' | b'\n');
        rest.split(ends).next().unwrap_or_default()
    }
}
