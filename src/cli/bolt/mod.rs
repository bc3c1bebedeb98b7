//! `prec bolt`.

mod binaries;

use std::path::PathBuf;
use std::process::ExitCode;

use rayon::prelude::*;

use self::binaries::Binaries;
use crate::bolt::{ProfileRequest, Subject};
use crate::cli::message;
use crate::cli::profile_args::ProfileArgs;
use crate::cli::sample_args::{SampleArgs, protect};
use crate::error::Result;

pub(super) const EXAMPLES: &str = "\
Examples:
  prec bolt -b app -b libapp.so --out-dir profiles     two binaries, from perf.data
  prec bolt -i mon.data -i tue.data --all --out-dir p  everything that ran, merged
  prec bolt -b app -o app.fdata --fdata                .fdata, even from branch stacks
  prec bolt -b app --format autofdo                    for llvm-profgen";

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// A recording: a file, a directory, or - for standard input; repeat it to merge several
    #[arg(short, long, value_name = "PATH", default_value = "perf.data")]
    input: Vec<PathBuf>,
    /// The same as -i for each
    #[arg(value_name = "RECORDING", conflicts_with = "input")]
    recordings: Vec<PathBuf>,
    #[command(flatten)]
    binaries: Binaries,
    /// Write a profile for every binary that has samples
    #[arg(short, long)]
    all: bool,
    #[command(flatten)]
    output: ProfileArgs,
    #[command(flatten)]
    samples: SampleArgs,
}

pub(super) fn run(args: &Args) -> Result<ExitCode> {
    let named = &args.binaries.0;
    let inputs = if args.recordings.is_empty() { &args.input } else { &args.recordings };
    let batch = args.output.batch()?;
    for output in named.iter().flat_map(|it| &it.output) {
        protect(inputs.iter().chain(named.iter().map(|it| &it.binary)), output)?;
    }
    let subjects = named.iter().map(|it| Subject::open(&it.binary)).collect::<Result<Vec<_>>>()?;
    let (recorded, samples) = args.samples.read(inputs)?;

    let others = if args.all { recorded.all_but(&subjects) } else { Vec::new() };
    let requests = subjects.into_par_iter().zip(named).map(|(subject, named)| ProfileRequest {
        binary: recorded.of(subject),
        output: named.output.clone(),
        is_required: true,
    });
    let mut requests: Vec<_> = requests.collect();
    requests.extend(others.into_iter().map(ProfileRequest::optional));
    recorded.warnings().iter().for_each(message::warning);
    args.output.write(&batch, &requests, samples)
}
