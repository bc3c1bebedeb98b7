//! The pager, through which a reader's text goes to a terminal.

use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use libc::{SIGINT, SIGQUIT};

use super::{message, signals};
use crate::error::{Error, ErrorKind, Result};
use crate::escape::printable;
use crate::sys::signal;

enum State {
    Off,
    /// It starts with the first text, so that it hides no progress bar and no early error.
    Wanted(OsString),
    Running(Pager),
}

struct Pager {
    command: OsString,
    child: Child,
    /// The last signal that a key has sent to us and to the pager, or 0.
    signal: Arc<AtomicUsize>,
}

static STATE: Mutex<State> = Mutex::new(State::Off);

fn state() -> MutexGuard<'static, State> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Pages the text that `run` prints, and waits until the user has quit the pager.
pub(super) fn around<T>(run: impl FnOnce() -> Result<T>) -> Result<T> {
    *state() = choose().map_or(State::Off, State::Wanted);
    let outcome = run();
    let last = std::mem::replace(&mut *state(), State::Off);
    match last {
        State::Running(pager) => pager.wait().and(outcome),
        _ => outcome,
    }
}

/// The pager's input, if there is to be a pager.
pub(super) fn input() -> Result<Option<File>> {
    let mut state = state();
    if let State::Wanted(command) = &*state {
        *state = State::Running(Pager::start(command.clone())?);
    }
    let State::Running(Pager { child: Child { stdin: Some(pipe), .. }, .. }) = &*state else {
        return Ok(None);
    };
    Ok(Some(pipe.as_fd().try_clone_to_owned().map_err(failure)?.into()))
}

fn choose() -> Option<OsString> {
    if !io::stdout().is_terminal() {
        return None;
    }
    let named = env::var_os("PERF_PAGER").or_else(|| env::var_os("PAGER"));
    let usual = || {
        // Without a terminal's description, less stops to ask whether it should go on.
        env::var_os("TERM").filter(|term| !term.is_empty() && term != "dumb")?;
        let path = env::var_os("PATH")?;
        env::split_paths(&path).any(|it| it.join("less").is_file()).then(|| "less".into())
    };
    named.or_else(usual).filter(|command| !command.is_empty() && command != "cat")
}

impl Pager {
    fn start(command: OsString) -> Result<Self> {
        // If we died of Ctrl-C, the shell would take the terminal from under the pager.
        let signal = Arc::<AtomicUsize>::default();
        for key in [SIGINT, SIGQUIT].into_iter().filter(|&it| !signal::is_ignored(it)) {
            signal_hook::flag::register_usize(key, signal.clone(), key as usize)
                .map_err(signals::failure)?;
        }
        signals::take_over_interrupts();
        let mut shell = Command::new("/bin/sh");
        // So would a shell that waits for it, unless it has a trap.
        let mut line = OsString::from("trap : INT QUIT; ");
        line.push(&command);
        shell.arg("-c").arg(line).stdin(Stdio::piped());
        // With these, less ends at once if the text fits the screen, and wraps no line.
        if env::var_os("LESS").is_none() {
            shell.env("LESS", "FRSX");
        }
        let child = shell.spawn().map_err(failure)?;
        message::hold();
        Ok(Self { command, child, signal })
    }

    fn wait(mut self) -> Result<()> {
        let status = self.child.wait();
        message::release();
        if let signal @ 1.. = self.signal.load(Ordering::SeqCst) {
            signal_hook::low_level::emulate_default_handler(signal as i32).map_err(failure)?;
        }
        // These are the shell's statuses for a command that it could not run.
        if let Some(126 | 127) = status.map_err(failure)?.code() {
            let cause =
                format!("cannot run the pager `{}`", printable(self.command.as_encoded_bytes()));
            return Err(Error::new(ErrorKind::Other, cause).remedy(REMEDY));
        }
        Ok(())
    }
}

const REMEDY: &str = "set PAGER to another, or to nothing for none";

fn failure(error: io::Error) -> Error {
    Error::io("run the pager", error).remedy(REMEDY)
}
