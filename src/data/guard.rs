//! What no output may replace or lead through.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use prec_kernel_abi::Cursor;
use prec_kernel_abi::feature::bit;
use prec_kernel_abi::file::{DIRECTORY_HEADER, DIRECTORY_LINK, FileHeader, MAGIC, ring_file_index};

use super::claim::NameClaim;
use crate::error::{Error, ErrorKind, Result};
use crate::sys::mapped_file;

/// Opens a file that text is written to as it comes. Keep the claim while writing.
pub(crate) fn open_for_text(path: &Path, append: bool) -> Result<(File, NameClaim)> {
    refuse_planted_links(path)?;
    // Many commands may share a descriptor that /dev/stdout or /proc/self/fd stands for.
    let is_descriptor =
        path.is_symlink() && (path.starts_with("/dev") || path.starts_with("/proc"));
    let real = path.canonicalize().ok().filter(|_| path.is_symlink() && !is_descriptor);
    let real = real.as_deref().unwrap_or(path);
    let claim = match append {
        _ if is_descriptor => NameClaim::default(),
        true => NameClaim::take_to_append(real)?,
        false => NameClaim::take(real)?,
    };
    refuse_recording(real)?;
    let file = File::options().create(true).write(true).append(append).truncate(!append).open(path);
    Ok((file.map_err(|error| Error::file("write to", path, error))?, claim))
}

/// For an output that is not a recording itself, and so has no reason to replace one.
pub(crate) fn refuse_recording(path: &Path) -> Result<()> {
    let what = if is_part_of_recording(path) {
        "part of a recording"
    } else if holds_recording(path) {
        "a recording"
    } else {
        return Ok(());
    };
    Err(Error::usage(format!("cannot write {}: it is {what}", path.display()))
        .remedy("choose another output path"))
}

/// Readers also open a recording that gzip or zstd has compressed as a whole.
fn holds_recording(path: &Path) -> bool {
    let open = || mapped_file::open_regular(path);
    [
        open().and_then(has_magic),
        open().map(flate2::read::GzDecoder::new).and_then(has_magic),
        open().and_then(zstd::Decoder::new).and_then(has_magic),
    ]
    .into_iter()
    .any(|found| found.unwrap_or(false))
}

/// Whether these bytes start as a recording does, in either byte order.
pub(super) fn has_magic(bytes: impl Read) -> io::Result<bool> {
    let mut start = Vec::new();
    bytes.take(MAGIC.len() as u64).read_to_end(&mut start)?;
    Ok(start == MAGIC || start.iter().rev().eq(&MAGIC))
}

/// Whether a directory recording can hold something of this name.
pub(super) fn is_member_name(name: &str) -> bool {
    [DIRECTORY_HEADER, DIRECTORY_LINK, "kcore_dir"].contains(&name)
        || ring_file_index(name).is_some()
}

/// Whether readers take, or would take, a file at `path` for part of a directory recording.
pub(super) fn is_part_of_recording(path: &Path) -> bool {
    let is_directory_header = |name| {
        let mut bytes = [0; size_of::<FileHeader>()];
        let file = mapped_file::open_regular(&path.with_file_name(name));
        file.and_then(|mut file| file.read_exact(&mut bytes)).is_ok()
            && Cursor::new(&bytes).read().is_ok_and(|header: FileHeader| {
                (header.magic, header.size) == (MAGIC, bytes.len() as u64)
                    && header.features.contains(bit::DIR_FORMAT)
            })
    };
    path.file_name().and_then(|name| name.to_str()).is_some_and(is_member_name)
        && [DIRECTORY_HEADER, DIRECTORY_LINK].into_iter().any(is_directory_header)
}

/// Whether another user can have put what is at `path` there: its directory is open to others, and
/// it belongs neither to us, nor to root, nor to the directory's owner.
pub(super) fn is_planted(path: &Path) -> bool {
    const WRITABLE_BY_OTHERS: u32 = 0o022;
    let (Ok(entry), Ok(directory)) = (path.symlink_metadata(), path.with_file_name(".").metadata())
    else {
        return false;
    };
    let trusted = [0, rustix::process::geteuid().as_raw(), directory.uid()];
    directory.mode() & WRITABLE_BY_OTHERS != 0 && !trusted.contains(&entry.uid())
}

/// No planted link may lead to an output. `fs.protected_symlinks` has this rule, but only for
/// sticky directories, and it can be off.
pub(crate) fn refuse_planted_links(path: &Path) -> Result<()> {
    let Some(link) = path.ancestors().find(|link| link.is_symlink() && is_planted(link)) else {
        return Ok(());
    };
    let cause = format!("{} is another user's symbolic link in a shared directory", link.display());
    Err(Error::new(ErrorKind::PermissionDenied, cause)
        .remedy("name the directory that it leads to, if you trust it"))
}
