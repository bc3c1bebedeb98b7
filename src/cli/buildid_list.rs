//! `prec buildid-list`, in perf's text.

use std::io::Write;

use prec_kernel_abi::side_band::BuildId;

use crate::analysis::build_ids::{Listed, list};
use crate::binary::build_id;
use crate::cli::input::InputArgs;
use crate::cli::output::{progress_bar, to_stdout};
use crate::error::{Error, ErrorKind, Result};
use crate::escape::printable;
use crate::sys::{kernel_image, mapped_file};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// Leave out files in the recording's table of build ids that no sample hit
    #[arg(short = 'H', long)]
    with_hits: bool,
    /// Show the build id of the running kernel instead
    #[arg(short, long, conflicts_with_all = ["input", "recording", "with_hits"])]
    kernel: bool,
}

pub(super) fn run(args: &Args) -> Result<()> {
    if let Some(id) = single_id(args)? {
        return to_stdout(|out| Ok(writeln!(out, "{id}")?));
    }
    let recording = args.input.open()?;
    let bar = progress_bar("reading", recording.data_size());
    let files = list(&recording, args.with_hits, move |size| bar.inc(size))?;
    to_stdout(|out| {
        for Listed { name, id } in files {
            let id = id.map(|id| id.to_string()).unwrap_or_default();
            writeln!(out, "{id:<40} {}", printable(&name))?;
        }
        Ok(())
    })
}

/// The id of the kernel, or of an ELF file that was given in place of a recording.
fn single_id(args: &Args) -> Result<Option<BuildId>> {
    if args.kernel {
        return build_id::in_notes(&kernel_image::notes()).map(Some).ok_or_else(|| {
            Error::new(ErrorKind::NotFound, "/sys/kernel/notes has no build id")
                .remedy("check that sysfs is mounted")
        });
    }
    let file = args.input.named().and_then(|path| mapped_file::open_regular(path).ok());
    Ok(file.and_then(|file| build_id::of_file(&file)))
}
