//! Mapping the rings.
//!
//! Each ring belongs to a dummy event of its own, which the real events write through. So rings
//! grow with CPUs and not with threads, and outlive any thread or CPU that they serve.

use std::io;
use std::sync::Arc;

use prec_kernel_abi::attr::{Attr, Flags};

use super::sizes::{default_size, share_of, size_for_bursts, tracking_size};
use crate::error::{Error, ErrorKind, Result};
use crate::event::{Event, open};
use crate::record::attributes;
use crate::record::drain::SampleRing;
use crate::record::options::Capture;
use crate::record::plan::Plan;
use crate::record::update::{Observer, Update};
use crate::sys::perf_event::{PerfEvent, Place, Subject};
use crate::sys::ring::{OverwriteRing, Ring, page_size};
use crate::sys::{host, limits};

/// A drain starts when this fraction of a ring is full; the rest covers its delay.
const WATERMARK_SHARE: usize = 8;
/// Larger batches would save no more CPU time, and leave less room.
const MAX_WATERMARK: usize = 1 << 20;
/// A stage leaves little to write, so most of its cost is that of waking up with cold caches.
const STAGED_WATERMARK: usize = 2 << 20;

/// Whose records a ring holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Producer {
    Cpu(u32),
    Thread(u32),
}

impl Producer {
    pub fn cpu(self) -> Option<u32> {
        if let Self::Cpu(cpu) = self { Some(cpu) } else { None }
    }

    fn place(self) -> Place<'static> {
        match self {
            Self::Cpu(cpu) => Place { subject: Subject::ThisThread, cpu: Some(cpu) },
            Self::Thread(tid) => Place { subject: Subject::Thread(tid), cpu: None },
        }
    }
}

#[derive(Debug)]
pub(super) struct MappedRing<R> {
    pub producer: Producer,
    pub owner: Arc<PerfEvent>,
    pub ring: R,
}

/// Makes rings of one size and kind.
#[derive(Clone, Copy, Debug)]
pub(super) struct RingMaker {
    pub sample_size: usize,
    pub tracking_size: usize,
    /// How far a sample ring may shrink.
    least_sample_size: usize,
    clock: Option<i32>,
    overwrite: bool,
    /// Each sample wakes its ring's thread.
    unbuffered: bool,
    has_stage: bool,
    /// What [`Capture::least_write`] comes to, for rings of this size.
    pub least_write: usize,
    /// A stage or a listener needs to hear of a mapping at once, while the file can still be opened.
    tracks_at_once: bool,
}

#[derive(Debug)]
pub(super) struct Rings {
    pub maker: RingMaker,
    pub samples: Vec<MappedRing<SampleRing>>,
    pub tracking: Vec<MappedRing<Ring>>,
}

impl Rings {
    /// Maps all rings, smaller than they should be if this user may not lock enough memory.
    pub fn map(
        capture: &Capture,
        plan: &Plan,
        sampled: &[Producer],
        tracked: &[Producer],
        observer: &mut Observer,
    ) -> Result<Self> {
        let largest_sample =
            plan.events().map(|event| attributes::sample_size(&event.attr)).max().unwrap_or(0);
        let smallest = (2 * largest_sample).next_power_of_two().max(page_size());
        if let Some(size) = capture.ring_size.filter(|&size| size < smallest) {
            return Err(Error::usage(format!(
                "a ring of {size} bytes is too small for samples of {largest_sample} bytes"
            ))
            .remedy(format!("use `-m {}` or more", smallest / page_size())));
        }
        let (memory, attrs) = (host::memory_kib() << 10, plan.events().map(|event| event.attr));
        let wanted = capture.ring_size.unwrap_or_else(|| {
            let share = share_of(memory, sampled.len());
            let usual = default_size(attrs, capture.overwrite, share);
            usual.max(size_for_bursts(plan, share)).max(smallest)
        });
        let maker = RingMaker {
            sample_size: wanted,
            tracking_size: (capture.tracking_ring_size)
                .unwrap_or_else(|| tracking_size(share_of(memory, tracked.len()))),
            least_sample_size: capture.ring_size.unwrap_or(smallest),
            clock: capture.clock,
            overwrite: capture.overwrite,
            unbuffered: capture.unbuffered
                || capture.stage.as_ref().is_some_and(|it| it.is_prompt()),
            has_stage: capture.stage.is_some(),
            least_write: 0,
            tracks_at_once: capture.unbuffered
                || capture.stage.is_some()
                || capture.side_band_listener.is_some(),
        };
        let mut rings = maker.map_shrinking(sampled, tracked)?;
        rings.maker.least_write = capture.least_write.min(rings.maker.sample_size / 4);
        let maker = rings.maker;
        let kib = maker.sample_size >> 10;
        if maker.sample_size < wanted {
            let notice = format!(
                "the locked-memory limit allows rings of {kib} KiB, not {} KiB; raise `ulimit -l` if samples are lost",
                wanted >> 10
            );
            observer(Update::Notice(&notice));
        }
        if maker.least_write < capture.least_write {
            let notice = format!("--mmap-flush is lowered to a quarter of a ring: {} KiB", kib / 4);
            observer(Update::Notice(&notice));
        }
        let detail = format!(
            "{} sample rings of {kib} KiB, {} side-band rings of {} KiB",
            rings.samples.len(),
            tracked.len(),
            maker.tracking_size >> 10
        );
        observer(Update::Detail(&detail));
        Ok(rings)
    }
}

