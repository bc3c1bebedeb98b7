//! Reading recordings.
//!
//! [`Recording::open`] maps the files and hops over their record headers once, in parallel, to
//! find the side-band records and to cut the rest into [`Chunk`]s. Samples are decoded only by
//! [`Recording::read_samples`], chunk by chunk on any thread, and by [`Recording::walk`].

mod chunk;
mod deferred;
mod describe;
mod directory;
mod event_name;
mod events;
mod expand;
mod features;
mod front;
mod messages;
mod open;
mod ordered;
mod recording;
mod scan;
mod source;
mod tally;
mod wall_clock;

pub(crate) use chunk::ChunkBuffer;
pub(crate) use events::Events;
pub(crate) use features::{EventGroup, Features};
pub(crate) use front::Layout;
pub(crate) use ordered::Entry;
pub(crate) use recording::{Chunk, Recording, Skipped};
pub(crate) use scan::is_known;
pub(crate) use tally::Tally;
pub(crate) use wall_clock::{ClockReference, NO_REAL_TIME, WallClock};
