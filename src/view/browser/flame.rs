//! The flame graph, with callers above their callees.

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Style};

use super::keys::Action;
use super::place::{Choice, Cursor, Place};
use super::scene::Scene;
use super::text;
use crate::analysis::browse::{Node, Tree};

/// In the 256-colour palette.
const WARM: [u8; 8] = [208, 209, 214, 215, 216, 220, 221, 222];
const COOL: [u8; 4] = [110, 116, 117, 153];
const MATCH: u8 = 213;
const GREY: u8 = 250;

/// A node that is at least one column wide.
#[derive(Clone)]
struct Block {
    node: usize,
    /// Its index in the level above.
    parent: usize,
    /// Its exact left edge, in columns.
    left: f64,
    columns: Range<usize>,
}

pub(super) struct Flame {
    pub scene: Scene,
    pub cursor: Cursor,
    tree: Tree,
    /// The nodes from the root to the chosen one.
    path: Vec<usize>,
    width: usize,
    /// The blocks of the first levels, each from left to right.
    levels: Vec<Vec<Block>>,
}

impl Flame {
    pub fn new(scene: Scene, place: &Place) -> Self {
        let mut tree = Tree::top_down(&scene.model, &scene.selection, &scene.matches);
        let (mut path, mut cursor) = (vec![0], place.cursor.clone());
        if let Some(function) = cursor.function.take().and_then(|id| scene.model.find(id)) {
            cursor.path = tree.path_to(&scene.model, function);
            cursor.y = cursor.path.len();
        }
        for id in &cursor.path {
            let mut children = tree.children(&scene.model, path[path.len() - 1]);
            let Some(child) = children.find(|&it| tree.nodes[it].id == *id) else { break };
            path.push(child);
        }
        cursor.widened = cursor.widened.min(path.len() - 1);
        Self { scene, cursor, tree, path, width: 0, levels: Vec::new() }
    }

    fn chosen(&self) -> &Node {
        &self.tree.nodes[self.path[self.path.len() - 1]]
    }

    pub fn choice(&self) -> Choice {
        self.scene.choice(self.chosen().function, None)
    }

    pub fn is_empty(&self) -> bool {
        !self.tree.nodes[0].has_children
    }

    /// The figures of the chosen block, and of the search.
    pub fn summary(&self) -> String {
        let (Node { own, total, .. }, whole) = (self.chosen(), self.scene.whole);
        let (own, percent) = (own.percent_of(whole), total.percent_of(whole));
        let mut text = format!("Self {own:.2}%  Total {percent:.2}%  {:.0} samples", total.samples);
        if !self.scene.matches.is_empty() && whole > 0.0 {
            text += &format!("  The search matches {:.2}%", 100.0 * self.tree.matched() / whole);
        }
        text
    }

    /// The cursor with which the chosen block fills the width, if that changes anything.
    pub fn widened(&self) -> Option<Cursor> {
        let widened = self.path.len() - 1;
        (widened != self.cursor.widened).then(|| Cursor { widened, ..self.cursor.clone() })
    }

    /// Lays out the levels down to `depth`, which is empty if none has so many.
    fn level(&mut self, depth: usize) -> &[Block] {
        let widened = self.cursor.widened;
        let scale = self.width as f64 / self.tree.nodes[self.path[widened]].total.period;
        while self.levels.len() <= depth {
            let mut level = Vec::new();
            if self.levels.len() <= widened {
                let node = self.path[self.levels.len()];
                level.push(Block { node, parent: 0, left: 0.0, columns: 0..self.width });
            }
            let above = self.levels.last().filter(|_| level.is_empty());
            for (parent, &Block { node, mut left, .. }) in above.into_iter().flatten().enumerate() {
                for node in self.tree.children(&self.scene.model, node) {
                    let right = left + self.tree.nodes[node].total.period * scale;
                    let columns = left.round() as usize..self.width.min(right.round() as usize);
                    if right - left < 0.5 {
                        break;
                    }
                    level.extend((!columns.is_empty()).then_some(Block {
                        node,
                        parent,
                        left,
                        columns,
                    }));
                    left = right;
                }
            }
            self.levels.push(level);
        }
        &self.levels[depth]
    }

