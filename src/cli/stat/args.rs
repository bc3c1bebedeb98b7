//! The flags of `prec stat`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{ArgAction, value_parser};
use prec_kernel_abi::attr::Flags;

use crate::cli::selection::Selection;
use crate::cli::target::TargetArgs;
use crate::cli::values;
use crate::error::{Error, Result};
use crate::event::{self, Event, Group};
use crate::record::target::Tasks;
use crate::stat::{Breakdown, CountingOptions, TopologyLevel, defaults, topdown};
use crate::view::stat::{CountFormat, CountReport};

pub(in crate::cli) const EXAMPLES: &str = "\
Examples:
  prec stat -d ./program
  prec stat -r 10 -e '{cycles,instructions}:u' ./program
  prec stat -p 21483,21485 --per-thread --duration 10
  prec stat -a -A -I 1000 -x, -e context-switches";

#[derive(Debug, clap::Args)]
#[group(id = "stat")]
pub(in crate::cli) struct Args {
    #[command(flatten)]
    events: Selection,

    /// Add cache events; -dd and -ddd add more
    #[arg(short, long, action = ArgAction::Count)]
    detailed: u8,

    /// Show what became of the pipeline's slots: retiring, bad speculation, frontend or backend bound
    #[arg(long)]
    topdown: bool,

    /// Count nothing, and only measure the time
    #[arg(short, long, conflicts_with_all = ["event", "pfm-events", "detailed", "topdown"])]
    null: bool,

    /// Count every event in user space only
    #[arg(long, conflicts_with = "all_kernel")]
    all_user: bool,

    /// Count every event in the kernel only
    #[arg(long)]
    all_kernel: bool,

    /// Run the command this many times, and show means; 0 repeats it until interrupted
    #[arg(short, long, value_name = "RUNS", default_value_t = 1, requires = "command")]
    repeat: u32,

    /// Run this shell command before each run, without counting it
    #[arg(long, value_name = "COMMAND")]
    pre: Option<OsString>,

    /// Run this shell command after each run whose command did not fail, without counting it
    #[arg(long, value_name = "COMMAND")]
    post: Option<OsString>,

    /// Start counting this many milliseconds after the command starts
    #[arg(short = 'D', long, value_name = "MS", allow_negative_numbers = true, value_parser = delay)]
    delay: Option<u32>,

    /// Stop after this long
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds)]
    duration: Option<Duration>,

    /// The same, in milliseconds
    #[arg(long, value_name = "MS", value_parser = value_parser!(u32).range(1..), conflicts_with = "duration")]
    timeout: Option<u32>,

    /// Print what was counted in each interval of this many milliseconds
    #[arg(short = 'I', long, value_name = "MS", value_parser = value_parser!(u32).range(1..), conflicts_with = "repeat")]
    interval_print: Option<u32>,

    /// Stop after this many intervals
    #[arg(long, value_name = "COUNT", value_parser = value_parser!(u64).range(1..), requires = "interval_print")]
    interval_count: Option<u64>,

    /// After the intervals, print the totals
    #[arg(long)]
    summary: bool,

    #[command(flatten)]
    target: TargetArgs,

    /// With -a, only these cgroups: one for all events, or one for each in turn
    #[arg(
        short = 'G',
        long,
        value_name = "CGROUPS",
        value_delimiter = ',',
        conflicts_with = "per_thread"
    )]
    cgroup: Vec<String>,

    #[command(flatten)]
    pub(super) output: StatOutputArgs,

    /// The command to count; with -a, -C, -p, -t or -u it only sets the duration
    #[arg(trailing_var_arg = true, help_heading = "Arguments")]
    pub(super) command: Vec<OsString>,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Output")]
pub(super) struct StatOutputArgs {
    /// A row for each CPU
    #[arg(short = 'A', long, group = "breakdown")]
    no_aggr: bool,

