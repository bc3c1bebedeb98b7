//! Annotated functions.

mod json;
mod text;

pub(crate) use self::json::json;
pub(crate) use self::text::{Row, rows, write};
