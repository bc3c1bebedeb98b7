//! Writing the profiles of many binaries at once.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use rayon::prelude::*;

use super::{Format, Inspection, Names, SampledBinary, aggregate, write_whole};
use crate::error::{Error, Result};

/// A binary to write profiles for.
pub(crate) struct ProfileRequest {
    pub binary: SampledBinary,
    /// In place of a name in the directory.
    pub output: Option<PathBuf>,
    /// Leaving it without a profile is an error, and not a warning.
    pub is_required: bool,
}

impl ProfileRequest {
    pub fn optional(binary: SampledBinary) -> Self {
        Self { binary, output: None, is_required: false }
    }
}

/// What became of a [`ProfileRequest`].
pub(crate) struct Outcome<'a> {
    pub request: &'a ProfileRequest,
    pub matched: Option<f64>,
    /// The main one is the last.
    pub outputs: Vec<(Format, PathBuf)>,
    pub error: Option<Error>,
    /// The error is not the binary's own, as with a full disk.
    is_fatal: bool,
}

impl Outcome<'_> {
    pub fn has_failed(&self) -> bool {
        self.error.is_some() && (self.is_fatal || self.request.is_required)
    }

    pub fn inspection(&self) -> Option<Inspection> {
        self.request.binary.subject.as_ref().ok().map(|subject| subject.inspection)
    }
}

/// Which profiles to write for each binary, and where.
pub(crate) struct Batch<'a> {
    pub directory: &'a Path,
    pub for_bolt: bool,
    pub for_autofdo: bool,
    /// With it, each .preagg also becomes .fdata. An error counts only once a profile needs it.
    pub perf2bolt: Option<Result<PathBuf>>,
}

/// The files of one binary. The main one comes last, after any that it is made from.
type Steps = Vec<(Step, PathBuf)>;

#[derive(Clone, Copy)]
enum Step {
    Render(Format),
    /// From the file before.
    Aggregate,
}

impl Batch<'_> {
    /// Writes all that can be written. The binaries that BOLT can do most for come first.
    pub fn write<'a>(&self, requests: &'a [ProfileRequest]) -> Result<Vec<Outcome<'a>>> {
        let outcomes = requests.par_iter().zip(self.plans(requests)?).map(|(request, plan)| {
            let mut outcome = Outcome {
                request,
                matched: None,
                outputs: Vec::new(),
                error: None,
                is_fatal: false,
            };
            outcome.error = self.carry_out(plan, &mut outcome).err();
            outcome
        });
        let mut outcomes: Vec<_> = outcomes.collect();
        outcomes.sort_by_key(|it| {
            let binary = &it.request.binary;
            let rank = it.inspection().unwrap_or_default().rank(binary.counts.samples);
            (it.outputs.is_empty(), rank, &binary.path)
        });
        Ok(outcomes)
    }

    fn plans(&self, requests: &[ProfileRequest]) -> Result<Vec<Steps>> {
        let unnamed = requests.iter().filter(|it| it.output.is_none() && it.binary.subject.is_ok());
        let mut names = Names::new(unnamed.map(|request| &*request.binary.path));
        let directory = normal(self.directory);
        for output in requests.iter().flat_map(|request| &request.output) {
            if normal(output).parent() == Some(&directory) {
                output
                    .file_name()
                    .into_iter()
                    .chain(output.file_stem())
                    .for_each(|it| names.reserve(it));
            }
        }
        let plan = |request: &ProfileRequest| {
            // One that gets no profile takes no name from another.
            let SampledBinary { path, build_id, subject: Ok(_), .. } = &request.binary else {
                return Ok(Vec::new());
            };
            let in_directory = || self.directory.join(names.take(path, *build_id));
            let stem = request.output.clone().unwrap_or_else(in_directory);
            let steps = self.steps(&request.binary).into_iter().map(|step| {
                let format = if let Step::Render(format) = step { format } else { Format::Fdata };
                (step, stem.with_added_extension(format.extension()))
            });
            let mut plan: Steps = steps.collect();
            if let ([others @ .., (_, main)], Some(output)) = (&mut plan[..], &request.output) {
                if !others.is_empty() && output.metadata().is_ok_and(|it| !it.is_file()) {
                    let cause = format!("{} cannot stand for several files", output.display());
                    return Err(Error::usage(cause).remedy("name a regular file with -o"));
                }
                main.clone_from(output);
            }
            Ok(plan)
        };
        let plans = requests.iter().map(plan).collect::<Result<Vec<_>>>()?;
        let mut seen = HashSet::new();
        match plans.iter().flatten().find(|(_, path)| !seen.insert(normal(path))) {
            None => Ok(plans),
            Some((_, path)) => {
                Err(Error::usage(format!("two profiles would go to {}", path.display()))
                    .remedy("give each binary its own -o"))
            }
        }
    }

    fn steps(&self, binary: &SampledBinary) -> Vec<Step> {
        let for_bolt = self.for_bolt.then(|| Format::for_bolt(&binary.counts));
        let steps = [
            self.for_autofdo.then_some(Step::Render(Format::Autofdo)),
            for_bolt.map(Step::Render),
            (self.perf2bolt.is_some() && for_bolt == Some(Format::Preagg))
                .then_some(Step::Aggregate),
        ];
        steps.into_iter().flatten().collect()
    }

    fn carry_out(&self, plan: Steps, outcome: &mut Outcome) -> Result<()> {
        let SampledBinary { subject, counts, .. } = &outcome.request.binary;
        let subject = subject.as_ref().map_err(Error::clone)?;
        for (step, path) in plan {
            match (step, &self.perf2bolt, outcome.outputs.last()) {
                (Step::Render(format), ..) => {
                    let profile = subject.render(counts, format)?;
                    write_whole(&path, &profile.text).inspect_err(|_| outcome.is_fatal = true)?;
                    outcome.matched = Some(profile.matched);
                    outcome.outputs.push((format, path));
                }
                (Step::Aggregate, Some(tool), Some((_, preagg))) => {
                    let tool = tool.clone().inspect_err(|_| outcome.is_fatal = true)?;
                    aggregate(&tool, subject, preagg, &path, &AtomicBool::new(false))?;
                    outcome.outputs.push((Format::Fdata, path));
                }
                (Step::Aggregate, ..) => {}
            }
        }
        Ok(())
    }
}

/// One spelling for the paths that lead to a place, which need not exist yet.
fn normal(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => normal(&Path::new(".").join(parent)).join(name),
        _ => path.to_owned(),
    })
}
