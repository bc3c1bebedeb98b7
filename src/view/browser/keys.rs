//! What each key does, and the help that says so.

use ratatui::crossterm::event::KeyCode;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    Up,
    Down,
    PageUp,
    PageDown,
    Home,
    End,
    Left,
    Right,
    Enter,
    Back,
    Quit,
    Table,
    Calls,
    Tree,
    Flame,
    Annotate,
    Menu,
    Search,
    ZoomThread,
    ZoomObject,
    ZoomKernel,
    ZoomFunction,
    Fold,
    FoldBranch,
    OpenAll,
    CloseAll,
    NextEvent,
    PreviousEvent,
    ByThread,
    SelfOrTotal,
    SortLeft,
    SortRight,
    Reverse,
    Relative,
    Limit,
    Samples,
    FullNames,
    Pause,
    Info,
    Help,
}

impl Action {
    /// How many lines it moves a list that has `page` lines on the screen.
    pub fn distance(self, page: usize) -> Option<isize> {
        let page = page.max(1) as isize;
        Some(match self {
            Self::Up => -1,
            Self::Down => 1,
            Self::PageUp => -page,
            Self::PageDown => page,
            Self::Home => isize::MIN,
            Self::End => isize::MAX,
            _ => return None,
        })
    }
}

/// An action, its keys in `report` and in `top`, and its help. The keys differ where perf's and
/// those that `top` has always had are at odds.
type Binding = (Action, [&'static str; 2], &'static str);

const fn both(action: Action, keys: &'static str, help: &'static str) -> Binding {
    (action, [keys; 2], help)
}

const SECTIONS: &[(&str, &[Binding])] = &[
    (
        "Pages",
        &[
            both(Action::Table, "1", "the table"),
            both(Action::Calls, "2 c", "the callers and callees of the chosen function"),
            both(Action::Tree, "3", "the call tree, from the top down"),
            both(Action::Flame, "4", "the flame graph"),
            both(Action::Annotate, "a", "annotate the chosen function"),
            both(Action::Enter, "Enter", "look into what is chosen"),
            both(Action::Back, "Esc Backspace", "clear the search, or go back"),
            both(Action::Menu, "m", "a menu for what is chosen"),
            both(Action::Info, "i", "the whole name, the warnings, and where this was sampled"),
            both(Action::Help, "? h F1", "this help"),
            both(Action::Quit, "q", "quit, as Ctrl-C does; in an annotation, go back"),
        ],
    ),
    (
        "Finding",
        &[
            both(Action::Search, "/", "search for a part of a name"),
            both(Action::ZoomFunction, "o", "only the stacks through the chosen function"),
            both(Action::ZoomObject, "d", "zoom to the chosen binary, or out of it"),
            (Action::ZoomThread, ["t", "T"], "zoom to the chosen thread, or out of it"),
            (Action::ZoomKernel, ["k K", "K"], "zoom to the kernel, or out of it"),
            (Action::NextEvent, ["Tab", "Tab e"], "the next event"),
            both(Action::PreviousEvent, "Shift-Tab", "the previous event"),
            (Action::Pause, ["", "p f Space"], "pause the display, or resume; sampling goes on"),
        ],
    ),
    (
        "Call chains",
        &[
            both(Action::Fold, "+ -", "open or close one level"),
            (Action::FoldBranch, ["e *", "*"], "open or close all below the chosen line"),
            both(Action::OpenAll, "E", "open all"),
            both(Action::CloseAll, "C", "close all"),
        ],
    ),
    (
        "Columns",
        &[
            both(Action::SelfOrTotal, "s", "sort by Self or by Total"),
            both(Action::SortLeft, "<", "sort by the column to the left"),
            both(Action::SortRight, ">", "sort by the column to the right"),
            both(Action::Reverse, "R", "reverse the order"),
            (Action::ByThread, ["T", "t"], "rows for each thread, or for threads together"),
            both(Action::Relative, "F", "100% is the whole event, or what is zoomed to"),
            both(Action::Limit, "L", "hide what is below a percentage"),
            both(Action::Samples, "n", "show or hide the number of samples"),
            both(Action::FullNames, "V", "whole names, or short ones"),
        ],
    ),
    (
        "Moving",
        &[
            (Action::Up, ["Up", "Up k"], "up a line"),
            both(Action::Down, "Down j", "down a line"),
            both(Action::PageUp, "PgUp", "up a page"),
            (Action::PageDown, ["PgDn Space", "PgDn"], "down a page"),
            both(Action::Home, "Home g", "to the start"),
            both(Action::End, "End G", "to the end"),
            both(Action::Right, "Right", "as Enter; in the tree, open; in the flame graph, move"),
            both(Action::Left, "Left", "as Esc; in the tree, close; in the flame graph, move"),
        ],
    ),
];

fn bindings(is_live: bool) -> impl Iterator<Item = (Action, &'static str)> {
    let all = SECTIONS.iter().flat_map(|(_, bindings)| *bindings);
    all.flat_map(move |(action, keys, _)| {
        keys[usize::from(is_live)].split_whitespace().map(|key| (*action, key))
    })
}

pub(super) fn action(key: KeyCode, is_live: bool) -> Option<Action> {
    let name = match key {
        KeyCode::PageUp => "PgUp".into(),
        KeyCode::PageDown => "PgDn".into(),
        KeyCode::BackTab => "Shift-Tab".into(),
        _ => key.to_string(),
    };
    bindings(is_live).find(|&(_, key)| key == name).map(|(action, _)| action)
}

/// The first of an action's keys.
pub(super) fn key(action: Action, is_live: bool) -> &'static str {
    bindings(is_live).find(|it| it.0 == action).map_or("", |it| it.1)
}

pub(super) fn help(is_live: bool) -> Vec<String> {
    let mut lines = Vec::new();
    for (title, bindings) in SECTIONS {
        lines.push(title.to_string());
        let all = bindings.iter().map(|(_, keys, help)| (keys[usize::from(is_live)], help));
        let bound = all.filter(|(keys, _)| !keys.is_empty());
        lines.extend(bound.map(|(keys, help)| format!("  {keys:<15}{help}")));
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_key_has_two_meanings() {
        for is_live in [false, true] {
            let mut keys: Vec<_> = bindings(is_live).map(|(_, key)| key).collect();
            keys.sort_unstable();
            assert_eq!(keys.windows(2).find(|pair| pair[0] == pair[1]), None);
        }
    }
}
