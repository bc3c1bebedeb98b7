//! Making a recording self-contained.
//!
//! An archive is a directory recording with the files that its symbols come from. Readers find
//! those through [`crate::binary::archive`].

mod contents;
mod for_perf;
mod hits;
mod names_for_perf;
mod site;
mod symbol_file;

use std::io::Write;
use std::path::Path;

use prec_kernel_abi::attr::SampleType;

pub(crate) use self::contents::Contents;
use self::names_for_perf::NamesForPerf;
pub(crate) use self::site::ArchivePath;
use crate::binary::archive::{KALLSYMS, MANIFEST};
use crate::data::convert::{Adding, Converted, convert};
use crate::data::read::Recording;
use crate::data::write::Destination;
use crate::error::{Error, Result};
use crate::sample::Machine;

/// A signal is noticed after this many bytes at most.
const WRITE_SIZE: usize = 8 << 20;

impl Contents {
    /// Finds and opens every file that the samples need, so that it no longer matters if their
    /// processes end. `progress` gets the size of each part of the recording that is done.
    pub fn gather(
        recording: &Recording,
        machine: &Machine,
        progress: impl Fn(u64) + Sync,
    ) -> Result<Self> {
        hits::load_tables(recording, machine, progress)?;
        let mut this = Self::of(machine.symbolizer.pieces());
        this.for_perf = NamesForPerf::of(recording, machine)?;
        Ok(this)
    }
}

/// Writes the archive. `progress` gets how much is done of [`Recording::data_size`] and
/// [`Contents::size`] together. After any error, its too, no output is left.
pub(crate) fn write(
    recording: &Recording,
    contents: &Contents,
    target: &ArchivePath,
    compression: Option<i32>,
    progress: impl Fn(u64) -> Result<()>,
) -> Result<Converted> {
    let site = target.site();
    let destination = Destination::check(site.path(), true)?;
    let compression = compression.or(stays_compressed(recording).then_some(1));
    let converted = convert(
        recording,
        &destination,
        compression,
        &Adding(&contents.for_perf.records),
        &progress,
    )
    .map_err(|error| site.as_if_in_place(&error))?;

    let directory = site.open()?;
    let mut done = recording.data_size();
    let mut put = |member: &Path, bytes: &[u8]| {
        let failure = |error| Error::file("write", &target.path().join(member), error);
        let mut file = directory.create(member).map_err(failure)?;
        bytes.chunks(WRITE_SIZE).try_for_each(|part| {
            file.write_all(part).map_err(failure)?;
            done += part.len() as u64;
            progress(done)
        })
    };
    for (path, member) in &contents.members {
        put(path, &member.bytes)?;
    }
    if !contents.kallsyms.is_empty() {
        put(KALLSYMS.as_ref(), &contents.kallsyms)?;
    }
    put(MANIFEST.as_ref(), contents.manifest(recording.warnings()).as_bytes())?;
    for_perf::link(&directory, contents)
        .map_err(|error| Error::file("make links in", target.path(), error))?;
    site.publish()?;
    Ok(converted)
}

/// A directory can hold compressed records only if their times put them back in order.
fn stays_compressed(recording: &Recording) -> bool {
    let events = recording.events();
    recording.files().iter().any(|file| file.compressed || file.wrapper.is_some())
        && events.have_trailers()
        && events.iter().all(|event| event.attr.sample_type.contains(SampleType::TIME))
}
