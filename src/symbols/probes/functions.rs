//! A binary's functions, and which of them a name stands for.

use std::collections::{BTreeMap, BTreeSet};

use object::read::elf::{ElfFile64, Sym};
use object::{Endianness, elf};

use crate::binary::elf::Elf;
use crate::binary::go::GoTable;
use crate::error::{Error, ErrorKind, Result};
use crate::escape::printable;
use crate::symbols::demangle::Naming;
use crate::symbols::short::short_name;

/// The suffixes of whole copies of a function, each of which takes some of its calls. A `.cold` or
/// a `.part` is only a piece.
const COPIES: [&str; 7] = ["constprop", "isra", "llvm", "lto_priv", "localalias", "__uniq", "abi0"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct FunctionSymbol {
    /// As the table has it, without a version.
    pub raw: String,
    pub address: u64,
    /// An IFUNC's address is that of the code that chooses the real function.
    pub is_indirect: bool,
    pub version: Option<String>,
    /// Only programs that were linked against an older library call it.
    pub is_old: bool,
}

impl FunctionSymbol {
    /// `None` for a piece of a function.
    pub fn stem(&self) -> Option<&str> {
        let mut stem = &*self.raw;
        while let Some((before, last)) = stem.rsplit_once('.') {
            let is_number = last.bytes().all(|it| it.is_ascii_digit());
            match before.rsplit_once('.').filter(|_| is_number).unwrap_or((before, last)) {
                (_, "cold" | "part") => return None,
                (shorter, suffix) if COPIES.contains(&suffix) => stem = shorter,
                _ => break,
            }
        }
        Some(stem)
    }

    /// The name that stands for this function, and for its copies.
    pub fn full_name(&self) -> String {
        let Some(stem) = self.stem() else { return self.raw.clone() };
        let (plain, signed) = (spell(stem, false), spell(stem, true));
        // Rust's signature is a hash, which nobody types.
        let name = if signed.contains('(') { signed } else { plain };
        match &self.version {
            Some(version) if self.is_old => format!("{name}@{version}"),
            _ => name,
        }
    }

    /// `name` has no spaces. `word` is a part of it that mangling leaves as it is.
    fn is_called(&self, name: &str, word: &str) -> bool {
        let is_spelt = |stem: &str| {
            if !stem.starts_with("_Z") && !stem.starts_with("_R") || !stem.contains(word) {
                return false;
            }
            let plain = spell(stem, false);
            let untagged: String = (plain.split("[abi:").enumerate())
                .map(|(at, part)| part.split_once(']').filter(|_| at > 0).map_or(part, |it| it.1))
                .collect();
            let spellings = [&*plain, &untagged, &short_name(&untagged), &spell(stem, true)];
            spellings.iter().any(|it| it.replace(' ', "") == name)
        };
        self.raw == name || self.stem().is_some_and(|stem| stem == name || is_spelt(stem))
    }
}

fn spell(raw: &str, has_signatures: bool) -> String {
    Naming { has_signatures, ..Naming::default() }.spell(raw.as_bytes()).into_owned()
}

/// The functions that `binary` exports, with those of `full`, which has its symbol table.
pub(super) fn all(binary: &Elf, full: Option<&Elf>) -> Vec<FunctionSymbol> {
    let mut functions = read_table(binary, elf::SHT_DYNSYM).unwrap_or_default();
    let exported: BTreeSet<_> = functions.iter().map(|it| (it.raw.clone(), it.address)).collect();
    let own = full.and_then(|full| read_table(full, elf::SHT_SYMTAB)).unwrap_or_default();
    functions
        .extend(own.into_iter().filter(|it| !exported.contains(&(it.raw.clone(), it.address))));
    if let (None, Some(Ok(go))) = (full, GoTable::of(binary)) {
        functions.extend(go.table().functions().filter_map(|function| {
            let (raw, address) =
                (String::from_utf8_lossy(function.name()?), function.addresses.start);
            let raw = raw.into_owned();
            Some(FunctionSymbol { raw, address, is_indirect: false, version: None, is_old: false })
        }));
    }
    functions
}

fn read_table(elf: &Elf, kind: elf::SectionType) -> Option<Vec<FunctionSymbol>> {
    let file = ElfFile64::<Endianness>::parse(&*elf.bytes).ok()?;
    let (endian, sections) = (file.endian(), file.elf_section_table());
    let table = sections.symbols(endian, file.data(), kind).ok()?;
    let versions = sections.versions(endian, file.data()).ok().flatten();
    let versions = versions.filter(|_| kind == elf::SHT_DYNSYM).unwrap_or_default();
    let functions = table.enumerate().filter_map(|(index, entry)| {
        let is_indirect = entry.st_type() == elf::STT_GNU_IFUNC;
        if entry.is_undefined(endian) || entry.st_type() != elf::STT_FUNC && !is_indirect {
            return None;
        }
        let name = String::from_utf8_lossy(table.symbol_name(endian, entry).ok()?);
        let index = versions.version_index(endian, index);
        let version = versions.version(index.index()).ok().flatten();
        let version = version.map(|it| String::from_utf8_lossy(it.name()).into_owned());
        // A full table has the version in the name, after `@@` if it is the current one.
        let (raw, version, is_old) = match name.split_once('@') {
            Some((raw, it)) => (raw, Some(it.trim_start_matches('@').into()), !it.starts_with('@')),
            None => (&*name, version, index.is_hidden()),
        };
        let (raw, address) = (raw.to_owned(), entry.st_value(endian));
        Some(FunctionSymbol { raw, address, is_indirect, version, is_old })
    });
    Some(functions.collect())
}

/// The functions that `typed` stands for, of which no call reaches two.
pub(super) fn called<'a>(
    typed: &str,
    functions: &'a [FunctionSymbol],
    notices: &mut Vec<String>,
) -> Result<Vec<&'a FunctionSymbol>> {
    let (name, version) = match typed.split_once('@') {
        Some((name, version)) => (name, Some(version.trim_start_matches('@'))),
        None => (typed, None),
    };
    let (word, squeezed) = (mangled_word(name), name.replace(' ', ""));
    let mut found: Vec<_> = functions.iter().filter(|it| it.is_called(&squeezed, word)).collect();
    let name = printable(name);
    if version.is_some() {
        found.retain(|it| it.version.as_deref() == version);
    } else if found.iter().any(|it| !it.is_old) {
        // An old version often calls the current one.
        let old: Vec<_> = found.extract_if(.., |it| it.is_old).collect();
        let apart = old.iter().filter(|old| found.iter().all(|it| it.address != old.address));
        notices.extend(apart.map(|old| {
            let other = printable(&old.full_name()).into_owned();
            format!("programs that were linked long ago call {other}, which is not probed")
        }));
    }
    if found.iter().any(|it| it.is_indirect) {
        let cause =
            format!("{name} is an IFUNC: each program chooses one of several functions for it");
        return Err(Error::new(ErrorKind::Unsupported, cause).remedy(format!(
            "probe the one that runs, which a profile shows and `prec list BINARY {name}` lists; its name may need the debug symbols"
        )));
    }
    check_variants(&name, &found)?;
    Ok(found)
}

