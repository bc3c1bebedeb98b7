//! Inlined calls, files and lines, from DWARF.
//!
//! addr2line starts by reading the head of every unit, which takes longer than all else when few
//! are hit. So where `.debug_aranges` names an address's unit, and that unit refers to no other,
//! addr2line is shown that unit alone.

mod load;
mod reader;
mod sections;
mod split;
mod sweep;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use addr2line::{LookupContinuation, LookupResult};
use gimli::{DebugInfoOffset, Dwarf, Section};
use rustc_hash::FxHashMap;

use self::reader::{Reader, reader};
use self::sections::Sections;
pub(super) use self::sections::split_files;
use self::sweep::UnitRange;
pub(super) use self::sweep::Wanted;
use super::demangle::Naming;
use super::table::{Frame, SharedFrames};
use crate::binary::finder::{Binary, Finder};
use crate::sys::poison::IgnorePoison;

/// A context parses what it is asked about and keeps that, so each one more costs memory.
const MAX_WHOLE_CONTEXTS: usize = 4;

type Parsed<'a> = addr2line::Context<Reader<'a>>;

struct ContextInput {
    sections: Arc<Sections>,
    /// Whether the first entry of every unit has been read. An address of zero is a base in
    /// those, and marks dropped code in all others.
    has_read_heads: AtomicBool,
}

self_cell::self_cell! {
    /// It serves one thread at a time.
    struct Context {
        owner: ContextInput,
        #[not_covariant]
        dependent: Parsed,
    }
}

/// Made on first use; `None` inside if that failed.
type LazyContext = OnceLock<Option<Box<Mutex<Context>>>>;

/// The DWARF of one binary.
pub(super) struct DebugInfo {
    sections: Arc<Sections>,
    has_lines: bool,
    /// Sorted by their starts.
    ranges: Vec<UnitRange>,
    units: FxHashMap<DebugInfoOffset, LazyContext>,
    /// For all other addresses. Those after the first are made only under contention.
    whole: [LazyContext; MAX_WHOLE_CONTEXTS],
}

impl DebugInfo {
    pub fn load(finder: &Arc<Finder>, binary: &Binary) -> Option<Self> {
        let sections = Arc::new(Sections::load(finder, binary)?);
        let dwarf = sections.main.borrow(reader);
        let has_lines = !dwarf.debug_line.reader().slice().is_empty();
        let ranges = unit_ranges(&dwarf).unwrap_or_default();
        let units = ranges.iter().map(|(_, unit)| (*unit, OnceLock::new())).collect();
        Some(Self { sections, has_lines, ranges, units, whole: Default::default() })
    }

    /// Innermost first.
    pub fn frames(&self, address: u64, naming: Naming) -> Vec<Frame> {
        let find = |context: MutexGuard<Context>| {
            let frames = context
                .with_dependent(|input, parsed| find_frames(&input.sections, parsed, address));
            // gold leaves some dropped functions at other addresses than zero, but not their lines.
            let is_live = |innermost: &Frame| innermost.file.is_some() || !self.has_lines;
            frames.ok().filter(|frames| frames.first().is_some_and(is_live))
        };
        let frames =
            self.unit_context(address).and_then(find).or_else(|| find(self.whole_context()?));
        let mut frames = frames.unwrap_or_default();
        // Not before, since that would hold the lock.
        for name in frames.iter_mut().filter_map(|frame| frame.name.as_mut()) {
            *name = naming.spell(name.as_bytes()).into_owned();
        }
        frames
    }

    /// For addresses in rising order. `None` for each that is left to [`Self::frames`].
    pub fn sweep(
        &self,
        wanted: &[Wanted],
        with_lines: bool,
        naming: Naming,
    ) -> Option<Vec<Option<SharedFrames>>> {
        sweep::sweep(&all_units(&self.sections), &self.ranges, wanted, with_lines, naming)
    }

    fn unit_context(&self, address: u64) -> Option<MutexGuard<'_, Context>> {
        let before =
            &self.ranges[..self.ranges.partition_point(|(range, _)| range.start <= address)];
        let &(_, unit) = before.last().filter(|(range, _)| range.contains(&address))?;
        let context = self
            .units
            .get(&unit)?
            .get_or_init(|| self.context(|sections| lone_unit(sections.live_code(), unit), drop));
        Some(lock(context.as_ref()?))
    }

    fn whole_context(&self) -> Option<MutexGuard<'_, Context>> {
        let note = |error| self.sections.note("damaged", &format!("is damaged ({error})"), None);
        let context = |index: usize| {
            self.whole[index]
                .get_or_init(|| self.context(|it| Some(all_units(it)), note))
                .as_deref()
        };
        context(0)?;
        let free = (0..MAX_WHOLE_CONTEXTS).find_map(|index| context(index)?.try_lock().ok());
        free.or_else(|| {
            context(rayon::current_thread_index().unwrap_or(0) % MAX_WHOLE_CONTEXTS).map(lock)
        })
    }

    fn context(
        &self,
        units: impl FnOnce(&Sections) -> Option<Dwarf<Reader>>,
        on_error: impl FnOnce(gimli::Error),
    ) -> Option<Box<Mutex<Context>>> {
        let input =
            ContextInput { sections: Arc::clone(&self.sections), has_read_heads: false.into() };
        let context = Context::try_new(input, |ContextInput { sections, has_read_heads }| {
            let dwarf = without_dropped_code(units(sections).ok_or(())?, has_read_heads);
            let parsed = Parsed::from_dwarf(dwarf).map_err(on_error);
            has_read_heads.store(true, Ordering::Relaxed);
            parsed
        });
        Some(Box::new(Mutex::new(context.ok()?)))
    }
}

