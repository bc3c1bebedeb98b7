//! Messages on standard error. A closed standard error is no reason to stop, or to panic.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use log::LevelFilter;

use crate::escape::printable;

/// The messages that wait for a pager or the browser to give the terminal back.
static HELD: Mutex<Option<String>> = Mutex::new(None);

static HIDES_WARNINGS: AtomicBool = AtomicBool::new(false);

pub(super) fn note(text: impl Display) {
    // One write, so that the command's own output cannot land inside the line.
    let line = format!("prec: {text}\n");
    match HELD.lock().as_deref_mut() {
        Ok(Some(held)) => *held += &line,
        _ => _ = io::stderr().write_all(line.as_bytes()),
    }
}

/// Keeps messages from the terminal until [`release`].
pub(super) fn hold() {
    if let Ok(mut held) = HELD.lock() {
        *held = io::stderr().is_terminal().then(String::new);
    }
}

pub(super) fn release() {
    if let Some(held) = HELD.lock().ok().and_then(|mut held| held.take()) {
        let _ = io::stderr().write_all(held.as_bytes());
    }
}

pub(super) fn hide_warnings() {
    HIDES_WARNINGS.store(true, Ordering::Relaxed);
}

pub(super) fn warning(text: impl Display) {
    if !HIDES_WARNINGS.load(Ordering::Relaxed) {
        note(format_args!("warning: {text}"));
    }
}

pub(super) fn error(text: impl Display) {
    note(format_args!("error: {text}"));
}

/// Prints the library's log: its `info` level after one `-v`, and `debug` too after two.
pub(super) fn show_log(verbosity: u8) {
    struct Logger;

    impl log::Log for Logger {
        fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
            // Dependencies log too, and an HTTP client's lines may hold credentials.
            metadata.target().starts_with("prec::")
        }

        fn log(&self, record: &log::Record<'_>) {
            if self.enabled(record.metadata()) {
                note(printable(&record.args().to_string()));
            }
        }

        fn flush(&self) {}
    }

    if verbosity > 0 && log::set_logger(&Logger).is_ok() {
        log::set_max_level(if verbosity == 1 { LevelFilter::Info } else { LevelFilter::Debug });
    }
}
