//! Taking over the terminal, and giving it back.

use std::io::{self, Stdout};
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, Ordering};

use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use ratatui::crossterm::{cursor, execute};
use ratatui::{Frame, Terminal};

static TAKEN: AtomicBool = AtomicBool::new(false);

/// Raw mode and the alternate screen, until this is dropped or any thread panics.
// Ratatui's own drop panics on a terminal that has hung up.
pub(crate) struct FullScreen(ManuallyDrop<Terminal<CrosstermBackend<Stdout>>>);

impl FullScreen {
    pub fn enter() -> io::Result<Self> {
        let report = std::panic::take_hook();
        // This comes first, or the message would vanish with the alternate screen.
        std::panic::set_hook(Box::new(move |panic| {
            give_back();
            report(panic);
        }));
        let this = Self(ManuallyDrop::new(Terminal::new(CrosstermBackend::new(io::stdout()))?));
        take()?;
        Ok(this)
    }

    pub fn draw(&mut self, render: impl FnOnce(&mut Frame)) -> io::Result<()> {
        let _no_give_back_meanwhile = io::stdout().lock();
        if !TAKEN.load(Ordering::SeqCst) {
            return Err(io::Error::other("a thread crashed"));
        }
        self.0.draw(render).map(drop)
    }

    /// Makes the next draw start from a blank screen.
    pub fn wipe(&mut self) -> io::Result<()> {
        let area = self.0.get_frame().area();
        self.0.resize(area)
    }

    /// Lets a signal do what it would without a handler: end the process, or stop it for a while.
    pub fn yield_to(&mut self, signal: i32) -> io::Result<()> {
        give_back();
        signal_hook::low_level::emulate_default_handler(signal)?;
        take()?;
        self.wipe()
    }
}

impl Drop for FullScreen {
    fn drop(&mut self) {
        give_back();
    }
}

fn take() -> io::Result<()> {
    terminal::enable_raw_mode()?;
    TAKEN.store(true, Ordering::SeqCst);
    execute!(io::stdout(), EnterAlternateScreen)
}

/// A terminal that has hung up refuses all of this, and needs none of it.
fn give_back() {
    let mut out = io::stdout().lock();
    if TAKEN.swap(false, Ordering::SeqCst) {
        let _ = terminal::disable_raw_mode();
        let _ = execute!(out, LeaveAlternateScreen, cursor::Show);
    }
}

#[cfg(test)]
mod tests {
    use std::process::{Command, Stdio};

    use super::*;

    /// It runs itself again, on a terminal.
    #[test]
    #[ignore = "needs scripts/test"]
    fn a_panic_in_any_thread_restores_the_terminal_before_its_message() {
        const INNER: &str = "PREC_TEST_ON_TERMINAL";
        if std::env::var_os(INNER).is_some() {
            std::mem::forget(FullScreen::enter().unwrap());
            std::thread::spawn(|| panic!("on purpose")).join().unwrap_err();
            return;
        }
        let line = format!(
            "stty rows 24 cols 80; stty -g; \"${INNER}\" --ignored --nocapture --exact {}; stty -g",
            std::thread::current().name().unwrap()
        );
        let mut script = Command::new("script");
        script.args(["-qc", &line, "/dev/null"]).env(INNER, std::env::current_exe().unwrap());
        let output = script.env("SHELL", "/bin/sh").stdin(Stdio::null()).output().unwrap();
        let text = String::from_utf8_lossy(&output.stdout);
        let positions = ["\x1b[?1049h", "\x1b[?1049l", "on purpose"].map(|part| text.find(part));
        assert!(positions[0].is_some() && positions.is_sorted(), "{text:?}");
        assert_eq!(text.lines().next(), text.lines().last(), "{text:?}");
    }
}
