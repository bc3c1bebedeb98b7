//! A thread that sleeps until a ring passes its watermark, or another thread asks something of it.

use std::os::fd::{AsFd, AsRawFd};
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, TryRecvError};
use mio::unix::SourceFd;
use mio::{Events, Interest, Poll, Registry, Token, Waker};

use crate::error::{Error, ErrorKind, Result};
use crate::sys::scheduling;

/// What a worker does whenever it wakes.
pub(in crate::record) trait Job: Send + 'static {
    /// The longest to sleep, if the watermark alone would leave records waiting too long.
    const MAX_SLEEP: Option<Duration> = None;

    fn drain(&mut self) -> Result<()>;
}

/// The first error of any worker. That worker has ended.
pub(in crate::record) type Failure = Arc<OnceLock<Error>>;

type Request<J> = Box<dyn FnOnce(&mut J) + Send>;

pub(in crate::record) struct Worker<J> {
    /// Closing it ends the thread.
    requests: Option<Sender<Request<J>>>,
    waker: Waker,
    registry: Registry,
    failure: Failure,
    thread: Option<JoinHandle<()>>,
}

impl<J: Job> Worker<J> {
    /// The descriptors that one worker takes.
    pub const DESCRIPTORS: usize = 3;

    pub fn spawn(name: String, near: Option<u32>, job: J, failure: &Failure) -> Result<Self> {
        let start = || {
            let poll = Poll::new()?;
            let (waker, registry) =
                (Waker::new(poll.registry(), Token(0))?, poll.registry().try_clone()?);
            let (requests, inbox) = crossbeam_channel::unbounded();
            let shared_failure = Arc::clone(failure);
            let thread =
                std::thread::Builder::new().name(name).stack_size(512 << 10).spawn(move || {
                    scheduling::prefer_this_thread();
                    near.into_iter().for_each(scheduling::stay_near);
                    serve(job, poll, &inbox, &shared_failure);
                })?;
            std::io::Result::Ok(Self {
                requests: Some(requests),
                waker,
                registry,
                failure: Arc::clone(failure),
                thread: Some(thread),
            })
        };
        start().map_err(|error| {
            Error::io("start a drain thread", error)
                .or_remedy("raise the process limit (`ulimit -u`)")
        })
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
        let (answer, reply) = crossbeam_channel::bounded(1);
        if let Some(requests) = &self.requests {
            // If the worker has ended, the reply says why.
            let _ = requests.send(Box::new(move |job| _ = answer.send(request(job))));
            let _ = self.waker.wake();
        }
        Reply { reply, failure: Arc::clone(&self.failure) }
    }
}

fn serve<J: Job>(mut job: J, mut poll: Poll, inbox: &Receiver<Request<J>>, failure: &Failure) {
    let mut events = Events::with_capacity(16);
    loop {
        let mut outcome = Ok(());
        let request = match inbox.try_recv() {
            Ok(request) => Some(request),
            Err(TryRecvError::Disconnected) => return,
            Err(TryRecvError::Empty) => {
                outcome =
                    poll.poll(&mut events, J::MAX_SLEEP).or_else(|error| match error.kind() {
                        std::io::ErrorKind::Interrupted => Ok(()),
                        _ => Err(Error::io("wait for a ring", error)),
                    });
                inbox.try_recv().ok()
            }
        };
        if let Err(error) = outcome.and_then(|()| job.drain()) {
            // This comes before any request is dropped, so that whoever waits finds the cause.
            let _ = failure.set(error);
            return;
        }
        request.into_iter().for_each(|request| request(&mut job));
    }
}

impl<J> Drop for Worker<J> {
    fn drop(&mut self) {
        self.requests = None;
        let _ = self.waker.wake();
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// An answer on its way. Asking several workers before waiting lets them work at once.
#[must_use]
pub(in crate::record) struct Reply<T> {
    reply: Receiver<Result<T>>,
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
