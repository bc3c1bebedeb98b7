//! The main loop: windows, the pauses between them, and signals from outside.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;
use sd_notify::NotifyState;

use super::config::Config;
use super::fold::Fold;
use super::journal::{Journal, Message};
use super::saver::Saver;
use super::store::default_store;
use super::supervisor::Supervisor;
use super::window::Window;
use crate::error::{Error, Result};

/// How often a window's samples are folded, and an optimisation is looked at.
const TICK: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Signal {
    Stop,
    Reload,
}

/// What the command line says.
#[derive(Clone, Debug)]
pub(crate) struct Setup {
    pub config: Option<PathBuf>,
    /// Goes before the configuration's.
    pub store: Option<PathBuf>,
}

impl Setup {
    /// The settings and the store's directory.
    pub fn read(&self) -> Result<(Config, PathBuf)> {
        let config = self.config.as_deref().map(Config::read).transpose()?.unwrap_or_default();
        let store = self.store.clone().or(config.store.clone()).unwrap_or_else(default_store);
        Ok((config, store))
    }
}

struct Daemon<'a> {
    setup: &'a Setup,
    signals: &'a Receiver<Signal>,
    config: Config,
    saver: Saver,
    supervisor: Supervisor,
    journal: Journal,
    /// What was last said about how windows are sampled.
    announced: String,
}

/// Runs until it is told to stop. Only a failure to start, or the loss of the store, is an error.
pub(crate) fn run(setup: &Setup, signals: &Receiver<Signal>, print: fn(Message)) -> Result<()> {
    let (config, store) = setup.read()?;
    let mut journal = Journal::new(print);
    let saver = Saver::open(&store, &mut journal)?;
    let (supervisor, announced) = (Supervisor::new(), String::new());
    let mut this = Daemon { setup, signals, config, saver, supervisor, journal, announced };
    let mut window = Window::open(&this.config, &mut this.journal)?;
    this.supervisor.tell(&[NotifyState::Ready], &mut this.journal);
    loop {
        let started = Instant::now();
        let (fold, signal) = this.sample(window, started);
        this.save(fold)?;
        if signal.or_else(|| this.wait(started + this.config.interval)) == Some(Signal::Stop) {
            return Ok(());
        }
        let opened = Window::open(&this.config, &mut this.journal);
        window = opened.map_err(|error| this.journal.warn(error)).ok().flatten();
    }
}

impl Daemon<'_> {
    /// Also gives the signal that cut the window short.
    fn sample(
        &mut self,
        window: Option<Window>,
        started: Instant,
    ) -> (Option<Fold>, Option<Signal>) {
        let Some(mut window) = window else { return (None, None) };
        self.announce(window.fold());
        let end = started + self.config.window;
        let signal = loop {
            let signal = self.wait(end.min(Instant::now() + TICK));
            if signal.is_some() || Instant::now() >= end {
                break signal;
            }
            if let Err(error) = window.advance() {
                self.journal.warn(error);
                break None;
            }
        };
        (window.close().map_err(|error| self.journal.warn(error)).ok(), signal)
    }

    fn announce(&mut self, fold: &Fold) {
        let Config { window, interval, frequency, cgroups, .. } = &self.config;
        let text = format!(
            "sampling {} ({} {} branch stacks, {frequency} Hz) for {window:?} in every {interval:?}, into {}",
            if cgroups.is_empty() { "the whole system".to_owned() } else { cgroups.join(", ") },
            fold.event,
            if fold.has_branches() { "with" } else { "without" },
            self.saver.directory().display(),
        );
        if self.announced != text {
            self.journal.note(&text);
            self.announced = text;
        }
    }

    fn save(&mut self, fold: Option<Fold>) -> Result<()> {
        let status = self.saver.save(fold, &self.config, &mut self.journal)?;
        self.supervisor.tell(&[NotifyState::Status(&status)], &mut self.journal);
        Ok(())
    }

    /// Waits for the deadline, for a signal to stop, or for new settings to come into force.
    fn wait(&mut self, deadline: Instant) -> Option<Signal> {
        loop {
            let optimizing = self.saver.tend_optimizer(&self.config, &mut self.journal);
            let wakes = [
                self.supervisor.keep_alive(&mut self.journal),
                optimizing.then(|| Instant::now() + TICK),
            ];
            match self
                .signals
                .recv_deadline(wakes.into_iter().flatten().fold(deadline, Instant::min))
            {
                Ok(Signal::Stop) => {
                    self.supervisor.tell(&[NotifyState::Stopping], &mut self.journal);
                    return Some(Signal::Stop);
                }
                Ok(Signal::Reload) if self.reload() => return Some(Signal::Reload),
                _ if Instant::now() >= deadline => return None,
                _ => {}
            }
        }
    }

    fn reload(&mut self) -> bool {
        self.supervisor.reloading(&mut self.journal);
        let outcome = self.read_again().map(|config| self.config = config);
        match &outcome {
            Ok(()) => {
                self.saver.forget_failures();
                self.journal.note("the configuration is reloaded");
            }
            Err(error) => self.journal.warn_again(format_args!("the old settings stay: {error}")),
        }
        self.supervisor.tell(&[NotifyState::Ready], &mut self.journal);
        outcome.is_ok()
    }

    fn read_again(&self) -> Result<Config> {
        if self.setup.config.is_none() {
            return Err(Error::usage("there is no configuration file to reload")
                .remedy("start the service with --config"));
        }
        let (config, store) = self.setup.read()?;
        if store != self.saver.directory() {
            return Err(
                Error::usage("`store` cannot change while the service runs").remedy("restart it")
            );
        }
        Ok(config)
    }
}
