//! BPF maps and programs of prec's own.

use std::ffi::CStr;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use memmap2::{MmapOptions, MmapRaw};
use rustix::param::page_size;
use zerocopy::IntoBytes;

use crate::sys::CpuMap;

const MAP_CREATE: i32 = 0;
const MAP_LOOKUP_ELEM: i32 = 1;
const MAP_UPDATE_ELEM: i32 = 2;
const MAP_DELETE_ELEM: i32 = 3;
const PROG_LOAD: i32 = 5;
const RAW_TRACEPOINT_OPEN: i32 = 17;
const BTF_LOAD: i32 = 18;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum MapKind {
    Hash,
    /// A hash with all its memory from the start, which any tracepoint's program may add to.
    WholeHash,
    Array,
    ArrayPerCpu,
    /// An array of descriptors.
    PerfEvents,
}

pub(crate) struct Map {
    descriptor: OwnedFd,
    kind: MapKind,
    key_size: usize,
    value_size: usize,
}

impl Map {
    /// A map whose keys have 32 bits.
    pub fn new(kind: MapKind, value_size: usize, entries: u32) -> io::Result<Self> {
        Self::create(kind, 4, value_size, entries)
    }

    /// One whose keys have 64 bits.
    pub fn with_wide_keys(kind: MapKind, value_size: usize, entries: u32) -> io::Result<Self> {
        Self::create(kind, 8, value_size, entries)
    }

    fn create(kind: MapKind, key_size: usize, value_size: usize, entries: u32) -> io::Result<Self> {
        const NO_PREALLOC: u32 = 1;
        // Of `enum bpf_map_type`.
        let (number, flags) = match kind {
            MapKind::Hash => (1, NO_PREALLOC),
            MapKind::WholeHash => (1, 0),
            MapKind::Array => (2, 0),
            MapKind::PerfEvents => (4, 0),
            MapKind::ArrayPerCpu => (6, 0),
        };
        let attr = [number, key_size as u32, value_size as u32, entries, flags];
        // SAFETY: the attribute holds no address.
        let descriptor = unsafe { create(MAP_CREATE, &attr) }?;
        Ok(Self { descriptor, kind, key_size, value_size })
    }

    pub fn insert(&self, key: impl IntoBytes, value: &[u8]) -> io::Result<()> {
        assert!(self.kind != MapKind::ArrayPerCpu);
        assert_eq!((size_of_val(&key), value.len()), (self.key_size, self.value_size));
        let attr = [self.descriptor.as_raw_fd() as u64, address(&key), address(value)];
        // SAFETY: the kernel reads a key and a value, which have the map's sizes.
        unsafe { call(MAP_UPDATE_ELEM, &attr) }.map(drop)
    }

    pub fn remove(&self, key: u32) -> io::Result<()> {
        assert_eq!(size_of_val(&key), self.key_size);
        let attr = [self.descriptor.as_raw_fd() as u64, address(&key)];
        // SAFETY: the kernel reads a key, which has the map's size.
        unsafe { call(MAP_DELETE_ELEM, &attr) }.map(drop)
    }

    /// Each CPU with its value.
    pub fn on_each_cpu(&self, key: u32) -> crate::Result<Vec<(u32, u64)>> {
        assert!(self.kind == MapKind::ArrayPerCpu && (self.key_size, self.value_size) == (4, 8));
        let cpus = CpuMap::possible()?;
        // A container can fake the list, so there is room for as many CPUs as Linux has.
        let mut values = vec![0u64; cpus.len().max(8192)];
        let place = values.as_mut_ptr().expose_provenance() as u64;
        let attr = [self.descriptor.as_raw_fd() as u64, address(&key), place];
        // SAFETY: the kernel reads a key, and writes 8 bytes for each possible CPU.
        let outcome = unsafe { call(MAP_LOOKUP_ELEM, &attr) };
        outcome.map_err(|error| crate::Error::io("read a BPF map", error))?;
        Ok(cpus.iter().zip(values).collect())
    }
}

impl AsFd for Map {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.descriptor.as_fd()
    }
}

/// A BPF ring buffer, which programs on all CPUs write to.
pub(crate) struct Queue {
    descriptor: OwnedFd,
    consumer: MmapRaw,
    /// A page with the producer's position, and then the data twice, so that no record wraps.
    producer: MmapRaw,
    size: usize,
}

impl Queue {
    /// `size` is a power of two pages.
    pub fn new(size: usize) -> io::Result<Self> {
        const RINGBUF: u32 = 27;
        // SAFETY: the attribute holds no address.
        let descriptor = unsafe { create(MAP_CREATE, &[RINGBUF, 0, 0, size as u32]) }?;
        let (page, mut options) = (page_size(), MmapOptions::new());
        let consumer = options.len(page).map_raw(&descriptor)?;
        let producer =
            options.offset(page as u64).len(page + 2 * size).map_raw_read_only(&descriptor)?;
        Ok(Self { descriptor, consumer, producer, size })
    }

