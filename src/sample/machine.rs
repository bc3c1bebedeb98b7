//! The recorded machine: its processes, and the symbols of what they mapped.

use std::sync::{Arc, Mutex, OnceLock};

use prec_kernel_abi::feature::bit;
use prec_kernel_abi::record::misc;
use prec_kernel_abi::side_band::{BuildId, FileId};
use rustc_hash::FxHashMap;

use super::map_times::{MapTimes, jit_processes};
use super::off_cpu::OffCpu;
use super::wall::Wall;
use crate::binary::archive::Archive;
use crate::binary::finder::{Absence, Binary};
use crate::binary::paths::as_path;
use crate::data::read::{Layout, Recording};
use crate::error::{Error, ErrorKind, Result};
use crate::process::{Object, ObjectKind, Processes, Use};
use crate::symbols::{self, Kind, Mapped, Origin, Place, Symbolizer, Table};
use crate::sys::poison::IgnorePoison;
use crate::unwind::{self, Catalog, Isa, JitTables, Loading, Unwinder};

/// What gives samples their meaning. Share it among threads.
pub(crate) struct Machine {
    pub processes: Processes,
    pub symbolizer: Symbolizer,
    /// The recording's table, by path, for mappings that carry no build id themselves.
    build_ids: FxHashMap<Box<[u8]>, BuildId>,
    pub(super) off_cpu: OffCpu,
    pub wall: Option<Wall>,
    /// `None` for one that cannot be unwound.
    isa: Option<Isa>,
    unwind_tables: LoadedOnce<unwind::Tables>,
    jit_tables: LoadedOnce<JitTables>,
}

/// By object id.
type LoadedOnce<T> = Mutex<FxHashMap<u64, Arc<OnceLock<Option<Arc<T>>>>>>;

/// Loads something for an object, or waits for the thread that is loading it.
fn load_once<T>(
    all: &LoadedOnce<T>,
    object: &Object,
    load: impl FnOnce() -> Option<Arc<T>>,
) -> Option<Arc<T>> {
    let slot = Arc::clone(all.lock().ignore_poison().entry(object.id).or_default());
    slot.get_or_init(load).clone()
}

impl Machine {
    /// A machine with no processes yet, to apply live records to.
    pub fn new(options: symbols::Options, origin: Origin) -> Result<Self> {
        let symbolizer = Symbolizer::new(options, origin)?;
        let (processes, build_ids, off_cpu, wall, unwind_tables, jit_tables) = Default::default();
        let isa = Some(Isa::NATIVE);
        Ok(Self { processes, symbolizer, build_ids, off_cpu, wall, isa, unwind_tables, jit_tables })
    }

    /// Reads all of a recording's side-band records.
    pub fn of(recording: &Recording, options: symbols::Options) -> Result<Self> {
        let mut processes = Processes::default();
        let mut map_times = MapTimes::default();
        for (record, identity) in recording.side_band() {
            map_times.note(record, identity.time);
            processes.apply_record(record, identity.time);
        }
        let mut build_ids = FxHashMap::default();
        let mut kernel_build_id = None;
        for entry in recording.features().build_ids() {
            if entry.cpu_mode == misc::KERNEL && is_kernel_image(entry.path) {
                kernel_build_id = Some(entry.id);
            }
            build_ids.insert(entry.path.into(), entry.id);
        }
        let mut origin = origin_of(recording, &processes);
        origin.kernel_build_id = origin.kernel_build_id.or(kernel_build_id);
        origin.mapped_by = map_times.on_wall_clock(recording);
        origin.archive = archive_of(recording)?.map(Arc::new);
        let architecture = recording.features().string(bit::ARCH);
        let isa = architecture.map_or(Some(Isa::NATIVE), |name| Isa::named(&name));
        let (off_cpu, wall) = (OffCpu::of(recording)?, Wall::of(recording)?);
        Ok(Self { processes, build_ids, off_cpu, wall, isa, ..Self::new(options, origin)? })
    }

    /// For one thread, which passes it this machine as its catalog.
    pub(super) fn unwinder(&self) -> Unwinder {
        Unwinder::new(self.isa)
    }

    /// Loads an object's symbols, or waits for the thread that is loading them.
    pub fn table(&self, object: &Object) -> Option<Arc<Table>> {
        let first = &object.first_use;
        let kind = match object.kind {
            ObjectKind::Generated => return None,
            ObjectKind::File => Kind::File,
            ObjectKind::Vdso => Kind::Vdso,
            ObjectKind::Kernel => Kind::Kernel,
            ObjectKind::Module => Kind::Module { start: first.range.start },
            ObjectKind::Anonymous => Kind::Anonymous {
                pid: first.pid as u32,
                jitdump: self.processes.jitdump_of(object).map(|dump| dump.path.to_vec()),
            },
        };
        let (path, file, places) = (&*object.path, self.file_id(object), &self.places(object));
        Some(self.symbolizer.table(&Mapped { kind, path, file, places }))
    }

