//! Finding the samples of a binary that the user has named.

use std::path::PathBuf;

use super::{Candidate, Store, default_store};
use crate::bolt::{Counts, Subject};
use crate::error::{Error, ErrorKind, Result};
use crate::sys::inode::is_same_file;

/// Only the binary's own samples. All its optimised copies have one build id, so a store mixes
/// the samples of different layouts.
pub(crate) fn stored_counts(
    binary: &Subject,
    named: &[PathBuf],
    mut warn: impl FnMut(Error),
) -> Result<Counts> {
    const OTHER_WAYS: &str = "name a recording with -i, or train with --instrument";
    let name = binary.elf.path.display();
    let directories = if named.is_empty() { &[default_store()][..] } else { named };
    let id = binary.elf.build_id.ok_or_else(|| {
        Error::new(ErrorKind::InvalidData, format!("{name} has no build id, which a store goes by"))
            .remedy(format!("link it with -Wl,--build-id, or {OTHER_WAYS}"))
    })?;
    let mut counts = Counts::default();
    for (index, directory) in directories.iter().enumerate() {
        if directories[..index].iter().any(|earlier| is_same_file(earlier, directory)) {
            continue;
        }
        let store = Store::open(directory).map_err(|error| match error.kind() {
            ErrorKind::NotFound if named.is_empty() => {
                error.remedy(format!("run `prec service run`, or {OTHER_WAYS}"))
            }
            _ => error,
        })?;
        store.counts(&id, &mut warn)?.iter().for_each(|more| counts.merge(more));
    }
    if counts.samples == 0 {
        let cause = format!("{name} (build id {id}) has no samples in the store");
        return Err(Error::new(ErrorKind::NotFound, cause)
            .remedy(format!("see what has with `prec service status`, or {OTHER_WAYS}")));
    }
    Ok(counts)
}

pub(crate) fn candidate_of<'a>(
    subject: &Subject,
    candidates: &'a [Candidate],
    min_samples: u64,
) -> Result<&'a Candidate> {
    let name = subject.elf.path.display();
    let id = subject.elf.build_id.ok_or_else(|| {
        let cause = format!("{name} has no build id, which the store goes by");
        Error::new(ErrorKind::InvalidData, cause).remedy("link it with -Wl,--build-id")
    })?;
    candidates.iter().find(|it| it.id.matches(&id)).ok_or_else(|| {
        let amount = if min_samples > 1 { "too few" } else { "no" };
        Error::new(ErrorKind::NotFound, format!("{name} (build id {id}) has {amount} samples"))
            .remedy("check with `prec service status` that this is the build that ran")
    })
}
