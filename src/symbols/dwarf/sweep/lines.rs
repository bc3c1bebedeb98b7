//! The files and lines of the wanted addresses in one unit.

use std::path::PathBuf;
use std::sync::Arc;

use gimli::{Reader as _, Result, UnitRef};
use rustc_hash::FxHashMap;

use super::scopes::{SourcePlace, Wanted};
use crate::symbols::dwarf::reader::Reader;

pub(super) struct Lines<'u, 'a> {
    unit: UnitRef<'u, Reader<'a>>,
    /// By address.
    pub places: Vec<Option<SourcePlace>>,
    paths: FxHashMap<u64, Option<Arc<str>>>,
}

impl<'u, 'a> Lines<'u, 'a> {
    pub fn find(unit: UnitRef<'u, Reader<'a>>, wanted: &[Wanted]) -> Result<Self> {
        let mut this = Self { unit, places: vec![None; wanted.len()], paths: FxHashMap::default() };
        let Some(program) = unit.line_program.clone() else { return Ok(this) };
        let (mut rows, mut missing) = (program.rows(), wanted.len());
        // Within a sequence: the last row's place, and the first address from that row on.
        let mut open: Option<(SourcePlace, usize)> = None;
        while missing > 0
            && let Some((_, row)) = rows.next_row()?
        {
            let is_before = |it: &Wanted| it.address < row.address();
            let (place, mut next) =
                open.unwrap_or_else(|| (SourcePlace::default(), wanted.partition_point(is_before)));
            while wanted.get(next).is_some_and(is_before) {
                missing -= usize::from(this.places[next].is_none());
                this.places[next].get_or_insert(place);
                next += 1;
            }
            let (file, line) = (Some(row.file_index()), row.line().map(|it| it.get() as u32));
            open = (!row.end_sequence()).then_some((SourcePlace { file, line }, next));
        }
        Ok(this)
    }

    pub fn path(&mut self, index: u64) -> Option<Arc<str>> {
        let unit = self.unit;
        let join = || {
            let header = unit.line_program.as_ref()?.header();
            let file = header.file(index)?;
            // Directory 0 is the unit's own.
            let directory = file.directory(header).filter(|_| file.directory_index() != 0);
            let parts = directory.into_iter().chain([file.path_name()]);
            let mut path = PathBuf::new();
            for part in
                unit.comp_dir.map(Ok).into_iter().chain(parts.map(|it| unit.attr_string(it)))
            {
                path.push(&*part.ok()?.to_string_lossy().ok()?);
            }
            path.to_str().map(Arc::from)
        };
        self.paths.entry(index).or_insert_with(join).clone()
    }
}
