//! The flags of `prec record`, as they are typed.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::ArgAction;
use prec_kernel_abi::attr::BranchSampleType;

use super::perf_only::PerfOnlyArgs;
use crate::cli::selection::Selection;
use crate::cli::target::TargetArgs;
use crate::cli::values;
use crate::event::Rate;
use crate::record::DrainLayout;
use crate::record::control::ControlSpec;
use crate::record::options::{Rotation, Synthesis};
use crate::record::syntax::{self, CallGraphMode, Delay};

#[derive(Debug, clap::Args)]
#[command(args_override_self = true)]
pub(in crate::cli) struct Args {
    /// The command to record; with -a, -p or -t it only sets the duration
    #[arg(trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    pub(super) command: Vec<OsString>,

    /// Print nothing but errors and losses
    #[arg(short, long, conflicts_with = "verbose")]
    pub(super) quiet: bool,

    /// Print each event's attribute, and the sizes of the rings
    #[arg(short, long, action = ArgAction::Count)]
    pub(super) verbose: u8,

    /// Exit with status 1 if a ring had no room for a sample, a mapping or a name
    #[arg(long)]
    pub(super) fail_on_loss: bool,

    /// Check the command line, and exit
    #[arg(long)]
    pub(super) dry_run: bool,

    #[command(flatten)]
    pub(super) target: TargetArgs,

    /// With -p, also the descendants that are running already
    #[arg(long, requires = "pid")]
    pub(super) with_children: bool,

    /// A ring for each thread, not each CPU; new threads are not followed
    #[arg(long)]
    pub(super) per_thread: bool,

    /// With -a, only these cgroups: one for all events, or one for each in turn
    #[arg(short = 'G', long, value_name = "CGROUPS", value_delimiter = ',')]
    pub(super) cgroup: Vec<String>,

    #[command(flatten)]
    pub(super) events: EventArgs,
    #[command(flatten)]
    pub(super) output: OutputArgs,
    #[command(flatten)]
    pub(super) rings: RingArgs,
    #[command(flatten)]
    pub(super) timing: TimingArgs,
    #[command(flatten)]
    pub(super) fields: FieldArgs,
    #[command(flatten)]
    pub(super) context: ContextArgs,
    #[command(flatten)]
    _perf_only: PerfOnlyArgs,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Events")]
pub(super) struct EventArgs {
    #[command(flatten)]
    pub selection: Selection,

    /// Leave prec's own threads out of the tracepoints of the -e before it
    #[arg(id = "exclude-perf", long, num_args = 0, action = ArgAction::Append)]
    #[arg(default_missing_value = "", value_parser = |_: &str| Ok::<_, String>(syntax::without_recorder()))]
    _exclude_perf: Vec<String>,

    /// Put all events into one group
    #[arg(long)]
    pub group: bool,

    /// Take no samples: only count (-s), and record mappings and names
    #[arg(short, long)]
    pub no_samples: bool,

    /// Samples for each second of run time, or `max` [default: 4000]
    #[arg(short = 'F', long, value_name = "HZ", value_parser = syntax::frequency, conflicts_with = "count")]
    pub freq: Option<Rate>,

    /// One sample for every so many events
    #[arg(short, long, value_name = "PERIOD", value_parser = syntax::period)]
    pub count: Option<Rate>,

    /// Refuse a frequency above the kernel's limit, instead of lowering it
    #[arg(long)]
    pub strict_freq: bool,

    /// Record call graphs: by frame pointers, unless --call-graph says otherwise
    #[arg(short = 'g')]
    pub graph: bool,

    /// Record call graphs: `fp[,DEPTH]`, `unwind[,STACK_BYTES]`, `dwarf[,STACK_BYTES]` or `lbr`
    #[arg(long, value_name = "MODE", value_parser = syntax::call_graph)]
    pub call_graph: Option<CallGraphMode>,

    /// Record the best stacks that prec can get: unwound, and with the frames of language runtimes
    #[arg(long)]
    pub stacks: bool,

    /// Leave user code out of call graphs
    #[arg(long)]
    pub kernel_callchains: bool,

    /// Leave the kernel out of call graphs
    #[arg(long)]
    pub user_callchains: bool,

