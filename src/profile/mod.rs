//! Reads a recording on all cores into call stacks with names and weights.
//!
//! ```no_run
//! let profile = prec::profile::Reader::new().read("perf.data")?;
//! for event in profile.events() {
//!     for stack in event.stacks() {
//!         let names: Vec<_> = stack.frames().map(|it| it.function().unwrap_or("?")).collect();
//!         println!("{} {} {}", event.name(), stack.period(), names.join(" < "));
//!     }
//! }
//! # Ok::<(), prec::Error>(())
//! ```
//!
//! Memory grows with the number of distinct stacks, not with the number of samples.

mod collector;
mod event;
mod facts;
mod field_choice;
mod frame;
mod interner;
mod label;
mod latency;
mod lives;
mod locations;
mod losses;
mod merge;
mod model;
mod pass;
mod plan;
mod reader;
mod resolve;
mod retention;
mod stack;
mod stripped;
mod thread_times;
mod timeline;
mod waits;
mod wall_labels;
mod weigher;

pub use self::event::Event;
pub(crate) use self::event::{Measure, Scale};
pub(crate) use self::field_choice::check_field;
pub use self::frame::Frame;
pub(crate) use self::frame::ObjectNames;
pub(crate) use self::interner::Interner;
pub(crate) use self::label::{Label, Labels};
pub(crate) use self::latency::{Latency, PARALLELISM};
pub(crate) use self::lives::Lives;
pub(crate) use self::losses::Loss;
pub use self::model::Profile;
pub use self::reader::Reader;
pub(crate) use self::reader::thread_pool;
pub(crate) use self::retention::{Detail, Inlines, Retention};
pub use self::stack::Stack;
pub(crate) use self::stack::{Origin, Weight};
pub(crate) use self::stripped::{Rebuilt, stripped_warning};
pub(crate) use self::thread_times::ThreadTimes;
pub(crate) use self::timeline::{Tick, Trace};
pub(crate) use self::wall_labels::{STATE, WAKER, WAKER_SYM, is_wall_key};
