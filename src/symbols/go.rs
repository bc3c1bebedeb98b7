//! Names, lines and inlined calls from a Go program's own table.

use super::list::{Binding, Symbol, SymbolList};
use super::table::Frame;
use crate::binary::elf::Elf;
use crate::binary::finder::Finder;
use crate::binary::go::{Call, GoTable, Unusable};
use crate::escape::printable_path;
use crate::{Error, ErrorKind};

/// Adds the functions of a Go program that has no symbols, or says why it cannot.
pub(super) fn add_symbols(list: &mut SymbolList, finder: &Finder, elf: &Elf) -> bool {
    let reason = match GoTable::of(elf) {
        None => return false,
        Some(Ok(go)) => {
            let symbols = go.table().functions().filter_map(|function| {
                let (start, end) = (function.addresses.start, function.addresses.end);
                let (size, name) = ((end - start) as u32, function.name_offset()?);
                Some(Symbol { start, size, name, strings: 0, binding: Binding::Global })
            });
            list.extend(symbols.collect(), go.names());
            return true;
        }
        Some(Err(Unusable::Old)) => "is from a Go before 1.18",
        Some(Err(Unusable::Unknown)) => "is damaged, or of a format that prec does not know",
    };
    let path = printable_path(&elf.path);
    let cause = format!("no symbols for {path}: it is stripped, and its .gopclntab {reason}");
    let warning = Error::new(ErrorKind::NotFound, cause).remedy("build it without -ldflags=-s");
    finder.notices.add(path.to_string(), warning);
    false
}

pub(super) fn frames(go: &GoTable, address: u64) -> Option<Vec<Frame>> {
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    let frame = |Call { inlined, file, line }| Frame {
        name: inlined.map(text),
        file: file.map(text),
        line,
    };
    let calls = go.table().function_at(address)?.calls(address)?;
    // C that Go's linker took in has a name there, and no more.
    calls[0].line.is_some().then(|| calls.into_iter().map(frame).collect())
}
