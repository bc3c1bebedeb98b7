//! The counts of `prec stat`, as text, CSV or JSON.
