//! The text of code addresses. Each thread makes that of a distinct address once.

use std::ops::Range;

use prec_kernel_abi::sample::StackEnd;
use rustc_hash::{FxHashMap, FxHashSet};

use super::fields::{Field, Fields};
use super::text::Text;
use crate::process::{Mapping, ObjectKind, Snapshot};
use crate::profile::{Address, Machine, Mode, Symbols, UNKNOWN};
use crate::symbols::Frame;
use crate::tracepoint::{Digits, KernelSymbols};

/// The cache starts again when it holds this much text, or this many addresses.
const MAX_TEXT: usize = 4 << 20;
const MAX_ADDRESSES: usize = 56 << 10;

/// An address, the version of its address space, and all else that its text depends on.
type Key = (u64, u64, u64);

/// How much of a call chain is printed.
#[derive(Clone, Copy)]
pub(crate) struct Depth {
    pub addresses: usize,
    /// Unless the user says, only unwound frames get their inlined functions, as in perf.
    pub inlines: Option<bool>,
}

/// Where an address is printed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// At the end of the sample's own line.
    Own,
    /// In a chain that the recording holds.
    Stored,
    /// In a chain that came from a copy of the stack.
    Unwound,
}

/// The sample that addresses are in.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub task: &'a Snapshot<'a>,
    pub mode: Mode,
    pub time: u64,
    pub fields: Fields,
}

impl<'a> Context<'a> {
    /// The mapping of an address that may be in either half of memory, whatever the sample's mode.
    pub fn mapping_of(&self, value: u64) -> Option<&'a Mapping> {
        let find = |mode| Address::exact(value, mode).mapping(self.task, self.mode).map(|it| &**it);
        find(Mode::User).or_else(|| find(Mode::Kernel))
    }
}

pub(super) struct Frames<'a> {
    symbols: Symbols<'a>,
    listed: &'a FxHashSet<&'a [u8]>,
    inlines: Option<bool>,
    known: FxHashMap<Key, Range<u32>>,
    texts: Vec<u8>,
}

impl<'a> Frames<'a> {
    /// `listed` has the paths in the recording's table of build ids.
    pub fn new(machine: &'a Machine, listed: &'a FxHashSet<&[u8]>, depth: Depth) -> Self {
        let (known, texts) = Default::default();
        Self { symbols: Symbols::new(machine), listed, inlines: depth.inlines, known, texts }
    }

    /// Appends whole lines for an address in a chain, and else the end of the sample's own line.
    #[inline]
    pub fn write(&mut self, address: Address, role: Role, at: &Context, out: &mut Vec<u8>) {
        let space = if address.mode == Mode::Kernel { at.task.kernel } else { at.task.user };
        let style = u64::from(at.fields.bits()) << 8
            | (at.mode as u64) << 5
            | (address.mode as u64) << 3
            | u64::from(address.is_return) << 2
            | role as u64;
        let key = (address.value, space.version(), style);
        match self.known.get(&key) {
            Some(text) => {
                out.extend_from_slice(&self.texts[text.start as usize..text.end as usize])
            }
            None => self.write_new(key, address, role, at, out),
        }
    }

    #[cold]
    fn write_new(
        &mut self,
        key: Key,
        address: Address,
        role: Role,
        at: &Context,
        out: &mut Vec<u8>,
    ) {
        let (start, mapping) = (out.len(), address.mapping(at.task, at.mode).map(|it| &**it));
        self.make(address, mapping, role, at, out);
        let is_named = at.fields.has(Field::Symbol) || at.fields.has(Field::SourceLine);
        if is_named && mapping.is_some_and(|it| self.symbols.change_over_time(&it.object)) {
            return;
        }
        if self.texts.len() > MAX_TEXT || self.known.len() >= MAX_ADDRESSES {
            self.texts.clear();
            self.known.clear();
        }
        let first = self.texts.len() as u32;
        self.texts.extend_from_slice(&out[start..]);
        self.known.insert(key, first..self.texts.len() as u32);
    }

