//! The framing that every record shares.

use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::Cursor;

/// `PERF_RECORD_*`. The kernel writes types below 64; the rest exist only in files.
pub mod record_type {
    pub const MMAP: u32 = 1;
    pub const LOST: u32 = 2;
    pub const COMM: u32 = 3;
    pub const EXIT: u32 = 4;
    pub const THROTTLE: u32 = 5;
    pub const UNTHROTTLE: u32 = 6;
    pub const FORK: u32 = 7;
    pub const READ: u32 = 8;
    pub const SAMPLE: u32 = 9;
    pub const MMAP2: u32 = 10;
    pub const AUX: u32 = 11;
    pub const ITRACE_START: u32 = 12;
    pub const LOST_SAMPLES: u32 = 13;
    pub const SWITCH: u32 = 14;
    pub const SWITCH_CPU_WIDE: u32 = 15;
    pub const NAMESPACES: u32 = 16;
    pub const KSYMBOL: u32 = 17;
    pub const BPF_EVENT: u32 = 18;
    pub const CGROUP: u32 = 19;
    pub const TEXT_POKE: u32 = 20;
    pub const AUX_OUTPUT_HW_ID: u32 = 21;
    pub const CALLCHAIN_DEFERRED: u32 = 22;

    pub const HEADER_ATTR: u32 = 64;
    /// The retired `HEADER_EVENT_TYPE`, which readers skip.
    pub const PADDING: u32 = 65;
    pub const HEADER_TRACING_DATA: u32 = 66;
    pub const HEADER_BUILD_ID: u32 = 67;
    pub const FINISHED_ROUND: u32 = 68;
    pub const ID_INDEX: u32 = 69;
    pub const AUXTRACE_INFO: u32 = 70;
    pub const AUXTRACE: u32 = 71;
    pub const AUXTRACE_ERROR: u32 = 72;
    pub const THREAD_MAP: u32 = 73;
    pub const CPU_MAP: u32 = 74;
    pub const STAT_CONFIG: u32 = 75;
    pub const STAT: u32 = 76;
    pub const STAT_ROUND: u32 = 77;
    pub const EVENT_UPDATE: u32 = 78;
    pub const TIME_CONV: u32 = 79;
    pub const HEADER_FEATURE: u32 = 80;
    pub const COMPRESSED: u32 = 81;
    pub const FINISHED_INIT: u32 = 82;
    pub const COMPRESSED2: u32 = 83;
}

/// The first word of an `EVENT_UPDATE` that goes on with an id and that event's name.
pub const EVENT_UPDATE_NAME: u64 = 2;

/// `PERF_RECORD_MISC_*`. The high bits mean different things for different types.
pub mod misc {
    pub const CPUMODE_MASK: u16 = 7;
    pub const KERNEL: u16 = 1;
    pub const USER: u16 = 2;
    pub const HYPERVISOR: u16 = 3;
    pub const GUEST_KERNEL: u16 = 4;
    pub const GUEST_USER: u16 = 5;
    pub const MMAP_DATA: u16 = 1 << 13;
    pub const COMM_EXEC: u16 = 1 << 13;
    /// A fork made up for a running process: its mappings follow and are not the parent's.
    pub const FORK_EXEC: u16 = 1 << 13;
    pub const SWITCH_OUT: u16 = 1 << 13;
    pub const SWITCH_OUT_PREEMPT: u16 = 1 << 14;
    pub const EXACT_IP: u16 = 1 << 14;
    pub const MMAP_BUILD_ID: u16 = 1 << 14;
}

/// `struct perf_event_header`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Header {
    pub record_type: u32,
    pub misc: u16,
    /// The size of the record, this header included.
    pub size: u16,
}

impl Header {
    pub const SIZE: usize = size_of::<Self>();
    /// The most bytes that can follow a header.
    pub const MAX_BODY: usize = u16::MAX as usize - Self::SIZE;
}

/// One whole record.
#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    pub header: Header,
    bytes: &'a [u8],
}

impl<'a> Record<'a> {
    /// A record that means nothing.
    pub const PADDING: Self = Self {
        header: Header { record_type: record_type::PADDING, misc: 0, size: Header::SIZE as u16 },
        bytes: &[record_type::PADDING as u8, 0, 0, 0, 0, 0, Header::SIZE as u8, 0],
    };

    /// The record at the front of `bytes`, if all of it is there.
    #[inline]
    pub fn first_in(bytes: &'a [u8]) -> Option<Self> {
        let header: Header = Cursor::new(bytes).read().ok()?;
        let bytes = bytes.get(..usize::from(header.size))?;
        (bytes.len() >= Header::SIZE).then_some(Self { header, bytes })
    }

    /// The size of the record at the front of `bytes`, if at least its header is there.
    pub fn size_in(bytes: &[u8]) -> Option<usize> {
        Cursor::new(bytes).read::<Header>().ok().map(|header| header.size.into())
    }

    /// The header and the body.
    #[inline]
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    #[inline]
    pub fn body(&self) -> &'a [u8] {
        &self.bytes[Header::SIZE..]
    }
}

/// The whole records at the front of a byte slice.
#[derive(Clone, Debug)]
pub struct Records<'a>(&'a [u8]);

impl<'a> Records<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// What follows the records given so far. After the last one, this is a torn or damaged tail.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.0
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = Record<'a>;

    #[inline]
    fn next(&mut self) -> Option<Record<'a>> {
        let record = Record::first_in(self.0)?;
        self.0 = &self.0[record.bytes.len()..];
        Some(record)
    }
}

/// Appends a record whose body `write_body` appends.
///
/// # Panics
/// If the body is longer than [`Header::MAX_BODY`].
pub fn encode(
    record_type: u32,
    misc: u16,
    out: &mut Vec<u8>,
    write_body: impl FnOnce(&mut Vec<u8>),
) {
    let start = out.len();
    out.resize(start + Header::SIZE, 0);
    write_body(out);
    let size = u16::try_from(out.len() - start).expect("callers bound a record's body");
    out[start..][..Header::SIZE].copy_from_slice(Header { record_type, misc, size }.as_bytes());
}
