//! The frames of many addresses at once.
//!
//! addr2line indexes all of a unit to answer any later question. With the addresses known in
//! advance, one pass can skip nearly all of it, and keep nothing. What the pass is not sure of, it
//! leaves to addr2line, which also reports damage.

mod lines;
mod names;
mod scopes;

use std::ops::Range;
use std::sync::Arc;

use gimli::{DebugInfoOffset, Dwarf, UnitHeader, UnitType};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use self::lines::Lines;
use self::names::Names;
pub(in crate::symbols) use self::scopes::Wanted;
use self::scopes::{Scope, Scopes, SourcePlace};
use super::reader::Reader;
use crate::symbols::demangle::Naming;
use crate::symbols::table::{Frame, SharedFrames};

pub(super) type UnitRange = (Range<u64>, DebugInfoOffset);

/// `wanted` is sorted by address, and `listed` is what `.debug_aranges` has.
pub(super) fn sweep(
    dwarf: &Dwarf<Reader>,
    listed: &[UnitRange],
    wanted: &[Wanted],
    with_lines: bool,
    naming: Naming,
) -> Option<Vec<Option<SharedFrames>>> {
    let mut ranges = unlisted_ranges(dwarf, listed).ok()?;
    ranges.extend_from_slice(listed);
    ranges.sort_by_key(|(range, _)| range.start);
    let owners = owners_of(&ranges, wanted);
    let mut by_unit = FxHashMap::<_, Vec<_>>::default();
    let mut found = vec![None; wanted.len()];
    for (index, owner) in owners.iter().enumerate() {
        match *owner {
            Some(Owner { unit, .. }) => by_unit.entry(unit).or_default().push(index),
            None => found[index] = Some(SharedFrames::new()),
        }
    }
    let names = Names::new(dwarf, naming);
    let of_unit = |(unit, indices): (DebugInfoOffset, Vec<usize>)| {
        let own: Vec<_> = indices.iter().map(|&index| wanted[index].clone()).collect();
        let is_alone = |at: usize| owners[indices[at]].is_some_and(|it| it.is_alone);
        let frames = in_unit(dwarf, unit, &own, is_alone, with_lines, &names);
        indices.into_iter().zip(frames.unwrap_or_default())
    };
    let units: Vec<_> =
        Vec::from_iter(by_unit).into_par_iter().with_max_len(1).map(of_unit).collect();
    units.into_iter().flatten().for_each(|(index, frames)| found[index] = frames);
    Some(found)
}

/// The unit of the last range that holds an address.
#[derive(Clone, Copy)]
struct Owner {
    unit: DebugInfoOffset,
    /// Otherwise some of the ranges may be those of dropped code.
    is_alone: bool,
}

/// `ranges` are sorted by their starts.
fn owners_of(ranges: &[UnitRange], wanted: &[Wanted]) -> Vec<Option<Owner>> {
    let (mut later, mut last) = (ranges.iter().peekable(), Vec::new());
    // The two highest ends of all ranges that have started.
    let mut ends = [0, 0];
    let owner = |&Wanted { address, .. }: &Wanted| {
        while let Some(started @ (range, _)) = later.next_if(|it| it.0.start <= address) {
            ends = [ends[0].max(range.end), ends[1].max(ends[0].min(range.end))];
            last.push(started);
        }
        while last.pop_if(|it| it.0.end <= address).is_some() {}
        last.last().map(|it| Owner { unit: it.1, is_alone: ends[1] <= address })
    };
    wanted.iter().map(owner).collect()
}

/// The ranges that the other units give themselves. Clang lists no unit.
fn unlisted_ranges(dwarf: &Dwarf<Reader>, listed: &[UnitRange]) -> gimli::Result<Vec<UnitRange>> {
    let listed: FxHashSet<_> = listed.iter().map(|(_, unit)| *unit).collect();
    let ranges_of = |header: UnitHeader<Reader>| {
        let has_code = matches!(header.type_(), UnitType::Compilation | UnitType::Skeleton(_));
        let offset = header.debug_info_offset().filter(|it| has_code && !listed.contains(it));
        let Some(offset) = offset else { return Ok(Vec::new()) };
        let ranges = dwarf.unit_ranges(&dwarf.unit(header)?)?;
        // Linkers leave the code that they discard at zero.
        let live = ranges.filter(|range| !range.is_ok_and(|it| it.begin == 0));
        live.map(|range| range.map(|it| (it.begin..it.end, offset))).collect()
    };
    let headers = dwarf.units().collect::<gimli::Result<Vec<_>>>()?;
    let each = headers.into_par_iter().map(ranges_of).collect::<gimli::Result<Vec<_>>>()?;
    Ok(each.concat())
}

/// Gives no answers at all for a unit whose entries are in another file.
fn in_unit<'a>(
    dwarf: &Dwarf<Reader<'a>>,
    offset: DebugInfoOffset,
    wanted: &[Wanted],
    is_alone: impl Fn(usize) -> bool,
    with_lines: bool,
    names: &Names<'_, 'a>,
) -> gimli::Result<Vec<Option<SharedFrames>>> {
    let unit = dwarf.unit(dwarf.debug_info.header_from_offset(offset)?)?;
    if unit.dwo_id.is_some() {
        return Ok(Vec::new());
    }
    let unit = unit.unit_ref(dwarf);
    let Scopes { list, innermost, is_in_code } = Scopes::find(unit, wanted)?;
    let name = |scope: &Scope| scope.caller.map_or(Ok(None), |_| names.of(unit, scope.entry));
    let names = list.iter().map(name).collect::<gimli::Result<Vec<Option<Arc<str>>>>>()?;
    let mut lines = with_lines.then(|| Lines::find(unit, wanted)).transpose()?;
    let frames = |(index, innermost): (usize, Option<usize>)| {
        // No function describes assembly code, or one that the compiler merged into another.
        if !is_in_code[index] && is_alone(index) {
            let frame = lines.as_mut().and_then(|lines| {
                let SourcePlace { file, line } = lines.places[index]?;
                Some(Frame { name: None, file: Some(lines.path(file?)?), line })
            });
            return Some(frame.into_iter().collect());
        }
        let mut place = match &lines {
            Some(lines) => lines.places[index]?,
            None => Default::default(),
        };
        let mut frames = SharedFrames::new();
        for scope in std::iter::successors(Some(innermost?), |&scope| list[scope].caller) {
            let file = lines.as_mut().zip(place.file).and_then(|(lines, file)| lines.path(file));
            let line = place.line.filter(|_| with_lines);
            frames.push(Frame { name: names[scope].clone(), file, line });
            place = list[scope].call;
        }
        Some(frames)
    };
    Ok(innermost.into_iter().enumerate().map(frames).collect())
}
