//! Code whose profile is known.