fn all_units(sections: &Sections) -> Dwarf<Reader<'_>> {
    let with_cache = |mut dwarf: Dwarf<_>| {
        dwarf.populate_abbreviations_cache(gimli::AbbreviationsCacheStrategy::Duplicates);
        dwarf
    };
    let mut dwarf = with_cache(sections.live_code());
    if let Some(supplement) = &sections.supplement {
        dwarf.set_sup(with_cache(supplement.borrow(reader)));
    }
    dwarf
}

/// Hides the functions that were dropped. [`Sections::live_code`] hides their lines and ranges.
fn without_dropped_code<'a>(
    mut dwarf: Dwarf<Reader<'a>>,
    has_read_heads: &'a AtomicBool,
) -> Dwarf<Reader<'a>> {
    dwarf.debug_info = dwarf.debug_info.reader().hiding_dropped_code(has_read_heads).into();
    dwarf.debug_addr = dwarf.debug_addr.reader().hiding_dropped_code(has_read_heads).into();
    dwarf
}

fn lock(context: &Mutex<Context>) -> MutexGuard<'_, Context> {
    context.lock().ignore_poison()
}

fn unit_ranges(dwarf: &Dwarf<Reader>) -> gimli::Result<Vec<UnitRange>> {
    let mut ranges = Vec::new();
    let mut headers = dwarf.debug_aranges.headers();
    while let Some(header) = headers.next()? {
        let mut entries = header.entries();
        while let Some(entry) = entries.next()? {
            let gimli::Range { begin, end } = entry.range();
            // Linkers leave the code that they discard at zero.
            if begin != 0 && begin < end {
                ranges.push((begin..end, header.debug_info_offset()));
            }
        }
    }
    ranges.sort_by_key(|(range, _)| range.start);
    Ok(ranges)
}

/// `dwarf` with no unit but one. `None` if that unit can refer to others, as after LTO or `dwz`.
fn lone_unit(mut dwarf: Dwarf<Reader<'_>>, offset: DebugInfoOffset) -> Option<Dwarf<Reader<'_>>> {
    let header = dwarf.debug_info.header_from_offset(offset).ok()?;
    let abbreviations = dwarf.abbreviations(&header).ok()?;
    // Compilers number these from one, without gaps.
    abbreviations.get(1)?;
    let attributes =
        (1..).map_while(|code| abbreviations.get(code)).flat_map(|entry| entry.attributes());
    let leads_outside = |form| {
        use gimli::constants::*;
        [
            DW_FORM_ref_addr,
            DW_FORM_indirect,
            DW_FORM_GNU_ref_alt,
            DW_FORM_GNU_strp_alt,
            DW_FORM_ref_sup4,
            DW_FORM_ref_sup8,
            DW_FORM_strp_sup,
        ]
        .contains(&form)
    };
    if attributes.map(|attribute| attribute.form()).any(leads_outside) {
        return None;
    }
    let bytes =
        dwarf.debug_info.reader().slice().get(offset.0..)?.get(..header.length_including_self())?;
    dwarf.debug_info = Reader::new(bytes).into();
    dwarf.debug_aranges = Reader::new(&[]).into();
    Some(dwarf)
}

fn find_frames<'a>(
    sections: &'a Sections,
    parsed: &Parsed<'a>,
    address: u64,
) -> gimli::Result<Vec<Frame>> {
    let mut lookup = parsed.find_frames(address);
    let mut found = loop {
        match lookup {
            LookupResult::Output(found) => break found?,
            LookupResult::Load { load, continuation } => {
                lookup = continuation.resume(sections.split_unit(&load).map(Arc::new));
            }
        }
    };
    let mut frames = Vec::new();
    while let Some(addr2line::Frame { function, location, .. }) = found.next()? {
        frames.push(Frame {
            name: function
                .map(|function| String::from_utf8_lossy(function.name.slice()).into_owned()),
            file: location.as_ref().and_then(|location| location.file).map(str::to_owned),
            line: location.and_then(|location| location.line),
        });
    }
    Ok(frames)
}
