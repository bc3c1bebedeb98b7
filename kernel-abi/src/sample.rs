//! Sample records, and the identity fields that trail the kernel's other records.

use zerocopy::little_endian::U64;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use crate::attr::{Attr, BranchSampleType, ReadFormat, SampleType};
pub use crate::stack_end::StackEnd;
use crate::{Cursor, Truncated, Words};

/// `PERF_CONTEXT_*`: call chain entries that say whose frames follow.
pub mod context {
    pub const HV: u64 = -32i64 as u64;
    pub const KERNEL: u64 = -128i64 as u64;
    pub const USER: u64 = -512i64 as u64;
    /// A cookie follows, and the user frames come in a later record that has it too.
    pub const USER_DEFERRED: u64 = -640i64 as u64;
    pub const GUEST: u64 = -2048i64 as u64;
    pub const GUEST_KERNEL: u64 = -2176i64 as u64;
    pub const GUEST_USER: u64 = -2560i64 as u64;
    /// Every entry from this value up is a marker.
    pub const MAX: u64 = -4095i64 as u64;
}

/// Who, when and where: `struct sample_id`. A field that was not recorded is zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SampleId {
    pub pid: i32,
    pub tid: i32,
    pub time: u64,
    pub id: u64,
    pub stream_id: u64,
    pub cpu: u32,
}

impl SampleId {
    /// The fields that are repeated at the end of other records.
    pub const FIELDS: SampleType = SampleType::TID
        .union(SampleType::TIME)
        .union(SampleType::ID)
        .union(SampleType::STREAM_ID)
        .union(SampleType::CPU)
        .union(SampleType::IDENTIFIER);

    pub fn trailer_size(sample_type: SampleType) -> usize {
        8 * (sample_type & Self::FIELDS).bits().count_ones() as usize
    }

    /// Reads the trailer at the end of a record's body.
    pub fn from_trailer(body: &[u8], sample_type: SampleType) -> Result<Self, Truncated> {
        let start = body.len().checked_sub(Self::trailer_size(sample_type)).ok_or(Truncated)?;
        let mut cursor = Cursor::new(&body[start..]);
        let mut this = Self::default();
        this.read_task_and_time(&mut cursor, sample_type)?;
        this.read_ids_and_cpu(&mut cursor, sample_type)?;
        this.id = cursor.read_if(sample_type.contains(SampleType::IDENTIFIER))?.unwrap_or(this.id);
        Ok(this)
    }

    /// Reads the same fields from the front of a sample's body.
    #[inline]
    pub fn from_sample(body: &[u8], sample_type: SampleType) -> Result<Self, Truncated> {
        let mut sample = Sample::default();
        sample.read_fixed_fields(&mut Cursor::new(body), sample_type)?;
        Ok(sample.identity)
    }

    pub fn encode_trailer(&self, sample_type: SampleType, out: &mut Vec<u8>) {
        let task = u64::from(self.pid as u32) | u64::from(self.tid as u32) << 32;
        for (field, value) in [
            (SampleType::TID, task),
            (SampleType::TIME, self.time),
            (SampleType::ID, self.id),
            (SampleType::STREAM_ID, self.stream_id),
            (SampleType::CPU, self.cpu.into()),
            (SampleType::IDENTIFIER, self.id),
        ] {
            if sample_type.contains(field) {
                out.extend_from_slice(value.as_bytes());
            }
        }
    }

    #[inline]
    fn read_task_and_time(
        &mut self,
        cursor: &mut Cursor,
        has: SampleType,
    ) -> Result<(), Truncated> {
        [self.pid, self.tid] = cursor.read_if(has.contains(SampleType::TID))?.unwrap_or_default();
        self.time = cursor.read_if(has.contains(SampleType::TIME))?.unwrap_or(0);
        Ok(())
    }

    #[inline]
    fn read_ids_and_cpu(&mut self, cursor: &mut Cursor, has: SampleType) -> Result<(), Truncated> {
        self.id = cursor.read_if(has.contains(SampleType::ID))?.unwrap_or(self.id);
        self.stream_id = cursor.read_if(has.contains(SampleType::STREAM_ID))?.unwrap_or(0);
        [self.cpu, _] = cursor.read_if(has.contains(SampleType::CPU))?.unwrap_or_default();
        Ok(())
    }
}