    /// A row for each physical core
    #[arg(long, group = "breakdown")]
    per_core: bool,

    /// A row for each cluster of cores
    #[arg(long, group = "breakdown")]
    per_cluster: bool,

    /// A row for each cache of a level, such as L2 [default: the last level]
    #[arg(long, group = "breakdown", value_name = "LEVEL", value_parser = cache_level)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "last")]
    per_cache: Option<TopologyLevel>,

    /// A row for each die
    #[arg(long, group = "breakdown")]
    per_die: bool,

    /// A row for each socket
    #[arg(long, group = "breakdown")]
    per_socket: bool,

    /// A row for each NUMA node
    #[arg(long, group = "breakdown")]
    per_node: bool,

    /// A row for each thread; needs -p, -t, -u or -a
    #[arg(long, group = "breakdown")]
    per_thread: bool,

    /// A row for each instance of an uncore PMU
    #[arg(long)]
    no_merge: bool,

    /// With -r, list the time of each run
    #[arg(long, conflicts_with_all = ["field_separator", "json_output"])]
    table: bool,

    /// Do not start the CSV rows of --summary with the word `summary`
    #[arg(long)]
    no_csv_summary: bool,

    /// Do not scale up the counts of events that had to share a counter
    #[arg(long)]
    no_scale: bool,

    /// Print perf's CSV columns, with this between them
    #[arg(short = 'x', long, value_name = "SEP", allow_hyphen_values = true)]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    field_separator: Option<String>,

    /// Print a JSON object on each line, with perf's keys
    #[arg(short, long, visible_alias = "json", conflicts_with = "field_separator")]
    json_output: bool,

    /// Separate thousands, as is the default in an English locale
    #[arg(short = 'B', long, overrides_with = "no_big_num", conflicts_with_all = ["field_separator", "json_output"])]
    big_num: bool,

    /// Do not separate thousands
    #[arg(long)]
    no_big_num: bool,

    /// Write to this file, not to standard error
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Add to the file, instead of replacing it
    #[arg(long)]
    pub append: bool,

    /// Write to this descriptor, not to standard error
    #[arg(long, value_name = "FD", conflicts_with = "output")]
    pub log_fd: Option<u16>,

    /// Say why an event is not supported; -vv also shows each attribute that is tried
    #[arg(short, long, action = ArgAction::Count)]
    pub verbose: u8,
}

impl Args {
    pub(super) fn groups(&self, options: &CountingOptions) -> Result<Vec<Group>> {
        let system_wide = options.target.tasks == Tasks::All;
        let mut groups = self.events.groups(event::parse_counters)?;
        if self.topdown {
            groups.extend(topdown::groups(self.cgroup.is_empty() && options.adds_up_cores())?);
        }
        if groups.is_empty() && !self.null {
            groups = defaults::basic(system_wide)?;
        }
        groups.extend(defaults::detailed(self.detailed)?);
        event::set_cgroups(&mut groups, &self.cgroup, system_wide)?;
        let mut excluded = Flags::empty();
        excluded.set(Flags::EXCLUDE_KERNEL, self.all_user);
        excluded.set(Flags::EXCLUDE_USER, self.all_kernel);
        event::check_probes(&groups, excluded)?;
        let mut events = groups.iter().flat_map(|group| &group.events);
        if let Some(event) = events.find(|it| it.probe.is_some() && it.cgroup.is_some()) {
            return Err(Error::usage(format!("{} cannot be counted for a cgroup", event.name))
                .remedy("name its processes with -p, or record it"));
        }
        if self.all_user || self.all_kernel {
            for event in groups.iter_mut().flat_map(|group| &mut group.events) {
                event.attr.flags.set(Flags::EXCLUDE_KERNEL, self.all_user);
                event.attr.flags.set(Flags::EXCLUDE_USER, self.all_kernel);
                event.privilege_chosen = true;
            }
        }
        if self.output.no_merge {
            groups.iter_mut().flat_map(|group| &mut group.events).for_each(name_instance);
        }
        Ok(groups)
    }

