//! Adding the events of `--wall`, as far as this user may have them.

use prec_kernel_abi::attr::Flags;

use super::notices::Notices;
use crate::error::Result;
use crate::event::{Event, Group, open, wall};
use crate::record::options::Capture;
use crate::sys::perf_event::{PerfEvent, Place, Subject};
use crate::sys::{CpuMap, procfs};

/// Gives an event to keep open, since closing the last one of a tracepoint takes long.
pub(super) fn add(
    groups: &mut Vec<Group>,
    capture: &Capture,
    notices: &mut Notices,
) -> Result<Option<PerfEvent>> {
    let mut switches = wall::switches()?;
    switches.events[0].call_graph = capture.wait_call_graph;
    let (others, tried) = match wake_ups(capture) {
        Ok((by_targets, others, tried)) => {
            switches.events.push(by_targets);
            (others, Some(tried))
        }
        Err(error) => {
            notices.say(format!(
                "wake-ups are not recorded, so wakers are unknown, and the wait for a CPU after a \
                 wake-up counts as blocked: {error}"
            ));
            (Vec::new(), None)
        }
    };
    groups.push(switches);
    groups.extend(others);
    Ok(tried)
}

fn wake_ups(capture: &Capture) -> Result<(Event, Vec<Group>, PerfEvent)> {
    let by_targets = wall::wake_ups_by_targets(capture.stage.is_some())?;
    let mut others = Vec::from(wall::wake_ups_on_cpus()?);
    if procfs::in_pid_namespace() {
        others.push(wall::outer_ids()?);
    }
    let (mut event, place) = (
        by_targets.clone(),
        Place { subject: Subject::Everything, cpu: CpuMap::online()?.iter().next() },
    );
    event.attr.flags -= Flags::EXCLUDE_CALLCHAIN_KERNEL;
    let tried = open::open_settled(&mut event, Flags::DISABLED, place, None);
    let (tried, _) = tried.map_err(|error| open::explain(&event, place, error))?;
    Ok((by_targets, others, tried))
}
