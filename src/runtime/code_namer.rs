//! Storing the names of sampled code whose files a reader may not find: generated code, and
//! binaries that are deleted or that only a container has. It has a thread of its own.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use crossbeam_channel::Sender;
use rustc_hash::FxHashMap;

use super::frame::Frame;
use super::generated::GeneratedCode;
use super::table::Key;
use super::workspace::{Hit, Workspace};
use crate::binary::finder::Finder;
use crate::binary::jit::code::Code;
use crate::error::Result;
use crate::process::{Language, Object, ObjectKind, Site};
use crate::symbols::{self, KeptFiles, Kind, Mapped, Origin, Place, Symbolizer, Table};
use crate::sys::poison::IgnorePoison;
use crate::sys::{procfs, scheduling};

/// The offsets in one object that may wait for a name, or for their file to be lost.
const MAX_WAITING: usize = 200_000;
/// The functions that are told apart at one address in one round.
const MAX_OCCUPANTS: usize = 64;
/// A process's generated code is kept for this many rounds after its end.
const GRACE: u32 = 4;
/// How many rounds pass between the looks at whether binaries are still at their paths.
const LOOK_INTERVAL: u64 = 20;

pub(super) enum Job {
    /// A process has code in anonymous memory.
    Generates(u32),
    /// A process has mapped this jitdump.
    Dump(u32, PathBuf),
    Round,
    /// Every name so far is needed now. The sender is dropped when they are in the table.
    Settle(Sender<()>),
}

pub(super) struct CodeNamer {
    workspace: Arc<Workspace>,
    /// It looks where a later reader would.
    at_paths: Finder,
    symbolizer: Symbolizer,
    /// By object id.
    binaries: FxHashMap<u64, SampledBinary>,
    jits: FxHashMap<u32, SampledJit>,
    dumps: FxHashMap<u32, PathBuf>,
    rounds: u64,
}

struct SampledBinary {
    object: Arc<Object>,
    place: Place,
    /// Only once the file is not at its path.
    table: Option<Arc<Table>>,
    /// At the last look, if there has been one.
    was_unused: Option<bool>,
    /// Offsets, each with a time.
    waiting: FxHashMap<u64, u64>,
}

struct SampledJit {
    code: GeneratedCode,
    /// That of its anonymous memory.
    object_key: u64,
    /// The addresses of this round, and the earlier ones that had no name; each with a time.
    fresh: FxHashMap<u64, u64>,
    waiting: BTreeMap<u64, u64>,
    absences: u32,
}

impl CodeNamer {
    /// Nobody joins the thread: it may be stuck in a file system.
    pub fn start(workspace: Arc<Workspace>, kept: Option<Arc<KeptFiles>>) -> Result<Sender<Job>> {
        let options = symbols::Options { kept, ..symbols::Options::default() };
        let symbolizer = Symbolizer::new(options, Origin::this_host())?;
        let at_paths = Finder::new(Origin::this_host(), None, None, None);
        let (binaries, jits, dumps) = Default::default();
        let mut this = Self { workspace, at_paths, symbolizer, binaries, jits, dumps, rounds: 0 };
        let (sender, jobs) = crossbeam_channel::unbounded();
        scheduling::spawn("prec-names", move || {
            for job in jobs {
                match job {
                    Job::Generates(pid) => _ = this.jit(pid),
                    Job::Dump(pid, path) => _ = this.dumps.insert(pid, path),
                    Job::Round => {
                        this.store(this.rounds.is_multiple_of(LOOK_INTERVAL));
                        this.forget();
                    }
                    Job::Settle(_done) => this.store(true),
                }
            }
        })?;
        Ok(sender)
    }

    fn jit(&mut self, pid: u32) -> &mut SampledJit {
        self.jits.entry(pid).or_insert_with(|| {
            let (object_key, fresh, waiting, absences) = Default::default();
            let code = GeneratedCode::new(pid, &self.at_paths);
            SampledJit { code, object_key, fresh, waiting, absences }
        })
    }

    fn store(&mut self, looks_at_all: bool) {
        let hits = std::mem::take(&mut *self.workspace.hits.lock().ignore_poison());
        let keeps_binaries = self.symbolizer.finder().kept.is_some();
        for Hit { object, offset, pid, time } in hits {
            let times = match object.kind {
                ObjectKind::Anonymous => {
                    let jit = self.jit(object.first_use.pid as u32);
                    jit.object_key = object.key;
                    &mut jit.fresh
                }
                ObjectKind::File if keeps_binaries => {
                    let place = Place { pid, range: object.first_use.range.clone() };
                    let (table, was_unused, waiting) = Default::default();
                    let id = object.id;
                    let new = SampledBinary { object, place, table, was_unused, waiting };
                    &mut self.binaries.entry(id).or_insert(new).waiting
                }
                _ => continue,
            };
            if times.len() < MAX_WAITING {
                times.entry(offset).and_modify(|first| *first = time.min(*first)).or_insert(time);
            }
        }
        for (&pid, jit) in &mut self.jits {
            jit.store(pid, self.dumps.get(&pid), &self.workspace);
        }
        for binary in self.binaries.values_mut() {
            if looks_at_all || binary.was_unused != Some(binary.is_unused()) {
                binary.look(&self.at_paths, &self.symbolizer);
            }
            binary.store(&self.workspace);
        }
    }

