//! Numbers for functions and threads, and the symbol tables behind them, kept only while needed.

use std::hash::Hash;
use std::os::unix::fs::MetadataExt;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant, SystemTime};

use rustc_hash::{FxHashMap, FxHashSet};

use super::weights::{Id, Weights};
use crate::binary::finder::as_path;
use crate::process::{Name, Object, ObjectKind};
use crate::sample::{Machine, Mode, StackFrame, Symbols, UNKNOWN};
use crate::symbols::Table;

const MAX_ADDRESSES: usize = 50_000;
/// A JIT may put new code at an address that its map already names.
const JIT_TABLE_LIFE: Duration = Duration::from_secs(10);

#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Function {
    /// All of an object's code that has no symbol is one function.
    pub name: String,
    pub object: Vec<u8>,
    pub in_kernel: bool,
    /// Tells apart objects of one name.
    path: Vec<u8>,
}

#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Thread {
    pub tid: i32,
    pub name: Name,
}

/// What the ids stand for.
pub(super) struct Labels {
    pub functions: FxHashMap<Id, Arc<Function>>,
    pub threads: FxHashMap<Id, Arc<Thread>>,
}

#[derive(Default)]
pub(super) struct Names {
    functions: FxHashMap<Arc<Function>, Id>,
    threads: FxHashMap<Arc<Thread>, Id>,
    issued: u64,
    /// By a frame's code, whether it follows a call, and whether it is the kernel's.
    addresses: FxHashMap<((u64, u64), bool, bool), Id>,
    /// By object id. The symbolizer frees the tables that nobody holds.
    tables: FxHashMap<u64, Held>,
}

struct Held {
    object: Weak<Object>,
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
    pub fn thread(&mut self, tid: i32, name: &Name) -> Id {
        number(&mut self.threads, Thread { tid, name: name.clone() }, &mut self.issued)
    }

    pub fn function(
        &mut self,
        frame: StackFrame,
        time: u64,
        machine: &Machine,
        symbols: &mut Symbols,
    ) -> Id {
        let (mapping, address) = (frame.mapping(), frame.address());
        let in_kernel = address.mode == Mode::Kernel;
        // All addresses outside any mapping are one function, so they need no more than one entry.
        let key = (
            if let StackFrame::Unmapped(_) = frame { (0, 0) } else { frame.code() },
            address.is_return,
            in_kernel,
        );
        if let Some(&id) = self.addresses.get(&key) {
            return id;
        }
        let object = mapping.map(|mapping| &mapping.object);
        let is_jit = matches!(frame, StackFrame::Jit(..));
        let (mut name, mut is_final) = (None, !is_jit);
        if let Some(object) = object {
            let file = file_version(object);
            let held = self.tables.entry(object.id).or_insert_with(|| Held {
                object: Arc::downgrade(object),
                _table: machine.table(object),
                expires: is_jit.then(|| Instant::now() + JIT_TABLE_LIFE),
                file,
            });
            // A table maps its file, and reading past the end of a shortened file is fatal.
            if held.file.zip(file).is_some_and(|(old, new)| old.0 == new.0 && old != new) {
                is_final = false;
            } else {
                name = symbols.name(frame, time);
            }
            // A fresh table may know it.
            if !is_final && name.is_none() {
                held.expires = Some(Instant::now());
            }
        } else {
            name = symbols.name(frame, time);
        }
        let function = Function {
            name: name.unwrap_or(UNKNOWN).to_owned(),
            object: object.map_or(UNKNOWN.into(), |object| object.short_name()),
            in_kernel,
            path: object.map_or(Vec::new(), |object| object.long_name().to_vec()),
        };
        let id = number(&mut self.functions, function, &mut self.issued);
        if self.addresses.len() >= MAX_ADDRESSES {
            self.addresses.clear();
        }
        if is_final {
            self.addresses.insert(key, id);
        }
        id
    }

    pub fn forget_unused(&mut self, weights: &Weights) {
        let used: FxHashSet<Id> = weights.ids().collect();
        self.functions.retain(|_, id| used.contains(id));
        self.threads.retain(|_, id| used.contains(id));
        self.addresses.retain(|_, id| used.contains(id));
        let now = Instant::now();
        self.tables.retain(|_, held| {
            held.object.strong_count() > 0 && held.expires.is_none_or(|time| now < time)
        });
    }

    pub fn labels(&self) -> Labels {
        Labels { functions: inverse(&self.functions), threads: inverse(&self.threads) }
    }
}

fn number<T: Eq + Hash>(known: &mut FxHashMap<Arc<T>, Id>, item: T, issued: &mut u64) -> Id {
    known.get(&item).copied().unwrap_or_else(|| {
        let id = Id::MIN.saturating_add(*issued);
        *issued += 1;
        known.insert(Arc::new(item), id);
        id
    })
}

fn inverse<T>(known: &FxHashMap<Arc<T>, Id>) -> FxHashMap<Id, Arc<T>> {
    known.iter().map(|(item, &id)| (id, item.clone())).collect()
}
