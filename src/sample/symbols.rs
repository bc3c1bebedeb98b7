//! Naming frames.

use std::sync::Arc;

use object::{Architecture, Object as _};
use rustc_hash::FxHashMap;

use super::frame::StackFrame;
use super::machine::Machine;
use crate::binary::bytes::Bytes;
use crate::process::{AddressSpace, Mapping, Object, ObjectKind};
use crate::symbols::{self, Function, SharedFrames, Table};
use crate::tracepoint::KernelSymbols;

/// One thread's way to name addresses, which takes no lock once it has seen their object.
pub(crate) struct Symbols<'a> {
    machine: &'a Machine,
    tables: FxHashMap<u64, Option<Arc<Table>>>,
    code: FxHashMap<u64, Option<Bytes>>,
}

impl<'a> Symbols<'a> {
    pub fn new(machine: &'a Machine) -> Self {
        Self { machine, tables: FxHashMap::default(), code: FxHashMap::default() }
    }

    /// What a frame is called. A caller has the name of the function that made the call.
    pub fn name<'s>(&'s mut self, frame: StackFrame<'s>, time: u64) -> Option<&'s str> {
        match frame {
            StackFrame::Native(address, mapping)
            | StackFrame::Jit(address, mapping)
            | StackFrame::Interpreted(address, mapping) => {
                Some(self.function(mapping, address.instruction(), time)?.name)
            }
            StackFrame::Unmapped(_) => None,
            StackFrame::End(_, reason) => Some(reason.name()),
        }
    }

    /// The function that holds `address` at `time`. Its `start` is an address too.
    pub fn function<'s>(
        &'s mut self,
        mapping: &'s Mapping,
        address: u64,
        time: u64,
    ) -> Option<Function<'s>> {
        let (names, object) = (&self.machine.processes.names, &*mapping.object);
        let position = position(mapping, address);
        let Function { name, start } = match self.table(object) {
            Some(table) => table.function(position, time)?,
            None if object.kind == ObjectKind::Generated && object.language().is_none() => {
                let name = str::from_utf8(&object.path).ok()?;
                return Some(Function { name, start: mapping.start });
            }
            None => names
                .at(object, position, time)
                .map(|(it, start)| Function { name: &it.function, start })?,
        };
        Some(Function { name, start: address.wrapping_sub(position.wrapping_sub(start)) })
    }

    /// The address at which the function around `address` starts, even if it has no symbol.
    pub(super) fn start(&mut self, mapping: &Mapping, address: u64, time: u64) -> Option<u64> {
        let named = self.function(mapping, address, time).map(|function| function.start);
        named.or_else(|| {
            let position = position(mapping, address);
            let start = self.table(&mapping.object)?.nameless_start(position)?;
            Some(address.wrapping_sub(position - start))
        })
    }

    /// For a frame that has no name: the offset at which its function starts, if that is known.
    pub fn nameless_start(&mut self, frame: StackFrame) -> Option<u64> {
        let mapping = frame.mapping()?;
        self.table(&mapping.object)?
            .nameless_start(position(mapping, frame.address().instruction()))
    }

    /// The functions that were inlined at a frame, innermost first, and then its own, with lines.
    pub fn source(&mut self, frame: StackFrame, time: u64) -> Vec<symbols::Frame> {
        let frames = frame.mapping().and_then(|mapping| {
            let position = position(mapping, frame.address().instruction());
            if let Some(table) = self.table(&mapping.object) {
                return Some(table.frames(position, time));
            }
            let (stored, _) = self.machine.processes.names.at(&mapping.object, position, time)?;
            let file = Some(stored.file.to_string()).filter(|file| !file.is_empty())?;
            let (name, line) =
                (Some(stored.function.to_string()), Some(stored.line).filter(|&it| it > 0));
            Some(vec![symbols::Frame { name, file: Some(file), line }])
        });
        frames.unwrap_or_default()
    }

    /// [`Table::sweep`], for frames of one object.
    pub fn sweep(&mut self, frames: &[StackFrame], with_lines: bool) -> Vec<Option<SharedFrames>> {
        let position = |it: &StackFrame| Some(position(it.mapping()?, it.address().instruction()));
        let mut sweep = || {
            let table = self.table(&frames.first()?.mapping()?.object)?;
            Some(table.sweep(&frames.iter().map(position).collect::<Option<Vec<_>>>()?, with_lines))
        };
        sweep().unwrap_or_else(|| vec![None; frames.len()])
    }

    /// Whether a JIT reused addresses around a frame, so that its name depends on the time.
    pub fn changes_over_time(&mut self, frame: StackFrame) -> bool {
        matches!(frame, StackFrame::Jit(_, mapping)
            if self.machine.processes.names.changes_over_time(&mapping.object)
                || self.table(&mapping.object).is_some_and(Table::changes_over_time))
    }

    /// Names the addresses in a tracepoint's fields. `space` is the kernel's.
    pub fn in_kernel<'s>(
        &'s mut self,
        space: &'s AddressSpace,
    ) -> impl KernelSymbols + use<'s, 'a> {
        InKernel { symbols: self, space }
    }

    /// The bytes of an object's file, if it is there and holds x86 code.
    pub(super) fn x86_code(&mut self, object: &Object) -> Option<Bytes> {
        let load = || {
            let elf =
                (object.kind == ObjectKind::File).then(|| self.machine.binary(object))?.ok()?.elf;
            let is_x86 =
                matches!(elf.parse()?.architecture(), Architecture::X86_64 | Architecture::I386);
            is_x86.then_some(elf.bytes)
        };
        self.code.entry(object.id).or_insert_with(load).clone()
    }

    /// Gives `None` also where the recording's own names stand in for it.
    fn table(&mut self, object: &Object) -> Option<&Table> {
        let load =
            || (!self.machine.has_only_stored_names(object)).then(|| self.machine.table(object))?;
        self.tables.entry(object.id).or_insert_with(load).as_deref()
    }
}

fn position(mapping: &Mapping, address: u64) -> u64 {
    if mapping.object.kind == ObjectKind::Module { address } else { mapping.offset_of(address) }
}

struct InKernel<'s, 'm> {
    symbols: &'s mut Symbols<'m>,
    space: &'s AddressSpace,
}

impl KernelSymbols for InKernel<'_, '_> {
    fn function(&mut self, address: u64) -> Option<(&str, u64)> {
        let function = self.symbols.function(self.space.find(address)?, address, u64::MAX)?;
        Some((function.name, function.start))
    }
}
