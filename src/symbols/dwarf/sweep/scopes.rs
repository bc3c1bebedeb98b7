//! The functions and inlined calls of one unit that hold wanted addresses.

use std::ops::Range;

use gimli::constants::{
    DW_AT_call_file, DW_AT_call_line, DW_AT_low_pc, DW_AT_ranges, DW_AT_sibling,
    DW_TAG_inlined_subroutine, DW_TAG_subprogram,
};
use gimli::{
    Abbreviation, AttributeValue, DebuggingInformationEntry, EntriesRaw, Result, UnitOffset,
    UnitRef,
};

use crate::symbols::dwarf::reader::Reader;

type Entry<'a> = DebuggingInformationEntry<Reader<'a>>;

#[derive(Clone)]
pub(in crate::symbols) struct Wanted {
    pub address: u64,
    /// The addresses of its symbol, or none. Code that the linker dropped can overlap live code,
    /// so only a function with these very bounds counts.
    pub function: Range<u64>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct SourcePlace {
    /// An index into the unit's files.
    pub file: Option<u64>,
    pub line: Option<u32>,
}

/// A function, or an inlined call.
pub(super) struct Scope {
    pub entry: UnitOffset,
    /// The scope that it was inlined into, and where.
    pub caller: Option<usize>,
    pub call: SourcePlace,
}

pub(super) struct Scopes {
    pub list: Vec<Scope>,
    /// By address.
    pub innermost: Vec<Option<usize>>,
    /// By address: whether any function holds it, even one with other bounds than its symbol.
    pub is_in_code: Vec<bool>,
}

impl Scopes {
    pub fn find(unit: UnitRef<Reader>, wanted: &[Wanted]) -> Result<Self> {
        let (innermost, is_in_code) = (vec![None; wanted.len()], vec![false; wanted.len()]);
        let mut this = Self { list: Vec::new(), innermost, is_in_code };
        // Most of a unit is types, in which GCC puts little code but lambdas.
        if this.walk(unit, wanted, true)? {
            this.walk(unit, wanted, false)?;
        }
        Ok(this)
    }

    /// In a hurry, it jumps over all that it can outside wanted functions. Gives true if it may
    /// have missed one that way.
    fn walk(&mut self, unit: UnitRef<Reader>, wanted: &[Wanted], hurries: bool) -> Result<bool> {
        let mut missing = self.innermost.iter().filter(|it| it.is_none()).count();
        let (mut entries, mut base_depth, mut has_jumped) = (unit.entries_raw(None)?, 0, false);
        // The depths of the code around the next entry, each with its scope if that is wanted.
        let mut around: Vec<(isize, Option<usize>)> = Vec::new();
        let mut entry = Entry::default();
        while !entries.is_empty() {
            let (depth, offset) = (base_depth + entries.next_depth(), entries.next_offset());
            let Some(shape) = entries.read_abbreviation()? else { continue };
            while around.pop_if(|(outer, _)| *outer >= depth).is_some() {}
            if missing == 0 && around.is_empty() {
                return Ok(false);
            }
            let outer = around.last().and_then(|(_, scope)| *scope);
            let is_call = outer.is_some() && shape.tag() == DW_TAG_inlined_subroutine;
            let sibling = if (is_call || shape.tag() == DW_TAG_subprogram) && has_code(shape) {
                entries.read_attributes(shape.attributes(), &mut entry.attrs)?;
                entry.offset = offset;
                let held = self.enter(unit, &entry, outer.filter(|_| is_call), wanted)?;
                missing -= if is_call { 0 } else { held };
                around.push((depth, (held > 0).then(|| self.list.len() - 1)));
                entry.attr_value(DW_AT_sibling).filter(|_| held == 0 && hurries)
            } else if hurries && outer.is_none() && shape.has_children() {
                read_sibling(&mut entries, shape)?
            } else {
                entries.skip_attributes(shape.attributes())?;
                None
            };
            if let Some(AttributeValue::UnitRef(next)) = sibling
                && next > entries.next_offset()
            {
                (entries, base_depth, has_jumped) = (unit.entries_raw(Some(next))?, depth, true);
            }
        }
        Ok(has_jumped && missing > 0)
    }

    /// Makes an entry the innermost scope of its addresses, and gives their number.
    fn enter<'a>(
        &mut self,
        unit: UnitRef<Reader<'a>>,
        entry: &Entry<'a>,
        caller: Option<usize>,
        wanted: &[Wanted],
    ) -> Result<usize> {
        let mut held = 0;
        for range in unit.die_ranges(entry)? {
            let range = range.map(|it| it.begin..it.end)?;
            let first = wanted.partition_point(|it| it.address < range.start);
            let inside = wanted[first..].iter().take_while(|it| it.address < range.end);
            let states = self.innermost[first..].iter_mut().zip(&mut self.is_in_code[first..]);
            for (it, (innermost, is_in_code)) in inside.zip(states) {
                *is_in_code = true;
                if *innermost == caller && (caller.is_some() || it.function == range) {
                    *innermost = Some(self.list.len());
                    held += 1;
                }
            }
        }
        if held > 0 {
            let number = |name| entry.attr(name).and_then(|it| it.udata_value());
            let call = SourcePlace {
                // Before version 5, the files count from one.
                file: number(DW_AT_call_file).filter(|&it| it > 0 || unit.header.version() >= 5),
                line: number(DW_AT_call_line).map(|it| it as u32).filter(|&it| it > 0),
            };
            self.list.push(Scope { entry: entry.offset, caller, call });
        }
        Ok(held)
    }
}

fn has_code(shape: &Abbreviation) -> bool {
    shape.attributes().iter().any(|it| it.name() == DW_AT_low_pc || it.name() == DW_AT_ranges)
}

/// Passes over an entry's other attributes.
#[inline]
fn read_sibling<'a>(
    entries: &mut EntriesRaw<Reader<'a>>,
    shape: &Abbreviation,
) -> Result<Option<AttributeValue<Reader<'a>>>> {
    // GCC puts it last.
    match shape.attributes().split_last() {
        Some((&last, others)) if last.name() == DW_AT_sibling => {
            entries.skip_attributes(others)?;
            Ok(Some(entries.read_attribute_inline(last)?.raw_value()))
        }
        _ => entries.skip_attributes(shape.attributes()).map(|()| None),
    }
}
