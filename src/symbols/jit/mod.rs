//! Code that a process generated, as its `perf-PID.map` and its jitdump describe it.

mod dump;
mod map;

use std::io::Read;
use std::path::{Path, PathBuf};

use super::table::{Frame, Function, Source, Unresolved};
use crate::binary::elf::Bytes;
use crate::binary::finder::{Finder, as_path, under};
use crate::binary::notices::printable;
use crate::sys::{mapped_file, value_file};
use crate::{Error, ErrorKind};

/// A function, from when it was generated until another takes its place.
#[derive(Clone)]
struct Code {
    start: u64,
    size: u64,
    /// On the samples' clock; zero if that is not known.
    time: u64,
    name: Box<str>,
    /// Sorted by offset.
    lines: Vec<Line>,
}

#[derive(Clone)]
struct Line {
    /// From the start of the function.
    offset: u64,
    file: std::sync::Arc<str>,
    number: u32,
}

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
}

impl Jit {
    pub fn load(finder: &Finder, pid: u32, jitdump: Option<&[u8]>) -> Result<Self, Unresolved> {
        let process = finder.origin.is_this_host().then(|| PathBuf::from(format!("/proc/{pid}")));
        let own_root = process.as_ref().map(|process| process.join("root"));
        let roots = || {
            finder
                .symfs
                .iter()
                .map(PathBuf::as_path)
                .chain(own_root.as_deref())
                .chain([Path::new("/")])
        };

        let inner_pid = process.as_deref().and_then(innermost_pid).unwrap_or(pid);
        let map_path = |root| {
            let pid = if own_root.as_deref() == Some(root) { inner_pid } else { pid };
            Path::join(root, format!("tmp/perf-{pid}.map"))
        };
        let text = roots().find_map(|root| read(&map_path(root)));
        let mut all = text.map(|text| map::parse(&text)).unwrap_or_default();

        if let Some(path) = jitdump.map(as_path) {
            let bytes = roots().find_map(|root| Bytes::map(&under(root, path)).ok());
            match bytes.as_deref().map(|bytes| dump::parse(bytes, finder.origin.monotonic_clock)) {
                Some(Some(dumped)) => all.extend(dumped),
                failure => {
                    let fault = if failure.is_some() { "is not a jitdump" } else { "is not found" };
                    let cause =
                        format!("{} {fault}, so generated code lacks its names", printable(path));
                    finder.notices.add(printable(path), Error::new(ErrorKind::NotFound, cause));
                }
            }
        }
        if all.is_empty() { Err(Unresolved::NoFile) } else { Ok(Self::new(all)) }
    }

    fn new(all: Vec<Code>) -> Self {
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
        Self { entries, changes_over_time }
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
}

/// The pid that a process knows itself by.
fn innermost_pid(process: &Path) -> Option<u32> {
    let status = std::fs::read(process.join("status")).ok()?;
    value_file::field(&String::from_utf8_lossy(&status), "NSpid")?
        .split_whitespace()
        .last()?
        .parse()
        .ok()
}

/// Read, not mapped: some runtimes write their map afresh while they run.
fn read(path: &Path) -> Option<Vec<u8>> {
    let mut text = Vec::new();
    mapped_file::open_regular(path).ok()?.read_to_end(&mut text).ok()?;
    Some(text)
}
