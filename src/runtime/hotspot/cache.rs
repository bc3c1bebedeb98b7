//! What has been read of a JVM's code and methods, for as long as it can be trusted.
//!
//! The JVM frees both, and uses their addresses again. A sample is unwound some time after it was
//! taken. What was seen both before and after is right for it, and so is what is seen afterwards
//! if nothing can have been freed in between. Times are on the samples' clock.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::blob::{Blob, Compiled};
use super::collections::Collections;
use super::layout::Layout;
use super::memory::Memory;
use super::method::Method;
use crate::runtime::frame::Frame;
use crate::sys::clock;

const SECOND: u64 = 1_000_000_000;
/// What has been there for so long is likely to stay, and is checked only this often.
const SETTLED: u64 = 5 * SECOND;
const TRUST: u64 = SECOND / 10;
/// What no stack has had for this long is dropped.
const LIFE: u64 = 10 * SECOND;
pub(super) const MAX_BYTES: usize = 48 << 20;

struct Checked<T> {
    value: T,
    /// When it was first and last seen in the JVM.
    first: u64,
    last: u64,
    /// An earlier sample may be of something else that had its place.
    sure_from: u64,
}

impl<T> Checked<T> {
    /// `predecessor` is when something else was last seen in its place. Version 17 also frees code
    /// between collections, and only a predecessor shows that.
    fn new(value: T, times: Times, calm_since: u64, predecessor: Option<u64>) -> Self {
        let is_in_doubt =
            predecessor.is_some_and(|last| times.sample.saturating_sub(last) < SETTLED);
        let sure_from = if is_in_doubt { times.now().saturating_add(1) } else { calm_since };
        Self { value, first: times.present, last: times.present, sure_from }
    }

    fn is_settled(&self) -> bool {
        self.last - self.first > SETTLED
    }

    fn is_due(&self, time: u64, calm_since: u64) -> bool {
        let is_trusted = self.is_settled() && self.last >= calm_since;
        time.saturating_sub(self.last) > if is_trusted { TRUST } else { 0 }
    }

    fn at(&mut self, time: u64) -> Option<&mut T> {
        (time >= self.sure_from).then_some(&mut self.value)
    }

    /// The last samples of a process are read after it has ended, when nothing can be checked.
    /// They get only what had lasted, or was seen in a JVM that had long freed nothing.
    fn after_the_end(&mut self, time: u64, calm_since: u64) -> Option<&mut T> {
        let was_calm = calm_since == 0 || time.saturating_sub(calm_since) > SETTLED;
        let has_stayed = self.last >= calm_since && (was_calm || self.is_settled());
        if time <= self.last || has_stayed { self.at(time) } else { None }
    }
}

#[derive(Clone, Copy, Default)]
struct Times {
    clock: Option<i32>,
    /// When the sample was taken, and when its unwinding began.
    sample: u64,
    present: u64,
}

impl Times {
    /// It never goes back.
    fn now(self) -> u64 {
        self.clock.and_then(clock::now).unwrap_or(0).max(self.sample).max(self.present)
    }
}

struct Code {
    blob: Arc<Blob>,
    /// By scope.
    frames: FxHashMap<u32, Box<[Frame]>>,
    /// No sample had shown it running when it was copied, so it may have been half written.
    is_draft: bool,
}

pub(super) struct Cache<M> {
    memory: M,
    pub layout: Layout,
    /// By their starts. They do not overlap.
    blobs: BTreeMap<u64, Checked<Code>>,
    methods: FxHashMap<u64, Checked<Method>>,
    times: Times,
    collections: Collections,
    /// When the collections were last counted for a sample's sake.
    counted: u64,
    swept: u64,
    /// At least the weight of all entries.
    pub bytes: usize,
}

impl<M: Memory> Cache<M> {
    pub fn new(memory: M, layout: Layout) -> Self {
        let (blobs, methods, times, collections) = Default::default();
        Self { memory, layout, blobs, methods, times, collections, counted: 0, swept: 0, bytes: 0 }
    }

    /// Takes a sample's time, and its clock if that can be read.
    pub fn set_time(&mut self, sample: u64, clock: Option<i32>) {
        if self.times.sample != sample {
            let times = Times { clock, sample, ..self.times };
            self.times = Times { present: times.now(), ..times };
        }
        let present = self.times.present;
        if sample > self.counted {
            self.counted = present;
            self.collections.update(&self.memory, &self.layout, || self.times.now());
        }
        if self.bytes > MAX_BYTES || present - self.swept > LIFE {
            self.swept = present;
            for life in [LIFE, SECOND, SECOND / 10, 0] {
                self.blobs.retain(|_, it| present - it.last < life);
                self.methods.retain(|_, it| present - it.last < life);
                let blobs = self.blobs.values().map(|it| it.value.weight());
                self.bytes = blobs.chain(self.methods.values().map(|it| it.value.weight())).sum();
                if self.bytes <= MAX_BYTES / 2 {
                    break;
                }
            }
        }
    }

