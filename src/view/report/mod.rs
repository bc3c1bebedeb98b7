//! A report as text or as JSON.

mod json;
mod text;

pub(crate) use self::json::json;
pub(crate) use self::text::{BranchFigure, Figures, write};