/// One counter's part of a read. A field that was not asked for is zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Count {
    pub value: u64,
    pub id: u64,
    pub lost: u64,
}

/// `struct read_format`: what `read` on an event gives, and `PERF_SAMPLE_READ` holds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reading<'a> {
    pub time_enabled: u64,
    pub time_running: u64,
    format: ReadFormat,
    single: Option<Count>,
    members: Words<'a>,
}

impl<'a> Reading<'a> {
    pub fn decode(cursor: &mut Cursor<'a>, format: ReadFormat) -> Result<Self, Truncated> {
        // The value, or the number of a group's members.
        let first: u64 = cursor.read()?;
        let mut optional = |field| Ok(cursor.read_if(format.contains(field))?.unwrap_or(0u64));
        let time_enabled = optional(ReadFormat::TOTAL_TIME_ENABLED)?;
        let time_running = optional(ReadFormat::TOTAL_TIME_RUNNING)?;
        let mut this = Self { time_enabled, time_running, format, ..Self::default() };
        if format.contains(ReadFormat::GROUP) {
            this.members = cursor.words(first.saturating_mul(this.member_words() as u64))?;
        } else {
            let (id, lost) = (optional(ReadFormat::ID)?, optional(ReadFormat::LOST)?);
            this.single = Some(Count { value: first, id, lost });
        }
        Ok(this)
    }

    /// The event's count, or those of its whole group with the leader first.
    pub fn counts(&self) -> impl Iterator<Item = Count> + use<'a> {
        let format = self.format;
        let members = self.members.chunks_exact(self.member_words()).map(move |words| Count {
            value: words[0].get(),
            id: if format.contains(ReadFormat::ID) { words[1].get() } else { 0 },
            lost: if format.contains(ReadFormat::LOST) { words[words.len() - 1].get() } else { 0 },
        });
        self.single.into_iter().chain(members)
    }

    fn member_words(&self) -> usize {
        1 + (self.format & (ReadFormat::ID | ReadFormat::LOST)).bits().count_ones() as usize
    }
}

/// `struct perf_branch_entry`.
#[derive(Clone, Copy, Debug, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub struct Branch {
    pub from: U64,
    pub to: U64,
    pub flags: U64,
}

/// Register values, in the order of the bits set in the attribute's mask.
#[derive(Clone, Copy, Debug, Default)]
pub struct Registers<'a> {
    /// 0 if there are none (a kernel thread has no user registers), 1 for 32 bits, 2 for 64.
    pub abi: u64,
    pub values: Words<'a>,
}

impl<'a> Registers<'a> {
    fn decode(cursor: &mut Cursor<'a>, mask: u64) -> Result<Self, Truncated> {
        let abi = cursor.read()?;
        let count = if abi == 0 { 0 } else { mask.count_ones() };
        Ok(Self { abi, values: cursor.words(count.into())? })
    }
}

/// A `PERF_RECORD_SAMPLE`, borrowing its arrays. A field that was not recorded is zero or empty.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sample<'a> {
    pub identity: SampleId,
    pub ip: u64,
    pub addr: u64,
    /// The attribute's fixed period if the sample has none of its own.
    pub period: u64,
    pub reading: Reading<'a>,
    pub callchain: Words<'a>,
    pub raw: &'a [u8],
    pub branches: &'a [Branch],
    pub user_registers: Registers<'a>,
    /// The part of the stack copy that the kernel could fill.
    pub user_stack: &'a [u8],
    pub weight: u64,
    pub data_src: u64,
    pub transaction: u64,
    pub intr_registers: Registers<'a>,
    pub phys_addr: u64,
    pub cgroup: u64,
    pub data_page_size: u64,
    pub code_page_size: u64,
    pub places: Places,
}

/// Where some of a sample's fields start in its body, or would.
#[derive(Clone, Copy, Debug, Default)]
pub struct Places {
    pub callchain: usize,
    pub user_registers: usize,
    pub user_stack: usize,
    pub after_user_stack: usize,
}

