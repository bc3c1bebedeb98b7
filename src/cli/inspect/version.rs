//! `prec version`.

use std::io::Write;

use crate::cli::read::to_stdout;
use crate::error::Result;

/// perf's names for its optional parts, whether prec has the like, and what that means.
const BUILD_OPTIONS: &[(&str, bool, &str)] = &[
    ("dwarf", true, "--call-graph dwarf, inlined frames and source lines"),
    ("libelf", true, "ELF symbols, without the library"),
    ("libtraceevent", true, "tracepoints, without the library"),
    ("debuginfod", true, "debug files from a server"),
    ("zstd", true, "compressed recordings"),
    ("zlib", true, "gzipped recordings and compressed sections"),
    ("lzma", true, "MiniDebugInfo"),
    ("aio", false, "not needed: each ring has a thread"),
    ("bpf", false, "BPF events and counters"),
    ("libpfm4", false, "libpfm's event names"),
    ("libperl", false, "Perl scripts"),
    ("libpython", false, "Python scripts"),
];

#[derive(Debug, clap::Args)]
#[group(id = "version-args")]
pub(in crate::cli) struct Args {
    /// Also list the optional parts, in the form that perf's wrappers search
    #[arg(long)]
    build_options: bool,
}

pub(super) fn run(args: &Args) -> Result<()> {
    to_stdout(|out| {
        writeln!(out, "prec version {}", env!("CARGO_PKG_VERSION"))?;
        for (name, present, meaning) in BUILD_OPTIONS.iter().filter(|_| args.build_options) {
            writeln!(out, "{name:>22}: [ {} ]  # {meaning}", if *present { "on " } else { "OFF" })?;
        }
        Ok(())
    })
}
