//! The labels of the `wall` event's stacks: the thread's state, and who ended its wait.

use super::label::Label;
use super::stack::Origin;
use crate::data::read::Recording;
use crate::error::Result;
use crate::sample::schedule::State;
use crate::sample::{Machine, Moment, Wakers};

pub(crate) const STATE: &str = "state";
pub(crate) const WAKER: &str = "waker";
pub(crate) const WAKER_SYM: &str = "waker_sym";

/// Only a recording of `--wall` has these keys, so in any other they may be a tracepoint's.
pub(crate) fn is_wall_key(name: &str) -> bool {
    [STATE, WAKER, WAKER_SYM].contains(&name)
}

/// A state, and the number of a waker if that is asked for and known.
pub(super) type WallTag = (State, Option<u32>);

pub(super) struct WallLabels {
    /// Finding them takes a pass of its own.
    wakers: Option<Wakers>,
}

impl WallLabels {
    pub fn of(recording: &Recording, machine: &Machine, keys: &[&str]) -> Result<Option<Self>> {
        let Some(wall) = &machine.wall else { return Ok(None) };
        let is_asked = keys.contains(&WAKER) || keys.contains(&WAKER_SYM);
        Ok(Some(Self {
            wakers: is_asked.then(|| Wakers::of(recording, machine, wall)).transpose()?,
        }))
    }

    pub fn tag(&self, tid: i32, Moment { state, start }: Moment) -> WallTag {
        let wakers = self.wakers.as_ref().filter(|_| state == State::Blocked);
        (state, wakers.and_then(|wakers| wakers.of_wait(tid, start)))
    }

    pub fn labels(&self, (state, waker): WallTag) -> Vec<(&'static str, Label)> {
        let mut texts = vec![(STATE, state.name().to_owned())];
        if let Some(wakers) = &self.wakers {
            let none =
                || format!("[{}]", if state == State::Blocked { "unknown" } else { state.name() });
            let waker = waker.map(|number| &wakers.distinct[number as usize]);
            texts.push((WAKER, waker.map_or_else(none, |it| it.whole())));
            texts.push((WAKER_SYM, waker.map_or_else(none, |it| it.code())));
        }
        texts.into_iter().map(|(name, text)| (name, Label::Text(text.into()))).collect()
    }
}

impl Origin {
    /// Only the stacks of the `wall` event have one.
    pub fn state(&self) -> Option<State> {
        let Label::Text(name) = self.labels.get(STATE)? else { return None };
        State::ALL.into_iter().find(|state| state.name() == &**name)
    }
}
