//! `prec report`.

mod browse;
mod graph_style;

use prec_kernel_abi::attr::SampleType;

use self::graph_style::GraphStyle;
use crate::analysis::call_tree::{Direction, Shape, TreeOptions};
use crate::analysis::keys::{SortKey, retention_for};
use crate::analysis::report::{Report, ReportOptions};
use crate::analysis::rows::take_objects;
use crate::cli::filter_args::FilterArgs;
use crate::cli::input::{InputArgs, read_profile};
use crate::cli::message;
use crate::cli::output::{print_json, to_stdout};
use crate::cli::symbol_args::SymbolArgs;
use crate::cli::values::percentage;
use crate::data::read::Recording;
use crate::error::Result;
use crate::profile::{Inlines, Retention};
use crate::sample::{Filter, has_call_chains};
use crate::view::report::{self, BranchFigure, Figures};

pub(super) const EXAMPLES: &str = "\
Examples:
  prec report                                on a terminal, the browser; press ? for the keys
  prec report --no-children -g none          the hottest functions
  prec report --no-children                  each with its callers
  prec report --sort comm,dso -n             by thread name and binary, with counts
  prec report --sort sym --dsos app --json   one binary's functions, for a program";

const DEFAULT_THRESHOLD: f64 = 0.5;

#[derive(Debug, clap::Args)]
#[group(id = "report")]
#[command(args_override_self = true)]
pub(super) struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// What makes a row
    #[arg(
        short,
        long,
        value_name = "KEY,…",
        value_delimiter = ',',
        default_value = "comm,dso,sym"
    )]
    sort: Vec<SortKey>,
    /// Also count a sample for each of its callers [default: with call chains]
    #[arg(long, overrides_with = "no_children")]
    children: bool,
    /// Count a sample only where it was taken
    #[arg(long)]
    no_children: bool,
    /// How to show call chains: any of graph, fractal, flat, folded or none; a threshold in
    /// percent; caller or callee; percent, period or count [default: graph,0.5]
    #[arg(short = 'g', long, value_name = "STYLE,…", value_parser = GraphStyle::parse)]
    #[arg(num_args = 0..=1, default_missing_value = "graph")]
    call_graph: Option<GraphStyle>,
    /// The same as -g caller
    #[arg(short = 'G', long)]
    inverted: bool,
    /// Show inlined functions in the kernel and the system's libraries too, not only elsewhere
    #[arg(long, overrides_with = "no_inline")]
    inline: bool,
    /// Show no inlined functions
    #[arg(long)]
    no_inline: bool,
    /// Add a column with the number of samples
    #[arg(short = 'n', long)]
    show_nr_samples: bool,
    /// Add a column with the sum of their periods
    #[arg(long)]
    show_total_period: bool,
    /// Leave out rows, and branches of call graphs, below this share
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    percent_limit: Option<f64>,
    /// What is 100% with --pid, --tid, --comms or --dsos
    #[arg(long, value_name = "BASE", default_value = "absolute")]
    percentage: Base,
    /// Open the browser [default: on a terminal]
    #[arg(long)]
    tui: bool,
    /// Print text [default: if standard output is no terminal]
    #[arg(long, conflicts_with = "json")]
    stdio: bool,
    /// Print JSON; with -g, each row lists its call chains
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    filter: FilterArgs,
    #[command(flatten)]
    symbols: SymbolArgs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Base {
    /// The samples of all threads and binaries
    Absolute,
    /// The samples that are shown
    Relative,
}

pub(super) fn run(args: &Args) -> Result<()> {
    let browses = browse::is_wanted(args.tui, args.text_flag())?;
    let recording = args.input.open()?;
    let mut filter = args.filter.filter(&recording)?;
    let options = args.options(&recording, &mut filter);
    let has_trees = options.trees.shape != Shape::None;
    let callers = options.children || has_trees;
    let keys = retention_for(&args.sort);
    let retention = Retention {
        filter,
        callers,
        functions: keys.functions || has_trees,
        inlines: match args.inline {
            _ if args.no_inline || !callers => Inlines::None,
            true => Inlines::All,
            false => Inlines::Application,
        },
        ..keys
    };
    let retention = if browses { browse::retention(retention) } else { retention };
    let machine = args.symbols.machine(&recording)?;
    let profile = read_profile(&recording, &machine, &retention)?;
    let report = Report::new(&profile, &options);
    if report.is_empty() && !args.filter.warn_if_unmatched(&recording, &machine)? {
        message::warning("there are no samples to show");
    }
    let style = args.call_graph.unwrap_or_default();
    let figures =
        Figures { samples: args.show_nr_samples, period: args.show_total_period, unit: style.unit };
    if args.json {
        print_json(&report::json(&report))?;
    } else if browses && !report.is_empty() {
        let direction = style.direction.or(args.inverted.then_some(Direction::Caller));
        browse::run(&options, figures, direction, &recording, &profile)?;
    } else {
        to_stdout(|out| Ok(report::write(out, &report, figures)?))?;
    }
    // Exiting frees it all at once.
    drop(report);
    std::mem::forget((profile, machine));
    Ok(())
}

impl Args {
    /// One of the given flags that the browser cannot honour.
    fn text_flag(&self) -> Option<&'static str> {
        let style = self.call_graph.unwrap_or_default();
        let flags = [
            (self.stdio, "--stdio"),
            (self.json, "--json"),
            (matches!(style.shape, Shape::Flat | Shape::Folded), "-g flat or folded"),
            (style.unit != BranchFigure::Percent, "-g period or count"),
        ];
        flags.into_iter().find_map(|(is_given, flag)| is_given.then_some(flag))
    }

    /// Fills in the defaults that depend on the recording, and warns of what that lacks.
    fn options(&self, recording: &Recording, filter: &mut Filter) -> ReportOptions {
        let attrs = || recording.events().iter().map(|event| &event.attr);
        let has_chains = recording.events().iter().any(has_call_chains);
        let asked =
            self.call_graph.map(|style| style.shape).or(self.inverted.then_some(Shape::Graph));
        if !has_chains && (self.children || asked.is_some_and(|shape| shape != Shape::None)) {
            message::warning("the recording has no call chains; record with -g to get them");
        }
        if self.sort.contains(&SortKey::Cpu)
            && !attrs().any(|attr| attr.sample_type.contains(SampleType::CPU))
        {
            message::warning("the recording has no CPU numbers; record with --sample-cpu or -a");
        }
        let shape = match asked {
            _ if !has_chains => Shape::None,
            None | Some(Shape::None) if self.json => Shape::None,
            Some(_) if self.json => Shape::Folded,
            _ => asked.unwrap_or_default(),
        };
        let (children, style) =
            (has_chains && !self.no_children, self.call_graph.unwrap_or_default());
        let usual = if children || self.inverted { Direction::Caller } else { Direction::Callee };
        let threshold = style.threshold.or(self.percent_limit).unwrap_or(DEFAULT_THRESHOLD);
        ReportOptions {
            keys: self.sort.clone(),
            children,
            objects: take_objects(filter, children),
            trees: TreeOptions { shape, direction: style.direction.unwrap_or(usual), threshold },
            limit: self.percent_limit.unwrap_or(0.0),
            is_relative: self.percentage == Base::Relative,
        }
    }
}
