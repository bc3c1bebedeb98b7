//! `struct perf_event_attr` and the bit sets in it.

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

/// Declares a 64-bit set that keeps unknown bits, so that newer kernels' values survive a copy.
macro_rules! bit_set {
    ($(#[$doc:meta])* $name:ident { $($flag:ident = $bit:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
        #[repr(transparent)]
        pub struct $name(u64);

        bitflags::bitflags! {
            impl $name: u64 {
                $(const $flag = 1 << $bit;)*
                const _ = !0;
            }
        }
    };
}

bit_set! {
    /// `PERF_SAMPLE_*`: the fields of a sample.
    SampleType {
        IP = 0, TID = 1, TIME = 2, ADDR = 3, READ = 4, CALLCHAIN = 5, ID = 6, CPU = 7,
        PERIOD = 8, STREAM_ID = 9, RAW = 10, BRANCH_STACK = 11, REGS_USER = 12, STACK_USER = 13,
        WEIGHT = 14, DATA_SRC = 15, IDENTIFIER = 16, TRANSACTION = 17, REGS_INTR = 18,
        PHYS_ADDR = 19, AUX = 20, CGROUP = 21, DATA_PAGE_SIZE = 22, CODE_PAGE_SIZE = 23,
        WEIGHT_STRUCT = 24,
    }
}

bit_set! {
    /// `PERF_FORMAT_*`: the fields that reading a counter gives.
    ReadFormat {
        TOTAL_TIME_ENABLED = 0, TOTAL_TIME_RUNNING = 1, ID = 2, GROUP = 3, LOST = 4,
    }
}

bit_set! {
    /// `PERF_SAMPLE_BRANCH_*`: which branches a branch stack holds.
    BranchSampleType {
        USER = 0, KERNEL = 1, HV = 2, ANY = 3, ANY_CALL = 4, ANY_RETURN = 5, IND_CALL = 6,
        ABORT_TX = 7, IN_TX = 8, NO_TX = 9, COND = 10, CALL_STACK = 11, IND_JUMP = 12, CALL = 13,
        NO_FLAGS = 14, NO_CYCLES = 15, TYPE_SAVE = 16, HW_INDEX = 17, PRIV_SAVE = 18,
        COUNTERS = 19,
    }
}

bit_set! {
    /// The bit fields of an attribute. Bits 15 and 16 are [`Attr::precise_ip`].
    Flags {
        DISABLED = 0, INHERIT = 1, PINNED = 2, EXCLUSIVE = 3, EXCLUDE_USER = 4,
        EXCLUDE_KERNEL = 5, EXCLUDE_HV = 6, EXCLUDE_IDLE = 7, MMAP = 8, COMM = 9, FREQ = 10,
        INHERIT_STAT = 11, ENABLE_ON_EXEC = 12, TASK = 13, WATERMARK = 14, MMAP_DATA = 17,
        SAMPLE_ID_ALL = 18, EXCLUDE_HOST = 19, EXCLUDE_GUEST = 20, EXCLUDE_CALLCHAIN_KERNEL = 21,
        EXCLUDE_CALLCHAIN_USER = 22, MMAP2 = 23, COMM_EXEC = 24, USE_CLOCKID = 25,
        CONTEXT_SWITCH = 26, WRITE_BACKWARD = 27, NAMESPACES = 28, KSYMBOL = 29, BPF_EVENT = 30,
        AUX_OUTPUT = 31, CGROUP = 32, TEXT_POKE = 33, BUILD_ID = 34, INHERIT_THREAD = 35,
        REMOVE_ON_EXEC = 36, SIGTRAP = 37, DEFER_CALLCHAIN = 38, DEFER_OUTPUT = 39,
    }
}

/// `PERF_TYPE_*`. Other PMUs get their number from sysfs.
pub mod event_type {
    pub const HARDWARE: u32 = 0;
    pub const SOFTWARE: u32 = 1;
    pub const TRACEPOINT: u32 = 2;
    pub const HW_CACHE: u32 = 3;
    pub const RAW: u32 = 4;
    pub const BREAKPOINT: u32 = 5;
}

/// The values of `config` that need treatment of their own.
pub mod config {
    pub const HW_CPU_CYCLES: u64 = 0;
    pub const SW_CPU_CLOCK: u64 = 0;
    pub const SW_TASK_CLOCK: u64 = 1;
    pub const SW_CONTEXT_SWITCHES: u64 = 3;
    pub const SW_CPU_MIGRATIONS: u64 = 4;
    pub const SW_DUMMY: u64 = 9;
}

/// `struct perf_event_attr`. A union has the name of its first member.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Attr {
    pub event_type: u32,
    pub size: u32,
    pub config: u64,
    /// A frequency in hertz if [`Flags::FREQ`] is set.
    pub sample_period: u64,
    pub sample_type: SampleType,
    pub read_format: ReadFormat,
    pub flags: Flags,
    /// A number of bytes if [`Flags::WATERMARK`] is set.
    pub wakeup_events: u32,
    pub bp_type: u32,
    /// The address of a breakpoint.
    pub config1: u64,
    /// The length of a breakpoint.
    pub config2: u64,
    pub branch_sample_type: BranchSampleType,
    pub sample_regs_user: u64,
    pub sample_stack_user: u32,
    pub clockid: i32,
    pub sample_regs_intr: u64,
    pub aux_watermark: u32,
    pub sample_max_stack: u16,
    pub reserved_2: u16,
    pub aux_sample_size: u32,
    pub aux_action: u32,
    pub sig_data: u64,
    pub config3: u64,
    pub config4: u64,
}

const PRECISE_SHIFT: u32 = 15;

impl Attr {
    /// The size of the first published version.
    pub const MIN_SIZE: usize = 64;
    /// The largest size that perf 6.1 reads.
    const PORTABLE_SIZE: usize = 128;

    pub fn new(event_type: u32, config: u64) -> Self {
        Self { event_type, config, ..Self::default() }
    }

    /// The event that counts nothing and exists to carry side-band records.
    pub fn dummy() -> Self {
        Self::new(event_type::SOFTWARE, config::SW_DUMMY)
    }

    pub fn is_dummy(&self) -> bool {
        (self.event_type, self.config) == (event_type::SOFTWARE, config::SW_DUMMY)
    }

    pub fn precise_ip(&self) -> u8 {
        (self.flags.bits() >> PRECISE_SHIFT & 3) as u8
    }

    pub fn set_precise_ip(&mut self, level: u8) {
        let others = self.flags.bits() & !(3 << PRECISE_SHIFT);
        self.flags = Flags::from_bits_retain(others | u64::from(level & 3) << PRECISE_SHIFT);
    }

    /// Reads an attribute of any version: missing fields are zero, unknown ones are dropped.
    pub fn decode(bytes: &[u8]) -> Self {
        let mut attr = Self::default();
        let length = bytes.len().min(size_of::<Self>());
        attr.as_mut_bytes()[..length].copy_from_slice(&bytes[..length]);
        attr
    }

    /// The size to store: one that old readers accept, unless a newer field is in use.
    pub fn stored_size(&self) -> usize {
        let used = self.as_bytes().iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        used.next_multiple_of(8).max(Self::PORTABLE_SIZE)
    }

    /// Appends the first `size` bytes, with the `size` field to match.
    pub fn encode(&self, size: usize, out: &mut Vec<u8>) {
        let end = out.len() + size;
        out.extend_from_slice(Self { size: size as u32, ..*self }.as_bytes());
        out.resize(end, 0);
    }
}
