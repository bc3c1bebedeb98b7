//! Events that are not recorded, and end a piece when they happen.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::drain::samples_in;
use super::options::{Capture, Synthesis};
use super::remote::{Order, Remote};
use super::session::{Prepared, Session};
use super::sink::{RecordSink, Sink};
use super::update::{Observer, Update};
use crate::error::Result;
use crate::event::{Group, Rate};
use crate::sys::command::Command;
use crate::sys::ring::page_size;

/// A second session on the recording's target, whose samples only raise a flag.
pub(super) struct Trigger {
    session: Session,
    flag: TriggerFlag,
}

#[derive(Clone)]
struct TriggerFlag {
    raised: Arc<AtomicBool>,
    remote: Remote,
}

impl Trigger {
    pub fn start(
        groups: Vec<Group>,
        recorded: &Capture,
        command: Option<&Command>,
        remote: Remote,
        observer: &mut Observer,
    ) -> Result<Self> {
        // One sample is as good as many, so losses do no harm.
        let size = Some(page_size().max(16 << 10));
        let capture = Capture {
            groups,
            rate: Some(Rate::Period(1)),
            unbuffered: true,
            ring_size: size,
            tracking_ring_size: size,
            with_children: recorded.with_children,
            synthesis: Synthesis::NOTHING,
            ..Capture::new(recorded.target.clone())
        };
        let prepared = Prepared::new(&capture, command, &mut |update| {
            if let Update::Notice(text) = update {
                observer(Update::Notice(&format!("--switch-output-event: {text}")));
            }
        })?;
        let mut flag = TriggerFlag { raised: Arc::default(), remote };
        Ok(Self { session: Session::start(prepared, &mut flag, false, &mut |_| ())?, flag })
    }

    /// Makes sure that every event so far has raised the flag.
    pub fn flush(&mut self) -> Result<()> {
        self.session.flush(&mut self.flag, &mut |_| ()).map(drop)
    }

    /// Whether an event has happened since the last call.
    pub fn has_fired(&self) -> bool {
        // Relaxed: the flag stands for no other data.
        self.flag.raised.swap(false, Ordering::Relaxed)
    }
}

impl RecordSink for TriggerFlag {
    fn write(&mut self, runs: &[&[u8]]) -> Result<()> {
        // Otherwise the work of ending a piece could end the next one, for ever.
        let own = std::process::id() as i32;
        if samples_in(runs).any(|it| it.pid != own) && !self.raised.swap(true, Ordering::Relaxed) {
            self.remote.send(Order::Wake);
        }
        Ok(())
    }
}

impl Sink for TriggerFlag {
    fn ring(&mut self) -> Result<Box<dyn RecordSink>> {
        Ok(Box::new(self.clone()))
    }

    fn side_band(&mut self) -> Box<dyn RecordSink> {
        Box::new(self.clone())
    }

    fn add_ids(&mut self, _: usize, _: &[u64]) -> Result<()> {
        Ok(())
    }
}
