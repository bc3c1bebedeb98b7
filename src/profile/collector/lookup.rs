//! Numbering one thread's distinct stacks, with as few lookups of addresses as can be.

use prec_kernel_abi::attr::SampleType;
use prec_kernel_abi::sample::Branch;
use rustc_hash::FxHashMap;
use zerocopy::IntoBytes;

use super::labeller::Tag;
use crate::process::Name;
use crate::profile::interner::Interner;
use crate::profile::label::Labels;
use crate::profile::locations::Locations;
use crate::profile::retention::Retention;
use crate::sample::{Address, Machine, Memo, Mode, Sample};

/// Longer chains are not cached, which bounds the cache's size.
const MAX_CACHED_CHAIN: usize = 160;

/// Where a stack was sampled, with its thread's name as the recording has it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::profile) struct RawOrigin {
    pub event: usize,
    pub pid: i32,
    pub tid: i32,
    pub cpu: Option<u32>,
    pub thread_name: Name,
    pub labels: Labels,
    pub branch_flags: u32,
}

/// All that a sample's stack depends on, besides its call chain.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Head {
    ip: u64,
    /// Since when its thread has had its name and mappings.
    since: u64,
    pid_and_tid: u64,
    event_and_mode: u64,
    tag_and_cpu: u64,
}

/// A sample that was seen lately. One with the same bytes needs no lookup of its addresses.
#[derive(Default)]
struct Recent {
    head: Option<Head>,
    chain: Vec<u8>,
    index: u32,
}

/// The last stack that was looked up. The next one mostly has the same outer callers.
#[derive(Default)]
struct Previous {
    /// The versions of its address spaces, and its mode; `None` if its answers held only then.
    context: Option<(u64, u64, Mode)>,
    addresses: Vec<Address>,
    locations: Vec<u32>,
    /// Making one clones a name that all threads share, which makes them wait for each other.
    origin: Option<(RawOrigin, u32)>,
}

pub(in crate::profile) struct Stacks<'m> {
    retention: &'m Retention,
    recent: Memo<Recent>,
    previous: Previous,
    incoming: Vec<Address>,
    key: Vec<u32>,
    /// That of the sample that comes next.
    pub tag: Tag,
    pub locations: Locations<'m>,
    pub origins: Interner<RawOrigin>,
    /// By the numbers of a stack's locations, and then that of its origin.
    pub indices: FxHashMap<Box<[u32]>, u32>,
}

impl<'m> Stacks<'m> {
    pub fn new(retention: &'m Retention, machine: &'m Machine) -> Self {
        let (previous, incoming, key, tag, origins, indices) = Default::default();
        let (recent, locations) = (Memo::new(12), Locations::new(machine));
        Self { retention, recent, previous, incoming, key, tag, locations, origins, indices }
    }

    pub fn free_caches(&mut self) {
        self.recent.clear();
        self.locations.free_cache();
    }

    /// A new stack gets the next free index. `event` is the one that the sample counts for.
    #[inline]
    pub fn index_of(&mut self, sample: &Sample<'_, 'm>, event: usize) -> u32 {
        // Beside unwinding, a lookup costs too little for `recent` to pay.
        if sample.is_unwound || sample.chain.len() > MAX_CACHED_CHAIN || !sample.is_all_in_chain() {
            return self.look_up(sample, event);
        }
        let (identity, chain) = (&sample.fields.identity, sample.chain.as_bytes());
        let head = Head {
            ip: sample.fields.ip,
            since: sample.task.during.first,
            pid_and_tid: u64::from(identity.pid as u32) << 32 | u64::from(identity.tid as u32),
            event_and_mode: (event as u64) << 8 | sample.mode as u64,
            tag_and_cpu: u64::from(self.tag.number) << 32
                | u64::from(self.cpu_of(sample).unwrap_or(0)),
        };
        let recent = self.recent.slot((head, chain));
        if recent.head == Some(head) && recent.chain == chain {
            return recent.index;
        }
        let fleeting_answers = self.locations.fleeting_answers;
        let index = self.look_up(sample, event);
        if self.locations.fleeting_answers == fleeting_answers {
            let recent = self.recent.slot_to_fill((head, chain));
            (recent.head, recent.index) = (Some(head), index);
            recent.chain.clear();
            recent.chain.reserve_exact(chain.len());
            recent.chain.extend_from_slice(chain);
        }
        index
    }

