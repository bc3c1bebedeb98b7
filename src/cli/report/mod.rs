//! `prec report`.

mod graph;
mod graph_style;
mod json;
mod text;

use prec_kernel_abi::attr::SampleType;

use self::graph::{Branch, Graphs};
use self::graph_style::{GraphStyle, Order, Shape};
use crate::cli::analyse::keys::{SortKey, plan_for};
use crate::cli::analyse::read_profile;
use crate::cli::analyse::rows::{Grouping, Row, percent};
use crate::cli::filter_args::FilterArgs;
use crate::cli::input::InputArgs;
use crate::cli::message;
use crate::cli::output::{print_json, to_stdout};
use crate::cli::symbol_args::SymbolArgs;
use crate::cli::values::percentage;
use crate::data::read::Recording;
use crate::error::Result;
use crate::profile::{Event, Inlines, Plan, has_call_chains};

pub(super) const EXAMPLES: &str = "\
Examples:
  prec report --no-children -g none          the hottest functions
  prec report --no-children                  each with its callers
  prec report --sort comm,dso -n             by thread name and binary, with counts
  prec report --sort sym --dsos app --json   one binary's functions, for a program";

const DEFAULT_THRESHOLD: f64 = 0.5;

#[derive(Debug, clap::Args)]
#[group(id = "report")]
#[command(args_override_self = true)]
pub(in crate::cli) struct Args {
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
    /// Print text [default]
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

/// What is shown of one event.
struct Section<'a> {
    event: &'a Event,
    /// The period that is 100%.
    whole: u64,
    rows: Vec<Row<'a>>,
    /// One for each row, or none at all.
    graphs: Vec<Vec<Branch<'a>>>,
}

/// The flags, with the defaults that depend on the recording filled in.
struct View<'a> {
    args: &'a Args,
    children: bool,
    shape: Shape,
}

pub(super) fn run(args: &Args) -> Result<()> {
    let recording = args.input.open()?;
    let view = View::new(args, &recording);
    let callers = view.children || view.shape != Shape::None;
    let keys = plan_for(&args.sort);
    let plan = Plan {
        filter: args.filter.filter(&recording)?,
        callers,
        functions: keys.functions || view.shape != Shape::None,
        inlines: match args.inline {
            _ if args.no_inline || !callers => Inlines::None,
            true => Inlines::All,
            false => Inlines::Application,
        },
        ..keys
    };
    let machine = args.symbols.machine(&recording)?;
    let profile = read_profile(&recording, &machine, &plan)?;
    if profile.events().iter().all(|event| event.samples() == 0) {
        message::warning("there are no samples to show");
    }
    let frames = &profile.frames.0;
    let grouping = Grouping::new(frames, &args.sort, view.children);
    let graphs = (view.shape != Shape::None)
        .then(|| Graphs::new(frames, view.shape, view.order(), view.threshold()));
    let sections = profile.events().iter().map(|it| view.section(it, &grouping, graphs.as_ref()));
    if args.json {
        print_json(&json::report(&view, &profile, sections))?;
    } else {
        to_stdout(|out| Ok(text::write(out, &view, &profile, sections)?))?;
    }
    // Exiting frees it all at once.
    std::mem::forget((profile, machine));
    Ok(())
}

impl<'a> View<'a> {
    fn new(args: &'a Args, recording: &Recording) -> Self {
        let attrs = || recording.events().iter().map(|event| &event.attr);
        let has_chains = attrs().any(has_call_chains);
        let asked =
            args.call_graph.map(|style| style.shape).or(args.inverted.then_some(Shape::Graph));
        if !has_chains && (args.children || asked.is_some_and(|shape| shape != Shape::None)) {
            message::warning("the recording has no call chains; record with -g to get them");
        }
        if args.sort.contains(&SortKey::Cpu)
            && !attrs().any(|attr| attr.sample_type.contains(SampleType::CPU))
        {
            message::warning("the recording has no CPU numbers; record with --sample-cpu or -a");
        }
        let shape = match asked {
            _ if !has_chains => Shape::None,
            None | Some(Shape::None) if args.json => Shape::None,
            Some(_) if args.json => Shape::Folded,
            _ => asked.unwrap_or_default(),
        };
        Self { args, children: has_chains && !args.no_children, shape }
    }

    fn style(&self) -> GraphStyle {
        self.args.call_graph.unwrap_or_default()
    }

    fn order(&self) -> Order {
        let from_callers = self.children || self.args.inverted;
        self.style().order.unwrap_or(if from_callers { Order::Caller } else { Order::Callee })
    }

    fn threshold(&self) -> f64 {
        self.style().threshold.or(self.args.percent_limit).unwrap_or(DEFAULT_THRESHOLD)
    }

    fn section(
        &self,
        event: &'a Event,
        grouping: &Grouping<'a>,
        graphs: Option<&Graphs<'a>>,
    ) -> Section<'a> {
        let whole = match self.args.percentage {
            Base::Absolute => event.period().saturating_add(event.filtered.period),
            Base::Relative => event.period(),
        };
        let mut rows = grouping.rows(event);
        let limit = self.args.percent_limit.unwrap_or(0.0);
        rows.retain(|row| percent(row.total.period, whole) >= limit);
        let has_callers =
            event.has_call_chains || event.stacks.iter().any(|it| it.frames.len() > 1);
        let graphs =
            graphs.filter(|_| has_callers).map(|it| it.of_rows(&rows, grouping, event, whole));
        Section { event, whole, rows, graphs: graphs.unwrap_or_default() }
    }
}
