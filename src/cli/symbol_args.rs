//! The flags that say where symbols are, and how they are spelt.

use std::path::PathBuf;

use crate::data::read::Recording;
use crate::error::Result;
use crate::sample::Machine;
use crate::symbols::{Debuginfod, Naming, Options};

#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = "Symbols")]
pub(super) struct SymbolArgs {
    #[command(flatten)]
    search: SearchArgs,
    /// Leave out the template arguments of C++ and Rust names, so that instances add up
    #[arg(long)]
    short_names: bool,
    /// Tell overloads apart: add the parameters to C++ names, and the hash to Rust's
    #[arg(long)]
    signatures: bool,
    /// Demangle names [default]
    #[arg(long, overrides_with = "no_demangle")]
    demangle: bool,
    /// Show names as the symbol table has them
    #[arg(long, conflicts_with_all = ["short_names", "signatures"])]
    no_demangle: bool,
    /// Also show an interpreter's own frames, in a recording made with --stacks
    #[arg(long)]
    native: bool,
}

/// The flags of [`SymbolArgs`] that also suit a command that shows no names.
#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = "Symbols")]
pub(super) struct SearchArgs {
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
        let naming = Naming {
            is_mangled: self.no_demangle,
            has_signatures: self.signatures,
            is_short: self.short_names,
        };
        Ok(Options { naming, shows_interpreters: self.native, ..self.search.options()? })
    }

    pub fn machine(&self, recording: &Recording) -> Result<Machine> {
        Machine::of(recording, self.options()?)
    }
}

impl SearchArgs {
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
