//! The hottest functions, live: on the full screen, or as plain tables.

mod draw;
mod plain;
mod state;
mod table;
mod terminal;

pub(crate) use self::draw::draw;
pub(crate) use self::plain::write_table;
pub(crate) use self::state::TopState;
pub(crate) use self::terminal::FullScreen;
