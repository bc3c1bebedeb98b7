//! A thread that sleeps until a ring passes its watermark, or another thread asks something of it.

use std::os::fd::{AsFd, AsRawFd};
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;

use crossbeam_channel::{Receiver, Sender, TryRecvError};
use mio::unix::SourceFd;
use mio::{Events, Interest, Poll, Registry, Token, Waker};

use super::handoff::{Drainer, Failure, OwnerEnd, Request, WorkerEnd, serve};
use crate::error::{Error, ErrorKind, Result};
use crate::sys::scheduling::{self, Affinity};

pub(in crate::record) struct Worker<J> {
    outbox: Caller<J>,
    registry: Registry,
    failure: Failure,
    thread: Option<JoinHandle<()>>,
}

impl<J: Drainer> Worker<J> {
    /// The descriptors that one worker takes.
    pub const DESCRIPTORS: usize = 3;

    pub fn spawn(name: String, affinity: Affinity, job: J, failure: &Failure) -> Result<Self> {
        let start = || {
            let poll = Poll::new()?;
            let (waker, registry) =
                (Waker::new(poll.registry(), Token(0))?, poll.registry().try_clone()?);
            let (requests, inbox) = crossbeam_channel::unbounded();
            let mut inbox = Sleeper { requests: inbox, poll, events: Events::with_capacity(16) };
            let shared_failure = Arc::clone(failure);
            let thread =
                std::thread::Builder::new().name(name).stack_size(512 << 10).spawn(move || {
                    scheduling::prefer_this_thread();
                    affinity.apply();
                    serve(job, &mut inbox, &shared_failure);
                })?;
            std::io::Result::Ok(Self {
                outbox: Caller { requests: Some(requests), waker },
                registry,
                failure: Arc::clone(failure),
                thread: Some(thread),
            })
        };
        start().map_err(scheduling::cannot_start)
    }

    /// Wakes the worker when the ring of this event passes its watermark.
    pub fn watch(&self, event: &impl AsFd) -> Result<()> {
        // mio is edge-triggered, so an event that has hung up wakes the worker only once.
        self.registry
            .register(&mut SourceFd(&event.as_fd().as_raw_fd()), Token(1), Interest::READABLE)
            .map_err(|error| Error::io("watch a ring", error))
    }

    /// Has the worker drain, starting after this call, and then run `request`.
    pub fn ask<T: Send + 'static>(
        &self,
        request: impl FnOnce(&mut J) -> Result<T> + Send + 'static,
    ) -> Reply<T> {
        let (answer, reply) = mpsc::sync_channel(1);
        self.outbox.post(Box::new(move |job| _ = answer.send(request(job))));
        Reply { reply, failure: Arc::clone(&self.failure) }
    }
}

impl<J> Drop for Worker<J> {
    fn drop(&mut self) {
        self.outbox.dismiss();
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

struct Caller<J> {
    requests: Option<Sender<Request<J>>>,
    waker: Waker,
}

impl<J> OwnerEnd<J> for Caller<J> {
    fn send(&self, request: Request<J>) {
        // If the worker has ended, the reply says why.
        let _ = self.requests.as_ref().map(|requests| requests.send(request));
    }

    fn close(&mut self) {
        self.requests = None;
    }

    fn wake(&self) {
        let _ = self.waker.wake();
    }
}

struct Sleeper<J> {
    requests: Receiver<Request<J>>,
    poll: Poll,
    events: Events,
}

impl<J: Drainer> WorkerEnd<J> for Sleeper<J> {
    fn try_recv(&mut self) -> Result<Request<J>, TryRecvError> {
        self.requests.try_recv()
    }

    fn sleep(&mut self) -> Result<()> {
        self.poll.poll(&mut self.events, J::MAX_SLEEP).or_else(|error| match error.kind() {
            std::io::ErrorKind::Interrupted => Ok(()),
            _ => Err(Error::io("wait for a ring", error)),
        })
    }
}

/// An answer on its way. Asking several workers before waiting lets them work at once.
#[must_use]
pub(in crate::record) struct Reply<T> {
    /// Not crossbeam's, which spins and yields before it sleeps.
    reply: mpsc::Receiver<Result<T>>,
    failure: Failure,
}

impl<T> Reply<T> {
    pub fn wait(self) -> Result<T> {
        self.reply.recv().unwrap_or_else(|_| {
            Err(self
                .failure
                .get()
                .cloned()
                .unwrap_or_else(|| Error::new(ErrorKind::Other, "a drain thread crashed")))
        })
    }
}
