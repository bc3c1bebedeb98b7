//! What an interpreter's binary says of itself. Its exported symbols are enough.

use std::ops::Range;

use object::elf::Sym64;
use object::{LittleEndian, Object, ObjectSegment, pod};
use prec_kernel_abi::until_nul;

use super::layout::Layout;
use crate::binary::elf::Elf;

/// Its addresses are those in the process.
pub(super) struct Interpreter {
    pub layout: Layout,
    pub runtime: u64,
    /// The function that runs bytecode, without the parts that a compiler has moved away.
    pub evaluator: Range<u64>,
    pub code: Range<u64>,
}

const NAMES: [&str; 8] = [
    "_PyRuntime",
    "_PyEval_EvalFrameDefault",
    "Py_IsInitialized",
    // These came with 3.11, 3.10 and 3.9.
    "Py_Version",
    "Py_NewRef",
    "PyCMethod_New",
    // Only debug builds and free-threaded builds have these.
    "_Py_NegativeRefcount",
    "_Py_DecRefShared",
];

impl Interpreter {
    /// Gives nothing for a file that holds no interpreter. An error says what it is instead.
    pub fn of(elf: &Elf, bias: u64, code: Range<u64>) -> Option<Result<Self, String>> {
        let file = elf.parse().filter(|it| it.is_64())?;
        let [runtime, evaluator, api, version, new_in_10, new_in_9, debug, free_threaded] =
            symbols(elf);
        api?;
        let word = |address: u64| {
            let bytes = file.segments().find_map(|it| it.data_range(address, 8).ok()?)?;
            Some(u64::from_ne_bytes(*bytes.first_chunk()?))
        };
        let version = (version.and_then(|it| word(it.start)))
            .or(new_in_10.map(|_| 0x030a_00f0))
            .or(new_in_9.map(|_| 0x0309_00f0));
        let Some(((version, runtime), evaluator)) = version.zip(runtime).zip(evaluator) else {
            return Some(Err("older than 3.9, or not CPython".to_owned()));
        };
        let [release, _, minor, major, ..] = version.to_le_bytes();
        let kind = match (debug, free_threaded) {
            (Some(_), _) => "a debug build of ",
            (_, Some(_)) => "a free-threaded build of ",
            _ if release != 0xf0 => "a prerelease of ",
            _ => "",
        };
        let layout = Layout::of(minor, |offset| word(runtime.start.wrapping_add(offset)));
        let layout = layout.filter(|_| major == 3 && kind.is_empty());
        let interpreter = layout.map(|layout| Self {
            layout,
            runtime: runtime.start.wrapping_add(bias),
            evaluator: evaluator.start.wrapping_add(bias)..evaluator.end.wrapping_add(bias),
            code,
        });
        Some(interpreter.ok_or_else(|| format!("{kind}CPython {major}.{minor}")))
    }
}

/// A program that is linked with no libraries exports nothing, but may have a table of symbols.
fn symbols(elf: &Elf) -> [Option<Range<u64>>; NAMES.len()] {
    let mut found = [const { None }; NAMES.len()];
    for (table, strings) in [(".dynsym", ".dynstr"), (".symtab", ".strtab")] {
        let Some((table, strings)) = elf.section(table).zip(elf.section(strings)) else { continue };
        let entries = pod::slice_from_all_bytes::<Sym64<LittleEndian>>(&table).unwrap_or_default();
        for entry in entries.iter().filter(|it| it.st_size.get(LittleEndian) > 0) {
            let name = strings.get(entry.st_name.get(LittleEndian) as usize..).unwrap_or_default();
            let name = until_nul(&name[..name.len().min(32)]);
            if let Some(index) = NAMES.iter().position(|it| it.as_bytes() == name) {
                let start = entry.st_value.get(LittleEndian);
                found[index] = Some(start..start.saturating_add(entry.st_size.get(LittleEndian)));
            }
        }
        if found[0].is_some() {
            break;
        }
    }
    found
}
