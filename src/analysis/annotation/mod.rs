//! The instructions and source lines of functions, with their weights.
//!
//! A [`Listing`] needs no samples, so the browser can weigh it again after each zoom.

mod decode;
mod functions;
mod listing;
mod sources;
mod weighing;

pub(crate) use self::listing::{Instruction, Listing};
pub(crate) use self::sources::{Line, Sources};
pub(crate) use self::weighing::{Annotation, Request, annotate};
