//! How a drain thread takes requests and ends, apart from the channel and the waker that carry
//! them, so that loom can run it.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use crossbeam_channel::TryRecvError;

use crate::error::{Error, Result};

/// What a worker does whenever it wakes.
pub(in crate::record) trait Drainer: Send + 'static {
    /// The longest to sleep, if the watermark alone would leave records waiting too long.
    const MAX_SLEEP: Option<Duration> = None;

    fn drain(&mut self) -> Result<()>;
}

/// The first error of any worker. That worker has ended.
pub(in crate::record) type Failure = Arc<OnceLock<Error>>;

pub(super) type Request<J> = Box<dyn FnOnce(&mut J) + Send>;

/// The end that the thread's owner has.
pub(super) trait OwnerEnd<J> {
    fn send(&self, request: Request<J>);

    fn close(&mut self);

    /// Ends the thread's sleep, or its next one if it is awake.
    fn wake(&self);

    /// Has the thread drain, starting after this call, and then run `request`.
    fn post(&self, request: Request<J>) {
        self.send(request);
        self.wake();
    }

    /// Has the thread end, once it has run every request.
    fn dismiss(&mut self) {
        self.close();
        self.wake();
    }
}

/// The end that the thread has.
pub(super) trait WorkerEnd<J> {
    fn try_recv(&mut self) -> Result<Request<J>, TryRecvError>;

    /// Returns when woken by the owner or a ring, and perhaps for no reason.
    fn sleep(&mut self) -> Result<()>;
}

pub(super) fn serve<J: Drainer>(mut job: J, inbox: &mut impl WorkerEnd<J>, failure: &Failure) {
    loop {
        let mut outcome = Ok(());
        let request = match inbox.try_recv() {
            Ok(request) => Some(request),
            Err(TryRecvError::Disconnected) => return,
            Err(TryRecvError::Empty) => {
                outcome = inbox.sleep();
                inbox.try_recv().ok()
            }
        };
        // The request is taken first: a drain from before it could miss the last records.
        if let Err(error) = outcome.and_then(|()| job.drain()) {
            // This comes before any request is dropped, so that whoever waits finds the cause.
            let _ = failure.set(error);
            return;
        }
        request.into_iter().for_each(|request| request(&mut job));
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::Ordering::{self, Acquire, Relaxed, Release};
    use std::sync::{Arc, Mutex};

    use loom::sync::Notify;
    use loom::sync::atomic::AtomicBool;

    use super::*;
    use crate::sys::ring::Ring;
    use crate::sys::ring::model::{Model, explore};

    struct Reader(Ring<Model>, Vec<u64>);

    impl Drainer for Reader {
        fn drain(&mut self) -> Result<()> {
            self.0.drain_serials(|serial| self.1.push(serial));
            Ok(())
        }
    }

    /// A channel for one request, and a waker.
    struct Line {
        /// loom does not see this lock, so it orders nothing.
        request: Mutex<Option<Request<Reader>>>,
        sent: AtomicBool,
        closed: AtomicBool,
        receiving: Ordering,
        bell: Notify,
    }

    impl OwnerEnd<Reader> for Arc<Line> {
        fn send(&self, request: Request<Reader>) {
            *self.request.lock().unwrap() = Some(request);
            self.sent.store(true, Release);
        }

        fn close(&mut self) {
            self.closed.store(true, Release);
        }

        fn wake(&self) {
            self.bell.notify();
        }
    }

    impl WorkerEnd<Reader> for Arc<Line> {
        fn try_recv(&mut self) -> Result<Request<Reader>, TryRecvError> {
            let closed = self.closed.load(Acquire);
            let request =
                self.sent.load(self.receiving).then(|| self.request.lock().unwrap().take());
            request.flatten().ok_or(if closed {
                TryRecvError::Disconnected
            } else {
                TryRecvError::Empty
            })
        }

        fn sleep(&mut self) -> Result<()> {
            self.bell.wait();
            Ok(())
        }
    }

    /// The kernel writes a record that wakes the thread and one that does not. The events then
    /// stop, and the owner asks for the total and ends the thread. A missed wake-up is a deadlock.
    fn shut_down(receiving: Ordering) {
        explore(move || {
            let (kernel, ring) = Ring::model(None, None);
            let [sent, closed] = [false; 2].map(AtomicBool::new);
            let mut line = Arc::new(Line {
                request: None.into(),
                sent,
                closed,
                receiving,
                bell: Notify::new(),
            });
            let mut inbox = Arc::clone(&line);
            let thread = loom::thread::spawn(move || {
                serve(Reader(ring, Vec::new()), &mut inbox, &Failure::default());
            });
            kernel.write(1);
            line.wake();
            kernel.write(2);
            let (answer, reply) = crossbeam_channel::bounded(1);
            line.post(Box::new(move |reader| answer.send(reader.1.clone()).unwrap()));
            line.dismiss();
            thread.join().unwrap();
            assert_eq!(reply.try_recv(), Ok(vec![1, 2]), "the last drain missed a record");
        });
    }

    #[test]
    fn the_last_request_sees_every_record_and_the_thread_ends() {
        shut_down(Acquire);
    }

    #[test]
    #[should_panic(expected = "the last drain missed a record")]
    fn a_request_that_orders_nothing_is_caught() {
        shut_down(Relaxed);
    }
}
