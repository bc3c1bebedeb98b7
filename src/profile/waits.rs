//! Naming each wait of the `wall` event by the call that waited.
//!
//! Every wait ends in the scheduler, whose frames give way to one that says what happened, such as
//! `[blocked] futex in take_lock`. Rows, flame graphs and every other view then need no more.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::event::Event;
use super::frame::{Frame, FrameTable};
use crate::sample::Mode;
use crate::sample::call_site::{is_plumbing, is_scheduler, kernel_entry};
use crate::sample::schedule::State;

/// Gives the table that all events' stacks have from then on.
pub(super) fn name_waits(events: &mut [Event], wall: usize, table: &FrameTable) -> FrameTable {
    let (known, mut all) = (&table.0[..], table.0.to_vec());
    let mut made = FxHashMap::default();
    for stack in &mut events[wall].stacks {
        let is_stackless = stack.frames.len() == 1 && known[stack.frames[0] as usize].end.is_some();
        let Some(state) = stack.origin.state().filter(|&it| it != State::Running || is_stackless)
        else {
            continue;
        };
        let in_scheduler = |&&index: &&u32| {
            let frame = &known[index as usize];
            is_stackless || frame.is_kernel() && frame.function().is_some_and(is_scheduler)
        };
        let kept = &stack.frames[stack.frames.iter().take_while(in_scheduler).count()..];
        let (name, site) = describe(state, kept, known);
        let site = site.unwrap_or(stack.frames[0]);
        let index = *made.entry((name, site)).or_insert_with_key(|(name, _)| {
            let (function, wait) =
                (Some(name.as_str().into()), Some(state).filter(|&it| it != State::Running));
            all.push(Frame {
                function,
                wait,
                inlined: false,
                end: None,
                ..known[site as usize].clone()
            });
            all.len() as u32 - 1
        });
        stack.frames = [&[index], kept].concat().into();
    }
    let table = FrameTable(Arc::new(all));
    events.iter_mut().flat_map(|it| &mut it.stacks).for_each(|it| it.table = table.clone());
    table
}

/// A wait's name, and the frame whose binary and line it has. `stack` is innermost first.
fn describe(state: State, stack: &[u32], known: &[Frame]) -> (String, Option<u32>) {
    let frames = stack.iter().map(|&index| (index, &known[index as usize]));
    let frames = frames.filter(|(_, frame)| !frame.inlined && frame.object.is_some());
    let kernel = frames.clone().filter(|(_, frame)| frame.is_kernel());
    let user = frames.filter(|(_, frame)| frame.mode == Mode::User);
    let passes_on = |frame: &Frame| is_plumbing(object_of(frame), frame.function());
    let site = user.clone().find(|(_, frame)| !passes_on(frame)).or_else(|| user.clone().next());
    let call = kernel_entry(kernel.clone().rev().filter_map(|(_, frame)| frame.function()));
    // A kernel thread makes no calls, and a kernel may hide its names.
    let call = call.or_else(|| {
        let wrapper = || user.take_while(|(_, frame)| passes_on(frame)).last()?.1.function();
        let innermost = kernel.clone().find_map(|(_, frame)| frame.function());
        innermost.or_else(wrapper).filter(|_| state == State::Blocked || site.is_none())
    });
    let what = match (call, site.map(|(_, frame)| name_of(frame))) {
        (Some(call), Some(function)) => format!("{call} in {function}"),
        (None, Some(function)) => function,
        (call, None) => call.unwrap_or("no stack").to_owned(),
    };
    (format!("[{}] {what}", state.name()), site.or(kernel.clone().next()).map(|it| it.0))
}

fn object_of(frame: &Frame) -> &str {
    frame.object.as_ref().map_or("", |names| &names.short)
}

fn name_of(frame: &Frame) -> String {
    let nameless = || format!("{}+{:#x}", object_of(frame), frame.start.unwrap_or(frame.offset));
    frame.function().map_or_else(nameless, str::to_owned)
}
