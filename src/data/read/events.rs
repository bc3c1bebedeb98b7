//! A recording's events, and which of them a record belongs to.

use std::ops::Deref;

use prec_kernel_abi::attr::{Flags, SampleType};
use prec_kernel_abi::feature::EventDesc;
use prec_kernel_abi::record::{Record, record_type};
use prec_kernel_abi::sample::SampleId;
use rustc_hash::FxHashMap;

const QUICK_IDS: usize = 256;

/// The events, in the recording's order. There is at least one.
#[derive(Debug)]
pub(crate) struct Events {
    list: Vec<EventDesc>,
    by_id: FxHashMap<u64, usize>,
    /// An id and its event, by the id's low bits. The kernel numbers events in a row, so few clash.
    by_low_bits: Box<[(u64, usize); QUICK_IDS]>,
    /// Where records have their id, if that is needed to tell events apart.
    id_position: Option<IdPosition>,
}

#[derive(Clone, Copy, Debug)]
struct IdPosition {
    from_sample_start: usize,
    from_trailer_end: usize,
}

impl IdPosition {
    fn of(fields: SampleType) -> Option<Self> {
        let size = |of: SampleType| 8 * (fields & of).bits().count_ones() as usize;
        if fields.contains(SampleType::IDENTIFIER) {
            return Some(Self { from_sample_start: 0, from_trailer_end: 8 });
        }
        fields.contains(SampleType::ID).then(|| Self {
            from_sample_start: size(
                SampleType::IP | SampleType::TID | SampleType::TIME | SampleType::ADDR,
            ),
            from_trailer_end: size(SampleType::ID | SampleType::STREAM_ID | SampleType::CPU),
        })
    }
}

impl Deref for Events {
    type Target = [EventDesc];

    fn deref(&self) -> &[EventDesc] {
        &self.list
    }
}

impl Events {
    pub fn new(list: Vec<EventDesc>) -> Option<Self> {
        let id_position = IdPosition::of(list.first()?.attr.sample_type).filter(|_| list.len() > 1);
        let ids = list
            .iter()
            .enumerate()
            .flat_map(|(index, event)| event.ids.iter().map(move |&id| (id, index)));
        let by_id: FxHashMap<_, _> = ids.collect();
        // No id has the low bits of an empty place.
        let mut by_low_bits = Box::new(std::array::from_fn(|place| (place as u64 + 1, 0)));
        by_id.iter().for_each(|(&id, &event)| by_low_bits[id as usize % QUICK_IDS] = (id, event));
        Some(Self { by_id, by_low_bits, id_position, list })
    }

    /// Takes the ids of an event on a CPU that came online.
    pub fn add_ids(&mut self, event: usize, ids: &[u64]) {
        self.by_id.extend(ids.iter().map(|&id| (id, event)));
    }

    /// The index of the event with this id. Made-up records have id 0, and belong to the first.
    #[inline]
    pub fn index_of_id(&self, id: u64) -> Option<usize> {
        match self.by_low_bits[id as usize % QUICK_IDS] {
            (known, event) if known == id => Some(event),
            _ => self.by_id.get(&id).copied().or((id == 0 || self.list.len() == 1).then_some(0)),
        }
    }

    /// The index of the event that wrote a record. None for an unlisted id, or a record that
    /// does not come from the kernel.
    #[inline]
    pub fn index_of(&self, record: Record) -> Option<usize> {
        let body = record.body();
        let start = match (record.header.record_type, self.id_position) {
            (record_type::SAMPLE, Some(position)) => position.from_sample_start,
            (record_type::HEADER_ATTR.., _) => return None,
            (_, Some(position)) if self.have_trailers() => {
                body.len().checked_sub(position.from_trailer_end)?
            }
            _ => return Some(0),
        };
        self.index_of_id(u64::from_le_bytes(*body.get(start..)?.first_chunk()?))
    }

    /// Who wrote a record of any type, when and where. What it does not say is zero.
    #[inline]
    pub fn identity(&self, record: Record) -> SampleId {
        self.identity_in(record, self.index_of(record))
    }

    /// [`Self::identity`], for a caller that has [`Self::index_of`] at hand.
    #[inline]
    pub fn identity_in(&self, record: Record, event: Option<usize>) -> SampleId {
        let fields = self.list[event.unwrap_or(0)].attr.sample_type;
        match record.header.record_type {
            record_type::SAMPLE => SampleId::from_sample(record.body(), fields).unwrap_or_default(),
            ..record_type::HEADER_ATTR if self.have_trailers() => {
                SampleId::from_trailer(record.body(), fields).unwrap_or_default()
            }
            _ => SampleId::default(),
        }
    }

    /// Whether an event is only there to carry side-band records. Reports leave it out.
    pub fn is_tracking(&self, index: usize) -> bool {
        let attr = &self.list[index].attr;
        self.list.len() > 1
            && attr.is_dummy()
            && attr.flags.intersects(Flags::MMAP | Flags::COMM | Flags::TASK)
    }

    /// Whether records other than samples end with a [`SampleId`].
    #[inline]
    pub fn have_trailers(&self) -> bool {
        self.list[0].attr.flags.contains(Flags::SAMPLE_ID_ALL)
    }
}
