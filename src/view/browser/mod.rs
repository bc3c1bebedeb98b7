//! The full screen of `report` and `top`.
//!
//! A [`Browser`] is at one `Place`: a page, with its zooms, search and cursor. A key changes the
//! place or the [`Settings`], and the page's `Sheet` is then made again from the model.

mod annotation;
mod draw;
mod flame;
mod keys;
mod lines;
mod outline;
mod overlay;
mod place;
mod scene;
mod scrolling;
mod sheet;
mod state;
mod terminal;
pub(crate) mod text;

pub(crate) use self::draw::draw;
pub(crate) use self::scene::Settings;
pub(crate) use self::state::Browser;
pub(crate) use self::terminal::FullScreen;
