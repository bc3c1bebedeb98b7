//! Threads, names and address spaces over time.
