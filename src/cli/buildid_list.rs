//! `prec buildid-list`, in perf's text.

use std::collections::BTreeMap;
use std::io::Write;

use prec_kernel_abi::feature::bit;

use prec_kernel_abi::side_band::{BuildId, FileId};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::binary::build_id;
use crate::cli::input::InputArgs;
use crate::cli::output::{progress_bar, to_stdout};
use crate::data::read::{ChunkBuffer, Recording};
use crate::error::{Error, ErrorKind, Result};
use crate::escape::printable;
use crate::process::Processes;
use crate::profile::{Address, Mode, Tasks};
use crate::sys::{kernel_image, mapped_file};

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// Leave out files in the recording's table of build ids that no sample hit
    #[arg(short = 'H', long)]
    with_hits: bool,
    /// Show the build id of the running kernel instead
    #[arg(short, long, conflicts_with_all = ["input", "with_hits"])]
    kernel: bool,
}

/// A file's name and build id.
type Line = (Vec<u8>, Option<BuildId>);

pub(super) fn run(args: &Args) -> Result<()> {
    if let Some(id) = single_id(args)? {
        return to_stdout(|out| Ok(writeln!(out, "{id}")?));
    }
    let lines = list(&args.input.open()?, args.with_hits)?;
    to_stdout(|out| {
        for (name, id) in lines {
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

/// The table, or the files that were hit if there is none.
fn list(recording: &Recording, with_hits: bool) -> Result<Vec<Line>> {
    let features = recording.features();
    let mut lines: Vec<Line> =
        features.build_ids().map(|entry| (entry.path.to_vec(), Some(entry.id))).collect();
    // The hits of a hardware trace are not known without decoding it.
    if features.raw(bit::BUILD_ID).is_none() || (with_hits && features.raw(bit::AUXTRACE).is_none())
    {
        let mut hits = hit_files(recording)?;
        let hit_names: FxHashSet<_> = hits.iter().map(|(name, _)| name.clone()).collect();
        lines.retain(|(name, _)| hit_names.contains(name));
        // A mapping with no id of its own is the same file as another line of that name.
        let known: FxHashSet<_> = lines
            .iter()
            .chain(&hits)
            .filter(|line| line.1.is_some())
            .map(|line| line.0.clone())
            .collect();
        hits.retain(|(name, id)| id.is_some() || !known.contains(name));
        lines.extend(hits);
    }
    let mut seen = FxHashSet::default();
    lines.retain(|line| seen.insert(line.clone()));
    Ok(lines)
}

/// The files that hold some sample's `ip`, in the order in which they were first mapped.
fn hit_files(recording: &Recording) -> Result<Vec<Line>> {
    let mut processes = Processes::default();
    for (record, identity) in recording.side_band() {
        processes.apply_record(record, identity.time);
    }
    let bar = progress_bar("reading", recording.data_size());
    let hits_in = |(buffer, tasks): &mut (ChunkBuffer, Tasks), chunk| {
        let mut hits = BTreeMap::new();
        recording.read_samples(chunk, buffer, |_, misc, sample| {
            let ip = Address::exact(sample.ip, Mode::of_record(misc));
            if let Some(mapping) = ip.mapping(tasks.of(&sample.identity), ip.mode) {
                hits.entry(mapping.object.id).or_insert_with(|| mapping.object.clone());
            }
        })?;
        bar.inc(chunk.size());
        Ok::<_, Error>(hits)
    };
    let new_caches = || (ChunkBuffer::default(), Tasks::new(&processes));
    let hits = (recording.chunks().par_iter().map_init(new_caches, hits_in))
        .try_reduce(BTreeMap::new, |left, right| Ok(left.into_iter().chain(right).collect()))?;
    let id = |file| if let FileId::BuildId(id) = file { Some(id) } else { None };
    Ok(hits.values().map(|object| (object.long_name().to_vec(), id(object.file))).collect())
}