    /// Also record where threads block, and for how long; implies -g
    #[arg(long, conflicts_with = "all_user")]
    pub off_cpu: bool,

    /// Account for every moment of each thread: running, waiting for a CPU, or blocked and by whom;
    /// implies -z, and without -g `--call-graph unwind`
    #[arg(long, conflicts_with_all = ["all_user", "all_kernel", "off_cpu", "no_samples", "overwrite"])]
    pub wall: bool,

    /// Sample user code only
    #[arg(long, conflicts_with = "all_kernel")]
    pub all_user: bool,

    /// Sample the kernel only
    #[arg(long)]
    pub all_kernel: bool,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Output")]
pub(super) struct OutputArgs {
    /// Where to write: a file, a directory if it ends in /, or - for a pipe
    #[arg(short, long, value_name = "PATH", default_value = "perf.data")]
    pub output: PathBuf,

    /// Afterwards, export the recording to this file, as prec export does; it may be repeated
    #[arg(long, value_name = "FILE", conflicts_with_all = ["switch_output", "overwrite"])]
    pub export: Vec<PathBuf>,

    /// Write a directory, with a file for each ring
    #[arg(short = 'M', long)]
    pub multi: bool,

    /// Add the time of the end to the recording's name
    #[arg(long)]
    pub timestamp_filename: bool,

    /// Compress samples with zstd, at a level from 1 to 22 [default: 1; 5 with --call-graph unwind]
    #[arg(short = 'z', long, value_name = "LEVEL", num_args = 0..=1, require_equals = true)]
    #[arg(value_parser = clap::value_parser!(i32).range(0..=22))]
    pub compression_level: Option<Option<i32>>,

    /// Stop when the recording reaches this size (500M)
    #[arg(long, value_name = "SIZE", value_parser = syntax::size)]
    pub max_size: Option<u64>,

    /// The most memory for samples that wait while the file stalls [default: 128M]
    #[arg(long, value_name = "SIZE", value_parser = syntax::size_or_bytes)]
    pub max_backlog: Option<u64>,

    /// Start a new piece on SIGUSR2, and also at a size (1G) or after a time (30s)
    #[arg(long, value_name = "WHEN", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "signal", value_parser = syntax::rotation)]
    pub switch_output: Option<Rotation>,

    /// Start a new piece whenever one of these events happens; they are not recorded
    #[arg(long, value_name = "EVENTS", conflicts_with = "export")]
    pub switch_output_event: Vec<String>,

    /// Keep only the newest N pieces
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub switch_max_files: Option<u32>,

    /// Keep only the newest samples, in the rings; write them on SIGUSR2 and at the end
    #[arg(long, conflicts_with = "max_size")]
    pub overwrite: bool,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Rings, and the threads that drain them")]
pub(super) struct RingArgs {
    /// The size of each sample ring, in pages or with a unit (4M) [default: by data rate]
    #[arg(short, long, value_name = "PAGES", value_parser = syntax::ring_size)]
    pub mmap_pages: Option<usize>,

    /// -M, with a thread for each cpu, core, package or numa node, or as in 0-3/0:4-7/4
    #[arg(long, value_name = "LAYOUT", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "cpu", value_parser = syntax::drain_layout)]
    pub threads: Option<DrainLayout>,

    /// Keep each ring's thread on the ring's `cpu`, or on its NUMA `node`
    #[arg(long, value_name = "PLACE", value_parser = syntax::affinity, conflicts_with = "threads")]
    pub affinity: Option<DrainLayout>,

    /// Run prec's threads with this SCHED_FIFO priority
    #[arg(short, long, value_name = "PRIORITY", value_parser = clap::value_parser!(u8).range(0..=99))]
    pub realtime: Option<u8>,

    /// Write each record as soon as it is in its ring
    #[arg(long, conflicts_with = "overwrite")]
    pub no_buffering: bool,

    /// Write a ring's records only once there are this many bytes (64K)
    #[arg(long, value_name = "SIZE", value_parser = syntax::size_or_bytes, conflicts_with = "overwrite")]
    pub mmap_flush: Option<u64>,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Starting and stopping")]
pub(super) struct TimingArgs {
    /// Stop after this long, ending the command if there is one
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds)]
    pub duration: Option<Duration>,

