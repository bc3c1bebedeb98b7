//! From flags to checked options.

use prec_kernel_abi::attr::{BranchSampleType, Flags, ReadFormat, SampleType};

use super::args::{Args, ContextArgs, EventArgs, FieldArgs};
use crate::cli::values::default_compression;
use crate::error::{Error, Result};
use crate::event::{self, CallGraph};
use crate::record::Options;
use crate::record::options::{Capture, Level, Rotation, Synthesis};
use crate::record::target::Tasks;
use crate::sys::{arch, mapped_file};

const TIMES: ReadFormat = ReadFormat::TOTAL_TIME_ENABLED.union(ReadFormat::TOTAL_TIME_RUNNING);

/// A thread can switch a hundred times as often as it is sampled, and each copy delays it.
const WAIT_STACK_SIZE: u32 = 4096;

pub(super) fn from_args(args: &Args) -> Result<Options> {
    let mut options =
        Options::new(args.target.target(!args.command.is_empty())?, &args.output.output);
    let capture = &mut options.capture;
    if args.context.latency && matches!(capture.target.tasks, Tasks::All) {
        return Err(Error::usage(
            "--latency is about the threads of one job, not of the whole system",
        )
        .remedy("give a command, -p or -u, and leave out -a"));
    }
    capture.per_thread = args.per_thread;
    capture.with_children = args.with_children;
    capture.cgroups.clone_from(&args.cgroup);
    set_events(capture, &args.events)?;
    set_fields(capture, &args.fields);
    set_context(capture, &args.context);
    let unwinds = args.events.call_graph.map_or(unwinds_unasked(&args.events), |mode| mode.unwinds);
    if args.events.stacks && !unwinds {
        return Err(Error::usage("--stacks unwinds while it records")
            .remedy("leave out --call-graph, or give `unwind,STACK_BYTES`"));
    }
    set_output(&mut options, args, unwinds)?;
    if unwinds {
        // A build can overwrite a binary while its tables are mapped.
        mapped_file::survive_truncation();
        options = options.unwind();
    }
    options.duration = args.timing.duration;
    if let Some(delay) = &args.timing.delay {
        if delay.starts_disabled && delay.switches.is_empty() && args.timing.control.is_none() {
            return Err(Error::usage("with `-D -1` alone, sampling could never start")
                .remedy("add --control, and send it `enable`"));
        }
        options.capture.start_disabled = delay.starts_disabled;
        options.schedule = delay.switches.clone();
    }
    options.check().map(|()| options)
}

/// Frame pointers would skip the caller of the C library, which is what names a wait.
fn unwinds_unasked(args: &EventArgs) -> bool {
    args.stacks || (args.wall && !args.graph)
}

fn set_events(capture: &mut Capture, args: &EventArgs) -> Result<()> {
    capture.groups = args.selection.groups(event::parse)?;
    if args.group {
        capture.merge_groups();
    }
    capture.no_samples = args.no_samples;
    capture.flags.set(Flags::EXCLUDE_CALLCHAIN_USER, args.kernel_callchains);
    capture.flags.set(Flags::EXCLUDE_CALLCHAIN_KERNEL, args.user_callchains);
    capture.rate = args.freq.or(args.count);
    capture.strict_frequency = args.strict_freq;
    capture.off_cpu = args.off_cpu;
    let by_g = if args.graph || args.off_cpu {
        CallGraph::FramePointer { max_depth: None }
    } else {
        CallGraph::None
    };
    capture.call_graph = args.call_graph.map_or(by_g, |mode| mode.sampled);
    capture.wall = args.wall;
    if args.wall && !args.graph && !args.stacks && args.call_graph.is_none() {
        capture.wait_call_graph = Some(CallGraph::Dwarf { stack_size: WAIT_STACK_SIZE });
    }
    capture.only =
        args.all_user.then_some(Level::User).or(args.all_kernel.then_some(Level::Kernel));
    Ok(())
}

fn set_fields(capture: &mut Capture, args: &FieldArgs) {
    for (wanted, fields) in [
        (args.data, SampleType::ADDR | SampleType::DATA_SRC),
        (args.sample_mem_info, SampleType::DATA_SRC),
        (args.data_page_size, SampleType::DATA_PAGE_SIZE),
        (args.code_page_size, SampleType::CODE_PAGE_SIZE),
        (args.transaction, SampleType::TRANSACTION),
        (args.phys_data, SampleType::PHYS_ADDR),
        (args.weight, arch::WEIGHT_FIELD),
        (args.timestamp, SampleType::TIME),
        (args.period, SampleType::PERIOD),
        (args.raw_samples, SampleType::RAW | SampleType::CPU),
        (args.sample_cpu, SampleType::CPU),
        (args.all_cgroups, SampleType::CGROUP),
    ] {
        if wanted {
            capture.fields |= fields;
        }
    }
    capture.omitted_fields.set(SampleType::PERIOD, args.no_period);
    capture.read_format.set(TIMES, args.running_time);
    capture.branches = if args.branch_any {
        BranchSampleType::ANY
    } else {
        args.branch_filter.unwrap_or_default()
    };
    capture.intr_registers = args.intr_regs.unwrap_or(0);
    capture.user_registers = args.user_regs.unwrap_or(0);
    // The end of the recording has to be told on the samples' clock.
    capture.clock =
        args.clockid.or((capture.off_cpu || capture.wall).then_some(libc::CLOCK_MONOTONIC));
}

fn set_context(capture: &mut Capture, args: &ContextArgs) {
    if args.stat {
        capture.flags |= Flags::INHERIT_STAT;
        capture.read_format |= TIMES;
    }
    capture.namespaces = args.namespaces;
    capture.context_switches = args.switch_events || args.latency;
    capture.data_mappings = (args.data_mmap || args.no_data_mmap).then_some(args.data_mmap);
    capture.synthesis = Synthesis {
        bpf_programs: !args.no_bpf_event,
        at_end: args.tail_synthesize,
        ..args.synth.unwrap_or(Synthesis::ALL)
    };
}

fn set_output(
    options: &mut Options,
    Args { output, rings, .. }: &Args,
    unwinds: bool,
) -> Result<()> {
    let Options { capture, storage, triggers, real_time, .. } = options;
    for events in &output.switch_output_event {
        triggers.extend(event::parse(events)?);
    }
    *real_time = rings.realtime.filter(|&priority| priority > 0);
    capture.ring_size = rings.mmap_pages;
    capture.layout = rings.threads.clone().or(rings.affinity.clone()).unwrap_or_default();
    capture.unbuffered = rings.no_buffering;
    capture.least_write = rings.mmap_flush.unwrap_or(0) as usize;
    capture.overwrite = output.overwrite;
    // Switches come in floods, and a slow level would take CPU time from the program.
    let level =
        |chosen: Option<i32>| chosen.unwrap_or(default_compression(unwinds && !capture.wall));
    let compression = output.compression_level.or(capture.wall.then_some(None));
    storage.compression = compression.map(level).filter(|&it| it > 0);
    storage.directory = output.multi || rings.threads.is_some();
    storage.timestamped = output.timestamp_filename;
    storage.max_size = output.max_size;
    storage.max_backlog = output.max_backlog.map(|bytes| bytes as usize);
    storage.rotation = output.switch_output.or(triggers.first().map(|_| Rotation::OnRequest));
    storage.max_pieces = output.switch_max_files.map(|count| count as usize);
    Ok(())
}