    /// The chosen block's depth, and its index there. One that is too narrow gives way to its caller.
    fn position(&mut self) -> (usize, usize) {
        loop {
            let (depth, node) = (self.path.len() - 1, self.path[self.path.len() - 1]);
            match self.level(depth).iter().position(|block| block.node == node) {
                Some(index) => return (depth, index),
                None => _ = self.path.pop(),
            }
        }
    }

    fn choose(&mut self, depth: usize, mut index: usize) {
        self.path = vec![0; depth + 1];
        for depth in (0..=depth).rev() {
            let Block { node, parent, .. } = self.levels[depth][index];
            (self.path[depth], index) = (node, parent);
        }
        self.cursor.path = self.path[1..].iter().map(|&node| self.tree.nodes[node].id).collect();
        if depth < self.cursor.widened {
            (self.cursor.widened, self.levels) = (depth, Vec::new());
        }
    }

    /// Gives false if the action is not for it.
    pub fn act(&mut self, action: Action, page: usize, width: usize) -> bool {
        self.resize(width);
        let (mut depth, mut index) = self.position();
        let start = depth;
        match (action, action.distance(page)) {
            (Action::Left, _) => index = index.saturating_sub(1),
            (Action::Right, _) => index = (index + 1).min(self.levels[depth].len() - 1),
            (_, Some(distance)) => {
                for _ in 0..distance.unsigned_abs() {
                    let next = match distance < 0 {
                        true => (depth > 0).then(|| self.levels[depth][index].parent),
                        false => self.level(depth + 1).iter().position(|it| it.parent == index),
                    };
                    let Some(next) = next else { break };
                    (depth, index) = (depth.wrapping_add_signed(distance.signum()), next);
                }
            }
            _ => return false,
        }
        self.cursor.y = (self.cursor.y + depth).saturating_sub(start);
        self.choose(depth, index);
        true
    }

    fn resize(&mut self, width: usize) {
        if self.width != width {
            (self.width, self.levels) = (width, Vec::new());
        }
    }

    pub fn draw(&mut self, area: Rect, buffer: &mut Buffer, has_colour: bool) {
        self.resize(area.width.into());
        let (depth, chosen) = self.position();
        // The chosen block keeps some of its callees in sight.
        let lowest = usize::from(area.height) * 3 / 4;
        self.cursor.y = self.cursor.y.min(lowest).min(depth);
        for (level, row) in (depth - self.cursor.y..).zip(area.rows()) {
            for (index, block) in self.level(level).to_vec().into_iter().enumerate() {
                let function = self.tree.nodes[block.node].function;
                let style = match has_colour {
                    _ if (level, index) == (depth, chosen) => Style::new().reversed().bold(),
                    true => Style::new().fg(Color::Indexed(16)).bg(self.colour(function, level)),
                    false if self.scene.is_match(function) => Style::new().underlined().bold(),
                    false => Style::new().underlined(),
                };
                let label = self.label(function, block.columns.len() - 1.min(block.columns.len()));
                let label = text::fit(&format!("▏{label}"), block.columns.len());
                buffer.set_string(row.x + block.columns.start as u16, row.y, label, style);
            }
        }
    }

    fn colour(&self, function: Option<u32>, level: usize) -> Color {
        let model = &self.scene.model;
        Color::Indexed(match function {
            _ if self.scene.is_match(function) => MATCH,
            Some(function) if level >= self.cursor.widened => {
                let palette = if model.frame(function).is_kernel() { &COOL[..] } else { &WARM };
                palette[model.id(function) as usize % palette.len()]
            }
            _ => GREY,
        })
    }

    /// A name that is too wide loses its scopes first.
    fn label(&self, function: Option<u32>, columns: usize) -> String {
        let is_full = self.scene.settings.has_full_names;
        let name = match function {
            _ if columns < 2 => return String::new(),
            Some(function) => text::name(self.scene.model.frame(function), is_full),
            None => "all".into(),
        };
        let mut rest = &name[..];
        while let Some((_, inner)) = rest.split_once("::").filter(|_| text::width(rest) > columns) {
            rest = inner;
        }
        text::cut(rest, columns)
    }
}
