//! The names of inlined functions, which can be several references away, in any unit.

use std::sync::{Arc, Mutex, OnceLock};

use gimli::constants::{
    DW_AT_MIPS_linkage_name, DW_AT_abstract_origin, DW_AT_linkage_name, DW_AT_name,
    DW_AT_specification,
};
use gimli::{
    AttributeValue, DebugInfoOffset, Dwarf, Error, Result, Unit, UnitHeader, UnitOffset, UnitRef,
};
use rustc_hash::FxHashMap;

use crate::symbols::demangle::Naming;
use crate::symbols::dwarf::reader::Reader;
use crate::sys::poison::IgnorePoison;

/// Only damage makes a longer chain of references.
const MAX_REFERENCES: usize = 16;

pub(super) struct Names<'d, 'a> {
    main: Units<'d, 'a>,
    supplement: Option<Units<'d, 'a>>,
    naming: Naming,
    /// The same few functions are inlined into every unit.
    spelt: Mutex<FxHashMap<&'a [u8], Arc<str>>>,
}

impl<'d, 'a> Names<'d, 'a> {
    pub fn new(dwarf: &'d Dwarf<Reader<'a>>, naming: Naming) -> Self {
        let (main, supplement) = (Units::of(dwarf), dwarf.sup().map(Units::of));
        Self { main, supplement, naming, spelt: Mutex::default() }
    }

    pub fn of(&self, unit: UnitRef<Reader<'a>>, entry: UnitOffset) -> Result<Option<Arc<str>>> {
        let spell = |raw: &'a [u8]| {
            let known = self.spelt.lock().ignore_poison().get(raw).cloned();
            known.unwrap_or_else(|| {
                let name = Arc::<str>::from(self.naming.spell(raw));
                self.spelt.lock().ignore_poison().insert(raw, Arc::clone(&name));
                name
            })
        };
        Ok(self.raw(unit, entry)?.map(|raw| spell(raw.slice())))
    }

    fn raw<'u>(
        &'u self,
        mut unit: UnitRef<'u, Reader<'a>>,
        mut entry: UnitOffset,
    ) -> Result<Option<Reader<'a>>> {
        let mut file = &self.main;
        for _ in 0..MAX_REFERENCES {
            let mut entries = unit.entries_raw(Some(entry))?;
            let shape = entries.read_abbreviation()?.ok_or(no_entry(entry.0))?;
            let (mut name, mut reference) = (None, None);
            for &attribute in shape.attributes() {
                let mut value = || entries.read_attribute(attribute).map(|it| it.value());
                #[allow(non_upper_case_globals, reason = "they are gimli's names")]
                match attribute.name() {
                    DW_AT_linkage_name | DW_AT_MIPS_linkage_name => {
                        return unit.attr_string(value()?).map(Some);
                    }
                    DW_AT_name => name = Some(value()?),
                    DW_AT_abstract_origin | DW_AT_specification => reference = Some(value()?),
                    _ => entries.skip_attributes(&[attribute])?,
                }
            }
            (unit, entry) = match (name, reference) {
                (Some(name), _) => return unit.attr_string(name).map(Some),
                (_, Some(AttributeValue::UnitRef(next))) => (unit, next),
                (_, Some(AttributeValue::DebugInfoRef(next))) => file.find(next)?,
                (_, Some(AttributeValue::DebugInfoRefSup(next))) => {
                    file = self.supplement.as_ref().ok_or(no_entry(next.0))?;
                    file.find(next)?
                }
                _ => break,
            };
        }
        Ok(None)
    }
}

type LazyUnit<'a> = (UnitHeader<Reader<'a>>, OnceLock<Result<Box<Unit<Reader<'a>>>>>);

/// The units of one file. Each is parsed once another refers to it, as after LTO or `dwz`.
struct Units<'d, 'a> {
    dwarf: &'d Dwarf<Reader<'a>>,
    list: OnceLock<Vec<LazyUnit<'a>>>,
}

impl<'d, 'a> Units<'d, 'a> {
    fn of(dwarf: &'d Dwarf<Reader<'a>>) -> Self {
        Self { dwarf, list: OnceLock::new() }
    }

    fn find(&self, offset: DebugInfoOffset) -> Result<(UnitRef<'_, Reader<'a>>, UnitOffset)> {
        let list = self.list.get_or_init(|| {
            self.dwarf.units().map_while(Result::ok).map(|it| (it, OnceLock::new())).collect()
        });
        let before = list.partition_point(|(header, _)| header.debug_info_offset() <= Some(offset));
        let (header, unit) = list[..before].last().ok_or(no_entry(offset.0))?;
        let unit = unit.get_or_init(|| self.dwarf.unit(*header).map(Box::new));
        let unit = unit.as_ref().map_err(|error| *error)?.unit_ref(self.dwarf);
        Ok((unit, offset.to_unit_offset(header).ok_or(no_entry(offset.0))?))
    }
}

fn no_entry(offset: usize) -> Error {
    Error::NoEntryAtGivenOffset(offset as u64)
}
