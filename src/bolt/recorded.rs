//! Which of the files in some recordings are which binary.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use prec_kernel_abi::side_band::{BuildId, FileId};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Counts, Subject, Tally};
use crate::binary::finder::Absence;
use crate::binary::paths::as_path;
use crate::error::{Error, ErrorKind, Result};
use crate::escape::printable_path;
use crate::process::Object;
use crate::sample::Machine;
use crate::sys::inode::is_same_file;

/// A file that has samples in one recording.
struct File {
    machine: Arc<Machine>,
    object: Arc<Object>,
    id: FileId,
    counts: Counts,
}

/// A binary and all its samples.
pub(crate) struct SampledBinary {
    /// What the user calls it.
    pub path: PathBuf,
    pub build_id: Option<BuildId>,
    pub counts: Counts,
    /// Or why it can have no profile.
    pub subject: Result<Subject>,
}

/// The files that have samples in any number of recordings.
#[derive(Default)]
pub(crate) struct Recorded(Vec<File>);

impl Recorded {
    /// `tallies` are those of one recording, whose samples `machine` placed.
    pub fn add(&mut self, machine: Machine, tallies: Vec<Tally>) {
        let mut files = BTreeMap::<u64, (Arc<Object>, Counts)>::new();
        for (object, counts) in tallies.into_iter().flat_map(Tally::into_counts) {
            match files.get_mut(&object.id) {
                Some((_, sum)) => sum.merge(&counts),
                None => _ = files.insert(object.id, (object, counts)),
            }
        }
        let machine = Arc::new(machine);
        self.0.extend(files.into_values().map(|(object, counts)| File {
            id: machine.file_id(&object),
            machine: Arc::clone(&machine),
            object,
            counts,
        }));
    }

    /// The samples of `subject`: by build id, or by name where a recording has no id.
    pub fn of(&self, subject: Subject) -> SampledBinary {
        let files = self.files_of(&subject);
        let counts = sum(files.iter().flatten().copied());
        let (path, build_id) = (subject.elf.path.clone(), subject.elf.build_id);
        let subject = files.map(|files| {
            // The search for the recorded file also finds its debug file.
            let mut found =
                files.iter().filter(|_| subject.inspection.stripped && build_id.is_some());
            match found.find_map(|file| file.find().ok().filter(|it| it.elf.build_id == build_id)) {
                Some(found) => subject.with_symbols_of(found),
                None => subject,
            }
        });
        SampledBinary { path, build_id, counts, subject }
    }

    /// The samples of what BOLT made of `original`.
    pub fn of_optimized_copy(&self, original: &Subject) -> Option<SampledBinary> {
        let id = optimized_id(original.elf.build_id?)?;
        let files: Vec<_> = self.0.iter().filter(|file| file.has(id)).collect();
        (!files.is_empty()).then(|| found(&files))
    }

    /// Every binary that has samples, except `named`.
    pub fn all_but(&self, named: &[Subject]) -> Vec<SampledBinary> {
        let taken: Vec<_> = named.iter().flat_map(|it| self.files_of(it)).flatten().collect();
        let others = self.0.iter().filter(|&file| !taken.iter().any(|&it| std::ptr::eq(it, file)));
        // A file that was recorded with no id may prove to have one.
        let identified: Vec<_> =
            others.collect::<Vec<_>>().into_par_iter().map(|it| (it.identity(), it)).collect();
        let (mut groups, mut by_identity) = (Vec::<Vec<&File>>::new(), FxHashMap::default());
        for (identity, file) in identified {
            let index = *by_identity.entry(identity).or_insert(groups.len());
            groups.resize_with(groups.len().max(index + 1), Vec::new);
            groups[index].push(file);
        }
        groups.par_iter().map(|files| found(files)).collect()
    }

    /// What the searches for files have met so far.
    pub fn warnings(&self) -> Vec<Error> {
        let mut machines: Vec<_> = self.0.iter().map(|file| &file.machine).collect();
        machines.dedup_by(|a, b| Arc::ptr_eq(a, b));
        machines
            .into_iter()
            .flat_map(|machine| machine.symbolizer.finder().notices.sorted())
            .collect()
    }

    /// At least one.
    fn files_of(&self, subject: &Subject) -> Result<Vec<&File>> {
        let (path, own_id) = (&subject.elf.path, subject.elf.build_id);
        let real = path.canonicalize().unwrap_or_else(|_| path.clone());
        let is_named =
            |file: &&File| [path, &real].iter().any(|it| it.file_name() == file.path().file_name());
        let namesakes: Vec<_> = self.0.iter().filter(is_named).collect();

        let mut by_name: Vec<_> =
            namesakes.iter().copied().filter(|it| it.build_id().is_none()).collect();
        by_name.retain(|file| file.local_build_id().is_none_or(|id| subject.elf.has_build_id(&id)));
        if by_name.iter().any(|file| is_same_file(file.path(), path)) {
            by_name
                .retain(|file| is_same_file(file.path(), path) || file.local_build_id().is_some());
        } else if let [first, rest @ ..] = &by_name[..]
            && let Some(other) =
                rest.iter().find(|it| it.path() != first.path() && it.local_build_id().is_none())
        {
            let (first, other) = (printable_path(first.path()), printable_path(other.path()));
            return Err(subject
                .error(format_args!("may be {first} or {other}, which have no recorded build ids"))
                .remedy("choose one with --dsos PATH"));
        }
        let mut files = by_name;
        files.extend(self.0.iter().filter(|file| own_id.is_some_and(|id| file.has(id))));
        if files.is_empty() { Err(self.absence(subject, &namesakes)) } else { Ok(files) }
    }

