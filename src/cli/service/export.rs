//! `prec service export`.

use std::path::PathBuf;
use std::process::ExitCode;

use rayon::prelude::*;

use crate::bolt::{ProfileRequest, Subject};
use crate::cli::message;
use crate::cli::profile_args::ProfileArgs;
use crate::error::Result;
use crate::escape::printable_lines;
use crate::service::{Survey, candidate_of, default_store};
use crate::symbols::{Debuginfod, Options};

#[derive(Debug, clap::Args)]
pub(in crate::cli) struct Args {
    /// The stores to read and merge [default: /var/lib/prec]
    #[arg(long, value_name = "DIR", num_args = 1..)]
    store: Vec<PathBuf>,
    /// Only this binary, wherever it ran; it is matched by build id. May be repeated
    #[arg(short, long, value_name = "FILE")]
    binary: Vec<PathBuf>,
    /// Leave out binaries with fewer samples
    #[arg(long, value_name = "N", default_value_t = 1)]
    min_samples: u64,
    /// Look for binaries under this directory, as if it were the sampled machine's /
    #[arg(long, value_name = "DIR", conflicts_with = "binary")]
    symfs: Option<PathBuf>,
    /// Download missing binaries and symbols from these servers [default: $DEBUGINFOD_URLS]
    #[arg(long, value_name = "URLS", num_args = 0..=1, require_equals = true)]
    #[arg(conflicts_with = "binary")]
    debuginfod: Option<Option<String>>,
    #[command(flatten)]
    output: ProfileArgs,
}

pub(super) fn run(args: &Args) -> Result<ExitCode> {
    let batch = args.output.batch()?;
    let stores = if args.store.is_empty() { &[default_store()][..] } else { &args.store };
    let servers = |urls: &Option<String>| Debuginfod::from_environment(urls.as_deref());
    let debuginfod = args.debuginfod.as_ref().map(servers).transpose()?;
    let search = Options { symfs: args.symfs.clone(), debuginfod, ..Options::from_environment() };
    let survey = Survey::open(stores, search)?;
    let (mut candidates, warnings) = survey.candidates(0)?;
    warnings.into_iter().for_each(|it| message::warning(printable_lines(it)));
    let samples = candidates.iter().map(|it| it.summary.samples).fold(0, u64::saturating_add);
    candidates.retain(|it| it.summary.samples >= args.min_samples);

    let requests = if args.binary.is_empty() {
        candidates.par_iter().map(|it| ProfileRequest::optional(survey.sampled(it, None))).collect()
    } else {
        let request = |path| {
            let subject = Subject::open(path)?;
            let candidate = candidate_of(&subject, &candidates, args.min_samples)?;
            let binary = survey.sampled(candidate, Some(subject));
            Ok(ProfileRequest { binary, output: None, is_required: true })
        };
        args.binary.iter().map(|path| request(path)).collect::<Result<Vec<_>>>()?
    };
    args.output.write(&batch, &requests, samples)
}
