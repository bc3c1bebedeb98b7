//! The files that running processes have mapped, as a catalog that never waits for long.

use std::sync::Arc;

use prec_kernel_abi::record::{Records, misc};
use prec_kernel_abi::side_band::SideBand;

use super::loaders::Loaders;
use super::open_binaries::OpenBinaries;
use super::open_dumps::OpenDumps;
use crate::binary::paths::as_path;
use crate::process::{Object, ObjectKind, Processes, is_jitdump, kind_of};
use crate::unwind::jit_tables::JitTables;
use crate::unwind::rules::{Catalog, Loading};
use crate::unwind::tables::Tables;

#[derive(Default)]
pub(super) struct OpenFiles {
    pub loaders: Loaders,
    binaries: OpenBinaries,
    dumps: OpenDumps,
}

impl OpenFiles {
    pub fn open_mapped(&self, side_band: &[u8]) {
        for record in Records::new(side_band) {
            if let Ok(Some(SideBand::Mmap(mmap))) = SideBand::decode(record)
                && mmap.executable
                && mmap.cpu_mode != misc::KERNEL
                && kind_of(&mmap) == Some(ObjectKind::File)
            {
                if is_jitdump(mmap.path) {
                    self.dumps.open(mmap.pid, as_path(mmap.path).to_owned(), &self.loaders);
                } else {
                    self.binaries.open(&mmap, &self.loaders);
                }
            }
        }
    }

    pub fn close_unused(&self, processes: &Processes) {
        self.binaries.close_unused(processes);
        self.dumps.close_unused(processes);
        self.loaders.finder.notices.clear();
    }
}

impl Catalog for OpenFiles {
    fn tables(&self, object: &Arc<Object>) -> Result<Option<Arc<Tables>>, Loading> {
        self.binaries.tables(object, &self.loaders)
    }

    fn jit_tables(&self, object: &Object) -> Result<Option<Arc<JitTables>>, Loading> {
        self.dumps.tables(object.first_use.pid, &self.loaders)
    }
}
