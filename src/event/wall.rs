//! The events that account for every moment of a thread.
//!
//! They come last in a recording, and `wall` is the first of them. The recording's first event
//! samples the running time.

use prec_kernel_abi::attr::{Attr, Flags, SampleType, config, event_type};
use prec_kernel_abi::feature::EventDesc;

use super::{CallGraph, Event, Group, Rate, off_cpu, parse, set_filter};
use crate::error::Result;

pub(crate) const NAME: &str = "wall";
const WAKING: &str = "sched:sched_waking";

/// The bits of a tracepoint's `common_flags` that say which kind of interrupt it is in.
pub(crate) const HARD_INTERRUPT: u64 = 0x08;
pub(crate) const SOFT_INTERRUPT: u64 = 0x10;

/// It is enough to get out of the C library, and a report shows no more of a waker's stack.
const WAKER_STACK_SIZE: u32 = 1024;

/// A sample each time a thread leaves a CPU, with the records of context switches.
pub(crate) fn switches() -> Result<Group> {
    let mut event = single(off_cpu::groups()?);
    event.name = NAME.to_owned();
    event.attr.sample_type |= SampleType::CPU;
    // The records come even where the samples are not allowed.
    event.privilege_chosen = false;
    Ok(event.into())
}

/// The wake-ups that a target causes, with its user stack.
///
/// It belongs in the group of [`switches`]. Some kernels also hand a wake-up to the events of the
/// thread that is woken, but since Linux 6.2 only to groups that a tracepoint leads.
pub(crate) fn wake_ups_by_targets(unwinds: bool) -> Result<Event> {
    let mut event = waking(&format!("!(common_flags & {HARD_INTERRUPT})"))?;
    event.attr.flags |= Flags::EXCLUDE_CALLCHAIN_KERNEL;
    event.call_graph = Some(match unwinds {
        true => CallGraph::Dwarf { stack_size: WAKER_STACK_SIZE },
        false => CallGraph::FramePointer { max_depth: None },
    });
    Ok(event)
}

/// Whether an event copies only the little of a stack that names a waker.
pub(crate) fn has_waker_stacks(attr: &Attr) -> bool {
    attr.event_type == event_type::TRACEPOINT
        && attr.sample_stack_user == WAKER_STACK_SIZE
        && attr.flags.contains(Flags::EXCLUDE_CALLCHAIN_KERNEL)
}

/// Every wake-up on a CPU, since newer kernels hand none to the events of a sleeping thread.
///
/// The waker may be any thread, so no user stack is recorded. Only an interrupt needs the kernel's,
/// whose walk is most of the cost of a sample.
pub(crate) fn wake_ups_on_cpus() -> Result<[Group; 2]> {
    let in_interrupt = format!("common_flags & {}", HARD_INTERRUPT | SOFT_INTERRUPT);
    let mut by_interrupts = waking(&in_interrupt)?;
    by_interrupts.attr.flags |= Flags::EXCLUDE_CALLCHAIN_USER;
    by_interrupts.call_graph = Some(CallGraph::FramePointer { max_depth: None });
    Ok([by_interrupts, waking(&format!("!({in_interrupt})"))?]
        .map(|it| Event { whole_cpu: true, ..it }.into()))
}

/// Tracepoints name threads by their ids outside any container. These samples have both ids.
pub(crate) fn outer_ids() -> Result<Group> {
    Ok(tracepoint(parse("sched:sched_switch")?).into())
}

fn waking(filter: &str) -> Result<Event> {
    let mut groups = parse(WAKING)?;
    set_filter(&mut groups, filter)?;
    Ok(tracepoint(groups))
}

fn tracepoint(groups: Vec<Group>) -> Event {
    let (rate, call_graph) = (Some(Rate::Period(1)), Some(CallGraph::None));
    Event { rate, call_graph, privilege_chosen: true, ..single(groups) }
}

fn single(mut groups: Vec<Group>) -> Event {
    groups.swap_remove(0).events.swap_remove(0)
}

/// Whether an event's samples are spread evenly over the time for which a thread runs.
pub(crate) fn samples_running_time(event: &Event) -> bool {
    let kind = (event.attr.event_type, event.attr.config & u64::from(u32::MAX));
    !event.sample_read
        && matches!(
            kind,
            (event_type::SOFTWARE, config::SW_CPU_CLOCK | config::SW_TASK_CLOCK)
                | (event_type::HARDWARE, config::HW_CPU_CYCLES)
        )
}

pub(crate) fn is(event: &EventDesc) -> bool {
    is_named(&event.name) && off_cpu::has_switches(&event.attr)
}

/// An ordinary user's has a modifier.
pub(crate) fn is_named(name: &str) -> bool {
    name.split(':').next() == Some(NAME)
}
