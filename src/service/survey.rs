//! The builds of one or more stores: their samples, their binaries, and what they lack.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use prec_kernel_abi::side_band::{BuildId, FileId};
use rayon::prelude::*;

use super::store::{Store, Summary};
use crate::binary::archive::ObjectFolder;
use crate::binary::finder::{Absence, Binary, Finder};
use crate::binary::origin::Origin;
use crate::binary::paths::under;
use crate::binary::search::search;
use crate::bolt::{Counts, Inspection, Readiness, SampledBinary, Subject};
use crate::error::{Error, ErrorKind, Result};
use crate::escape::printable_path;
use crate::symbols::Options;

pub(crate) struct Survey {
    stores: Vec<Store>,
    finder: Finder,
}

/// A build that has samples.
pub(crate) struct Candidate {
    pub id: BuildId,
    pub summary: Summary,
    /// Where its binary is now, and what that is like.
    pub binary: Result<(PathBuf, Inspection), Lack>,
}

/// Something that stands between a build and a well-optimised binary.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Lack {
    pub name: &'static str,
    /// Completes "BINARY …".
    pub cause: String,
    pub remedy: &'static str,
}

impl Survey {
    /// A store that is named twice counts once.
    pub fn open(directories: &[PathBuf], search: Options) -> Result<Self> {
        let mut seen = BTreeSet::new();
        let distinct =
            directories.iter().filter(|it| it.canonicalize().map_or(true, |it| seen.insert(it)));
        let stores = distinct.map(|directory| Store::open(directory)).collect::<Result<_>>()?;
        let Options { symfs, build_id_cache, debuginfod, .. } = search;
        if let Some(symfs) = symfs.as_ref().filter(|symfs| !symfs.is_dir()) {
            return Err(Error::usage(format!("{} is not a directory", symfs.display()))
                .remedy("give --symfs a directory that stands for the sampled machine's /"));
        }
        Ok(Self {
            stores,
            finder: Finder::new(Origin::default(), symfs, build_id_cache, debuginfod),
        })
    }

    /// Every build, and warnings about what could not be read. Those that can be optimised now
    /// come first, the readiest at the top; after that, the hotter comes first.
    pub fn candidates(&self, min_samples: u64) -> Result<(Vec<Candidate>, Vec<Error>)> {
        let (mut summaries, mut warnings) = (BTreeMap::<_, Summary>::new(), Vec::new());
        for store in &self.stores {
            for id in store.builds()? {
                match store.read(&id, None, &mut |warning| warnings.push(warning)) {
                    Ok(Some(summary)) => summaries.entry(id).or_default().merge(summary),
                    Ok(None) => {}
                    Err(error) => warnings.push(error),
                }
            }
        }
        let candidate = |(id, summary)| {
            let binary = self.locate(id, &summary);
            let binary = binary.map(|it| (it.elf.path.clone(), Inspection::of(&it.elf)));
            Candidate { id, summary, binary }
        };
        let mut all: Vec<_> = summaries.into_par_iter().map(candidate).collect();
        all.sort_by_key(|it| {
            let readiness = it.readiness().filter(|_| it.is_ready(min_samples));
            (readiness.is_none(), readiness, Reverse(it.summary.samples))
        });
        Ok((all, warnings))
    }

    /// A build with its counts. `given` is its binary, if the user has named one.
    pub fn sampled(
        &self,
        Candidate { id, summary, .. }: &Candidate,
        given: Option<Subject>,
    ) -> SampledBinary {
        let path = given.as_ref().map_or(summary.path().into(), |it| it.elf.path.clone());
        let find = || {
            let binary = self.locate(*id, summary).map_err(|lack| {
                let cause = format!("{} {}", printable_path(&path), lack.cause);
                Error::new(ErrorKind::NotFound, cause).remedy(lack.remedy)
            })?;
            Ok(Subject::found(&self.finder, &binary))
        };
        let found = given.map_or_else(find, Ok).and_then(|it| Ok((self.counts(id)?, it)));
        let (counts, subject) = match found {
            Ok((counts, subject)) => (counts, Ok(subject)),
            Err(error) => {
                let Summary { events, samples, branch_samples, .. } = summary.clone();
                (Counts { events, samples, branch_samples, ..Counts::default() }, Err(error))
            }
        };
        SampledBinary { path, build_id: Some(*id), counts, subject }
    }

    /// The sum over all stores. [`Self::candidates`] has warned of any damage.
    fn counts(&self, id: &BuildId) -> Result<Counts> {
        let mut counts = Counts::default();
        for store in &self.stores {
            store.counts(id, &mut drop)?.iter().for_each(|more| counts.merge(more));
        }
        Ok(counts)
    }

    fn locate(&self, id: BuildId, summary: &Summary) -> Result<Binary, Lack> {
        let root = self.finder.root();
        let at_paths = summary.paths.iter().map(|path| under(root, Path::new(path)));
        let copies = self.stores.iter().map(|store| store.copy(&id));
        match search(at_paths.chain(copies), |elf| elf.lacks_build_id(&id)) {
            Some(elf) => Ok(Binary {
                elf,
                path: summary.path().into(),
                roots: vec![root.to_owned()],
                folder: ObjectFolder::of(&[], FileId::BuildId(id)),
            }),
            None => (self.finder.binary(summary.path().as_bytes(), FileId::BuildId(id), &[]))
                .map_err(|absence| Lack::of_binary(&absence, summary.at_path)),
        }
    }
}

impl Candidate {
    fn readiness(&self) -> Option<Readiness> {
        Some(self.binary.as_ref().ok()?.1.readiness())
    }

    /// Whether it is worth giving to llvm-bolt as it is.
    pub fn is_ready(&self, min_samples: u64) -> bool {
        self.summary.samples >= min_samples && self.readiness().is_some_and(Readiness::can_optimize)
    }

    pub fn lacks(&self, min_samples: u64) -> Vec<Lack> {
        let mut lacks = Vec::new();
        match &self.binary {
            Err(lack) => lacks.push(lack.clone()),
            Ok((_, inspection)) => lacks.extend(Lack::of_readiness(inspection.readiness())),
        }
        if self.summary.samples < min_samples {
            lacks.push(Lack {
                name: "samples",
                cause: format!("has fewer than {min_samples} samples"),
                remedy: "let it run for longer, or raise `frequency` or `window`",
            });
        }
        lacks
    }
}

impl Lack {
    fn of_readiness(readiness: Readiness) -> Option<Self> {
        let (cause, remedy) = readiness.obstacle()?;
        let name = match readiness {
            Readiness::Ready | Readiness::NoRelocations => "relocations",
            Readiness::Stripped => "symbols",
            Readiness::Optimized => "original",
            Readiness::Unsupported => "support",
        };
        Some(Self { name, cause: cause.to_owned(), remedy })
    }

    fn of_binary(absence: &Absence, was_at_path: bool) -> Self {
        let (name, cause) = match absence {
            Absence::Unreadable(reason) => {
                ("file (unreadable)", format!("is of no use at its path: {reason}"))
            }
            _ if !was_at_path => (
                "file (container)",
                "ran in a container or after it was deleted, and the store has no copy".to_owned(),
            ),
            Absence::Replaced => {
                ("file (replaced)", "is not the build that is at its path now".to_owned())
            }
            Absence::NotFound => {
                ("file (gone)", "is no longer at its path, or is on another host".to_owned())
            }
        };
        Self {
            name,
            cause,
            remedy: "its samples are kept: give the export that build with -b or --symfs",
        }
    }
}
