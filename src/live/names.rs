//! Numbers for frames and threads, and the symbol tables behind them, kept only while needed.

use std::os::unix::fs::MetadataExt;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant, SystemTime};

use rustc_hash::{FxHashMap, FxHashSet};

use super::weights::{Id, Weights};
use crate::analysis::browse::hash;
use crate::binary::paths::as_path;
use crate::process::{Name, Object, ObjectKind};
use crate::profile::{Frame, Labels, ObjectNames, Origin};
use crate::sample::{Machine, Mode, StackFrame, Symbols, UNKNOWN};
use crate::symbols::Table;

const MAX_ADDRESSES: usize = 50_000;
/// A JIT may put new code at an address that its map already names.
const JIT_TABLE_LIFE: Duration = Duration::from_secs(10);

/// An event, a process, a thread, a CPU and the thread's name.
pub(super) type Who = (usize, i32, i32, Option<u32>, Name);

/// What tells frames apart. An object's code with neither symbols nor bounds is one function.
#[derive(PartialEq, Eq, Hash)]
struct Site {
    object: u64,
    mode: Mode,
    /// A name, or the offset at which it starts.
    function: Result<Arc<str>, u64>,
    /// Only the innermost frame has one. It would multiply the stacks if callers did.
    offset: Option<u64>,
    line: Option<(Arc<str>, u32)>,
}

#[derive(Clone, Copy)]
pub(super) struct Named {
    pub id: Id,
    /// It is the same for all frames of a function.
    pub function: u64,
}

#[derive(Default)]
pub(super) struct Names {
    pub needs_lines: bool,
    pub frames: FxHashMap<Id, Frame>,
    pub origins: FxHashMap<Id, Arc<Origin>>,
    sites: FxHashMap<Site, Id>,
    threads: FxHashMap<Who, Id>,
    issued: u64,
    /// By a frame's code, whether it follows a call, its mode, and whether it is the innermost.
    addresses: FxHashMap<((u64, u64), bool, Mode, bool), Named>,
    /// By object id. The symbolizer frees the tables that nobody holds.
    tables: FxHashMap<u64, Held>,
}

struct Held {
    object: Weak<Object>,
    names: Arc<ObjectNames>,
    _table: Option<Arc<Table>>,
    expires: Option<Instant>,
    file: Option<FileVersion>,
}

/// An inode, its size, and the time of its last write.
type FileVersion = (u64, u64, SystemTime);

fn file_version(object: &Object) -> Option<FileVersion> {
    let path = (object.kind == ObjectKind::File).then(|| as_path(&object.path))?;
    let file = path.metadata().ok()?;
    Some((file.ino(), file.len(), file.modified().ok()?))
}

impl Names {
    pub fn origin(&mut self, who: Who) -> Id {
        *self.threads.entry(who).or_insert_with_key(|&(event, pid, tid, cpu, ref name)| {
            let thread_name = String::from_utf8_lossy(name).into();
            self.issued += 1;
            self.origins.insert(
                self.issued,
                Arc::new(Origin {
                    event,
                    pid,
                    tid,
                    cpu,
                    thread_name,
                    labels: Labels::default(),
                    branch_flags: 0,
                }),
            );
            self.issued
        })
    }

    pub fn frame(
        &mut self,
        frame: StackFrame,
        is_innermost: bool,
        time: u64,
        machine: &Machine,
        symbols: &mut Symbols,
    ) -> Named {
        let (mapping, address) = (frame.mapping(), frame.address());
        // All addresses outside any mapping are one function, so they need no more than one entry.
        let code = if let StackFrame::Unmapped(_) = frame { (0, 0) } else { frame.code() };
        let key = (code, address.is_return, address.mode, is_innermost);
        if let Some(&named) = self.addresses.get(&key) {
            return named;
        }
        let is_jit = matches!(frame, StackFrame::Jit(..));
        let mut held = mapping.map(|mapping| &mapping.object).map(|object| {
            let file = file_version(object);
            let held = self.tables.entry(object.id).or_insert_with(|| Held {
                object: Arc::downgrade(object),
                names: Arc::new(ObjectNames::of(object, machine)),
                _table: machine.table(object),
                expires: is_jit.then(|| Instant::now() + JIT_TABLE_LIFE),
                file,
            });
            // A table maps its file, and reading past the end of a shortened file is fatal.
            (held.file.zip(file).is_some_and(|(old, new)| old.0 == new.0 && old != new), held)
        });
        let has_changed = held.as_ref().is_some_and(|it| it.0);
        let is_final = !is_jit && !has_changed;
        let source = (self.needs_lines && !has_changed).then(|| symbols.source(frame, time));
        let line = source.as_ref().and_then(|it| it.first());
        let line = line.and_then(|it| Some((Arc::<str>::from(it.file.as_deref()?), it.line?)));
        let name = if has_changed { None } else { symbols.name(frame, time).map(Arc::<str>::from) };
        let start =
            (name.is_none() && !has_changed).then(|| symbols.nameless_start(frame)).flatten();
        // A fresh table may know it.
        if let Some((_, held)) = held.as_mut().filter(|_| !is_final && name.is_none()) {
            held.expires = Some(Instant::now());
        }
        let (object, mode) = (held.map(|(_, held)| held.names.clone()), address.mode);
        let offset = (is_innermost && (name.is_some() || start.is_some())).then_some(code.1);
        let function = start.map_or_else(|| Ok(name.unwrap_or_else(|| UNKNOWN.into())), Err);
        let site = Site { object: code.0, mode, function, offset, line };
        let function = hash((object.as_ref().map(|it| &it.path), &site.function));
        let id = *self.sites.entry(site).or_insert_with_key(|site| {
            let (file, line) = site.line.clone().unzip();
            let (function, offset, end) = (site.function.clone().ok(), code.1, frame.end());
            let frame = Frame {
                object,
                offset,
                mode,
                function,
                start,
                file,
                line,
                inlined: false,
                end,
                wait: None,
            };
            self.issued += 1;
            self.frames.insert(self.issued, frame);
            self.issued
        });
        if self.addresses.len() >= MAX_ADDRESSES {
            self.addresses.clear();
        }
        if is_final {
            self.addresses.insert(key, Named { id, function });
        }
        Named { id, function }
    }

    pub fn forget_unused(&mut self, weights: &Weights) {
        let used: FxHashSet<Id> = weights.ids().collect();
        self.frames.retain(|id, _| used.contains(id));
        self.origins.retain(|id, _| used.contains(id));
        self.sites.retain(|_, id| used.contains(id));
        self.threads.retain(|_, id| used.contains(id));
        self.addresses.retain(|_, named| used.contains(&named.id));
        let now = Instant::now();
        self.tables.retain(|_, held| {
            held.object.strong_count() > 0 && held.expires.is_none_or(|time| now < time)
        });
    }
}
