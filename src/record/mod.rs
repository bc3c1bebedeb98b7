//! Recording: from targets to rings, to drain threads, to files.
//!
//! ```no_run
//! use prec::record::{Options, Rate, Recorder, Target};
//!
//! let options = Options::new(Target::processes([21483, 21485]), "profile/")
//!     .rate(Rate::Frequency(1000))
//!     .duration(std::time::Duration::from_secs(10));
//! let summary = Recorder::new(options).run()?;
//! println!("{} samples, {} lost", summary.samples, summary.lost_samples);
//! # Ok::<(), prec::Error>(())
//! ```

mod attributes;
mod backlog;
mod checks;
mod context;
pub(crate) mod control;
mod drain;
mod features;
mod idle_parent;
pub(crate) mod options;
mod output;
mod plan;
mod probes;
mod recorder;
mod remote;
pub(crate) mod session;
mod shortfall;
pub(crate) mod sink;
pub(crate) mod stage;
mod summary;
pub(crate) mod syntax;
pub(crate) mod target;
pub(crate) mod text;
mod trigger;
pub(crate) mod update;

pub(crate) use drain::DrainLayout;
pub use options::Options;
pub(crate) use plan::CLOCK_STANDS_IN;
pub use recorder::Recorder;
pub(crate) use remote::Order;
pub use remote::Remote;
pub(crate) use summary::Ending;
pub use summary::Summary;
pub use target::Target;

pub use crate::event::{CallGraph, Rate};
