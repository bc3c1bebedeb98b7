//! `prec sched`.

mod latency;
mod reading;
mod recording;
mod spelling;
mod timehist;

use std::process::ExitCode;

pub(super) use self::recording::implied_flags;
pub(super) use self::spelling::accept_perf_spellings;
use super::input::reading_files;
use super::record;
use crate::error::Result;

#[derive(Debug, clap::Subcommand)]
pub(super) enum Action {
    /// Record the scheduler's events: of the whole system, or with -p, -t or -u of some threads
    #[command(alias = "rec")]
    Record(Box<record::Args>),
    /// Show how long each task waited for a CPU
    #[command(alias = "lat")]
    Latency(latency::Args),
    /// Print each stay of a thread on a CPU, with the wait before it
    Timehist(Box<timehist::Args>),
}

pub(super) fn run(action: Action) -> Result<ExitCode> {
    let success = |()| ExitCode::SUCCESS;
    match action {
        Action::Record(args) => record::run(*args),
        Action::Latency(args) => reading_files(|| latency::run(&args).map(success)),
        Action::Timehist(args) => reading_files(|| timehist::run(&args).map(success)),
    }
}