    fn absence(&self, subject: &Subject, namesakes: &[&File]) -> Error {
        let own_id = subject.elf.build_id;
        let twin = own_id.and_then(optimized_id).and_then(|id| self.0.iter().find(|it| it.has(id)));
        if let Some(twin) = twin {
            let (twin, role) = (
                printable_path(twin.path()),
                if subject.inspection.optimized { "its original" } else { "its optimised copy" },
            );
            return subject
                .error(format_args!("has no samples, but {role} {twin} has"))
                .remedy("name the binary that ran; its profile serves the original");
        }
        let other = namesakes
            .iter()
            .find_map(|it| Some((it.build_id().or_else(|| it.local_build_id())?, it.path())));
        let Some((recorded, path)) = other else {
            return subject
                .error("has no samples")
                .remedy("check that it ran, and record for longer");
        };
        let own = own_id.map_or("no build id".to_owned(), |id| format!("the build id {id}"));
        subject
            .error(format_args!(
                "has {own}, but the recorded {} has {recorded}",
                printable_path(path)
            ))
            .remedy("name the build that was recorded, or record this one")
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Identity<'a> {
    /// Without the zeros that may pad it.
    BuildId(Vec<u8>),
    Found(PathBuf),
    Missing(&'a Path),
}

impl File {
    fn path(&self) -> &Path {
        as_path(self.object.path.strip_suffix(b" (deleted)").unwrap_or(&self.object.path))
    }

    fn build_id(&self) -> Option<BuildId> {
        if let FileId::BuildId(id) = self.id { Some(id) } else { None }
    }

    fn has(&self, id: BuildId) -> bool {
        self.build_id().is_some_and(|own| own.matches(&id))
    }

    /// The id of the very file that was mapped, if its inode is still on this machine.
    fn local_build_id(&self) -> Option<BuildId> {
        let FileId::Inode { inode, .. } = self.id else { return None };
        let elf = self.machine.binary(&self.object).ok()?.elf;
        elf.build_id.filter(|_| elf.inode.number as u32 == inode as u32)
    }

    fn identity(&self) -> Identity<'_> {
        let of_id = |id: BuildId| {
            let size = id.as_bytes().iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
            Identity::BuildId(id.as_bytes()[..size].to_vec())
        };
        self.build_id().map(of_id).unwrap_or_else(|| match self.machine.binary(&self.object) {
            Ok(binary) => binary.elf.build_id.map_or(Identity::Found(binary.elf.path), of_id),
            Err(_) => Identity::Missing(self.path()),
        })
    }

    fn find(&self) -> Result<Subject> {
        let binary = self.machine.binary(&self.object).map_err(|absence| {
            let reason = match &absence {
                Absence::NotFound => "is not on this machine".to_owned(),
                Absence::Replaced => "is not the file that was recorded".to_owned(),
                Absence::Unreadable(reason) => format!("is of no use: {reason}"),
            };
            Error::new(ErrorKind::NotFound, format!("{} {reason}", printable_path(self.path())))
                .remedy("name the recorded binary with -b, or a directory that has it with --symfs")
        })?;
        Ok(Subject::found(self.machine.symbolizer.finder(), &binary))
    }
}

/// `files`, of which there is at least one, are the same binary.
fn found(files: &[&File]) -> SampledBinary {
    let attempts = files.iter().map(|file| (file, file.find()));
    let (file, subject) =
        attempts.clone().find(|(_, it)| it.is_ok()).unwrap_or_else(|| (&files[0], files[0].find()));
    let build_id = subject.as_ref().ok().and_then(|it| it.elf.build_id).or(file.build_id());
    SampledBinary {
        path: file.path().to_owned(),
        build_id,
        counts: sum(files.iter().copied()),
        subject,
    }
}

fn sum<'a>(mut files: impl Iterator<Item = &'a File>) -> Counts {
    let mut sum = files.next().map(|file| file.counts.clone()).unwrap_or_default();
    files.for_each(|file| sum.merge(&file.counts));
    sum
}

/// BOLT flips the last bit, so this also leads from an optimised binary's id to the original's.
fn optimized_id(id: BuildId) -> Option<BuildId> {
    let mut bytes = id.as_bytes().to_vec();
    *bytes.last_mut()? ^= 1;
    BuildId::new(&bytes)
}
