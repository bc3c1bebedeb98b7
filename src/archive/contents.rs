//! What goes into an archive, and what is missing from it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::names_for_perf::NamesForPerf;
use crate::binary::archive::{FIRST_LINE, KALLSYMS};
use crate::binary::notices::list_briefly;
use crate::error::{Error, ErrorKind};
use crate::escape::{printable, printable_path};
use crate::symbols::{Member, MissingPart, Piece};

/// The same for any order of its pieces.
#[derive(Default)]
pub(crate) struct Contents {
    /// By their paths in the archive.
    pub(super) members: BTreeMap<PathBuf, Member>,
    /// For each of those, the recorded paths of the objects that it serves.
    pub(super) objects: BTreeMap<PathBuf, BTreeSet<PathBuf>>,
    pub(super) kallsyms: Vec<u8>,
    pub(super) for_perf: NamesForPerf,
    missing: BTreeMap<MissingPart, BTreeSet<String>>,
}

impl Contents {
    pub(super) fn of(pieces: Vec<Piece>) -> Self {
        let (mut this, mut modules) = (Self::default(), BTreeMap::<_, Vec<u8>>::new());
        for piece in pieces {
            match piece {
                Piece::File(member) => this.add(member),
                Piece::KernelLines(lines) => this.kallsyms = lines,
                // Any one load of a module will do, since readers move it to each of the others.
                Piece::ModuleLines { name, lines } => {
                    let kept = modules.entry(name).or_default();
                    *kept = std::mem::take(kept).max(lines);
                }
                Piece::Missing { object, what } => {
                    this.missing.entry(what).or_default().insert(object);
                }
            }
        }
        this.kallsyms.extend(modules.into_values().flatten());
        this
    }

    /// A stripped copy has the same build id as its original. The fullest serves for all.
    fn add(&mut self, member: Member) {
        let path = member.folder.path().join(&member.name);
        self.objects.entry(path.clone()).or_default().insert(member.object.clone());
        let worth = |it: &Member| (it.has_code, it.bytes.len(), it.object.clone());
        if self.members.get(&path).is_none_or(|earlier| worth(earlier) < worth(&member)) {
            self.members.insert(path, member);
        }
    }

    pub fn size(&self) -> u64 {
        let members: usize = self.members.values().map(|member| member.bytes.len()).sum();
        (members + self.kallsyms.len()) as u64
    }

    /// What is missing besides whole objects, of which the symbolizer warns. A lack of lines is
    /// the rule for a distribution's libraries, and is only in the manifest.
    pub fn warnings(&self) -> impl Iterator<Item = Error> {
        const ADD: &str = "install them, or name their place with --symfs or --debuginfod";
        self.missing.iter().filter_map(|(lack, objects)| {
            let remedy = match lack {
                MissingPart::Symbols(_) | MissingPart::Lines => return None,
                MissingPart::JitMap => {
                    "have the runtime write one; archive a container while it runs"
                }
                MissingPart::SymbolTable | MissingPart::Supplement => ADD,
                MissingPart::SplitUnits => "put its .dwo files, or a .dwp file, beside the binary",
            };
            let cause = format!("{} for {}", describe(lack), list_briefly(objects));
            Some(Error::new(ErrorKind::NotFound, cause).remedy(remedy))
        })
    }

    /// `notes` are the warnings of the original recording.
    pub(super) fn manifest(&self, notes: impl Iterator<Item = String>) -> String {
        let mut text = FIRST_LINE.to_owned();
        for (path, objects) in &self.objects {
            for object in objects {
                text += &format!("holds\t{}\t{}\n", printable_path(object), path.display());
            }
        }
        if !self.kallsyms.is_empty() {
            text += &format!("holds\tthe kernel\t{KALLSYMS}\n");
        }
        for (lack, objects) in &self.missing {
            for object in objects {
                text += &format!("lacks\t{object}\t{}\n", describe(lack));
            }
        }
        text.extend(notes.map(|note| format!("note\t{}\n", printable(&note))));
        text
    }
}

fn describe(lack: &MissingPart) -> String {
    match lack {
        MissingPart::Symbols(reason) => return format!("no symbols: {reason}"),
        MissingPart::JitMap => "no JIT map or jitdump",
        MissingPart::SymbolTable => "no symbol table or debug files",
        MissingPart::Lines => "no lines or inlined frames",
        MissingPart::Supplement => "no dwz supplements",
        MissingPart::SplitUnits => "no .dwo files",
    }
    .to_owned()
}
