//! The value of `-g`.

use crate::analysis::call_tree::{Direction, Shape};
use crate::cli::values;
use crate::error::{Error, Result};
use crate::view::report::BranchFigure;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct GraphStyle {
    pub shape: Shape,
    /// In percent.
    pub threshold: Option<f64>,
    pub direction: Option<Direction>,
    pub unit: BranchFigure,
}

impl GraphStyle {
    pub fn parse(list: &str) -> Result<Self> {
        let mut style = Self::default();
        for word in values::items(list) {
            match word {
                "none" => style.shape = Shape::None,
                "graph" => style.shape = Shape::Graph,
                "fractal" => style.shape = Shape::Fractal,
                "flat" => style.shape = Shape::Flat,
                "folded" => style.shape = Shape::Folded,
                "caller" => style.direction = Some(Direction::Caller),
                "callee" => style.direction = Some(Direction::Callee),
                "percent" => style.unit = BranchFigure::Percent,
                "period" => style.unit = BranchFigure::Period,
                "count" => style.unit = BranchFigure::Count,
                // Frames are always told apart by function.
                "function" => {}
                _ => {
                    let first = style.threshold.is_none();
                    let threshold = values::percentage(word).ok().filter(|_| first);
                    style.threshold = Some(threshold.ok_or_else(|| unknown(word))?);
                }
            }
        }
        Ok(style)
    }
}

fn unknown(word: &str) -> Error {
    Error::usage(format!("`{word}` is not a call graph option")).remedy(
        "list any of: graph, fractal, flat, folded or none; one threshold in percent; \
         caller or callee; percent, period or count",
    )
}