    pub(super) fn options(&self) -> Result<CountingOptions> {
        if self.output.table && self.repeat < 2 {
            return Err(Error::usage("--table needs several runs").remedy("add -r 2 or more"));
        }
        let milliseconds = |count: u32| Duration::from_millis(count.into());
        Ok(CountingOptions {
            target: self.target.target(!self.command.is_empty())?,
            command: self.command.clone(),
            breakdown: self.output.breakdown(),
            pre: self.pre.clone(),
            post: self.post.clone(),
            repeat: self.repeat,
            delay: self.delay.filter(|&delay| delay > 0).map(milliseconds),
            duration: self.duration.or(self.timeout.map(milliseconds)),
            interval: self.interval_print.map(milliseconds),
            interval_count: self.interval_count,
            summary: self.summary,
            scale: !self.output.no_scale,
        })
    }

    pub(super) fn report<'a>(&self, options: &'a CountingOptions) -> CountReport<'a> {
        CountReport {
            options,
            format: self.output.format(),
            by_cgroup: !self.cgroup.is_empty(),
            marks_summary: self.summary && !self.output.no_csv_summary,
            lists_runs: self.output.table,
        }
    }
}

impl StatOutputArgs {
    fn breakdown(&self) -> Breakdown {
        let flags = [
            (self.no_aggr, Breakdown::PerCpu),
            (self.per_core, Breakdown::PerPart(TopologyLevel::Core)),
            (self.per_cluster, Breakdown::PerPart(TopologyLevel::Cluster)),
            (self.per_die, Breakdown::PerPart(TopologyLevel::Die)),
            (self.per_socket, Breakdown::PerPart(TopologyLevel::Socket)),
            (self.per_node, Breakdown::PerPart(TopologyLevel::Node)),
            (self.per_thread, Breakdown::PerThread),
        ];
        flags
            .into_iter()
            .find_map(|(is_given, it)| is_given.then_some(it))
            .or(self.per_cache.map(Breakdown::PerPart))
            .unwrap_or(Breakdown::None)
    }

    fn format(&self) -> CountFormat {
        match &self.field_separator {
            Some(separator) => CountFormat::Csv { separator: separator.replace("\\t", "\t") },
            None if self.json_output => CountFormat::Json,
            None => CountFormat::Text {
                thousands: self.big_num || !self.no_big_num && is_english_locale(),
            },
        }
    }

    /// To perf, `-o -` is standard error.
    pub fn file_name(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| path.as_os_str() != "-")
    }
}

/// Instances share a row only if they have the same name.
fn name_instance(event: &mut Event) {
    if let Some(pmu) = event.pmu.as_ref().filter(|_| event.uncore) {
        event.name = match event.name.split_once('/') {
            Some((_, terms)) => format!("{pmu}/{terms}"),
            None => format!("{} [{pmu}]", event.name),
        };
    }
}

fn cache_level(text: &str) -> Result<TopologyLevel, &'static str> {
    match text.as_bytes() {
        b"last" => Ok(TopologyLevel::Cache(None)),
        [b'L' | b'l', digit @ b'1'..=b'4'] => Ok(TopologyLevel::Cache(Some(*digit - b'0'))),
        _ => Err("expected L1, L2, L3, L4 or last"),
    }
}

fn delay(text: &str) -> Result<u32, &'static str> {
    text.parse().map_err(|_| match text {
        "-1" => "counting could never start, since `prec stat` has no --control",
        _ => "expected a number of milliseconds",
    })
}

fn is_english_locale() -> bool {
    let mut settings =
        ["LC_ALL", "LC_NUMERIC", "LANG"].into_iter().filter_map(|name| std::env::var(name).ok());
    settings.find(|locale| !locale.is_empty()).is_some_and(|locale| locale.starts_with("en_"))
}
