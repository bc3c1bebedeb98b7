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
use self::scopes::{Scope, Scopes};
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
    let mut owners = owners_of(listed, wanted);
    if owners.contains(&None) {
        let others = owners_of(&unlisted_ranges(dwarf, listed).ok()?, wanted);
        owners.iter_mut().zip(others).for_each(|(owner, other)| *owner = owner.or(other));
    }
    let mut by_unit = FxHashMap::<_, Vec<_>>::default();
    let mut found = vec![None; wanted.len()];
    for (index, owner) in owners.into_iter().enumerate() {
        match owner {
            Some(unit) => by_unit.entry(unit).or_default().push(index),
            None => found[index] = Some(SharedFrames::new()),
        }
    }
    let names = Names::new(dwarf, naming);
    let of_unit = |(unit, indices): (DebugInfoOffset, Vec<usize>)| {
        let own: Vec<_> = indices.iter().map(|&index| wanted[index].clone()).collect();
        indices.into_iter().zip(in_unit(dwarf, unit, &own, with_lines, &names).unwrap_or_default())
    };
    let units: Vec<_> =
        Vec::from_iter(by_unit).into_par_iter().with_max_len(1).map(of_unit).collect();
    units.into_iter().flatten().for_each(|(index, frames)| found[index] = frames);
    Some(found)
}

/// For each address, the unit of the last range that holds it. `ranges` are sorted by their starts.
fn owners_of(ranges: &[UnitRange], wanted: &[Wanted]) -> Vec<Option<DebugInfoOffset>> {
    let (mut later, mut started) = (ranges.iter().peekable(), Vec::new());
    let owner = |&Wanted { address, .. }: &Wanted| {
        started.extend(std::iter::from_fn(|| later.next_if(|it| it.0.start <= address)));
        while started.pop_if(|it| it.0.end <= address).is_some() {}
        started.last().map(|it| it.1)
    };
    wanted.iter().map(owner).collect()
}

/// The ranges that the other units give themselves, by their starts. Clang lists no unit.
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
    let mut ranges = each.concat();
    ranges.sort_by_key(|(range, _)| range.start);
    Ok(ranges)
}

/// Gives no answers at all for a unit whose entries are in another file.
fn in_unit<'a>(
    dwarf: &Dwarf<Reader<'a>>,
    offset: DebugInfoOffset,
    wanted: &[Wanted],
    with_lines: bool,
    names: &Names<'_, 'a>,
) -> gimli::Result<Vec<Option<SharedFrames>>> {
    let unit = dwarf.unit(dwarf.debug_info.header_from_offset(offset)?)?;
    if unit.dwo_id.is_some() {
        return Ok(Vec::new());
    }
    let unit = unit.unit_ref(dwarf);
    let Scopes { list, innermost } = Scopes::find(unit, wanted)?;
    let name = |scope: &Scope| scope.caller.map_or(Ok(None), |_| names.of(unit, scope.entry));
    let names = list.iter().map(name).collect::<gimli::Result<Vec<Option<Arc<str>>>>>()?;
    let mut lines = with_lines.then(|| Lines::find(unit, wanted)).transpose()?;
    let frames = |(index, innermost): (usize, Option<usize>)| {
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
