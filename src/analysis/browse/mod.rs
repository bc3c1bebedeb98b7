//! What the browser and `top` show, as data.
//!
//! A [`Model`] holds the stacks of a recording, or those of the last moments. A [`Selection`] is
//! the part of it that is zoomed to, and a [`Table`] or a [`Tree`] adds a selection up. Each of
//! those takes one pass over the stacks, so they are made anew whenever a key changes them.

mod model;
mod samples;
mod search;
mod selection;
mod table;
mod tree;

pub(crate) use self::model::{Model, hash};
pub(crate) use self::samples::{Amount, Event, Samples, Status};
pub(crate) use self::search::Search;
pub(crate) use self::selection::{Selection, Zoom};
pub(crate) use self::table::{Column, Layout, Row, Table};
pub(crate) use self::tree::{Node, Tree};