/// C++ makes several functions of a constructor or a destructor, and one may call another.
fn check_variants(name: &str, found: &[&FunctionSymbol]) -> Result<()> {
    let mut by_signature = BTreeMap::<_, BTreeMap<_, _>>::new();
    for function in found {
        if let Some(stem) = function.stem().filter(|stem| stem.starts_with("_Z")) {
            by_signature.entry(spell(stem, true)).or_default().insert(function.address, stem);
        }
    }
    let stems = by_signature.into_values().map(|it| it.into_values().collect::<BTreeSet<_>>());
    let Some(stems) = stems.into_iter().find(|stems| stems.len() > 1) else { return Ok(()) };
    let cause = format!("{name} has variants that may call each other, and would count twice");
    let stems: Vec<_> = stems.into_iter().map(printable).collect();
    Err(Error::usage(cause).remedy(format!("name one of {}", stems.join(", "))))
}

/// Demangling every name of a large binary takes seconds, and a function's own name is in the
/// mangled one, unless it is an operator or the standard library abbreviates it.
fn mangled_word(name: &str) -> &str {
    let is_plain = !name.contains(['<', '{', '[', '$']) && !name.contains("operator");
    let last = name.split('(').next().and_then(|it| it.rsplit("::").next());
    last.filter(|_| is_plain && !name.starts_with("std::"))
        .unwrap_or_default()
        .trim_matches(['~', ' '])
}