    fn make(
        &mut self,
        address: Address,
        mapping: Option<&Mapping>,
        role: Role,
        at: &Context,
        out: &mut Vec<u8>,
    ) {
        let (value, has) = (address.value, |field| at.fields.has(field));
        let in_chain = role != Role::Own;
        // In a chain, perf shows user code as an offset in its file.
        let in_file = mapping.filter(|_| in_chain && address.mode == Mode::User);
        let shown = Digits::hex(in_file.map_or(value, |mapping| mapping.offset_of(value)));
        let inlines =
            self.inlines.unwrap_or(role == Role::Unwound) && in_chain && has(Field::Symbol);
        // The byte before a return address is in the call.
        let place = value.wrapping_sub((inlines && address.is_return).into());
        let with_source = mapping.filter(|_| inlines || has(Field::SourceLine));
        let source = with_source.map_or(Vec::new(), |it| self.symbols.frames(it, place, at.time));
        let named = mapping.filter(|_| inlines);
        let holder = named.and_then(|it| self.symbols.function(it, value, at.time));
        // perf prefers the source's name to that of a clone or an alias, and calls it inlined.
        let is_renamed = |outer: &Frame| {
            outer.name.as_deref().zip(holder.as_ref()).is_some_and(|(name, it)| name != it.name)
        };
        let has_own_line = role != Role::Unwound || !source.last().is_some_and(is_renamed);
        let (own, inlined) = match source.split_last() {
            _ if !has_own_line => (None, &source[..]),
            Some((outer, inlined)) if inlines => (Some(outer), inlined),
            _ => (source.first(), &[][..]),
        };
        for frame in inlined {
            out.add("\t").right(16, &shown).add(" ").name(frame.name.as_deref().unwrap_or(UNKNOWN));
            if let Some(holder) = holder.as_ref().filter(|_| has(Field::Offset)) {
                out.add("+").hex(value.wrapping_sub(holder.start));
            }
            if has(Field::SourceLine) {
                write_source_line(Some(frame), value, mapping, out);
            }
            out.add(" (inlined)\n");
        }
        if !has_own_line {
            return;
        }
        out.add(if in_chain { "\t" } else { " " }).right(16, &shown);
        self.write_names(value, mapping, at, out);
        if has(Field::SourceLine) {
            write_source_line(own, value, mapping, out);
        }
        out.extend(in_chain.then_some(b'\n'));
    }

    /// Appends ` function+0x10 (binary)`, or the part of it that the fields ask for.
    pub fn write_names(
        &mut self,
        address: u64,
        mapping: Option<&Mapping>,
        at: &Context,
        out: &mut Vec<u8>,
    ) {
        if at.fields.has(Field::Symbol) {
            let with_offset = at.fields.has(Field::Offset);
            self.write_function(address, mapping, at.time, with_offset, out.add(" "));
        }
        if at.fields.has(Field::Dso) {
            self.write_binary(mapping, out.add(" "));
        }
    }

    pub fn write_function(
        &mut self,
        address: u64,
        mapping: Option<&Mapping>,
        time: u64,
        with_offset: bool,
        out: &mut Vec<u8>,
    ) {
        match mapping.and_then(|mapping| self.symbols.function(mapping, address, time)) {
            Some(it) if with_offset => {
                out.name(it.name).add("+").hex(address.wrapping_sub(it.start))
            }
            Some(it) => out.name(it.name),
            None => out.add(StackEnd::of(address).map_or(UNKNOWN, StackEnd::name)),
        };
    }

    /// In parentheses.
    pub fn write_binary(&self, mapping: Option<&Mapping>, out: &mut Vec<u8>) {
        out.add("(");
        match mapping.map(|mapping| &mapping.object) {
            // perf has a module's path only from the table of build ids.
            Some(it) if it.kind == ObjectKind::Module && !self.listed.contains(&*it.path) => {
                out.name(it.short_name())
            }
            Some(object) => out.name(object.long_name()),
            None => out.add(UNKNOWN),
        };
        out.add(")");
    }

    /// Names addresses in a tracepoint's fields.
    pub fn kernel<'s>(&'s mut self, at: &'s Context) -> impl KernelSymbols + use<'s, 'a> {
        Kernel { symbols: &mut self.symbols, at }
    }
}

struct Kernel<'s, 'a> {
    symbols: &'s mut Symbols<'a>,
    at: &'s Context<'s>,
}

impl KernelSymbols for Kernel<'_, '_> {
    fn function(&mut self, address: u64) -> Option<(&str, u64)> {
        let mapping = self.at.task.kernel.find(address)?;
        self.symbols.function(mapping, address, self.at.time).map(|it| (it.name, it.start))
    }
}

fn write_source_line(
    frame: Option<&Frame>,
    address: u64,
    mapping: Option<&Mapping>,
    out: &mut Vec<u8>,
) {
    if let Some(Frame { file: Some(path), line, .. }) = frame {
        let file = path.rsplit('/').next().unwrap_or(path);
        out.add("\n  ").name(file).add(":").number(line.unwrap_or(0));
    } else if let Some(mapping) = mapping {
        let offset = Digits::hex(mapping.offset_of(address));
        out.add("\n  ").name(mapping.object.short_name()).add("[").add(&*offset).add("]");
    }
}
