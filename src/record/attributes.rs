//! From a recording's settings to attributes. The sample formats are those of stock perf.

use prec_kernel_abi::attr::{Attr, BranchSampleType, Flags, ReadFormat, SampleType};

use super::options::{Capture, Level};
use super::target::Tasks;
use crate::error::{Error, Result};
use crate::event::{CallGraph, Event, Rate, wall};
use crate::sys::arch;

const DEFAULT_FREQUENCY: u64 = 4000;

/// Completes the attribute of an event. `position` is its place in a group of `group_size`.
pub(super) fn configure(
    event: &mut Event,
    position: usize,
    group_size: usize,
    capture: &Capture,
) -> Result<()> {
    let mut attr = event.attr;
    // The tracking event makes every recording one of several events, so records must say whose
    // they are. Times order the files of a directory.
    attr.sample_type |=
        SampleType::IDENTIFIER | SampleType::IP | SampleType::TID | SampleType::TIME;
    attr.sample_type |= capture.fields;
    attr.read_format |= ReadFormat::ID | ReadFormat::LOST | capture.read_format;
    attr.flags |= Flags::SAMPLE_ID_ALL | capture.flags;
    attr.flags.set(Flags::INHERIT, inherits(capture) && !event.whole_cpu);
    attr.flags.set(Flags::WRITE_BACKWARD, capture.overwrite);
    attr.flags.set(Flags::DISABLED, position == 0);
    let starts_at_exec = capture.target.tasks == Tasks::Command && !capture.start_disabled;
    attr.flags.set(Flags::ENABLE_ON_EXEC, position == 0 && starts_at_exec && !event.whole_cpu);
    if capture.target.tasks == Tasks::All || capture.target.cpus.is_some() {
        attr.sample_type |= SampleType::CPU;
    }
    if let Some(level) = capture.only {
        attr.flags.set(Flags::EXCLUDE_KERNEL, level == Level::User);
        attr.flags.set(Flags::EXCLUDE_USER, level == Level::Kernel);
        event.privilege_chosen = true;
    }
    set_rate(&mut attr, event.rate.or(capture.rate))?;
    set_clock(&mut attr, capture.clock);
    set_branches_and_registers(&mut attr, capture);
    set_call_graph(&mut attr, event.call_graph.unwrap_or(capture.call_graph))?;
    if capture.stage.is_some() && attr.sample_type.contains(SampleType::STACK_USER) {
        // These are for perf's unwinder, which will not see the samples.
        attr.sample_type -= (SampleType::ADDR | SampleType::DATA_SRC) - capture.fields;
        attr.sample_regs_user = arch::all_registers();
        // Only the kernel's chain of frame pointers leads from Go's system stack to a goroutine's.
        // A goroutine makes its calls on its own stack, so a switch or a wake-up does without.
        let is_for_wall = wall::is_named(&event.name) || wall::has_waker_stacks(&attr);
        attr.flags.set(Flags::EXCLUDE_CALLCHAIN_USER, is_for_wall || !cfg!(target_arch = "x86_64"));
    }
    if event.sample_read {
        configure_reading(&mut attr, group_size);
    }
    if event.highest_precision {
        attr.set_precise_ip(3);
    }
    attr.sample_type -= capture.omitted_fields;
    if capture.no_samples {
        attr.sample_period = 0;
    }
    if !attr.sample_type.contains(SampleType::CALLCHAIN) {
        attr.flags -= Flags::EXCLUDE_CALLCHAIN_KERNEL | Flags::EXCLUDE_CALLCHAIN_USER;
    }
    event.attr = attr;
    Ok(())
}

/// Puts the counts of the event's group in its samples.
pub(super) fn configure_reading(attr: &mut Attr, group_size: usize) {
    attr.sample_type |= SampleType::READ;
    attr.read_format.set(ReadFormat::GROUP, group_size > 1);
}

/// Turns an event into a counter that another one's samples read. Those have `fields`.
pub(super) fn only_count(event: &mut Event, fields: SampleType) {
    let attr = &mut event.attr;
    attr.flags -= Flags::FREQ;
    attr.sample_period = 0;
    attr.sample_type |= fields;
    // x86 refuses precision without samples.
    attr.set_precise_ip(0);
}

fn inherits(capture: &Capture) -> bool {
    let threads_only =
        matches!(&capture.target.tasks, Tasks::Named { pids, .. } if pids.is_empty());
    !capture.per_thread && capture.target.inherit.unwrap_or(!threads_only)
}

fn set_rate(attr: &mut Attr, rate: Option<Rate>) -> Result<()> {
    let (is_frequency, value) = match rate {
        // Tracepoints and breakpoints come with a period of one.
        None if attr.sample_period != 0 => return Ok(()),
        None => (true, DEFAULT_FREQUENCY),
        Some(Rate::Frequency(hertz)) => (true, hertz),
        Some(Rate::MaxFrequency) => (true, u64::MAX),
        Some(Rate::Period(period)) => (false, period),
    };
    if value == 0 || !is_frequency && value > i64::MAX as u64 {
        return Err(Error::usage(format!("{value} is not a frequency or period"))
            .remedy("give a number above zero and below 2^63"));
    }
    attr.sample_period = value;
    attr.flags.set(Flags::FREQ, is_frequency);
    if is_frequency {
        attr.sample_type |= SampleType::PERIOD;
    }
    Ok(())
}

