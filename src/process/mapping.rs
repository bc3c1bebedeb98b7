//! Mappings, and the objects that they map.

use std::sync::Arc;

use prec_kernel_abi::record::misc;
use prec_kernel_abi::side_band::{FileId, Mmap};
use rustc_hash::FxHashMap;

const KERNEL_NAME: &[u8] = b"[kernel.kallsyms]";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ObjectKind {
    File,
    /// Memory with no file behind it. Code there comes from a JIT.
    Anonymous,
    Vdso,
    Kernel,
    Module,
}

/// A file or other source of code, shared by all mappings of it.
#[derive(Debug)]
pub(crate) struct Object {
    /// Unique, and never used again.
    pub id: u64,
    pub kind: ObjectKind,
    /// As recorded, except that anonymous code is `/tmp/perf-PID.map`, as in perf. The kernel's
    /// ends with the name of the symbol whose address is its mapping's `file_offset`.
    pub path: Box<[u8]>,
    pub file: FileId,
}

impl Object {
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
    /// The process that mapped it, which may be an ancestor of the one that uses it.
    pub pid: i32,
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

#[derive(Default)]
pub(super) struct Objects {
    known: FxHashMap<(ObjectKind, Box<[u8]>, FileId), Arc<Object>>,
    created: u64,
}

impl Objects {
    /// Gives `None` for a record that maps nothing.
    pub fn mapping(&mut self, mmap: &Mmap) -> Option<Mapping> {
        let kind = kind_of(mmap)?;
        let (path, file) = match kind {
            ObjectKind::Anonymous if mmap.executable => {
                (format!("/tmp/perf-{}.map", mmap.pid).as_bytes().into(), FileId::None)
            }
            _ => (mmap.path.into(), mmap.file),
        };
        let object = self.known.entry((kind, path, file)).or_insert_with_key(|(_, path, _)| {
            self.created += 1;
            Arc::new(Object { id: self.created, kind, path: path.clone(), file })
        });
        // A recorder that may not see kernel addresses writes an empty range for the image.
        (mmap.length > 0 || kind == ObjectKind::Kernel).then(|| Mapping {
            pid: mmap.pid,
            start: mmap.start,
            end: mmap.start.saturating_add(mmap.length),
            file_offset: match kind {
                ObjectKind::Vdso | ObjectKind::Module => 0,
                _ => mmap.file_offset,
            },
            executable: mmap.executable,
            object: object.clone(),
        })
    }

    pub fn forget_unused(&mut self) {
        self.known.retain(|_, object| Arc::strong_count(object) > 1);
    }

    #[cfg(test)]
    pub fn len(&self) -> usize {
        self.known.len()
    }
}

fn kind_of(mmap: &Mmap) -> Option<ObjectKind> {
    const ANONYMOUS: [&[u8]; 7] =
        [b"//anon", b"/dev/zero", b"/anon_hugepage", b"[anon", b"[stack", b"[heap]", b"/SYSV"];
    let path = mmap.path;
    if mmap.start == u64::MAX {
        None
    } else if mmap.cpu_mode == misc::KERNEL {
        if path.starts_with(&KERNEL_NAME[..KERNEL_NAME.len() - 1]) {
            return Some(ObjectKind::Kernel);
        }
        matches!(path.first(), Some(b'/' | b'[')).then_some(ObjectKind::Module)
    } else if path == b"[vdso]" {
        Some(ObjectKind::Vdso)
    } else if path.is_empty() || ANONYMOUS.iter().any(|prefix| path.starts_with(prefix)) {
        Some(ObjectKind::Anonymous)
    } else {
        Some(ObjectKind::File)
    }
}