    /// The same, for the object that has this id.
    pub fn table_of(&self, id: u64) -> Option<Arc<Table>> {
        self.table(self.processes.objects().find(|object| object.id == id)?)
    }

    /// Whether the recording has names for an object, and no file has better ones.
    pub fn has_only_stored_names(&self, object: &Object) -> bool {
        let is_found = || {
            // Its notices are dropped, since nothing is amiss if the file is gone.
            let finder = self.symbolizer.finder().apart();
            finder.binary(&object.path, self.file_id(object), &self.places(object)).is_ok()
        };
        self.processes.names.covers(object) && (object.kind == ObjectKind::Anonymous || !is_found())
    }

    /// The file that an object maps. This loads no symbols.
    pub fn binary(&self, object: &Object) -> Result<Binary, Absence> {
        self.symbolizer.finder().binary(&object.path, self.file_id(object), &self.places(object))
    }

    pub fn file_id(&self, object: &Object) -> FileId {
        match (object.file, self.build_ids.get(&object.path)) {
            (FileId::None | FileId::Inode { .. }, Some(&id)) => FileId::BuildId(id),
            (file, _) => file,
        }
    }

    pub fn thread_name(&self, tid: i32, time: u64) -> String {
        String::from_utf8_lossy(&self.processes.at(tid, tid, time).name).into_owned()
    }

    /// The id that an object's mapping has, or that the recording lists under its name.
    pub fn build_id(&self, name: &[u8], file: FileId) -> Option<BuildId> {
        match file {
            FileId::BuildId(id) => Some(id),
            _ => self.build_ids.get(name).copied(),
        }
    }

    /// The processes through which an object's file may be reached.
    fn places(&self, object: &Object) -> Vec<Place> {
        let uses = self.processes.current_uses(object).iter().chain([&object.first_use]);
        uses.map(|it: &Use| Place { pid: it.pid as u32, range: it.range.clone() }).collect()
    }
}

impl Catalog for Machine {
    fn tables(&self, object: &Arc<Object>) -> Result<Option<Arc<unwind::Tables>>, Loading> {
        Ok(load_once(&self.unwind_tables, object, || {
            let (finder, file, places) =
                (self.symbolizer.finder(), self.file_id(object), self.places(object));
            let binary = unwind::Tables::find(finder, object.kind, &object.path, file, &places)?;
            unwind::Tables::load(finder, &binary).map(Arc::new)
        }))
    }

    fn jit_tables(&self, object: &Object) -> Result<Option<Arc<JitTables>>, Loading> {
        Ok(load_once(&self.jit_tables, object, || {
            let path = as_path(&self.processes.jitdump_of(object)?.path);
            JitTables::load(self.symbolizer.finder(), object.first_use.pid as u32, path)
        }))
    }
}

/// perf lists the kernel by the path of a vmlinux if it found one.
fn is_kernel_image(path: &[u8]) -> bool {
    path.starts_with(b"[kernel.") || path.windows(7).any(|part| part == b"vmlinux")
}

fn origin_of(recording: &Recording, processes: &Processes) -> Origin {
    let kernel = processes.at(0, 0, u64::MAX).kernel.kernel_image();
    let text = kernel.filter(|kernel| kernel.file_offset != 0).and_then(|kernel| {
        let symbol = kernel.object.path.strip_prefix(kernel.object.long_name())?;
        Some((String::from_utf8_lossy(symbol).into_owned(), kernel.file_offset))
    });
    Origin {
        host: recording.features().string(bit::HOSTNAME),
        kernel_release: recording.features().string(bit::OSRELEASE),
        kernel_build_id: kernel.and_then(|kernel| match kernel.object.file {
            FileId::BuildId(id) => Some(id),
            _ => None,
        }),
        kernel_text: text,
        monotonic_clock: unwind::has_monotonic_clock(&recording.events()[0].attr),
        jit: jit_processes(recording, processes),
        directory: (recording.layout() == Layout::Directory).then(|| recording.path().to_owned()),
        ..Origin::default()
    }
}

fn archive_of(recording: &Recording) -> Result<Option<Archive>> {
    let directory = (recording.layout() == Layout::Directory).then(|| recording.path());
    let archive = directory.map(Archive::open).transpose()?.flatten();
    let mut files = recording.files().iter().map(|file| &file.path);
    match files.find(|file| archive.is_some() && file.parent() == directory && file.is_symlink()) {
        Some(link) => Err(Error::new(
            ErrorKind::InvalidData,
            format!("{} is a symbolic link, and may lead out of the archive", link.display()),
        )
        .remedy("put the file itself there")),
        None => Ok(archive),
    }
}
