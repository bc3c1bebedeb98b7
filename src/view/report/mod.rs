//! A report as text or as JSON.

mod json;
mod style;
mod tasks;
mod text;

pub(crate) use self::json::json;
pub(crate) use self::style::{BranchFigure, Field, Figure, Figures, Style};
pub(crate) use self::tasks::write_tasks;
pub(crate) use self::text::write;
