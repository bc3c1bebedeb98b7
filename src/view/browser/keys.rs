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
    /// Back, whether or not there is a search to clear.
    Close,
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
    Threads,
    Help,
    Hottest,
    NextHot,
    PreviousHot,
    NextMatch,
    Source,
    Local,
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
            both(Action::Calls, "c 2", "the callers and callees of the chosen function"),
            both(Action::Tree, "3", "the call tree, from the top down"),
            both(Action::Flame, "4", "the flame graph"),
            both(Action::Annotate, "a", "annotate the chosen function"),
            both(Action::Enter, "Enter", "look into what is chosen"),
            both(Action::Back, "Esc Backspace", "clear the search, or go back"),
            both(Action::Menu, "m", "a menu for what is chosen"),
            both(Action::Info, "i", "the whole name, the warnings, and where this was sampled"),
            (Action::Threads, ["w", ""], "the wall time of every thread"),
            both(Action::Help, "? h F1", "this help"),
            both(Action::Quit, "q", "quit, as Ctrl-C does"),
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

/// In an annotation, these come before the others.
const ANNOTATION: &[Binding] = &[
    both(Action::Hottest, "H", "the hottest instruction"),
    both(Action::NextHot, "Tab", "the next hottest"),
    both(Action::PreviousHot, "Shift-Tab", "the next hotter"),
    both(Action::Enter, "Enter", "follow a jump"),
    both(Action::Source, "s", "show or hide the source"),
    both(Action::Local, "p", "shares of the function, or of the event"),
    both(Action::Samples, "t", "show or hide the number of samples"),
    both(Action::NextMatch, "n", "the next match of the search"),
    both(Action::Close, "q", "go back"),
];

/// The keys that are in force.
#[derive(Clone, Copy)]
pub(super) struct Keys {
    pub is_live: bool,
    pub is_annotation: bool,
}

impl Keys {
    fn sections(self) -> impl Iterator<Item = (&'static str, &'static [Binding])> {
        let first =
            self.is_annotation.then_some(("In an annotation, before the others", ANNOTATION));
        first.into_iter().chain(SECTIONS.iter().copied())
    }

    fn bindings(self) -> impl Iterator<Item = (Action, &'static str)> {
        self.sections().flat_map(|(_, bindings)| bindings).flat_map(move |(action, keys, _)| {
            keys[usize::from(self.is_live)].split_whitespace().map(|key| (*action, key))
        })
    }

    pub fn action(self, key: KeyCode) -> Option<Action> {
        let name = match key {
            KeyCode::PageUp => "PgUp".into(),
            KeyCode::PageDown => "PgDn".into(),
            KeyCode::BackTab => "Shift-Tab".into(),
            _ => key.to_string(),
        };
        self.bindings().find(|&(_, key)| key == name).map(|(action, _)| action)
    }

    /// The first of an action's keys.
    pub fn key(self, action: Action) -> &'static str {
        self.bindings().find(|it| it.0 == action).map_or("", |it| it.1)
    }

    pub fn help(self) -> Vec<String> {
        let mut lines = Vec::new();
        for (title, bindings) in self.sections() {
            lines.push(title.into());
            let all =
                bindings.iter().map(|(_, keys, help)| (keys[usize::from(self.is_live)], help));
            let bound = all.filter(|(keys, _)| !keys.is_empty());
            lines.extend(bound.map(|(keys, help)| format!("  {keys:<15}{help}")));
        }
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_key_has_two_meanings() {
        for is_live in [false, true] {
            let mut keys: Vec<_> =
                Keys { is_live, is_annotation: false }.bindings().map(|(_, key)| key).collect();
            keys.sort_unstable();
            assert_eq!(keys.windows(2).find(|pair| pair[0] == pair[1]), None);
        }
    }
}