    #[inline]
    fn cpu_of(&self, sample: &Sample) -> Option<u32> {
        let is_known = sample.attr.sample_type.contains(SampleType::CPU);
        (self.retention.by_cpu && is_known).then_some(sample.fields.identity.cpu)
    }

    fn look_up(&mut self, sample: &Sample<'_, 'm>, event: usize) -> u32 {
        let (cpu, &Sample { task, fields, .. }) = (self.cpu_of(sample), sample);
        let Previous { context, addresses, locations, origin } = &mut self.previous;
        let incoming = &mut self.incoming;
        self.locations.symbols.stack(sample, incoming);
        let own_context = Some((task.user.version(), task.kernel.version(), sample.mode));
        let pairs = incoming.iter().rev().zip(addresses.iter().rev());
        let shared = pairs.take_while(|(own, old)| own == old && *context == own_context).count();
        let fleeting_answers = self.locations.fleeting_answers;
        self.key.clear();
        for (depth, &address) in incoming[..incoming.len() - shared].iter().enumerate() {
            self.key.push(self.locations.id(address, depth > 0, sample));
        }
        self.key.extend_from_slice(&locations[locations.len() - shared..]);
        *context = own_context.filter(|_| self.locations.fleeting_answers == fleeting_answers);
        std::mem::swap(addresses, incoming);
        locations.clone_from(&self.key);
        let pid = if self.retention.by_process { fields.identity.pid } else { 0 };
        let tid = if self.retention.by_thread { fields.identity.tid } else { 0 };
        origin.take_if(|(it, _)| {
            (it.event, it.pid, it.tid, it.cpu) != (event, pid, tid, cpu)
                || it.thread_name != task.name
                || it.labels != self.tag.labels
        });
        let (_, origin) = origin.get_or_insert_with(|| {
            let origin = RawOrigin {
                event,
                pid,
                tid,
                cpu,
                thread_name: task.name.clone(),
                labels: self.tag.labels.clone(),
                branch_flags: 0,
            };
            (origin.clone(), self.origins.id(origin))
        });
        self.key.push(*origin);
        self.index_of_key()
    }

    /// A branch is a stack of its source and its target.
    pub fn index_of_branch(&mut self, branch: &Branch, sample: &Sample<'_, 'm>) -> u32 {
        self.key.clear();
        for end in [branch.from.get(), branch.to.get()] {
            let frame = sample.frame_anywhere(end);
            let is_low = frame.mapping().is_none() && end >> 63 == 0;
            let address = if is_low { Address::exact(end, Mode::User) } else { frame.address() };
            self.key.push(self.locations.id(address, false, sample));
        }
        let identity = &sample.fields.identity;
        let origin = RawOrigin {
            event: sample.event,
            pid: if self.retention.by_process { identity.pid } else { 0 },
            tid: if self.retention.by_thread { identity.tid } else { 0 },
            cpu: self.cpu_of(sample),
            thread_name: sample.task.name.clone(),
            labels: Labels::default(),
            branch_flags: branch.flags.get() as u32 & 0xf_ffff,
        };
        self.key.push(self.origins.id(origin));
        self.index_of_key()
    }

    #[inline]
    fn index_of_key(&mut self) -> u32 {
        self.indices.get(&self.key[..]).copied().unwrap_or_else(|| {
            let index = self.indices.len() as u32;
            self.indices.insert(self.key[..].into(), index);
            index
        })
    }
}