fn set_clock(attr: &mut Attr, clock: Option<i32>) {
    attr.flags.set(Flags::USE_CLOCKID, clock.is_some());
    attr.clockid = clock.unwrap_or(0);
}

fn set_branches_and_registers(attr: &mut Attr, capture: &Capture) {
    attr.branch_sample_type |= capture.branches;
    attr.sample_regs_user = capture.user_registers;
    attr.sample_regs_intr = capture.intr_registers;
    attr.sample_type.set(SampleType::BRANCH_STACK, !attr.branch_sample_type.is_empty());
    attr.sample_type.set(SampleType::REGS_USER, capture.user_registers != 0);
    attr.sample_type.set(SampleType::REGS_INTR, capture.intr_registers != 0);
}

fn set_call_graph(attr: &mut Attr, call_graph: CallGraph) -> Result<()> {
    match call_graph {
        CallGraph::None => return Ok(()),
        CallGraph::FramePointer { max_depth } => {
            attr.sample_max_stack = max_depth.unwrap_or(attr.sample_max_stack);
            attr.sample_regs_user |= arch::FRAME_POINTER_REGISTERS;
        }
        CallGraph::Dwarf { stack_size } => {
            attr.sample_type |= SampleType::STACK_USER | SampleType::ADDR | SampleType::DATA_SRC;
            attr.sample_stack_user = stack_size;
            attr.flags |= Flags::EXCLUDE_CALLCHAIN_USER;
            attr.sample_regs_user = match attr.sample_regs_user {
                0 => arch::all_registers(),
                chosen => chosen | arch::UNWIND_REGISTERS,
            };
        }
        CallGraph::Lbr if !attr.branch_sample_type.is_empty() => {
            return Err(Error::usage(
                "`--call-graph lbr` and branch stacks both need the last-branch records",
            )
            .remedy("leave out -b and -j, or use another call graph mode"));
        }
        CallGraph::Lbr if attr.flags.contains(Flags::EXCLUDE_USER) => {
            return Err(Error::usage(
                "`--call-graph lbr` records user stacks, and the event excludes user code",
            )
            .remedy("use `--call-graph fp`"));
        }
        CallGraph::Lbr => {
            attr.sample_type |= SampleType::BRANCH_STACK;
            attr.branch_sample_type = BranchSampleType::USER
                | BranchSampleType::CALL_STACK
                | BranchSampleType::NO_CYCLES
                | BranchSampleType::NO_FLAGS
                | BranchSampleType::HW_INDEX;
        }
    }
    attr.sample_type |= SampleType::CALLCHAIN;
    attr.sample_type.set(SampleType::REGS_USER, attr.sample_regs_user != 0);
    Ok(())
}

/// The dummy event that reports mappings, names, forks and exits. `fields` are those that any
/// sample has.
pub(super) fn tracking(capture: &Capture, fields: SampleType) -> Event {
    let mut attr = Attr {
        sample_period: 1,
        read_format: ReadFormat::ID | ReadFormat::LOST,
        ..ring_owner(capture.clock)
    };
    attr.sample_type = fields
        & (SampleType::IDENTIFIER
            | SampleType::IP
            | SampleType::TID
            | SampleType::TIME
            | SampleType::CPU);
    // `perf sched timehist` shows the stacks of tracepoints only if every event has stacks.
    let has_tracepoint_stacks = fields.contains(SampleType::CALLCHAIN | SampleType::RAW);
    attr.sample_type.set(SampleType::CALLCHAIN, has_tracepoint_stacks);
    attr.flags |=
        Flags::SAMPLE_ID_ALL | Flags::INHERIT | Flags::TASK | Flags::COMM | Flags::COMM_EXEC;
    attr.flags |= Flags::MMAP | Flags::MMAP2 | Flags::BUILD_ID | Flags::KSYMBOL;
    attr.flags.set(Flags::ENABLE_ON_EXEC, capture.target.tasks == Tasks::Command);
    // Data addresses need data mappings, and so does perf's unwinder.
    let maps_data = capture.data_mappings.unwrap_or(fields.contains(SampleType::ADDR));
    attr.flags.set(Flags::MMAP_DATA, maps_data);
    attr.flags.set(Flags::CGROUP, fields.contains(SampleType::CGROUP));
    attr.flags.set(Flags::NAMESPACES, capture.namespaces);
    Event { name: "dummy:u".to_owned(), attr, privilege_chosen: true, ..Event::default() }
}

/// An event that records nothing and only holds a ring. Events that share it must share its clock.
pub(super) fn ring_owner(clock: Option<i32>) -> Attr {
    let mut attr = Attr {
        flags: Flags::DISABLED | Flags::EXCLUDE_KERNEL | Flags::EXCLUDE_HV,
        ..Attr::dummy()
    };
    set_clock(&mut attr, clock);
    attr
}

/// Roughly how large a sample of this event is.
pub(super) fn sample_size(attr: &Attr) -> usize {
    let size_if = |field, size| if attr.sample_type.contains(field) { size } else { 0 };
    let words = 1
        + attr.sample_type.bits().count_ones()
        + attr.sample_regs_user.count_ones()
        + attr.sample_regs_intr.count_ones();
    let size = 8 * words as usize
        + size_if(SampleType::CALLCHAIN, 256)
        + size_if(SampleType::RAW, 64)
        + size_if(SampleType::BRANCH_STACK, 32 * 24)
        + attr.sample_stack_user as usize;
    size.min(u16::MAX.into())
}
