//! The names of code that a process generated, from its `perf-PID.map` and its jitdump.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use object::Architecture;

use super::body::{Body, modified, no_code};
use super::demangle::Naming;
use super::pieces::{Member, Piece};
use super::table::{Frame, Function, SymbolLookup, Unresolved};
use crate::Result;
use crate::binary::archive::{ObjectFolder, member};
use crate::binary::bytes::Bytes;
use crate::binary::finder::Finder;
use crate::binary::jit::code::Code;
use crate::binary::jit::dump::{DumpReader, machine};
use crate::binary::jit::index::CodeIndex;
use crate::binary::jit::{files, map};
use crate::binary::paths::as_path;
use crate::sys::mapped_file;

pub(super) struct Jit {
    /// The map's lines, and then the jitdump's functions.
    index: CodeIndex,
    map_lines: usize,
    /// For each of the jitdump's functions.
    demangled: Vec<OnceLock<Box<str>>>,
    naming: Naming,
    pid: u32,
    dump: Option<(PathBuf, Bytes)>,
}

impl Jit {
    pub fn load(
        finder: &Finder,
        pid: u32,
        jitdump: Option<&[u8]>,
        naming: Naming,
    ) -> Result<Self, Unresolved> {
        let (mapped, mut dumped, mut dump) = (files::map(finder, pid), Vec::new(), None);
        let mut read = |path: &Path| -> io::Result<()> {
            let file = files::dump(finder, pid, path)?;
            let size = file.metadata()?.len();
            if size == 0 {
                return Err(io::Error::other("it is empty"));
            }
            let result = DumpReader::default().read((&file).take(size), |code| {
                let time = if finder.origin.monotonic_clock { code.time } else { 0 };
                dumped.push(Code { time, ..code });
            });
            if !dumped.is_empty() {
                dump = Some((path.to_owned(), Bytes::new(mapped_file::map(&file)?)));
            }
            result
        };
        if let Some(path) = jitdump.map(as_path) {
            read(path).unwrap_or_else(|error| files::note_unusable(finder, path, error));
        }
        if mapped.is_empty() && dumped.is_empty() {
            return Err(Unresolved::NoFile);
        }
        dumped.sort_by_key(|code| code.time);
        let (map_lines, demangled) = (mapped.len(), vec![OnceLock::new(); dumped.len()]);
        let mut index = CodeIndex::default();
        mapped.into_iter().chain(dumped).for_each(|code| index.add(code));
        Ok(Self { index, map_lines, demangled, naming, pid, dump })
    }

    fn find(&self, address: u64, time: u64) -> Option<(&Code, &str)> {
        self.index.find(address, time).map(|number| self.named(number))
    }

    fn named(&self, number: usize) -> (&Code, &str) {
        let code = &self.index.all()[number];
        let name = number.checked_sub(self.map_lines).map_or(&*code.name, |number| {
            self.demangled[number].get_or_init(|| self.naming.spell(code.name.as_bytes()).into())
        });
        (code, name)
    }
}

impl SymbolLookup for Jit {
    fn function(&self, address: u64, time: u64) -> Option<Function<'_>> {
        self.find(address, time).map(|(code, name)| Function { name, start: code.start })
    }

    fn frames(&self, address: u64, time: u64) -> Vec<Frame> {
        Vec::from_iter(self.find(address, time).and_then(|(code, name)| {
            let line = code.line_at(address)?;
            let (name, file) = (Some(name.to_owned()), Some(line.file.to_string()));
            Some(Frame { name, file, line: Some(line.number) })
        }))
    }

    fn changes_over_time(&self) -> bool {
        self.index.changes_over_time()
    }

    fn body(&self, address: u64, name: Option<&str>) -> Result<Body> {
        let all = self.index.all().iter().enumerate().skip(self.map_lines).rev();
        let mut found = all.filter(|&(number, code)| {
            let is_there = code.place != 0 && address.wrapping_sub(code.start) < code.size;
            // A process may write a map too, in which its names differ.
            is_there && (name == Some(self.named(number).1) || !self.changes_over_time())
        });
        let body = found.next().zip(self.dump.as_ref()).and_then(|((_, code), (path, dump))| {
            let bytes = dump.share(dump.get(code.place as usize..)?.get(..code.size as usize)?);
            let architecture = match machine(dump)? {
                3 => Architecture::I386,
                62 => Architecture::X86_64,
                183 => Architecture::Aarch64,
                _ => Architecture::Unknown,
            };
            let (start, time, built) = (code.start, code.time, modified(path));
            Some(Body {
                start,
                address: start,
                bytes,
                architecture,
                time,
                built,
                blanks: Vec::new(),
            })
        });
        let body = body.ok_or_else(|| {
            let cause = "it is generated code, and no jitdump holds it";
            no_code(cause, "have the runtime write a jitdump, and record with -k mono")
        })?;
        let is_same = |code: &Code| {
            let dumped = self.dump.as_ref().and_then(|it| it.1.get(code.place as usize..));
            code.start == body.start && dumped.is_some_and(|it| it.starts_with(&body.bytes))
        };
        if found.all(|(_, code)| is_same(code)) {
            return Ok(body);
        }
        let cause = "it was generated several times at this address, each time with other code";
        Err(no_code(cause, "record a shorter time, after the program has warmed up"))
    }

    /// The map is written afresh: anyone may put a link to another file in `/tmp`, and what is not
    /// a map's line must not travel.
    fn pieces(&self) -> Vec<Piece> {
        let text = Bytes::new(map::print(&self.index.all()[..self.map_lines]));
        let map =
            (self.map_lines > 0).then(|| (format!("/tmp/perf-{}.map", self.pid).into(), text));
        let piece = |(name, file): (&str, Option<_>)| {
            let ((object, bytes), folder) = (file?, ObjectFolder::of_generated_code(self.pid));
            let name = name.to_owned();
            Some(Piece::File(Member {
                folder,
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
