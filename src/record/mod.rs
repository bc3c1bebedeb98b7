//! Recording: from targets to rings, to drain threads, to files.

pub(crate) mod target;
