//! `prec report`.

mod browse;
mod graph_style;
mod row_args;
mod text_args;

use std::io::Write;

use prec_kernel_abi::attr::SampleType;

use self::graph_style::GraphStyle;
use self::row_args::RowArgs;
use self::text_args::TextArgs;
use crate::analysis::call_tree::{Direction, Shape, TreeOptions};
use crate::analysis::keys::{SortKey, retention_for};
use crate::analysis::latency::only_if_parallel;
use crate::analysis::report::{Report, ReportOptions};
use crate::analysis::rows::take_objects;
use crate::cli::filter_args::FilterArgs;
use crate::cli::input::{InputArgs, read_profile};
use crate::cli::message;
use crate::cli::output::{print_json, to_stdout};
use crate::cli::symbol_args::SymbolArgs;
use crate::cli::values::percentage;
use crate::cli::weight_args::WeightArgs;
use crate::cli::zoom_args::ZoomArgs;
use crate::data::read::Recording;
use crate::error::{Error, Result};
use crate::event::wall;
use crate::profile::{Inlines, Latency, Retention};
use crate::sample::{Filter, has_call_chains};
use crate::view::report::{self, BranchFigure, Figure, Figures};

pub(super) const EXAMPLES: &str = "\
Examples:
  prec report                                on a terminal, the browser; press ? for the keys
  prec report --no-children -g none          the hottest functions
  prec report --no-children                  each with its callers
  prec report --focus main -g none           the stacks through main; its callers and callees
  prec report --sort comm,dso -n             by thread name and binary, with counts
  prec report --sort sym --dsos app --json   one binary's functions, for a program";

const DEFAULT_THRESHOLD: f64 = 0.5;

#[derive(Debug, clap::Args)]
#[group(id = "report")]
#[command(args_override_self = true)]
pub(super) struct Args {
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    rows: RowArgs,
    #[command(flatten)]
    weights: WeightArgs,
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
    /// What is 100% with filters other than -C and --time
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
    text: TextArgs,
    #[command(flatten)]
    filter: FilterArgs,
    #[command(flatten)]
    zoom: ZoomArgs,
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
    let keys = args.rows.keys(args.text.keys(), args.text.has_all_fields())?;
    let browses = browse::is_wanted(args.tui, args.text_flag(&keys))?;
    if args.text.quiet {
        message::hide_warnings();
    }
    let recording = args.input.open()?;
    if args.text.print_alone(&recording)? {
        return Ok(());
    }
    args.rows.check(&recording, &keys)?;
    let mut filter = args.filter.filter(&recording)?;
    let options = args.options(&recording, keys, &mut filter)?;
    let branches = args.rows.counts_branches(&options.keys);
    let searches = !args.zoom.zoom().is_empty() || !options.parents.is_empty();
    let shows_stacks = options.trees.shape != Shape::None || searches;
    let callers = !branches && (options.children || shows_stacks);
    let keys = retention_for(&options.keys);
    let retention = Retention {
        filter,
        callers,
        branches,
        functions: keys.functions || shows_stacks || !options.functions.is_empty(),
        inlines: match args.inline {
            _ if args.no_inline || !callers => Inlines::None,
            true => Inlines::All,
            false => Inlines::Application,
        },
        ..keys
    };
    let asks_latency = options.prefers_latency || args.text.figures().any(Figure::is_latency);
    let has_latency = asks_latency
        || !branches && !args.text.has_all_fields() && args.weights.finds_latency_in(&recording);
    let latency = if has_latency { Latency::Beside } else { Latency::None };
    let retention = args.weights.retention(latency, retention)?;
    let retention = if browses { browse::retention(retention) } else { retention };
    let machine = args.symbols.machine(&recording)?;
    let profile = read_profile(&recording, &machine, &retention)?;
    let profile = if asks_latency || args.json { profile } else { only_if_parallel(profile) };
    let profile = args.rows.narrow(args.zoom.apply(profile), &options.parents);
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
        browse::run(&options, figures, direction, &recording, &profile, &machine)?;
    } else {
        to_stdout(|out| {
            out.write_all(&args.text.header(&recording))?;
            Ok(report::write(out, &report, &args.text.style(figures))?)
        })?;
    }
    // Exiting frees it all at once.
    drop(report);
    std::mem::forget((profile, machine));
    Ok(())
}

impl Args {
    /// One of the given flags that the browser cannot honour.
    fn text_flag(&self, keys: &[SortKey]) -> Option<&'static str> {
        let style = self.call_graph.unwrap_or_default();
        let flags = [
            (self.stdio, "--stdio"),
            (self.json, "--json"),
            (matches!(style.shape, Shape::Flat | Shape::Folded), "-g flat or folded"),
            (style.unit != BranchFigure::Percent, "-g period or count"),
            (self.rows.counts_branches(keys), "-b"),
            (keys.contains(&SortKey::Parent), "--parent"),
            (!self.rows.symbols.is_empty(), "-S"),
        ];
        flags
            .into_iter()
            .chain(self.text.flags())
            .find_map(|(is_given, flag)| is_given.then_some(flag))
    }

    /// Fills in the defaults that depend on the recording, and warns of what that lacks.
    fn options(
        &self,
        recording: &Recording,
        keys: Vec<SortKey>,
        filter: &mut Filter,
    ) -> Result<ReportOptions> {
        let attrs = || recording.events().iter().map(|event| &event.attr);
        let branches = self.rows.counts_branches(&keys);
        let has_chains = !branches && recording.events().iter().any(has_call_chains);
        let asked =
            self.call_graph.map(|style| style.shape).or(self.inverted.then_some(Shape::Graph));
        let wants_callers = self.children
            || self.text.children() == Some(true)
            || asked.is_some_and(|shape| shape != Shape::None);
        if branches && (wants_callers || self.inline) {
            return Err(Error::usage("branches have no callers")
                .remedy("leave out -g, --children and --inline"));
        }
        if !has_chains && wants_callers {
            message::warning("the recording has no call chains; record with -g to get them");
        }
        if keys.contains(&SortKey::Cpu)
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
        // Waits are named by their callers already, and those would only push them down.
        let is_wall = recording.events().iter().any(wall::is);
        let with_children = self.children || !(self.no_children || is_wall);
        let children = has_chains && self.text.children().unwrap_or(with_children);
        let style = self.call_graph.unwrap_or_default();
        let usual = if children || self.inverted { Direction::Caller } else { Direction::Callee };
        let threshold = style.threshold.or(self.percent_limit).unwrap_or(DEFAULT_THRESHOLD);
        Ok(ReportOptions {
            parents: self.rows.parents(&keys)?,
            keys,
            functions: self.rows.symbols.clone(),
            focus: if branches { Vec::new() } else { self.zoom.zoom().focus },
            is_nested: self.text.hierarchy,
            joins_events: self.text.group,
            prefers_latency: self.weights.latency
                || self.rows.sorts_by_latency()
                || self.text.has_all_fields()
                    && self.text.figures().next().is_some_and(Figure::is_latency),
            children,
            objects: take_objects(filter, children),
            trees: TreeOptions { shape, direction: style.direction.unwrap_or(usual), threshold },
            limit: self.percent_limit.unwrap_or(0.0),
            is_relative: self.percentage == Base::Relative,
        })
    }
}