/// The inner error is that of mapping, which a smaller size may avoid.
type Attempt<T> = Result<io::Result<T>>;

impl RingMaker {
    /// Halves the sizes until all these rings fit into the memory that this user may lock.
    pub fn map_shrinking(mut self, sampled: &[Producer], tracked: &[Producer]) -> Result<Rings> {
        loop {
            match self.map_all(sampled, tracked)? {
                Ok(rings) => return Ok(rings),
                Err(error) if !is_out_of_memory(&error) => {
                    return Err(Error::io("map a ring", error));
                }
                Err(_) => {}
            }
            let can_shrink_samples = self.sample_size > self.least_sample_size;
            let can_shrink_tracking = self.tracking_size > page_size().max(16 << 10);
            if can_shrink_tracking
                && (!can_shrink_samples || 2 * self.tracking_size >= self.sample_size)
            {
                self.tracking_size /= 2;
            } else if can_shrink_samples {
                self.sample_size /= 2;
            } else {
                return Err(no_memory(sampled.len(), self.sample_size));
            }
        }
    }

    fn map_all(self, sampled: &[Producer], tracked: &[Producer]) -> Attempt<Rings> {
        let mut rings = Rings { maker: self, samples: Vec::new(), tracking: Vec::new() };
        for &producer in sampled {
            match self.samples(producer)? {
                Ok(ring) => rings.samples.extend(ring),
                Err(error) => return Ok(Err(error)),
            }
        }
        for &producer in tracked {
            match self.tracking(producer)? {
                Ok(ring) => rings.tracking.extend(ring),
                Err(error) => return Ok(Err(error)),
            }
        }
        Ok(Ok(rings))
    }

    /// Gives `None` if the producer's thread has exited.
    fn samples(self, producer: Producer) -> Attempt<Option<MappedRing<SampleRing>>> {
        if self.overwrite {
            // Nobody drains it, so it should wake nobody more often than it must.
            self.map(
                producer,
                RingSize { bytes: self.sample_size, watermark: self.sample_size },
                Flags::WRITE_BACKWARD,
                |owner, size| OverwriteRing::map(owner, size).map(SampleRing::Overwriting),
            )
        } else {
            let mut size = RingSize::new(self.sample_size, self.unbuffered);
            if self.has_stage && !self.unbuffered && size.bytes >= 4 * STAGED_WATERMARK {
                size.watermark = STAGED_WATERMARK;
            }
            self.map(producer, size, Flags::empty(), |owner, size| {
                Ring::map(owner, size).map(SampleRing::Draining)
            })
        }
    }

    fn tracking(self, producer: Producer) -> Attempt<Option<MappedRing<Ring>>> {
        let sizes = RingSize::new(self.tracking_size, self.tracks_at_once);
        self.map(producer, sizes, Flags::empty(), Ring::map)
    }

    fn map<R>(
        self,
        producer: Producer,
        RingSize { bytes, watermark }: RingSize,
        flags: Flags,
        map: fn(&PerfEvent, usize) -> io::Result<R>,
    ) -> Attempt<Option<MappedRing<R>>> {
        let mut attr =
            Attr { wakeup_events: watermark as u32, ..attributes::ring_owner(self.clock) };
        attr.flags |= Flags::WATERMARK | flags;
        let event = Event { name: "a ring".to_owned(), attr, ..Event::default() };
        let Some(owner) = open::open(&event, &attr, producer.place(), None)? else {
            return Ok(Ok(None));
        };
        Ok(map(&owner, bytes)
            .map(|ring| Some(MappedRing { producer, owner: Arc::new(owner), ring })))
    }
}

struct RingSize {
    bytes: usize,
    /// The bytes after which the ring wakes its thread.
    watermark: usize,
}

impl RingSize {
    fn new(bytes: usize, wakes_at_once: bool) -> Self {
        let watermark = if wakes_at_once { 1 } else { MAX_WATERMARK.min(bytes / WATERMARK_SHARE) };
        Self { bytes, watermark }
    }
}

fn is_out_of_memory(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::EPERM | libc::ENOMEM))
}

fn no_memory(rings: usize, size: usize) -> Error {
    let limit = limits::locked_memory()
        .map_or("unlimited".to_owned(), |bytes| format!("{} KiB", bytes >> 10));
    let allowance = limits::kernel_setting("perf_event_mlock_kb").unwrap_or(0);
    let cause = format!(
        "cannot lock memory for {rings} rings of {} KiB: `ulimit -l` is {limit}, and kernel.perf_event_mlock_kb is {allowance}",
        size >> 10
    );
    Error::new(ErrorKind::Other, cause)
        .remedy("use a smaller -m, raise one of those limits, or end this user's other recordings")
}