    fn forget(&mut self) {
        self.rounds += 1;
        self.jits.retain(|&pid, jit| {
            jit.absences = if procfs::is_process_alive(pid) { 0 } else { jit.absences + 1 };
            jit.absences <= GRACE
        });
        self.dumps.retain(|pid, _| self.jits.contains_key(pid) || procfs::is_process_alive(*pid));
        self.workspace.attachments.forget_exited();
        let is_done = |pid| !self.jits.contains_key(&pid) && !self.workspace.attachments.knows(pid);
        self.workspace.effects.remove_files(|pid| is_done(pid) && !procfs::is_process_alive(pid));
        // One that is still at its path may yet be deleted, as a build's programs are.
        if self.binaries.len() > MAX_BINARIES {
            self.binaries.retain(|_, binary| !binary.is_unused());
        }
        self.binaries.retain(|_, binary| binary.table.is_none() || !binary.is_unused());
        self.symbolizer.forget_unused();
        self.at_paths.notices.clear();
    }
}

/// Beyond this, the binaries that no process has had mapped lately are forgotten.
const MAX_BINARIES: usize = 2000;

impl SampledBinary {
    /// No process has it mapped any more, so only the process table and this hold it.
    fn is_unused(&self) -> bool {
        Arc::strong_count(&self.object) <= 2
    }

    fn look(&mut self, at_paths: &Finder, symbolizer: &Symbolizer) {
        let (path, file) = (&*self.object.path, self.object.file);
        self.was_unused = Some(self.is_unused());
        if self.table.is_none()
            && path.starts_with(b"/")
            && at_paths.binary(path, file, &[]).is_err()
        {
            let places = std::slice::from_ref(&self.place);
            self.table = Some(symbolizer.table(&Mapped { kind: Kind::File, path, file, places }));
        }
    }

    fn store(&mut self, workspace: &Workspace) {
        let Some(table) = &self.table else { return };
        for (offset, time) in self.waiting.drain() {
            if let Some(function) = table.function(offset, time) {
                let frame = Frame::new(Language::Unknown, function.name, "", 0);
                store_site(workspace, self.object.key, offset, time, function.start, &frame);
            }
        }
    }
}

impl SampledJit {
    fn store(&mut self, pid: u32, dump: Option<&PathBuf>, workspace: &Workspace) {
        if self.fresh.is_empty() && self.waiting.is_empty() {
            return;
        }
        let walkers = workspace.attachments.walkers_of(pid);
        let frame_of = |code: &Code, address| {
            let place = code.line_at(address).map(|line| (&*line.file, line.number));
            walkers.iter().find_map(|walker| walker.describe(&code.name, place)).unwrap_or_else(
                || {
                    let (file, line) = place.unwrap_or_default();
                    Frame::new(
                        Language::Unknown,
                        &symbols::Naming::default().spell(code.name.as_bytes()),
                        file,
                        line,
                    )
                },
            )
        };
        // The code that each address had before this round, and all that it has had since.
        let mut occupants = BTreeMap::<u64, Vec<Code>>::new();
        for (address, time) in self.fresh.drain() {
            occupants.extend(self.code.at(address).map(|code| (address, vec![code.clone()])));
            self.waiting.entry(address).or_insert(time);
        }
        // What a map holds when it is first read can be from long before the recording.
        let has_history = self.code.is_empty();
        self.code.open(dump);
        self.code.read_on(|code| {
            for (&address, _) in
                self.waiting.range(code.start..code.start.saturating_add(code.size))
            {
                let all = occupants.entry(address).or_default();
                all.drain(..all.len().saturating_sub(MAX_OCCUPANTS));
                all.push(code.clone());
            }
        });
        for (address, all) in occupants {
            let time = self.waiting.remove(&address).unwrap_or(0);
            let store = |time, code: &Code, frame: &Frame| {
                store_site(workspace, self.object_key, address, time, code.start, frame);
            };
            if workspace.has_monotonic_clock && all.iter().all(|code| code.time != 0) {
                all.iter().for_each(|code| store(code.time, code, &frame_of(code, address)));
            } else if let Some((code, earlier)) = all.split_last() {
                let mut frame = frame_of(code, address);
                let is_other =
                    |it: &Code| frame_of(it, address).name().function != frame.name().function;
                // Nothing says which of them was sampled.
                if !has_history && earlier.iter().any(is_other) {
                    frame = Frame::unsure(frame.name().language);
                    workspace.unsure_stacks.fetch_add(1, Ordering::Relaxed);
                }
                store(time, code, &frame);
            }
        }
        while self.waiting.len() > MAX_WAITING {
            self.waiting.pop_first();
        }
    }
}

fn store_site(
    workspace: &Workspace,
    object_key: u64,
    offset: u64,
    time: u64,
    start: u64,
    frame: &Frame,
) {
    let site = Site { time, start, frame: workspace.names.address_of(frame) };
    let key = Key::Site(object_key, offset);
    workspace.names.note(key, site.frame, |out| site.encode(object_key, offset, out));
}
