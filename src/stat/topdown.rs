//! Level 1 of the top-down method: what became of the pipeline's slots.

use crate::error::{Error, ErrorKind, Result};
use crate::event::{self, Group, catalogue};

/// From Ice Lake and Tremont, the kernel has an event for each part.
const PARTS: [(&str, &str); 4] = [
    ("topdown-retiring", RETIRING),
    ("topdown-bad-spec", BAD_SPECULATION),
    ("topdown-fe-bound", FRONTEND),
    ("topdown-be-bound", BACKEND),
];
/// Where the kernel has it, it must lead the parts.
const SLOTS: &str = "slots";

// Earlier processors have these, from which the parts follow.
const TOTAL: &str = "topdown-total-slots";
const ISSUED: &str = "topdown-slots-issued";
const RETIRED: &str = "topdown-slots-retired";
const FETCH_BUBBLES: &str = "topdown-fetch-bubbles";
const RECOVERY_BUBBLES: &str = "topdown-recovery-bubbles";
const INPUTS: [&str; 5] = [TOTAL, ISSUED, RETIRED, FETCH_BUBBLES, RECOVERY_BUBBLES];

const RETIRING: &str = "retiring";
const BAD_SPECULATION: &str = "bad speculation";
const FRONTEND: &str = "frontend bound";
const BACKEND: &str = "backend bound";

/// A group for each kind of core that has the events. `whole_cores` says that the counts of a
/// core's threads will be added up.
pub(crate) fn groups(whole_cores: bool) -> Result<Vec<Group>> {
    /// Intel's bit for counting both threads of a core.
    const ANY_THREAD: u64 = 1 << 21;
    let core_types = catalogue::core_types();
    let mut groups = Vec::new();
    for cores in &core_types {
        let has = |name: &&str| cores.events.iter().any(|event| event == name);
        let parts = PARTS.map(|part| part.0);
        let (names, modifiers): (Vec<_>, _) = if parts.iter().all(has) {
            (Some(SLOTS).filter(has).into_iter().chain(parts).collect(), "")
        } else if INPUTS.iter().all(has) {
            // Five events may not fit beside the watchdog's.
            (INPUTS.to_vec(), ":W")
        } else {
            continue;
        };
        let spell = |name| {
            if core_types.len() > 1 { format!("{}/{name}/", cores.pmu) } else { String::from(name) }
        };
        let names: Vec<_> = names.into_iter().map(spell).collect();
        groups.extend(event::parse_counters(&format!("{{{}}}{modifiers}", names.join(",")))?);
    }
    if groups.is_empty() {
        let cause = "--topdown needs the kernel's topdown events, and this machine has none";
        return Err(Error::new(ErrorKind::Unsupported, cause).remedy(
            "use an Intel processor whose PMU the kernel sees; `prec list stall` shows what comes nearest",
        ));
    }
    let mut events = groups.iter().flat_map(|group| &group.events);
    if !whole_cores && events.any(|event| event.attr.config & ANY_THREAD != 0) {
        let cause = "this processor counts its slots for both threads of a core together";
        return Err(Error::new(ErrorKind::Unsupported, cause)
            .remedy("use --topdown with -a or `-a --per-core`, and without -C or -G"));
    }
    Ok(groups)
}

/// Whether an event as it is shown, such as `cpu_core/slots/u`, is the kernel's `name`.
pub(super) fn is_named(shown: &str, name: &str) -> bool {
    shown.split(['/', ':']).any(|part| part == name)
}

/// The share of the slots to show beside an event, and what it is called. `count` gives that of
/// another event of the same cores.
pub(super) fn share(
    shown: &str,
    count: impl Fn(&str) -> Option<f64>,
) -> Option<(f64, &'static str)> {
    let over = |part: f64, whole: f64| (whole > 0.0).then(|| (part / whole).clamp(0.0, 1.0));
    if let Some(&(name, label)) = PARTS.iter().find(|part| is_named(shown, part.0)) {
        let whole = PARTS.iter().map(|part| count(part.0)).sum::<Option<f64>>()?;
        return Some((over(count(name)?, whole)?, label));
    }
    let name = INPUTS.into_iter().find(|name| is_named(shown, name))?;
    let total = count(TOTAL)?;
    let retiring = over(count(RETIRED)?, total)?;
    let wasted = over(count(ISSUED)? - count(RETIRED)? + count(RECOVERY_BUBBLES)?, total)?;
    let frontend = over(count(FETCH_BUBBLES)?, total)?;
    match name {
        RETIRED => Some((retiring, RETIRING)),
        ISSUED => Some((wasted, BAD_SPECULATION)),
        FETCH_BUBBLES => Some((frontend, FRONTEND)),
        TOTAL => Some(((1.0 - retiring - wasted - frontend).max(0.0), BACKEND)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parts_follow_from_either_set_of_events() {
        let shares = |counts: &[(&str, f64)]| -> Vec<_> {
            let count = |name: &str| counts.iter().find(|it| it.0 == name).map(|it| it.1);
            counts.iter().filter_map(|it| share(&format!("cpu_core/{}/u", it.0), count)).collect()
        };
        let parts = [(PARTS[0].0, 4.0), (PARTS[1].0, 0.0), (PARTS[2].0, 1.0), (PARTS[3].0, 3.0)];
        assert_eq!(
            shares(&parts),
            [(0.5, RETIRING), (0.0, BAD_SPECULATION), (0.125, FRONTEND), (0.375, BACKEND)]
        );
        assert_eq!(shares(&parts[1..]), []);
        let inputs = [
            (TOTAL, 16.0),
            (ISSUED, 9.0),
            (RETIRED, 8.0),
            (FETCH_BUBBLES, 1.0),
            (RECOVERY_BUBBLES, 1.0),
        ];
        assert_eq!(
            shares(&inputs),
            [(0.3125, BACKEND), (0.125, BAD_SPECULATION), (0.5, RETIRING), (0.0625, FRONTEND)]
        );
    }
}
