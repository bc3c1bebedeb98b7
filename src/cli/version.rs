//! `prec version`.

use std::io::Write;
use std::path::Path;

use crate::cli::output::to_stdout;
use crate::error::Result;

/// Wrappers look for these words, and for the release whose flags and text prec follows.
const AS_PERF: &str = "perf version 6.1-prec-";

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
    ("libpfm4", true, "vendors' event names, if the system has the library"),
    ("libperl", false, "Perl scripts"),
    ("libpython", false, "Python scripts"),
];

#[derive(Debug, clap::Args)]
#[group(id = "version-args")]
pub(super) struct Args {
    /// Also list the optional parts, in the form that perf's wrappers search
    #[arg(long)]
    build_options: bool,
}

pub(super) fn is_called_perf() -> bool {
    std::env::args_os().next().is_some_and(|program| Path::new(&program).ends_with("perf"))
}

pub(super) fn run(args: &Args) -> Result<()> {
    to_stdout(|out| {
        let name = if is_called_perf() { AS_PERF } else { "prec version " };
        writeln!(out, "{name}{}", env!("CARGO_PKG_VERSION"))?;
        for (name, present, meaning) in BUILD_OPTIONS.iter().filter(|_| args.build_options) {
            writeln!(out, "{name:>22}: [ {} ]  # {meaning}", if *present { "on " } else { "OFF" })?;
        }
        Ok(())
    })
}
