//! Finding names by a part of them, in any case.

use super::model::Model;
use crate::analysis::keys::{Cell, FunctionName};
use crate::symbols::short_name;

pub(crate) struct Search {
    wanted: String,
    buffer: String,
}

impl Search {
    /// Gives `None` for no text.
    pub fn new(text: &str) -> Option<Self> {
        (!text.is_empty()).then(|| Self { wanted: text.to_lowercase(), buffer: String::new() })
    }

    /// For each function, whether its name matches.
    pub fn functions(&mut self, model: &Model) -> Vec<bool> {
        model.mark(|frame| self.is_in_cell(&Cell::Function(FunctionName::of(frame))))
    }

    /// A number must be typed in full.
    pub(super) fn is_in_cell(&mut self, cell: &Cell) -> bool {
        match cell {
            Cell::Number(_) | Cell::Unsigned(_) => cell.to_string() == self.wanted,
            Cell::Text(text) => self.is_in(text),
            Cell::Function(function) => {
                let name = function.bare_name();
                // Only a text that spans scopes can be in the short name and not in the whole one.
                self.is_in(&name) || self.wanted.contains(':') && self.is_in(&short_name(&name))
            }
        }
    }

    pub fn is_in(&mut self, text: &str) -> bool {
        if !text.is_ascii() {
            return text.to_lowercase().contains(&self.wanted);
        }
        text.clone_into(&mut self.buffer);
        self.buffer.make_ascii_lowercase();
        self.buffer.contains(&self.wanted)
    }
}