    /// Start sampling after MS milliseconds, during ranges (10-20,30-40), or on --control (-1)
    #[arg(short = 'D', long, value_name = "MS", allow_hyphen_values = true, value_parser = syntax::delay)]
    pub delay: Option<Delay>,

    /// Take commands from `fifo:CONTROL[,ACK]` or `fd:CONTROL[,ACK]`
    #[arg(long, value_name = "CHANNEL")]
    pub control: Option<ControlSpec>,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "What a sample holds")]
pub(super) struct FieldArgs {
    /// The most recent taken branches; the same as -j any
    #[arg(short, long, conflicts_with = "branch_filter")]
    pub branch_any: bool,

    /// The most recent branches of these kinds, such as any_call,u
    #[arg(short = 'j', long, value_name = "KINDS", value_parser = syntax::branches)]
    pub branch_filter: Option<BranchSampleType>,

    /// The registers at the interrupt: all, or a list (-I? names them)
    #[arg(short = 'I', long, value_name = "REGISTERS", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "all", value_parser = syntax::registers)]
    pub intr_regs: Option<u64>,

    /// The registers of the user code: all, or a list
    #[arg(long, value_name = "REGISTERS", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "all", value_parser = syntax::registers)]
    pub user_regs: Option<u64>,

    /// The data address, and where the data came from
    #[arg(short, long)]
    pub data: bool,

    /// Where the data came from, without its address
    #[arg(long)]
    pub sample_mem_info: bool,

    /// The size of the data address's page
    #[arg(long)]
    pub data_page_size: bool,

    /// The size of the code's page
    #[arg(long)]
    pub code_page_size: bool,

    /// The flags of a hardware transaction
    #[arg(long)]
    pub transaction: bool,

    /// With counts (:S), how long their events were enabled and running
    #[arg(long)]
    pub running_time: bool,

    /// The physical data address
    #[arg(long)]
    pub phys_data: bool,

    /// The cost of the event, such as a load's latency
    #[arg(short = 'W', long)]
    pub weight: bool,

    /// The time; prec always records it
    #[arg(short = 'T', long)]
    pub timestamp: bool,

    /// The period, also when it is fixed
    #[arg(short = 'P', long)]
    pub period: bool,

    /// No period, also when it varies
    #[arg(long, overrides_with = "period")]
    pub no_period: bool,

    /// The event's raw data
    #[arg(short = 'R', long)]
    pub raw_samples: bool,

    /// The CPU
    #[arg(long)]
    pub sample_cpu: bool,

    /// The cgroup, with the paths of all cgroups
    #[arg(long)]
    pub all_cgroups: bool,

    /// The clock of its time: monotonic, monotonic_raw, realtime, boottime or tai
    #[arg(short = 'k', long, value_name = "CLOCK", value_parser = syntax::clock)]
    pub clockid: Option<i32>,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "What is recorded beside samples")]
pub(super) struct ContextArgs {
    /// Also record each thread's counts when it exits
    #[arg(short, long)]
    pub stat: bool,

    /// Also record each thread's namespaces
    #[arg(long)]
    pub namespaces: bool,

    /// Also record context switches
    #[arg(long)]
    pub switch_events: bool,

    /// Record how many threads run at each time, for prec report --latency
    #[arg(long)]
    pub latency: bool,

    /// Also record mappings that hold no code [default: with data addresses]
    #[arg(long)]
    pub data_mmap: bool,

    /// Record no such mappings, even with -d
    #[arg(long, overrides_with = "data_mmap")]
    pub no_data_mmap: bool,

    /// What to describe of what is there already: task, mmap, cgroup, all or no [default: all]
    #[arg(long, value_name = "KINDS", value_parser = syntax::synthesis)]
    pub synth: Option<Synthesis>,

    /// Describe it when the recording or a piece ends, and not at the start
    #[arg(long)]
    pub tail_synthesize: bool,

    /// Do not name the BPF programs that are loaded already
    #[arg(long)]
    pub no_bpf_event: bool,
}
