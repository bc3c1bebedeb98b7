//! The value of `-g`.

use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Shape {
    None,
    /// A tree with shares of the whole event.
    #[default]
    Graph,
    /// A tree with shares of the parent.
    Fractal,
    /// Whole call chains, a frame to a line.
    Flat,
    /// Whole call chains, each on one line.
    Folded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Order {
    /// From callers down to what they call.
    Caller,
    /// From a function up to its callers.
    Callee,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Unit {
    #[default]
    Percent,
    Period,
    Count,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct GraphStyle {
    pub shape: Shape,
    /// In percent.
    pub threshold: Option<f64>,
    pub order: Option<Order>,
    pub unit: Unit,
}

impl GraphStyle {
    pub fn parse(list: &str) -> Result<Self> {
        let mut style = Self::default();
        for word in crate::cli::values::items(list) {
            match word {
                "none" => style.shape = Shape::None,
                "graph" => style.shape = Shape::Graph,
                "fractal" => style.shape = Shape::Fractal,
                "flat" => style.shape = Shape::Flat,
                "folded" => style.shape = Shape::Folded,
                "caller" => style.order = Some(Order::Caller),
                "callee" => style.order = Some(Order::Callee),
                "percent" => style.unit = Unit::Percent,
                "period" => style.unit = Unit::Period,
                "count" => style.unit = Unit::Count,
                // Frames are always told apart by function.
                "function" => {}
                _ => {
                    let first = style.threshold.is_none();
                    let threshold = crate::cli::values::percentage(word).ok().filter(|_| first);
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
