//! Trying each group with the kernel, as it will be opened.

use prec_kernel_abi::attr::{Attr, Flags, SampleType, config, event_type};

use super::notices::Notices;
use crate::error::{Result, advice};
use crate::event::open::{self, Privilege};
use crate::event::{Event, wall};
use crate::record::options::Capture;
use crate::record::target::Tasks;
use crate::record::update::Update;
use crate::sys::perf_event::{PerfEvent, Place, Subject};
use crate::sys::{CpuMap, limits};

/// How the notice starts that a timer is recorded in place of cycles.
pub(crate) const CLOCK_STANDS_IN: &str =
    "no PMU here can sample cycles: recording cpu-clock instead";

pub(super) struct Trials<'a, 'o> {
    pub capture: &'a Capture,
    /// The online CPUs that will be recorded.
    pub cpus: &'a CpuMap,
    pub notices: Notices<'a, 'o>,
    /// The tracepoints that were tried.
    pub kept: Vec<PerfEvent>,
}

/// An event in the form that the kernel took.
struct Accepted {
    event: Event,
    opened: PerfEvent,
    notices: Vec<String>,
}

impl Trials<'_, '_> {
    /// Changes the events of a group until they open together.
    pub fn settle(&mut self, events: &mut [Event]) -> Result<()> {
        if events.iter().any(|it| it.sample_read && it.attr.flags.contains(Flags::INHERIT))
            && !inherits_readings()
        {
            events.iter_mut().for_each(|event| event.attr.flags -= Flags::INHERIT);
            self.notices
                .say("samples that read counters (:S) do not follow new threads or processes");
        }
        for event in events.iter() {
            (self.notices.observer)(Update::Attribute { name: &event.name, attr: &event.attr });
        }
        let accepted = loop {
            let mut accepted = Vec::new();
            let Err(error) = self.open_group(events, &mut accepted) else { break accepted };
            // An earlier event's precision may have taken the only counter that a later one can
            // use, or have moved it to another PMU.
            let can_yield =
                |it: &Accepted| it.event.highest_precision && it.event.attr.precise_ip() > 0;
            let index = accepted.iter().rposition(can_yield).ok_or(error)?;
            events[index].attr.set_precise_ip(accepted[index].event.attr.precise_ip() - 1);
        };
        for (event, accepted) in events.iter_mut().zip(accepted) {
            *event = accepted.event;
            accepted.notices.into_iter().for_each(|notice| self.notices.say(notice));
            // A member would start to run when its leader is closed.
            if event.attr.event_type == event_type::TRACEPOINT
                && accepted.opened.set_enabled(false).is_ok()
            {
                self.kept.push(accepted.opened);
            }
        }
        Ok(())
    }

    /// Adds to `accepted` until an event is refused.
    fn open_group(&self, events: &[Event], accepted: &mut Vec<Accepted>) -> Result<()> {
        // Whether this user may watch a given thread shows only later.
        let is_system_wide = self.capture.target.tasks == Tasks::All;
        let subject = if is_system_wide { Subject::Everything } else { Subject::ThisThread };
        let first_cpu = |event: &Event| self.cpus.iter().find(|&cpu| event.runs_on(Some(cpu)));
        for event in events {
            let cpu = first_cpu(event);
            let place = Place { subject, cpu: cpu.filter(|_| !self.capture.per_thread) };
            let leader =
                accepted.first().filter(|_| first_cpu(&events[0]) == cpu).map(|it| &it.opened);
            accepted.push(accept(event.clone(), place, leader)?);
        }
        Ok(())
    }
}

fn accept(mut event: Event, place: Place, leader: Option<&PerfEvent>) -> Result<Accepted> {
    let mut notices = Vec::new();
    let flags = if leader.is_none() { Flags::DISABLED } else { Flags::empty() };
    let mut outcome = open::open_settled(&mut event, flags, place, leader);
    if outcome.as_ref().is_err_and(open::is_unsupported) && needs_clock(&event, place) {
        let has_period = !event.attr.flags.contains(Flags::FREQ);
        let period = if has_period { "; its period is in nanoseconds" } else { "" };
        notices.push(format!("{CLOCK_STANDS_IN}{period}"));
        (event.attr.event_type, event.attr.config) = (event_type::SOFTWARE, config::SW_CPU_CLOCK);
        event.name =
            event.name.replacen("cpu-cycles", "cycles", 1).replacen("cycles", "cpu-clock", 1);
        outcome = open::open_settled(&mut event, flags, place, leader);
    }
    let (opened, privilege) = outcome.map_err(|error| match leader {
        Some(_) if open::opens_alone(&event, place) => open::explain_member(&event, place, error),
        _ => open::explain(&event, place, error),
    })?;
    if privilege == Privilege::UserOnly {
        let level = limits::kernel_setting("perf_event_paranoid").unwrap_or(2);
        notices.push(format!("kernel.perf_event_paranoid is {level}: recording user space only"));
        if wall::is_named(&event.name) {
            notices.push(advice(
                "threads leave their CPU in the kernel, so waits will have their times and no stacks",
                "run as root, or with CAP_PERFMON",
            ));
        } else if happens_in_kernel(&event.attr) {
            notices.push(format!(
                "{} happens only in the kernel, and will have no samples",
                event.name
            ));
        }
    }
    Ok(Accepted { event, opened, notices })
}

/// From Linux 6.12, a thread can inherit an event whose samples read counters.
fn inherits_readings() -> bool {
    let flags = Flags::DISABLED | Flags::INHERIT | Flags::EXCLUDE_KERNEL;
    let attr = Attr { flags, sample_type: SampleType::READ | SampleType::TID, ..Attr::dummy() };
    let mut dummy =
        Event { name: "dummy:uS".to_owned(), attr, side_chosen: true, ..Event::default() };
    let outcome = open::settle(&mut dummy, Place { subject: Subject::ThisThread, cpu: None });
    !outcome.is_err_and(|error| error.raw_os_error() == Some(libc::EINVAL))
}

fn happens_in_kernel(attr: &Attr) -> bool {
    attr.event_type == event_type::SOFTWARE
        && matches!(attr.config, config::SW_CONTEXT_SWITCHES | config::SW_CPU_MIGRATIONS)
}

/// A timer gives much the same profile as cycles, but no branches. It does not stand in where the
/// PMU has cycles, and minds only their modifiers.
fn needs_clock(event: &Event, place: Place) -> bool {
    let Attr { event_type, config, sample_type, .. } = event.attr;
    let lacks_cycles = || {
        let mut plain = Event { side_chosen: false, highest_precision: false, ..event.clone() };
        plain.attr.set_precise_ip(0);
        plain.attr.flags = (plain.attr.flags | Flags::DISABLED) - Flags::EXCLUDE_IDLE;
        open::settle(&mut plain, place).is_err_and(|error| open::is_unsupported(&error))
    };
    // With several kinds of core, the upper half of the config names the PMU.
    (event_type, config as u32) == (event_type::HARDWARE, config::HW_CPU_CYCLES as u32)
        && !sample_type.contains(SampleType::BRANCH_STACK)
        && lacks_cycles()
}
