//! What the samples of each event say about the scheduler.

use prec_kernel_abi::attr::event_type;
use prec_kernel_abi::feature::EventDesc;

use crate::tracepoint::{Formats, IntegerField};

#[derive(Clone, Copy)]
pub(super) enum Role {
    Nothing,
    Clock,
    Wall,
    Waking {
        own: IntegerField,
        woken: IntegerField,
        stage: Stage,
    },
    Switch {
        previous: IntegerField,
        state: IntegerField,
        next: IntegerField,
    },
    Runtime {
        thread: IntegerField,
        time: IntegerField,
    },
    Migration {
        thread: IntegerField,
        from: IntegerField,
        to: IntegerField,
    },
    /// Only which id tracepoints have for the sampled thread.
    Ids {
        own: IntegerField,
    },
}

/// Which part of a wake-up a tracepoint is in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Start,
    End,
    /// That of a new thread has only one.
    First,
}

impl Role {
    pub fn of_tracepoint(event: &EventDesc, formats: &Formats) -> Option<Self> {
        let id =
            Some(event.attr.config).filter(|_| event.attr.event_type == event_type::TRACEPOINT)?;
        let field = |name| formats.integer_field(id, name);
        let waking =
            |stage| Some(Self::Waking { own: field("common_pid")?, woken: field("pid")?, stage });
        Some(match event.name.split([':', '/']).nth(1)? {
            "sched_waking" => waking(Stage::Start)?,
            "sched_wakeup" => waking(Stage::End)?,
            "sched_wakeup_new" => waking(Stage::First)?,
            "sched_switch" => Self::Switch {
                previous: field("prev_pid")?,
                state: field("prev_state")?,
                next: field("next_pid")?,
            },
            "sched_stat_runtime" => {
                Self::Runtime { thread: field("pid")?, time: field("runtime")? }
            }
            "sched_migrate_task" => Self::Migration {
                thread: field("pid")?,
                from: field("orig_cpu")?,
                to: field("dest_cpu")?,
            },
            _ => return None,
        })
    }

    fn is_waking(&self, wanted: Stage) -> bool {
        matches!(*self, Self::Waking { stage, .. } if stage == wanted)
    }
}

/// Silences the events that only repeat another. Those of `sched_waking` all stay, since their
/// filters may differ.
pub(super) fn keep_one_of_each(roles: &mut [Role]) {
    let has_wall = roles.iter().any(|it| matches!(it, Role::Wall));
    let has_starts = roles.iter().any(|it| it.is_waking(Stage::Start));
    let mut kept = Vec::new();
    for role in roles {
        let kind = std::mem::discriminant(role);
        *role = match *role {
            // The samples of `wall` have the stacks, and come after this one's.
            Role::Switch { previous, .. } if has_wall => Role::Ids { own: previous },
            Role::Waking { stage: Stage::End, .. } if has_starts => Role::Nothing,
            Role::Waking { .. } => continue,
            _ if kept.contains(&kind) => Role::Nothing,
            first => {
                kept.push(kind);
                first
            }
        };
    }
}

/// What a recording can tell.
#[derive(Clone, Copy)]
pub(crate) struct Known {
    /// The event that says when threads leave a CPU.
    pub switches: Option<usize>,
    /// The event that has a sample each time.
    pub stacks: Option<usize>,
    /// Whether that is the tracepoint, which has the state and the next thread.
    pub has_switch_fields: bool,
    /// How many events can report one wake-up.
    pub waking_events: usize,
    /// Whether new threads have wake-ups.
    pub has_first_wake_ups: bool,
    pub has_run_times: bool,
    pub has_moves: bool,
}

impl Known {
    /// `records` is the event that has the records of context switches.
    pub(super) fn of(roles: &[Role], records: Option<usize>) -> Self {
        let find = |is: fn(&Role) -> bool| roles.iter().position(is);
        let tracepoint = find(|it| matches!(it, Role::Switch { .. }));
        let wakes = |it: &&Role| it.is_waking(Stage::Start) || it.is_waking(Stage::End);
        Self {
            switches: tracepoint.or(records),
            stacks: tracepoint.or(find(|it| matches!(it, Role::Wall))),
            has_switch_fields: tracepoint.is_some(),
            waking_events: roles.iter().filter(wakes).count(),
            has_first_wake_ups: find(|it| it.is_waking(Stage::First)).is_some(),
            has_run_times: find(|it| matches!(it, Role::Runtime { .. })).is_some(),
            has_moves: find(|it| matches!(it, Role::Migration { .. })).is_some(),
        }
    }
}
