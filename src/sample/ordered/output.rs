//! Making text on all threads, and writing it in order.
//!
//! Whoever finishes the piece that is due writes it, and any that were waiting behind it. So no
//! thread waits for its turn, unless it is far ahead of the output.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::{Condvar, Mutex, MutexGuard};

use crate::sys::poison::IgnorePoison;

/// How many pieces for each thread may be made but not yet written.
const LEAD: usize = 3;

pub(super) struct InOrder<State, Start> {
    start: Start,
    /// By thread. One that never gets a piece never makes its state.
    states: Vec<Mutex<Option<State>>>,
    spare: Vec<Vec<u8>>,
}

struct Queue<'a, W> {
    /// It is taken out while a thread writes.
    out: Option<&'a mut W>,
    claimed: usize,
    written: usize,
    finished: BTreeMap<usize, Vec<u8>>,
    spare: &'a mut Vec<Vec<u8>>,
    waiters: usize,
    error: Option<io::Error>,
}

struct Shared<'a, W> {
    queue: Mutex<Queue<'a, W>>,
    progress: Condvar,
}

impl<State: Send, Start: Fn() -> State + Sync> InOrder<State, Start> {
    pub fn new(start: Start) -> Self {
        let states = (0..rayon::current_num_threads()).map(|_| Mutex::new(None)).collect();
        Self { start, states, spare: Vec::new() }
    }

    /// Writes what `make` appends for each number below `pieces`.
    pub fn write(
        &mut self,
        pieces: usize,
        out: &mut (impl Write + Send),
        make: impl Fn(&mut State, usize, &mut Vec<u8>) + Sync,
    ) -> io::Result<()> {
        let Self { start, states, spare } = self;
        let queue = Mutex::new(Queue {
            out: Some(out),
            claimed: 0,
            written: 0,
            finished: BTreeMap::new(),
            spare,
            waiters: 0,
            error: None,
        });
        let shared = Shared { queue, progress: Condvar::new() };
        // Unlike a parallel iterator's, these jobs cannot be stolen, so they may block.
        rayon::broadcast(|thread| {
            let _release_others = OnPanic(&shared);
            let mut state = lock(&states[thread.index()]);
            while let Some((piece, mut text)) = shared.claim(pieces, LEAD * states.len()) {
                make(state.get_or_insert_with(&*start), piece, &mut text);
                shared.finish(piece, text);
            }
        });
        lock(&shared.queue).error.take().map_or(Ok(()), Err)
    }

    pub fn into_states(self) -> Vec<State> {
        self.states.iter().filter_map(|state| lock(state).take()).collect()
    }
}

impl<W: Write> Shared<'_, W> {
    /// The next piece to make, and an empty buffer for it.
    fn claim(&self, pieces: usize, lead: usize) -> Option<(usize, Vec<u8>)> {
        let mut queue = lock(&self.queue);
        while queue.error.is_none() && queue.claimed < pieces {
            if queue.claimed < queue.written + lead {
                queue.claimed += 1;
                return Some((queue.claimed - 1, queue.spare.pop().unwrap_or_default()));
            }
            queue.waiters += 1;
            queue = self.progress.wait(queue).ignore_poison();
            queue.waiters -= 1;
        }
        None
    }

    fn finish(&self, piece: usize, text: Vec<u8>) {
        let mut queue = lock(&self.queue);
        queue.finished.insert(piece, text);
        let Some(out) = queue.out.take() else { return };
        while let (due, None) = (queue.written, &queue.error)
            && let Some(mut text) = queue.finished.remove(&due)
        {
            drop(queue);
            let outcome = out.write_all(&text);
            text.clear();
            queue = lock(&self.queue);
            queue.spare.push(text);
            queue.written += 1;
            queue.error = queue.error.take().or(outcome.err());
            if queue.waiters > 0 {
                self.progress.notify_all();
            }
        }
        queue.out = Some(out);
    }
}

/// Without it, the other threads would wait for ever for a piece that panicked.
struct OnPanic<'a, 'b, W>(&'a Shared<'b, W>);

impl<W> Drop for OnPanic<'_, '_, W> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            lock(&self.0.queue).error = Some(io::ErrorKind::Other.into());
            self.0.progress.notify_all();
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().ignore_poison()
}