    /// The blob whose code holds `pc`.
    pub fn blob(&mut self, pc: u64) -> Option<Arc<Blob>> {
        let Self { memory, layout, blobs, times, collections, .. } = self;
        let Times { sample: time, present, .. } = *times;
        let copy = |it: &mut Code| Arc::clone(&it.blob);
        layout.heap_of(pc)?;
        if let Some((&start, known)) = blobs.range_mut(..=pc).next_back()
            && known.value.blob.code.contains(&pc)
        {
            if !known.is_due(time, collections.calm_since) {
                return known.at(time).map(copy);
            }
            let whole = known.value.is_draft.then(|| Blob::read(memory, layout, start));
            if known.value.blob.is_present(memory, layout) {
                if let Some(blob) = whole {
                    known.value = Code::new(blob.filter(|it| it.end() == known.value.blob.end())?);
                }
                known.last = present;
                return known.at(time).map(copy);
            } else if has_ended(memory, layout) {
                return known.after_the_end(time, collections.calm_since).map(copy);
            }
        }
        let blob = Blob::read(memory, layout, Blob::find(memory, layout, pc)?)?;
        let blob = Some(blob).filter(|it| it.code.contains(&pc))?;
        collections.update(memory, layout, || times.now())?;
        let mut predecessor = None;
        while let Some((&start, old)) = blobs.range(..blob.end()).next_back()
            && old.value.blob.end() > blob.start
        {
            predecessor = predecessor.max(Some(old.last));
            blobs.remove(&start);
        }
        self.bytes += blob.weight();
        let entry = blobs.entry(blob.start);
        let mut new = Checked::new(Code::new(blob), *times, collections.calm_since, predecessor);
        new.value.is_draft = time < new.sure_from;
        entry.or_insert(new).at(time).map(copy)
    }

    pub fn method(&mut self, address: u64) -> Option<&mut Method> {
        let Self { memory, layout, methods, times, collections, .. } = self;
        let Times { sample: time, present, .. } = *times;
        let known = methods.get_mut(&address);
        if known.as_ref().is_none_or(|it| it.is_due(time, collections.calm_since)) {
            match (Method::read(memory, layout, address), known) {
                (Some(now), Some(known)) if now.is_same(&known.value) => known.last = present,
                (Some(now), known) => {
                    collections.update(memory, layout, || times.now())?;
                    self.bytes += now.weight();
                    let predecessor = known.map(|it| it.last);
                    let new = Checked::new(now, *times, collections.calm_since, predecessor);
                    methods.insert(address, new);
                }
                (None, _) if has_ended(memory, layout) => {
                    return methods.get_mut(&address)?.after_the_end(time, collections.calm_since);
                }
                (None, _) => return None,
            }
        }
        methods.get_mut(&address)?.at(time)
    }

    /// Adds the frames of a scope, innermost first, or none of them.
    pub fn add_scope(
        &mut self,
        (blob, compiled): (&Blob, &Compiled),
        scope: u32,
        frames: &mut Vec<Frame>,
    ) -> Option<()> {
        if let Some(known) = self.blobs.get(&blob.start)?.value.frames.get(&scope) {
            frames.extend_from_slice(known);
            return Some(());
        }
        let methods = blob.methods_in(compiled, scope, self.layout.stream_bias)?;
        let mut sure_from = 0;
        let frame = |(method, index)| {
            let frame = self.method(method)?.frame(Some(index));
            sure_from = sure_from.max(self.methods.get(&method)?.sure_from);
            Some(frame)
        };
        let new: Box<[Frame]> = methods.into_iter().map(frame).collect::<Option<_>>()?;
        frames.extend_from_slice(&new);
        self.bytes += weight_of(&new);
        let known = self.blobs.get_mut(&blob.start)?;
        // Another ring may yet bring an earlier sample.
        known.sure_from = known.sure_from.max(sure_from);
        known.value.frames.insert(scope, new);
        Some(())
    }
}

fn has_ended(memory: &impl Memory, layout: &Layout) -> bool {
    memory.word(layout.interpreter, 0).is_none()
}

impl Code {
    fn new(blob: Blob) -> Self {
        Self { blob: Arc::new(blob), frames: FxHashMap::default(), is_draft: false }
    }

    fn weight(&self) -> usize {
        self.blob.weight() + self.frames.values().map(|it| weight_of(it)).sum::<usize>()
    }
}

fn weight_of(frames: &[Frame]) -> usize {
    64 + 128 * frames.len()
}
