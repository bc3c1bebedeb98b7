//! `prec optimize`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::bolt::{Evidence, Optimized, Optimizer, Subject, best_counts, find_tool};
use crate::cli::message;
use crate::cli::sample_args::{SampleArgs, protect};
use crate::cli::signals::StopSignals;
use crate::error::{Result, advice};
use crate::service::stored_counts;
use crate::view::bolt::mixtures;

pub(super) const EXAMPLES: &str = "\
Examples:
  prec optimize app -o app.opt -i perf.data                  from a recording
  prec optimize app -o app.opt --check '{} --self-test'      from the service's store, and checked
  prec optimize app -o app.opt --instrument -- ./app input   from a training run";

const OTHER_SOURCES: [&str; 2] = ["store", "instrument"];

#[derive(Debug, clap::Args)]
#[allow(clippy::duplicated_attributes, reason = "each names another group")]
#[command(mut_group("ReadingArgs", for_recordings), mut_group("FilterArgs", for_recordings))]
#[command(mut_group("SearchArgs", for_recordings))]
#[command(mut_arg("event", |flag| flag.requires("input").conflicts_with_all(OTHER_SOURCES)))]
pub(super) struct Args {
    /// The program or library, with its symbols; it is never changed
    binary: PathBuf,
    /// The optimised binary
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Take the profile from this recording; repeat it to merge several
    #[arg(short, long, value_name = "PATH", conflicts_with_all = OTHER_SOURCES)]
    input: Vec<PathBuf>,
    /// Take the profile from this store of `prec service`; repeat it to merge several
    /// [default: the service's own]
    #[arg(long, value_name = "DIR", conflicts_with = "instrument")]
    store: Vec<PathBuf>,
    /// Take the profile from a run of the command after --, with an instrumented copy
    #[arg(long, requires = "training")]
    instrument: bool,
    /// A line of shell that must succeed before OUT appears; {} is the new binary
    #[arg(long, value_name = "COMMAND")]
    check: Option<OsString>,
    /// The llvm-bolt to run [default: llvm-bolt, or the newest llvm-bolt-N, in PATH]
    #[arg(long, value_name = "PATH")]
    llvm_bolt: Option<PathBuf>,
    /// One more flag for llvm-bolt, which overrides prec's own; repeat it for more
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true)]
    bolt_flag: Vec<OsString>,
    /// Show what llvm-bolt printed
    #[arg(short, long)]
    verbose: bool,
    /// The training command; {}, and any word that names BINARY, is the instrumented copy
    #[arg(last = true, value_name = "TRAINING-COMMAND", requires = "instrument")]
    #[arg(conflicts_with_all = ["input", "store"])]
    training: Vec<OsString>,
    #[command(flatten)]
    samples: SampleArgs,
}

fn for_recordings(flags: clap::ArgGroup) -> clap::ArgGroup {
    flags.requires("input").conflicts_with_all(OTHER_SOURCES)
}

pub(super) fn run(args: &Args) -> Result<()> {
    let binary = Subject::open(&args.binary)?;
    protect(&args.input, &args.output)?;
    Optimizer::accepts(&binary, &args.output)?;
    let llvm_bolt = &find_tool("llvm-bolt", args.llvm_bolt.as_deref())?;
    let sampled = if args.instrument {
        None
    } else if args.input.is_empty() {
        Some((stored_counts(&binary, &args.store, message::warning)?, None))
    } else {
        let (recorded, _) = args.samples.read(&args.input)?;
        let best = best_counts(&recorded, &binary);
        recorded.warnings().iter().for_each(message::warning);
        Some(best?)
    };
    let name = args.binary.display();
    let evidence = match &sampled {
        None => Evidence::Training(&args.training),
        Some((counts, copy)) => {
            mixtures(counts)
                .iter()
                .for_each(|text| message::warning(format_args!("{name} {text}")));
            if let Some((obstacle, remedy)) = binary.inspection.readiness().obstacle() {
                message::warning(advice(format!("{name} {obstacle}"), remedy));
            }
            copy.as_ref()
                .map_or(Evidence::Counts(counts), |copy| Evidence::CountsOfCopy(counts, copy))
        }
    };

    let cancel = Arc::new(AtomicBool::new(false));
    let stop = Arc::clone(&cancel);
    StopSignals::install(move || stop.store(true, Ordering::SeqCst))?;
    let optimizer = Optimizer {
        llvm_bolt,
        flags: &args.bolt_flag,
        check: args.check.as_deref(),
        cancel: &cancel,
    };
    let Optimized { log, functions, check_was_blind } =
        optimizer.optimize(&binary, evidence, &args.output)?;
    if args.verbose {
        let _ = io::stderr().write_all(log.as_bytes());
    }
    if check_was_blind {
        message::warning(advice(
            "the check never opened the new binary",
            "write {} or $PREC_BINARY where the check names it",
        ));
    }
    let source = match &sampled {
        None => "a training run".to_owned(),
        Some((counts, None)) => format!("{} samples", counts.samples),
        Some((counts, Some(copy))) => {
            format!("{} samples of {}", counts.samples, copy.elf.path.display())
        }
    };
    let functions =
        functions.map(|count| format!("; functions with a profile: {count}")).unwrap_or_default();
    message::note(format_args!("wrote {} from {source}{functions}", args.output.display()));
    Ok(())
}