const UP_TO_RAW: SampleType = SampleId::FIELDS
    .union(SampleType::IP)
    .union(SampleType::ADDR)
    .union(SampleType::PERIOD)
    .union(SampleType::READ)
    .union(SampleType::CALLCHAIN)
    .union(SampleType::RAW);

impl<'a> Sample<'a> {
    #[inline]
    pub fn decode(body: &'a [u8], attr: &Attr) -> Result<Self, Truncated> {
        let has = |field| attr.sample_type.intersects(field);
        let cursor = &mut Cursor::new(body);
        let mut this = Self::default();
        this.read_fixed_fields(cursor, attr.sample_type)?;
        this.period = cursor.read_if(has(SampleType::PERIOD))?.unwrap_or(attr.sample_period);
        if has(SampleType::READ) {
            this.reading = Reading::decode(cursor, attr.read_format)?;
        }
        this.places.callchain = body.len() - cursor.rest().len();
        if let Some(count) = cursor.read_if(has(SampleType::CALLCHAIN))? {
            this.callchain = cursor.words(count)?;
        }
        if let Some(size) = cursor.read_if::<u32>(has(SampleType::RAW))? {
            this.raw = cursor.bytes(size.into())?;
        }
        // Most samples end here.
        if attr.sample_type.difference(UP_TO_RAW).is_empty() {
            let (places, end) = (&mut this.places, body.len() - cursor.rest().len());
            (places.user_registers, places.user_stack, places.after_user_stack) = (end, end, end);
            return Ok(this);
        }
        if has(SampleType::BRANCH_STACK) {
            this.branches = decode_branches(cursor, attr.branch_sample_type)?;
        }
        this.places.user_registers = body.len() - cursor.rest().len();
        if has(SampleType::REGS_USER) {
            this.user_registers = Registers::decode(cursor, attr.sample_regs_user)?;
        }
        this.places.user_stack = body.len() - cursor.rest().len();
        if let Some(size @ 1..) = cursor.read_if::<u64>(has(SampleType::STACK_USER))? {
            let copy = cursor.bytes(size)?;
            this.user_stack = Cursor::new(copy).bytes(cursor.read()?)?;
        }
        this.places.after_user_stack = body.len() - cursor.rest().len();
        for (field, value) in [
            (SampleType::WEIGHT | SampleType::WEIGHT_STRUCT, &mut this.weight),
            (SampleType::DATA_SRC, &mut this.data_src),
            (SampleType::TRANSACTION, &mut this.transaction),
        ] {
            *value = cursor.read_if(has(field))?.unwrap_or(0);
        }
        if has(SampleType::REGS_INTR) {
            this.intr_registers = Registers::decode(cursor, attr.sample_regs_intr)?;
        }
        for (field, value) in [
            (SampleType::PHYS_ADDR, &mut this.phys_addr),
            (SampleType::CGROUP, &mut this.cgroup),
            (SampleType::DATA_PAGE_SIZE, &mut this.data_page_size),
            (SampleType::CODE_PAGE_SIZE, &mut this.code_page_size),
        ] {
            *value = cursor.read_if(has(field))?.unwrap_or(0);
        }
        Ok(this)
    }

    #[inline]
    fn read_fixed_fields(&mut self, cursor: &mut Cursor, has: SampleType) -> Result<(), Truncated> {
        self.identity.id = cursor.read_if(has.contains(SampleType::IDENTIFIER))?.unwrap_or(0);
        self.ip = cursor.read_if(has.contains(SampleType::IP))?.unwrap_or(0);
        self.identity.read_task_and_time(cursor, has)?;
        self.addr = cursor.read_if(has.contains(SampleType::ADDR))?.unwrap_or(0);
        self.identity.read_ids_and_cpu(cursor, has)
    }
}

fn decode_branches<'a>(
    cursor: &mut Cursor<'a>,
    has: BranchSampleType,
) -> Result<&'a [Branch], Truncated> {
    let count: u64 = cursor.read()?;
    cursor.read_if::<u64>(has.contains(BranchSampleType::HW_INDEX))?;
    let entries = cursor.bytes(count.saturating_mul(size_of::<Branch>() as u64))?;
    if has.contains(BranchSampleType::COUNTERS) {
        cursor.words(count)?;
    }
    FromBytes::ref_from_bytes(entries).map_err(|_| Truncated)
}
