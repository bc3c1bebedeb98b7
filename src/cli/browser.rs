//! The browser's loop: keys, signals, and news of live samples.

use std::io::{self, IsTerminal};
use std::time::Duration;

use crossbeam_channel::{Receiver, select};
use libc::{SIGALRM, SIGHUP, SIGINT, SIGPROF, SIGQUIT, SIGTERM, SIGTSTP};
use libc::{SIGUSR1, SIGUSR2, SIGVTALRM, SIGXCPU};
use ratatui::crossterm::event::{self, Event, KeyCode, KeyModifiers};

use super::signals::{self, StopSignals};
use crate::analysis::annotation::Listing;
use crate::error::{Error, Result};
use crate::profile::Frame;
use crate::sys::scheduling::spawn;
use crate::sys::signal;
use crate::view::browser::{Browser, FullScreen, draw};

/// These keep their usual effect, but wait until the terminal is restored.
const DEFERRED: [i32; 8] =
    [SIGTSTP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGVTALRM, SIGPROF, SIGXCPU];
/// So do these, except that they end live sampling in order.
const STOPPING: [i32; 3] = [SIGINT, SIGTERM, SIGHUP];
/// How often an idle browser looks whether its terminal has hung up.
const WATCH_INTERVAL: Duration = Duration::from_secs(1);

enum Input {
    Terminal(io::Result<Event>),
    Signal(i32),
    Stop,
}

/// Whether there is a terminal to draw on, and to read keys from.
pub(super) fn has_screen() -> bool {
    let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
    let has_keys = || io::stdin().is_terminal() || std::fs::File::open("/dev/tty").is_ok();
    io::stdout().is_terminal() && !is_dumb && has_keys()
}

/// Runs until the user quits, or `take` gives false for some news, or for their end. `list`
/// gives the code of a frame's function.
pub(super) fn run<T>(
    browser: &mut Browser,
    news: &Receiver<T>,
    mut take: impl FnMut(&mut Browser, Option<T>) -> bool,
    mut list: impl FnMut(&Frame) -> Result<Listing>,
) -> Result<()> {
    let (send, inputs) = crossbeam_channel::bounded(64);
    let (stop, signalled) = (send.clone(), send.clone());
    let mut deferred = DEFERRED.to_vec();
    if browser.is_live() {
        StopSignals::install(move || _ = stop.send(Input::Stop))?;
    } else {
        deferred.extend(STOPPING);
    }
    deferred.retain(|&it| !signal::is_ignored(it));
    signals::forward(deferred, move |it| _ = signalled.send(Input::Signal(it)))?;
    signals::take_over_interrupts();
    let mut screen = FullScreen::enter().map_err(failure)?;
    // On a terminal that has hung up, crossterm's read never returns.
    spawn("prec-keys", move || while send.send(Input::Terminal(event::read())).is_ok() {})?;
    let has_colour = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let mut has_changed = true;
    loop {
        // Keys that have piled up are all taken before the next frame.
        if has_changed && inputs.is_empty()
            || browser.awaited().is_some()
            || !io::stdout().is_terminal()
        {
            screen.draw(|frame| draw(frame, browser, has_colour)).map_err(failure)?;
        }
        has_changed = true;
        if let Some(listing) = browser.awaited().map(&mut list) {
            browser.annotate(listing);
            continue;
        }
        let goes_on = select! {
            recv(news) -> news => take(browser, news.ok()),
            recv(inputs) -> input => {
                handle(input.unwrap_or(Input::Stop), &mut screen, browser).map_err(failure)?
            }
            default(WATCH_INTERVAL) => {
                has_changed = false;
                true
            }
        };
        if !goes_on {
            return Ok(());
        }
    }
}

fn failure(error: io::Error) -> Error {
    Error::io("use the terminal", error).remedy("add --stdio")
}

/// Gives false to quit.
fn handle(input: Input, screen: &mut FullScreen, browser: &mut Browser) -> io::Result<bool> {
    match input {
        Input::Stop => return Ok(false),
        Input::Signal(signal) => screen.yield_to(signal)?,
        Input::Terminal(event) => match event?.as_key_press_event() {
            Some(key) if key.modifiers.contains(KeyModifiers::CONTROL) => match key.code {
                KeyCode::Char('c') => return Ok(false),
                KeyCode::Char('z') if !signal::is_ignored(SIGTSTP) => screen.yield_to(SIGTSTP)?,
                KeyCode::Char('l') => screen.wipe()?,
                KeyCode::Char('h') => return Ok(browser.press(KeyCode::Backspace)),
                _ => {}
            },
            // A terminal sends Alt with a key as it does Esc and then the key.
            Some(key)
                if key.modifiers.contains(KeyModifiers::ALT) && key.code.as_char().is_some() =>
            {
                return Ok(browser.press(KeyCode::Esc) && browser.press(key.code));
            }
            Some(key) => return Ok(browser.press(key.code)),
            None => {}
        },
    }
    Ok(true)
}