    /// Lends out every record that had been begun before the call.
    pub fn drain(&mut self, mut take: impl FnMut(&[u8])) {
        const BUSY: u32 = 1 << 31;
        const HEADER: usize = 8;
        // SAFETY: each mapping starts with a position, which both sides access atomically.
        let [tail, head] =
            [&self.consumer, &self.producer].map(|it| unsafe { &*it.as_ptr().cast::<AtomicU64>() });
        let (mut position, end) = (tail.load(Ordering::Relaxed), head.load(Ordering::Acquire));
        while position < end {
            let start = self.producer.as_ptr().wrapping_add(page_size());
            let start = start.wrapping_add(position as usize % self.size);
            // SAFETY: a record starts with its aligned length, which the kernel sets atomically.
            let length = unsafe { &*start.cast::<AtomicU32>() }.load(Ordering::Acquire);
            if length & BUSY != 0 {
                // A program on another CPU is copying it, and cannot be preempted.
                std::thread::yield_now();
                continue;
            }
            let length = (length as usize).min(self.size - HEADER);
            // SAFETY: it lies within the two copies of the data, and the kernel leaves it alone
            // until the tail has passed it.
            take(unsafe { std::slice::from_raw_parts(start.add(HEADER), length) });
            position += (HEADER + length).next_multiple_of(8) as u64;
            tail.store(position, Ordering::Release);
        }
    }
}

impl AsFd for Queue {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.descriptor.as_fd()
    }
}

/// A program that runs at each sample of the events that it is attached to.
pub(crate) struct Program(OwnedFd);

impl Program {
    /// `functions` has the index of each function's first instruction.
    pub fn load(name: &str, instructions: &[u64], functions: &[u32]) -> io::Result<Self> {
        const PERF_EVENT: u64 = 7;
        let (types, function_type) = function_type(name)?;
        let functions: Vec<_> = functions.iter().map(|&start| [start, function_type]).collect();
        let mut attr = program_attribute(PERF_EVENT, name, instructions);
        attr[9] = types.as_raw_fd() as u64 | (size_of::<[u32; 2]>() as u64) << 32;
        (attr[10], attr[11]) = (address(&*functions), functions.len() as u64);
        // SAFETY: the kernel reads the two arrays, whose lengths it is given, and the string.
        unsafe { create(PROG_LOAD, &attr) }.map(Self)
    }

    /// One for the events of the `uprobe` and `kprobe` PMUs.
    pub fn for_probe(instructions: &[u64]) -> io::Result<Self> {
        const KPROBE: u64 = 2;
        // SAFETY: the kernel reads the array, whose length it is given, and the string.
        unsafe { create(PROG_LOAD, &program_attribute(KPROBE, "prec_probe", instructions)) }
            .map(Self)
    }

    /// Runs a program at a tracepoint, with its raw arguments, until the descriptor is closed.
    pub fn hook(tracepoint: &CStr, instructions: &[u64]) -> io::Result<OwnedFd> {
        const RAW_TRACEPOINT: u64 = 17;
        let attr = program_attribute(RAW_TRACEPOINT, "prec_threads", instructions);
        // SAFETY: the kernel reads the array, whose length it is given, and the strings.
        unsafe {
            let program = create(PROG_LOAD, &attr)?;
            create(RAW_TRACEPOINT_OPEN, &[address(tracepoint), program.as_raw_fd() as u64])
        }
    }

    /// Events that are inherited from this one later have the program too.
    pub fn attach(&self, event: BorrowedFd) -> io::Result<()> {
        let program = self.0.as_raw_fd() as u32;
        // SAFETY: the argument is a descriptor, not a pointer.
        let result = unsafe { perf_event_open_sys::ioctls::SET_BPF(event.as_raw_fd(), program) };
        if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
    }
}

fn program_attribute(kind: u64, name: &str, instructions: &[u64]) -> [u64; 12] {
    let mut attr = [0u64; 12];
    attr[0] = kind | (instructions.len() as u64) << 32;
    attr[1] = address(instructions);
    // The helpers for tracing are only for programs under a licence that fits the GPL.
    attr[2] = address(c"Dual MIT/GPL");
    attr[6..8].as_mut_bytes().iter_mut().zip(name.bytes().take(15)).for_each(|(a, b)| *a = b);
    attr
}

/// Type information for `static void name(void)`, and its id. A program with callbacks needs some.
fn function_type(name: &str) -> io::Result<(OwnedFd, u32)> {
    const MAGIC_AND_VERSION: u32 = 0x1_eb9f;
    let (prototype, function) = ([0, 13 << 24, 0], [1, 12 << 24, 1u32]);
    let header = [MAGIC_AND_VERSION, 24, 0, 24, 24, name.len() as u32 + 2];
    let types = [prototype, function];
    let bytes = [header.as_bytes(), types.as_bytes(), b"\0", name.as_bytes(), b"\0"].concat();
    // SAFETY: the kernel reads the bytes, whose length it is given, and has no log to write.
    Ok((unsafe { create(BTF_LOAD, &[address(&*bytes), 0, bytes.len() as u64]) }?, 2))
}

fn address<T: ?Sized>(value: &T) -> u64 {
    std::ptr::from_ref(value).expose_provenance() as u64
}

/// # Safety
/// `attr` must be the start of the command's `union bpf_attr`, with valid addresses, and must end
/// before any field that the kernel writes.
unsafe fn call<T>(command: i32, attr: &[T]) -> io::Result<i32> {
    // SAFETY: the caller vouches for the attribute.
    let result = unsafe { libc::syscall(libc::SYS_bpf, command, attr.as_ptr(), size_of_val(attr)) };
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result as i32) }
}

/// # Safety
/// As for [`call`], and the command must give a descriptor.
unsafe fn create<T>(command: i32, attr: &[T]) -> io::Result<OwnedFd> {
    // SAFETY: the kernel has just made this descriptor, so nothing else owns it.
    unsafe { call(command, attr).map(|descriptor| OwnedFd::from_raw_fd(descriptor)) }
}
