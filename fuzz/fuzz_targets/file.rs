//! Any bytes as a file: headers, features, pipes, and whole-file gzip and zstd.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| prec_fuzz::read_all(bytes));
