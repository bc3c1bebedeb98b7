//! The full-screen display's loop: refreshes, keys and signals.

use std::io;

use crossbeam_channel::{Receiver, Sender, select};
use libc::{SIGALRM, SIGPROF, SIGQUIT, SIGTSTP, SIGUSR1, SIGUSR2, SIGVTALRM, SIGXCPU};
use ratatui::crossterm::event::{self, Event, KeyCode, KeyModifiers};

use super::sampling::{self, News};
use crate::cli::message;
use crate::cli::signals::{self, StopSignals};
use crate::error::{Error, Result};
use crate::live::{Monitor, Pace, Query};
use crate::record::Ending;
use crate::sys::scheduling::spawn;
use crate::sys::signal;
use crate::view::top::{FullScreen, TopState, draw};

/// These keep their usual effect, but wait until the terminal is restored.
const DEFERRED: [i32; 8] =
    [SIGTSTP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGVTALRM, SIGPROF, SIGXCPU];

enum Input {
    Terminal(io::Result<Event>),
    Signal(i32),
    Stop,
}

pub(super) fn show(
    mut monitor: Monitor,
    pace: Pace,
    query: Query,
    entries: Option<usize>,
) -> Result<Ending> {
    let mut view = TopState::new(monitor.snapshot(), query, entries.unwrap_or(usize::MAX));
    let (send, inputs) = crossbeam_channel::bounded(64);
    forward_signals(&send)?;
    let (news, _) = sampling::start(monitor, pace)?;
    let screen = FullScreen::enter().map_err(failure)?;
    // On a terminal that has hung up, crossterm's read never returns.
    spawn("prec-keys", move || while send.send(Input::Terminal(event::read())).is_ok() {})?;
    let ending = run_until_quit(screen, &mut view, &news, &inputs);
    view.latest().warnings.iter().for_each(message::warning);
    ending
}

fn failure(error: io::Error) -> Error {
    Error::io("use the terminal", error).remedy("add --stdio")
}

fn forward_signals(inputs: &Sender<Input>) -> Result<()> {
    let send = inputs.clone();
    StopSignals::install(move || _ = send.send(Input::Stop))?;
    let send = inputs.clone();
    let deferred = DEFERRED.into_iter().filter(|&it| !signal::is_ignored(it));
    signals::forward(deferred, move |it| _ = send.send(Input::Signal(it)))
}

fn run_until_quit(
    mut screen: FullScreen,
    view: &mut TopState,
    news: &Receiver<News>,
    inputs: &Receiver<Input>,
) -> Result<Ending> {
    loop {
        screen.draw(|frame| draw(frame, view)).map_err(failure)?;
        select! {
            recv(news) -> news => match news {
                Ok(News::Refresh(snapshot)) => view.refresh(snapshot),
                Ok(News::Ended(outcome)) => {
                    let (snapshot, ending) = outcome?;
                    view.refresh(snapshot);
                    return Ok(ending);
                }
                Err(_) => return Ok(Ending::Stopped),
            },
            recv(inputs) -> input => {
                if !handle_input(input.unwrap_or(Input::Stop), &mut screen, view).map_err(failure)? {
                    return Ok(Ending::Stopped);
                }
            }
        }
    }
}

/// Gives false to quit.
fn handle_input(input: Input, screen: &mut FullScreen, view: &mut TopState) -> io::Result<bool> {
    match input {
        Input::Stop => return Ok(false),
        Input::Signal(signal) => screen.yield_to(signal)?,
        Input::Terminal(event) => match event?.as_key_press_event() {
            Some(key) if key.modifiers.contains(KeyModifiers::CONTROL) => match key.code {
                KeyCode::Char('c') => return Ok(false),
                KeyCode::Char('z') if !signal::is_ignored(SIGTSTP) => screen.yield_to(SIGTSTP)?,
                KeyCode::Char('l') => screen.wipe()?,
                KeyCode::Char('h') => return Ok(view.press(KeyCode::Backspace)),
                _ => {}
            },
            Some(key) => return Ok(view.press(key.code)),
            None => {}
        },
    }
    Ok(true)
}
