//! Mappings, and the objects that they map.

use std::ops::Range;
use std::sync::Arc;

use prec_kernel_abi::record::misc;
use prec_kernel_abi::side_band::{FileId, Mmap};
use rustc_hash::FxHashMap;

use super::language::Language;

const KERNEL_NAME: &[u8] = b"[kernel.kallsyms]";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ObjectKind {
    File,
    /// Memory with no file behind it. Code there comes from a JIT.
    Anonymous,
    Vdso,
    Kernel,
    Module,
    /// One function that the kernel generated, such as a BPF program. Its path is its name.
    Generated,
}

/// A file or other source of code, shared by all mappings of it.
#[derive(Debug)]
pub(crate) struct Object {
    /// Unique, and never used again.
    pub id: u64,
    /// See [`object_key`].
    pub key: u64,
    pub kind: ObjectKind,
    /// As recorded, except that anonymous code is `/tmp/perf-PID.map`, as in perf. The kernel's
    /// ends with the name of the symbol whose address is its mapping's `file_offset`.
    pub path: Box<[u8]>,
    pub file: FileId,
    pub first_use: Use,
}

/// A process that mapped an object, and where.
#[derive(Clone, Debug)]
pub(crate) struct Use {
    pub pid: i32,
    pub range: Range<u64>,
}

impl Object {
    /// The language whose frames it stands for, if it is no code at all.
    #[inline]
    pub fn language(&self) -> Option<Language> {
        Language::at(self.id)
    }

    /// The name that `perf script` prints.
    pub fn long_name(&self) -> &[u8] {
        if self.kind == ObjectKind::Kernel { KERNEL_NAME } else { &self.path }
    }

    /// The name that `perf report` prints.
    pub fn short_name(&self) -> Vec<u8> {
        let path = self.long_name();
        let base = path.rsplit(|&byte| byte == b'/').next().unwrap_or(path);
        let module = base.windows(3).rposition(|part| part == b".ko").map(|end| &base[..end]);
        let jit = base.strip_prefix(b"perf-").and_then(|rest| rest.strip_suffix(b".map"));
        match (self.kind, module, jit) {
            (ObjectKind::Module, Some(module), _) => {
                let name = module.iter().map(|&byte| if byte == b'-' { b'_' } else { byte });
                [b'['].into_iter().chain(name).chain([b']']).collect()
            }
            (ObjectKind::Anonymous, _, Some(pid)) => [b"[JIT] tid ", pid].concat(),
            _ => base.to_vec(),
        }
    }
}

/// A range of addresses, as it was mapped. Later mappings may cover parts of it.
#[derive(Debug)]
pub(crate) struct Mapping {
    pub start: u64,
    pub end: u64,
    pub file_offset: u64,
    pub executable: bool,
    pub object: Arc<Object>,
}

impl Mapping {
    /// The offset in the file; for the kernel's image and anonymous memory, the address itself.
    #[inline]
    pub fn offset_of(&self, address: u64) -> u64 {
        match self.object.kind {
            ObjectKind::Anonymous | ObjectKind::Kernel => address,
            _ => address.wrapping_sub(self.start).wrapping_add(self.file_offset),
        }
    }

    pub(super) fn is_code(&self, kind: ObjectKind) -> bool {
        self.executable && self.object.kind == kind
    }
}

#[derive(PartialEq, Eq, Hash)]
struct Identity {
    kind: ObjectKind,
    path: Box<[u8]>,
    file: FileId,
    /// Tells apart the loads of one module, and the 32-bit vdso from the other.
    variant: u64,
}

#[derive(Default)]
pub(super) struct Objects {
    known: FxHashMap<Identity, Arc<Object>>,
    created: u64,
}

