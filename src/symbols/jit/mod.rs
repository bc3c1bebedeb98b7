//! Code that a process generated, as its `perf-PID.map` and its jitdump describe it.

mod code;
mod dump;
mod files;
mod map;

use self::code::Code;
use super::pieces::{Member, Piece};
use super::table::{Frame, Function, Source, Unresolved};
use crate::binary::archive::{Shelf, member};
use crate::binary::elf::Bytes;
use crate::binary::finder::{Finder, as_path};
use crate::binary::notices::printable;
use crate::{Error, ErrorKind};

struct Entry {
    code: Code,
    /// Among the entries of its file; the later of two that overlap wins.
    order: usize,
    /// The highest end of this entry and those that start before it.
    reach: u64,
}

pub(super) struct Jit {
    entries: Vec<Entry>,
    changes_over_time: bool,
    pid: u32,
    /// How many entries, by their order, are from the map.
    mapped: usize,
    dump: Option<(std::path::PathBuf, Bytes)>,
}

impl Jit {
    pub fn load(finder: &Finder, pid: u32, jitdump: Option<&[u8]>) -> Result<Self, Unresolved> {
        let mut all = files::map(finder, pid).map(|text| map::parse(&text)).unwrap_or_default();
        let (mapped, mut dump) = (all.len(), None);
        if let Some(path) = jitdump.map(as_path) {
            let parse = |bytes: Bytes| (dump::parse(&bytes, finder.origin.monotonic_clock), bytes);
            match files::dump(finder, pid, path).map(parse) {
                Some((Some(dumped), bytes)) => {
                    all.extend(dumped);
                    dump = Some((path.to_owned(), bytes));
                }
                failure => {
                    let fault = if failure.is_some() { "is not a jitdump" } else { "is not found" };
                    let cause =
                        format!("{} {fault}, so generated code lacks its names", printable(path));
                    finder.notices.add(printable(path), Error::new(ErrorKind::NotFound, cause));
                }
            }
        }
        if all.is_empty() {
            return Err(Unresolved::NoFile);
        }
        let entries =
            all.into_iter().enumerate().map(|(order, code)| Entry { code, order, reach: 0 });
        let mut entries: Vec<_> = entries.collect();
        entries.sort_unstable_by_key(|entry| entry.code.start);
        let (mut reach, mut overlaps) = (0, false);
        for entry in &mut entries {
            overlaps |= entry.code.start < reach;
            reach = reach.max(entry.code.start.saturating_add(entry.code.size));
            entry.reach = reach;
        }
        let changes_over_time = overlaps && entries.iter().any(|entry| entry.code.time != 0);
        Ok(Self { entries, changes_over_time, pid, mapped, dump })
    }

    /// The newest code at `address` as of `time`; failing that, the first that came later.
    fn find(&self, address: u64, time: u64) -> Option<&Code> {
        let before =
            &self.entries[..self.entries.partition_point(|entry| entry.code.start <= address)];
        let near = before.iter().rev().take_while(|entry| entry.reach > address);
        let holders = near.filter(|entry| address - entry.code.start < entry.code.size);
        let age = |entry: &&Entry| (entry.code.time, entry.order);
        let current = holders.clone().filter(|entry| entry.code.time <= time).max_by_key(age);
        current.or_else(|| holders.min_by_key(age)).map(|entry| &entry.code)
    }
}

impl Source for Jit {
    fn function(&self, address: u64, time: u64) -> Option<Function<'_>> {
        self.find(address, time).map(|code| Function { name: &code.name, start: code.start })
    }

    fn frames(&self, address: u64, time: u64) -> Vec<Frame> {
        let frame = self.find(address, time).and_then(|code| {
            let before = code.lines.partition_point(|line| line.offset <= address - code.start);
            let line = code.lines[..before].last()?;
            Some(Frame {
                name: Some(code.name.to_string()),
                file: Some(line.file.to_string()),
                line: Some(line.number),
            })
        });
        Vec::from_iter(frame)
    }

    fn changes_over_time(&self) -> bool {
        self.changes_over_time
    }

    /// The map is written afresh: anyone may put a link to another file in `/tmp`, and what is not
    /// a map's line must not travel.
    fn pieces(&self) -> Vec<Piece> {
        let mut lines: Vec<_> = self.entries.iter().filter(|it| it.order < self.mapped).collect();
        lines.sort_unstable_by_key(|entry| entry.order);
        let text = Bytes::new(map::print(lines.iter().map(|entry| &entry.code)));
        let map = (self.mapped > 0).then(|| (format!("/tmp/perf-{}.map", self.pid).into(), text));
        let piece = |(name, file): (&str, Option<_>)| {
            let ((object, bytes), shelf) = (file?, Shelf::of_generated_code(self.pid));
            let name = name.to_owned();
            Some(Piece::File(Member {
                shelf,
                name,
                bytes,
                object,
                build_id: None,
                has_code: false,
            }))
        };
        let files = [(member::JIT_MAP, map), (member::JITDUMP, self.dump.clone())];
        files.into_iter().filter_map(piece).collect()
    }
}
