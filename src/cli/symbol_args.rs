//! The flags that say where symbols are.

use std::path::PathBuf;

use crate::data::read::Recording;
use crate::error::Result;
use crate::sample::Machine;
use crate::symbols::{Debuginfod, Options};

#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = "Symbols")]
pub(super) struct SymbolArgs {
    /// Look for binaries under this directory, as if it were the recorded machine's /
    #[arg(long, value_name = "DIR")]
    symfs: Option<PathBuf>,
    /// A copy of the recorded machine's /proc/kallsyms
    #[arg(long, value_name = "FILE")]
    kallsyms: Option<PathBuf>,
    /// The recorded kernel as an ELF file with symbols
    #[arg(short = 'k', long, value_name = "FILE")]
    vmlinux: Option<PathBuf>,
    /// The cache of binaries by build id [default: $PERF_BUILDID_DIR or ~/.debug]
    #[arg(long, value_name = "DIR")]
    buildid_dir: Option<PathBuf>,
    /// Download missing symbols from these servers [default: $DEBUGINFOD_URLS]
    #[arg(long, value_name = "URLS", num_args = 0..=1, require_equals = true)]
    debuginfod: Option<Option<String>>,
}

impl SymbolArgs {
    pub fn options(&self) -> Result<Options> {
        let usual = Options::from_environment();
        let servers = |urls: &Option<String>| Debuginfod::from_environment(urls.as_deref());
        Ok(Options {
            symfs: self.symfs.clone(),
            kallsyms: self.kallsyms.clone(),
            vmlinux: self.vmlinux.clone(),
            build_id_cache: self.buildid_dir.clone().or(usual.build_id_cache),
            debuginfod: self.debuginfod.as_ref().map(servers).transpose()?,
            ..usual
        })
    }

    pub fn machine(&self, recording: &Recording) -> Result<Machine> {
        Machine::of(recording, self.options()?)
    }
}
