//! What a store holds, and what each of its builds lacks.

use std::path::{Path, PathBuf};

use super::{Candidate, Config, Lack, State, Store, Survey};
use crate::error::{Error, Result};
use crate::symbols::Options;

pub(crate) struct Status {
    pub store: Store,
    pub state: State,
    pub builds: Vec<BuildStatus>,
}

pub(crate) struct BuildStatus {
    pub candidate: Candidate,
    pub lacks: Vec<Lack>,
    pub optimized: Option<PathBuf>,
    /// Why the service could not optimise it, the last time that it tried.
    pub failure: Option<String>,
}

impl Status {
    pub fn read(directory: &Path, warn: &impl Fn(Error)) -> Result<Self> {
        let store = Store::open(directory)?;
        let unused = || State { min_samples: Config::default().min_samples, ..State::default() };
        let state = store.state().map_err(warn).ok().flatten().unwrap_or_else(unused);
        let survey = Survey::open(&[directory.to_owned()], Options::from_environment())?;
        let (candidates, warnings) = survey.candidates(state.min_samples)?;
        warnings.into_iter().for_each(warn);
        let build = |candidate: Candidate| BuildStatus {
            lacks: candidate.lacks(state.min_samples),
            optimized: Some(store.optimized(&candidate.id)).filter(|path| path.exists()),
            failure: store
                .attempt(&candidate.id)
                .map_err(warn)
                .ok()
                .flatten()
                .and_then(|it| it.error),
            candidate,
        };
        let builds = candidates.into_iter().map(build).collect();
        Ok(Self { store, state, builds })
    }

    /// Of all builds' samples, in percent.
    pub fn shares(&self) -> impl Fn(&BuildStatus) -> f64 {
        let samples = |build: &BuildStatus| build.candidate.summary.samples as f64;
        let total: f64 = self.builds.iter().map(samples).sum();
        move |build| 100.0 * samples(build) / total
    }
}
