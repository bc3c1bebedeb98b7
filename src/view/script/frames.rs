//! The text of code addresses. Each thread makes that of a distinct address once.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::fields::{Field, Fields};
use super::text::Text;
use crate::process::{Mapping, ObjectKind};
use crate::sample::{Address, Machine, Mode, Sample, StackFrame, Symbols, UNKNOWN};
use crate::symbols::Frame;
use crate::tracepoint::Digits;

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

/// The sample that addresses are in, and what is printed of it.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub sample: &'a Sample<'a, 'a>,
    pub fields: Fields,
}

pub(super) struct Frames<'a> {
    pub symbols: Symbols<'a>,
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
    /// Gives false if the text holds only for this sample's time.
    #[inline]
    pub fn write(&mut self, address: Address, role: Role, at: &Context, out: &mut Vec<u8>) -> bool {
        let style = u64::from(at.fields.bits()) << 8
            | (at.sample.mode as u64) << 5
            | (address.mode as u64) << 3
            | u64::from(address.is_return) << 2
            | role as u64;
        let key = (address.value, at.sample.version_of(address), style);
        match self.known.get(&key) {
            Some(text) => {
                out.extend_from_slice(&self.texts[text.start as usize..text.end as usize]);
                true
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
    ) -> bool {
        let start = out.len();
        if !self.make(address, role, at, out) {
            return false;
        }
        if self.texts.len() > MAX_TEXT || self.known.len() >= MAX_ADDRESSES {
            self.texts.clear();
            self.known.clear();
        }
        let first = self.texts.len() as u32;
        self.texts.extend_from_slice(&out[start..]);
        self.known.insert(key, first..self.texts.len() as u32);
        true
    }

    fn make(&mut self, address: Address, role: Role, at: &Context, out: &mut Vec<u8>) -> bool {
        let (value, time, has) = (address.value, at.sample.time(), |field| at.fields.has(field));
        let in_chain = role != Role::Own;
        let inlines =
            self.inlines.unwrap_or(role == Role::Unwound) && in_chain && has(Field::Symbol);
        // perf looks for the call before a return address only to find inlined functions.
        let frame = at.sample.frame(Address { is_return: address.is_return && inlines, ..address });
        let mapping = frame.mapping();
        let is_named = has(Field::Symbol) || has(Field::SourceLine);
        let is_lasting = !is_named || !self.symbols.changes_over_time(frame);
        // In a chain, perf shows user code as an offset in its file.
        let in_file = mapping.filter(|_| in_chain && address.mode == Mode::User);
        let shown = Digits::hex(in_file.map_or(value, |mapping| mapping.offset_of(value)));
        let has_source = inlines || has(Field::SourceLine);
        let source = if has_source { self.symbols.source(frame, time) } else { Vec::new() };
        let named = mapping.filter(|_| inlines);
        let holder = named.and_then(|it| self.symbols.function(it, value, time));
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
            return is_lasting;
        }
        out.add(if in_chain { "\t" } else { " " }).right(16, &shown);
        self.write_names(frame, at, out);
        if has(Field::SourceLine) {
            write_source_line(own, value, mapping, out);
        }
        out.extend(in_chain.then_some(b'\n'));
        is_lasting
    }

    /// Appends ` function+0x10 (binary)`, or the part of it that the fields ask for.
    pub fn write_names(&mut self, frame: StackFrame, at: &Context, out: &mut Vec<u8>) {
        if at.fields.has(Field::Symbol) {
            self.write_function(frame, at, at.fields.has(Field::Offset), out.add(" "));
        }
        if at.fields.has(Field::Dso) {
            self.write_binary(frame.mapping(), out.add(" "));
        }
    }

    pub fn write_function(
        &mut self,
        frame: StackFrame,
        at: &Context,
        with_offset: bool,
        out: &mut Vec<u8>,
    ) {
        let (address, time) = (frame.address().value, at.sample.time());
        let Some(mapping) = frame.mapping() else {
            out.name(self.symbols.name(frame, time).unwrap_or(UNKNOWN));
            return;
        };
        // Unlike a report, perf's text names a return address itself, and not the call before it.
        match self.symbols.function(mapping, address, time) {
            Some(it) if with_offset => {
                out.name(it.name).add("+").hex(address.wrapping_sub(it.start))
            }
            Some(it) => out.name(it.name),
            None => out.add(UNKNOWN),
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
