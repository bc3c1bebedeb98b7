//! `prec annotate`.

use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;

use crate::analysis::annotation::{Request, Sources, annotate};
use crate::cli::filter_args::FilterArgs;
use crate::cli::input::{InputArgs, read_profile};
use crate::cli::message;
use crate::cli::output::{print_json, to_stdout};
use crate::cli::symbol_args::SymbolArgs;
use crate::error::Result;
use crate::profile::Retention;
use crate::units::percentage;
use crate::view;

pub(super) const EXAMPLES: &str = "\
Examples:
  prec annotate                        the ten hottest functions
  prec annotate work                   one function's lines and instructions
  prec annotate -i dir/ work --json    from another recording, for a program";

#[derive(Debug, clap::Args)]
#[group(id = "annotate")]
// The word without a flag is a function here, as it is in perf.
#[command(args_override_self = true, mut_arg("recording", |it| it.long("recording").hide(true)))]
pub(super) struct Args {
    /// A function's name, the end of its path, or its offset [default: the ten hottest]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    function: Option<String>,
    #[command(flatten)]
    input: InputArgs,
    /// The same as FUNCTION
    #[arg(short, long, value_name = "FUNCTION", conflicts_with = "function")]
    symbol: Option<String>,
    /// Only the samples of this event; repeat it for more [default: all]
    #[arg(short, long, value_name = "NAME")]
    event: Vec<String>,
    /// Show all functions with at least this share
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    percent_limit: Option<f64>,
    /// Look for source files in this tree first; repeat it for more
    #[arg(long, value_name = "DIR")]
    source_dir: Vec<PathBuf>,
    /// Read no source files
    #[arg(long, conflicts_with = "source_dir")]
    no_source: bool,
    /// Show source lines among the instructions [default]
    #[arg(long, overrides_with = "no_source")]
    source: bool,
    /// List the hot source lines first [default]
    #[arg(short = 'l', long)]
    print_line: bool,
    /// Show the number of samples [default]
    #[arg(short = 'n', long)]
    show_nr_samples: bool,
    /// Print text [default]
    #[arg(long, alias = "stdio2", conflicts_with = "json")]
    stdio: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    filter: FilterArgs,
    #[command(flatten)]
    symbols: SymbolArgs,
}

pub(super) fn run(args: &Args) -> Result<()> {
    let sources = Sources::new(&args.source_dir, args.no_source)?;
    let recording = args.input.open()?;
    let request = Request {
        name: args.function.as_deref().or(args.symbol.as_deref()),
        events: &args.event,
        limit: args.percent_limit,
        filter: args.filter.filter(&recording)?,
    };
    let machine = args.symbols.machine(&recording)?;
    // A second pass, with callers, would repeat the first one's warnings.
    let read = |retention: &Retention| match retention.callers {
        false => read_profile(&recording, &machine, retention),
        true => retention.run(&recording, &machine, |_| ()),
    };
    let annotations = annotate(&request, &machine, sources, read, message::warning)?;
    if annotations.is_empty() && !args.filter.warn_if_unmatched(&recording, &machine)? {
        message::warning("there are no samples to show");
    }
    if args.json {
        print_json(&view::annotate::json(&annotations))
    } else {
        to_stdout(|out| Ok(view::annotate::write(out, &annotations)?))
    }
}