impl Objects {
    /// Gives `None` for a record that maps nothing.
    pub fn mapping(&mut self, mmap: &Mmap, kind: ObjectKind) -> Option<Mapping> {
        let (path, file) = match kind {
            ObjectKind::Anonymous if mmap.executable => {
                (format!("/tmp/perf-{}.map", mmap.pid).as_bytes().into(), FileId::None)
            }
            _ => (mmap.path.into(), mmap.file),
        };
        let variant = match kind {
            ObjectKind::Module => mmap.start,
            ObjectKind::Vdso => (mmap.start <= u32::MAX.into()).into(),
            _ => 0,
        };
        let end = mmap.start.saturating_add(mmap.length);
        let object =
            self.known.entry(Identity { kind, path, file, variant }).or_insert_with_key(|it| {
                self.created += 1;
                let first_use = Use { pid: mmap.pid, range: mmap.start..end };
                let key = object_key(&it.path, file);
                Arc::new(Object {
                    id: self.created,
                    key,
                    kind,
                    path: it.path.clone(),
                    file,
                    first_use,
                })
            });
        // A recorder that may not see kernel addresses writes an empty range for the image.
        (end > mmap.start || kind == ObjectKind::Kernel).then(|| Mapping {
            start: mmap.start,
            end,
            file_offset: match kind {
                ObjectKind::Vdso | ObjectKind::Module => 0,
                _ => mmap.file_offset,
            },
            executable: mmap.executable,
            object: object.clone(),
        })
    }

    pub fn all(&self) -> impl Iterator<Item = &Arc<Object>> {
        self.known.values()
    }

    pub fn forget_unused(&mut self) {
        self.known.retain(|_, object| Arc::strong_count(object) > 1);
    }

    #[cfg(test)]
    pub fn len(&self) -> usize {
        self.known.len()
    }
}

/// What stands for an object in the records of names.
pub(crate) fn object_key(path: &[u8], file: FileId) -> u64 {
    match file {
        FileId::None => fnv(&[path]),
        FileId::Inode { inode, .. } => fnv(&[path, &inode.to_le_bytes()]),
        FileId::BuildId(id) => fnv(&[path, id.as_bytes()]),
    }
}

/// FNV-1a, which the format fixes.
pub(super) fn fnv(parts: &[&[u8]]) -> u64 {
    let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    parts.iter().copied().flatten().fold(0xcbf2_9ce4_8422_2325, step)
}

/// Gives `None` for a guest's mapping, for the kernel's aliases of its own text, and for what an
/// archive maps at a language's addresses for perf's sake.
pub(crate) fn kind_of(mmap: &Mmap) -> Option<ObjectKind> {
    const ANONYMOUS: [&[u8]; 7] =
        [b"//anon", b"/dev/zero", b"/anon_hugepage", b"[anon", b"[stack", b"[heap]", b"/SYSV"];
    let path = mmap.path;
    if matches!(mmap.cpu_mode, misc::GUEST_KERNEL | misc::GUEST_USER)
        || Language::at(mmap.start).is_some()
    {
        None
    } else if mmap.cpu_mode == misc::KERNEL {
        if path.starts_with(&KERNEL_NAME[..KERNEL_NAME.len() - 1]) {
            return Some(ObjectKind::Kernel);
        }
        matches!(path.first(), Some(b'/' | b'[')).then_some(ObjectKind::Module)
    } else if path == b"[vdso]" {
        Some(ObjectKind::Vdso)
    } else if path.is_empty()
        || is_code_in_memfd(mmap)
        || ANONYMOUS.iter().any(|prefix| path.starts_with(prefix))
    {
        Some(ObjectKind::Anonymous)
    } else {
        Some(ObjectKind::File)
    }
}

/// A JIT that never lets code be writable shares a memfd between two mappings. A program or a
/// library that is loaded from one has a private mapping.
fn is_code_in_memfd(mmap: &Mmap) -> bool {
    let is_shared = mmap.flags & libc::MAP_SHARED as u32 != 0;
    mmap.executable
        && mmap
            .path
            .strip_prefix(b"/memfd:")
            .is_some_and(|name| is_shared || name.starts_with(b"doublemapper"))
}

/// Whether a path is that of a `jit-N.dump`, which a JIT maps to make it known.
pub(crate) fn is_jitdump(path: &[u8]) -> bool {
    path.ends_with(b".dump")
        && path.rsplit(|&byte| byte == b'/').next().is_some_and(|name| name.starts_with(b"jit-"))
}
