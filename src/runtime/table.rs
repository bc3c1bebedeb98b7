//! The records of the names that samples have had lately.
//!
//! Each is written when it is first used, and again in each piece of the recording. One that is not
//! used for a while is forgotten, and written again if it comes back.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::FxHashMap;

use super::frame::Frame;
use crate::sys::poison::IgnorePoison;

/// How long a record is kept unused, in checkpoints, which come twice a second.
const LONG_LIFE: u64 = 120;
/// The same in a crowded table. No sample takes longer to reach the sink.
const SHORT_LIFE: u64 = 8;
const CROWDED: usize = 50_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Frame(u64),
    /// An object's key and an offset.
    Site(u64, u64),
    Folded(u64),
}

#[derive(Default)]
pub(super) struct NameTable {
    /// Relaxed: it only decides how long records are kept.
    round: AtomicU64,
    contents: Mutex<Contents>,
}

#[derive(Default)]
struct Contents {
    entries: FxHashMap<Key, Stored>,
    unwritten: Vec<u8>,
}

struct Stored {
    record: Box<[u8]>,
    variant: u64,
    round: u64,
}

impl NameTable {
    pub fn round(&self) -> u64 {
        self.round.load(Ordering::Relaxed)
    }

    /// The frame's address, whose name is then sure to be written.
    pub fn address_of(&self, frame: &Frame) -> u64 {
        if frame.is_first_use_in(self.round()) {
            self.note(Key::Frame(frame.address()), 0, |out| frame.name().encode(out));
        }
        frame.address()
    }

    /// Has a record written, unless the last for its key was of the same `variant`.
    pub fn note(&self, key: Key, variant: u64, encode: impl FnOnce(&mut Vec<u8>)) {
        let Contents { entries, unwritten } = &mut *self.contents.lock().ignore_poison();
        let (round, start) = (self.round(), unwritten.len());
        match entries.get_mut(&key) {
            Some(stored) if stored.variant == variant => stored.round = round,
            _ => {
                encode(unwritten);
                entries.insert(key, Stored { record: unwritten[start..].into(), variant, round });
            }
        }
    }

    pub fn take_unwritten(&self) -> Vec<u8> {
        std::mem::take(&mut self.contents.lock().ignore_poison().unwritten)
    }

    pub fn all(&self) -> Vec<u8> {
        let contents = self.contents.lock().ignore_poison();
        contents.entries.values().map(|it| &*it.record).collect::<Vec<_>>().concat()
    }

    pub fn end_round(&self) {
        let round = self.round.fetch_add(1, Ordering::Relaxed);
        let entries = &mut self.contents.lock().ignore_poison().entries;
        let life = if entries.len() > CROWDED { SHORT_LIFE } else { LONG_LIFE };
        if round.is_multiple_of(SHORT_LIFE) {
            entries.retain(|_, stored| stored.round + life >= round);
        }
    }
}

#[test]
fn a_name_is_written_once_and_again_after_it_was_forgotten() {
    let table = NameTable::default();
    let frame = |name: &str| Frame::new(crate::process::Language::Python, name, "a.py", 1);
    let (steady, rare) = (frame("steady"), frame("rare"));
    table.address_of(&rare);
    let rare_record = table.take_unwritten();
    table.address_of(&steady);
    let steady_record = table.take_unwritten();
    for _ in 0..LONG_LIFE + 2 * SHORT_LIFE {
        table.end_round();
        table.address_of(&steady);
    }
    assert_eq!((table.take_unwritten(), table.all()), (Vec::new(), steady_record));
    table.address_of(&rare);
    assert_eq!(table.take_unwritten(), rare_record);
}
