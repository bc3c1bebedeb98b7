//! The names of vendor events, from libpfm4.
