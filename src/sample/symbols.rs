//! Naming frames.

use std::sync::Arc;

use object::{Architecture, Object as _};
use rustc_hash::FxHashMap;

use super::frame::StackFrame;
use super::machine::Machine;
use crate::binary::bytes::Bytes;
use crate::process::{AddressSpace, Mapping, Object, ObjectKind};
use crate::symbols::{self, Function, Table};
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
            StackFrame::Native(address, mapping) | StackFrame::Jit(address, mapping) => {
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
        let Some(table) = self.table(&mapping.object) else {
            let name = str::from_utf8(&mapping.object.path).ok()?;
            return Some(Function { name, start: mapping.start });
        };
        let position = position(mapping, address);
        let Function { name, start } = table.function(position, time)?;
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
            Some(self.table(&mapping.object)?.frames(position, time))
        });
        frames.unwrap_or_default()
    }

    /// Whether a JIT reused addresses around a frame, so that its name depends on the time.
    pub fn changes_over_time(&mut self, frame: StackFrame) -> bool {
        matches!(frame, StackFrame::Jit(_, mapping)
            if self.table(&mapping.object).is_some_and(Table::changes_over_time))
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

    fn table(&mut self, object: &Object) -> Option<&Table> {
        self.tables.entry(object.id).or_insert_with(|| self.machine.table(object)).as_deref()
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
