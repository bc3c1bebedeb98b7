//! Starting and stopping events, also in threads that are being born.

use std::time::Instant;

use super::Session;
use super::prepare::Watched;
use crate::error::{Error, Result};
use crate::sys::switch_repeats::SwitchRepeats;

impl Session {
    /// Starts or stops all sampling events, or the group of the one with this name.
    pub fn set_enabled(&mut self, enabled: bool, name: Option<&str>) -> Result<()> {
        let mut chosen = vec![false; self.enabled.len()];
        for (group, indices) in self.plan.indexed_groups() {
            if name.is_none_or(|name| group.events.iter().any(|event| event.name == name)) {
                chosen[indices.clone()].fill(true);
                self.enabled[indices].fill(enabled);
            }
        }
        if let Some(name) = name.filter(|_| !chosen.contains(&true)) {
            let names: Vec<_> = self.plan.events().map(|event| event.name.as_str()).collect();
            return Err(Error::usage(format!("no event is called `{name}`"))
                .remedy(format!("use one of: {}", names.join(", "))));
        }
        let start = self.watch_start().filter(|_| enabled);
        self.apply_switch()?;
        let mark = self.stop_mark(|event| !enabled && chosen[event]);
        self.tracker.ask(move |tracker| tracker.write(&mark)).wait()?;
        self.mark_targets(start)
    }

    /// When [`Self::repeat_switch`] next has something to do.
    pub fn next_repeat(&self) -> Option<Instant> {
        self.repeats.as_ref().map(SwitchRepeats::due)
    }

    /// Reaches the threads that the last switch missed, if it is time to.
    pub fn repeat_switch(&mut self) -> Result<()> {
        if self.repeats.as_mut().is_some_and(SwitchRepeats::take_due) {
            self.apply_states()?;
        }
        Ok(())
    }

    /// Brings every event into the state that it is meant to have. This waits for the first
    /// repeat, since whoever hears of the switch may start work at once.
    pub(super) fn apply_switch(&mut self) -> Result<()> {
        self.repeats = (!matches!(self.scope, Watched::System(_))).then(SwitchRepeats::new);
        self.apply_states()?;
        if let Some(due) = self.next_repeat() {
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
        }
        self.repeat_switch()
    }

    fn apply_states(&self) -> Result<()> {
        [false, true].into_iter().try_for_each(|enabled| {
            self.events.set_enabled(0, enabled, |event| self.enabled[event] == enabled)
        })
    }
}
