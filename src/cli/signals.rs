//! Signal handlers. SIGINT, SIGTERM and SIGHUP stop a run in order.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use libc::{SIGCHLD, SIGHUP, SIGINT, SIGTERM, SIGXFSZ};

use super::message;
use crate::error::{Error, Result};
use crate::sys::command::Command;
use crate::sys::{scheduling, signal};

/// How long a command has to act on SIGTERM.
const GRACE: Duration = Duration::from_secs(5);

#[derive(Debug)]
pub(super) struct StopSignals {
    received: Arc<AtomicBool>,
}

impl StopSignals {
    /// Calls `on_stop`, on a thread of its own, for each signal. Fork the command first: it
    /// inherits dispositions.
    pub fn install(on_stop: impl FnMut() + Send + 'static) -> Result<Self> {
        let under_nohup = signal::is_ignored(SIGHUP);
        ctrlc::set_handler(on_stop).map_err(|error| failure(io::Error::other(error)))?;
        // Ctrl-C kills the command too, and its end can be noticed before `on_stop` has run.
        // A flag that the handler itself sets tells the two apart without a race.
        let received = Arc::default();
        for stop in [SIGINT, SIGTERM, SIGHUP] {
            signal_hook::flag::register(stop, Arc::clone(&received)).map_err(failure)?;
        }
        if under_nohup {
            signal::set_ignored(SIGHUP, true);
        }
        survive_file_size_limit()?;
        // If SIGCHLD were ignored, the kernel would discard the command's status.
        signal::set_ignored(SIGCHLD, false);
        Ok(Self { received })
    }

    /// From now on, those signals kill the process again.
    pub fn release(self) {
        for stop in [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&it| !signal::is_ignored(it)) {
            signal::set_ignored(stop, false);
        }
    }

    pub fn received(&self) -> bool {
        self.received.load(Ordering::SeqCst)
    }

    /// Ends a command that may still be running. One more signal cuts the wait for it short.
    pub fn end_command(&self, command: &mut Command) -> Result<()> {
        self.received.store(false, Ordering::SeqCst);
        if !command.terminate(GRACE, || self.received())? {
            message::warning(format_args!(
                "process {} did not act on SIGTERM, and was killed",
                command.pid()
            ));
        }
        Ok(())
    }
}

/// Calls `handle`, on a thread of its own, whenever one of `signals` comes.
pub(super) fn forward(
    signals: impl IntoIterator<Item = i32>,
    handle: impl FnMut(i32) + Send + 'static,
) -> Result<()> {
    let mut signals = signal_hook::iterator::Signals::new(signals).map_err(failure)?;
    scheduling::spawn("prec-signal", move || signals.forever().for_each(handle))
}

/// Whether the handler of [`surviving_one_interrupt`] kills.
static INTERRUPT_KILLS: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// The first SIGINT during `run` does nothing. Any later one kills as usual.
pub(super) fn surviving_one_interrupt<T>(run: impl FnOnce() -> Result<T>) -> Result<T> {
    if signal::is_ignored(SIGINT) {
        return run();
    }
    let kills = || Arc::clone(&INTERRUPT_KILLS);
    signal_hook::flag::register_conditional_default(SIGINT, kills()).map_err(failure)?;
    let arming = signal_hook::flag::register(SIGINT, kills()).map_err(failure)?;
    let outcome = run();
    signal_hook::low_level::unregister(arming);
    INTERRUPT_KILLS.store(true, Ordering::SeqCst);
    outcome
}

/// Leaves SIGINT to a handler that has just been installed.
pub(super) fn take_over_interrupts() {
    INTERRUPT_KILLS.store(false, Ordering::SeqCst);
}

/// With a handler, a write past the file size limit fails instead of killing us.
pub(super) fn survive_file_size_limit() -> Result<()> {
    signal_hook::flag::register(SIGXFSZ, Arc::default()).map(drop).map_err(failure)
}

pub(super) fn failure(error: io::Error) -> Error {
    Error::io("install signal handlers", error)
}
