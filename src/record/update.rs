//! What a recording tells its owner while it runs.

use std::path::Path;

use prec_kernel_abi::attr::Attr;

pub(crate) use super::summary::Counts;
use super::summary::Summary;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Update<'a> {
    /// The recording differs from what was asked for, or from what the user would assume.
    Notice(&'a str),
    /// How the recording is set up.
    Detail(&'a str),
    /// An event is about to be opened.
    Attribute { name: &'a str, attr: &'a Attr },
    /// Everything is open, and the output is in its place.
    Started,
    /// Totals since the start.
    Progress { counts: Counts, bytes: u64 },
    /// A piece of a rotating recording is complete.
    Piece { path: &'a Path, counts: Counts, bytes: u64 },
    /// An error has ended the recording, and is about to be returned. This is what is left.
    Failed(&'a Summary),
}

pub(crate) type Observer<'a> = dyn FnMut(Update) + 'a;
