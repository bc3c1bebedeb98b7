//! The text of source lines.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use rustc_hash::FxHashMap;

use crate::binary::finder::Finder;
use crate::binary::notices::list_briefly;
use crate::binary::paths::under;
use crate::error::{Error, ErrorKind, Result};
use crate::escape::printable;
use crate::symbols::{Frame, SourceFile};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Line {
    pub file: String,
    pub number: u32,
    /// As the file has it, so it may hold any character.
    pub text: Option<String>,
    /// Whether the file is newer than the code, so that the text may be another line's.
    pub is_stale: bool,
    /// The inlined calls that lead here, innermost first: each callee, with the place of its call.
    pub inlined: Vec<Frame>,
}

/// Where source files are looked for, and those that have been read.
#[derive(Default)]
pub(crate) struct Sources {
    /// Trees that stand for any leading part of a path.
    directories: Vec<PathBuf>,
    is_off: bool,
    files: FxHashMap<String, Result<SourceFile>>,
}

impl Sources {
    /// If `is_off`, no file is read.
    pub fn new(directories: &[PathBuf], is_off: bool) -> Result<Self> {
        for path in directories {
            let failure = |error| Error::file("use the source directory", path, error);
            path.join(".").metadata().map_err(failure)?;
        }
        Ok(Self { directories: directories.to_vec(), is_off, files: FxHashMap::default() })
    }

    /// `frames` are those of one address, innermost first. `built` is when its code was.
    pub(super) fn line(
        &mut self,
        frames: &[Frame],
        built: Option<SystemTime>,
        finder: &Finder,
    ) -> Option<Line> {
        let (file, number) = frames.first().and_then(|it| it.file.clone().zip(it.line))?;
        if !self.is_off && !self.files.contains_key(&file) {
            self.files.insert(file.clone(), self.find(file.as_ref(), finder));
        }
        let source = self.files.get(&file).and_then(|it| it.as_ref().ok());
        let text = source.and_then(|it| it.lines.get((number as usize).checked_sub(1)?)).cloned();
        let times = source.and_then(|it| it.modified).zip(built);
        let is_stale = times.is_some_and(|(modified, built)| modified > built);
        let call = |pair: &[Frame]| Frame { name: pair[0].name.clone(), ..pair[1].clone() };
        Some(Line { file, number, text, is_stale, inlined: frames.windows(2).map(call).collect() })
    }

    fn find(&self, path: &Path, finder: &Finder) -> Result<SourceFile> {
        let parts: Vec<_> = path.components().filter(|it| *it != Component::RootDir).collect();
        let tails = || (0..parts.len()).map(|skipped| PathBuf::from_iter(&parts[skipped..]));
        let given =
            self.directories.iter().flat_map(|it| tails().map(move |tail| under(it, &tail)));
        let in_symfs = finder.symfs.iter().map(|root| under(root, path));
        // An archive's paths are another machine's, and are opened only where the user says.
        let own = finder.origin.archive.is_none().then(|| path.to_owned());
        let found = given.chain(in_symfs).chain(own).find(|path| path.exists());
        SourceFile::read(&found.ok_or_else(|| Error::new(ErrorKind::NotFound, "not found"))?)
    }

    /// What the user should know about the files of these lines.
    pub(super) fn warnings<'a>(&self, lines: impl Iterator<Item = &'a Line>) -> Vec<Error> {
        let files = BTreeSet::from_iter(lines.map(|line| (&line.file, line.is_stale)));
        let (mut warnings, mut missing) = (Vec::new(), BTreeSet::new());
        for (file, is_stale) in files {
            let name = printable(file);
            let warning = |fault: &str, remedy: &str| {
                Error::new(ErrorKind::InvalidData, format!("{name} {fault}")).remedy(remedy)
            };
            if is_stale {
                let remedy = "name a copy of the source as it was with --source-dir";
                warnings
                    .push(warning("is newer than the binary, so its lines may be wrong", remedy));
            }
            match self.files.get(file) {
                Some(Ok(source)) if source.is_lossy => {
                    let fault = "is not UTF-8, so some of its characters are replaced";
                    warnings.push(warning(fault, "save it as UTF-8"));
                }
                Some(Err(error)) if error.kind() == ErrorKind::NotFound => {
                    missing.insert(name.to_string());
                }
                Some(Err(error)) => warnings.push(error.clone()),
                _ => {}
            }
        }
        if !missing.is_empty() {
            let cause = format!("no source for {}", list_briefly(&missing));
            let remedy = "name its directory with `prec annotate --source-dir`";
            warnings.push(Error::new(ErrorKind::NotFound, cause).remedy(remedy));
        }
        warnings
    }
}
