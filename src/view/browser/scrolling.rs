//! Moving through an outline, and opening its lines.

use std::collections::VecDeque;

use super::keys::Action;
use super::outline::{Heads, Line, Outline, Position};
use super::place::Fold;

impl Outline {
    fn next(&mut self, (head, line): Position) -> Option<Position> {
        let is_last = line + 1 == self.lines(head).len();
        Some(if is_last { (head + 1, 0) } else { (head, line + 1) }).filter(|it| it.0 < self.len())
    }

    fn previous(&mut self, (head, line): Position) -> Option<Position> {
        if line > 0 {
            return Some((head, line - 1));
        }
        head.checked_sub(1).map(|head| (head, self.lines(head).len() - 1))
    }

    /// Makes the cursor follow its line from now on.
    fn hold(&mut self) {
        let (head, line) = self.at;
        let lines = self.lines(head);
        (self.cursor.path, self.cursor.index) = (vec![lines[0].id, lines[line].id], head);
    }

    fn step(&mut self, distance: isize) {
        match distance {
            isize::MIN => self.at = (0, 0),
            isize::MAX => self.at = self.previous((self.len(), 0)).unwrap_or_default(),
            _ => {
                for _ in 0..distance.unsigned_abs() {
                    let next =
                        if distance < 0 { self.previous(self.at) } else { self.next(self.at) };
                    self.at = next.unwrap_or(self.at);
                }
            }
        }
        self.cursor.y = self.cursor.y.saturating_add_signed(distance);
        self.hold();
    }

    fn set_fold(&mut self, line: &Line, fold: Fold) {
        self.hold();
        let lines = self.lines.remove(&line.head).unwrap_or_default();
        if fold == Fold::Deep {
            for inside in lines[self.at.1 + 1..].iter().take_while(|it| it.depth > line.depth) {
                self.cursor.folds.remove(&inside.id);
            }
        }
        self.cursor.folds.insert(line.id, fold);
    }

    /// Gives false if the action is not for it.
    pub fn act(&mut self, action: Action, page: usize) -> bool {
        let Some(line) = self.chosen() else { return action.distance(page).is_some() };
        let opens = matches!(self.heads, Heads::Root) || line.folded > 0;
        let is_heading = matches!(self.heads, Heads::Calls) && line.depth == 0;
        let toggles = action == Action::Fold
            || action == Action::Enter && (opens || is_heading) && line.fold.is_some();
        match action {
            _ if toggles => {
                self.set_fold(&line, if line.is_open() { Fold::Closed } else { Fold::Open })
            }
            Action::FoldBranch if line.fold == Some(Fold::Deep) => {
                self.set_fold(&line, Fold::Closed)
            }
            Action::FoldBranch => self.set_fold(&line, Fold::Deep),
            Action::OpenAll | Action::CloseAll => {
                self.hold();
                let all = if action == Action::OpenAll { Fold::Deep } else { Fold::Closed };
                (self.cursor.all, self.cursor.folds, self.lines) =
                    (Some(all), <_>::default(), <_>::default());
                self.find_cursor();
            }
            Action::Right if opens && line.fold == Some(Fold::Closed) => {
                self.set_fold(&line, Fold::Open)
            }
            Action::Right if opens => self.step(1),
            Action::Left if opens && line.is_open() && line.depth > 0 => {
                self.set_fold(&line, Fold::Closed)
            }
            Action::Left if matches!(self.heads, Heads::Root) && line.depth > 0 => {
                let at = self.at.1;
                let above =
                    self.lines(line.head)[..at].iter().rposition(|it| it.depth < line.depth);
                self.step(above.unwrap_or(0) as isize - at as isize);
            }
            Action::Home => {
                self.step(isize::MIN);
                // The first row of a live table is whichever is hottest.
                if matches!(self.heads, Heads::Rows(_)) {
                    (self.cursor.path, self.cursor.function) = (Vec::new(), None);
                }
            }
            _ => return action.distance(page).map(|distance| self.step(distance)).is_some(),
        }
        true
    }

    /// The lines for a screen of `height`, and the index of the chosen one among them.
    pub fn window(&mut self, height: usize) -> (Vec<Line>, usize) {
        if self.len() == 0 || height == 0 {
            return (Vec::new(), 0);
        }
        let mut window = VecDeque::from([self.at]);
        // A line that jumps into view gets some of its neighbours below it.
        let y = if self.cursor.path.is_empty() && self.cursor.y >= height {
            height / 2
        } else {
            self.cursor.y
        };
        // Lines above the cursor as before, then those below, and then more above if they ran out.
        for (is_above, wanted) in [(true, y.min(height - 1) + 1), (false, height), (true, height)] {
            while window.len() < wanted {
                let edge = window[if is_above { 0 } else { window.len() - 1 }];
                match if is_above { self.previous(edge) } else { self.next(edge) } {
                    Some(position) if is_above => window.push_front(position),
                    Some(position) => window.push_back(position),
                    None => break,
                }
            }
        }
        self.cursor.y = window.iter().position(|&it| it == self.at).unwrap_or(0);
        // A tree can be as large as the model, so those that are out of sight go.
        if matches!(self.heads, Heads::Rows(_)) {
            let seen = window[0].0..=window[window.len() - 1].0;
            self.trees.retain(|head, _| seen.contains(head));
        }
        (window.into_iter().map(|(head, line)| self.lines(head)[line]).collect(), self.cursor.y)
    }
}
