//! `perf_event_open` and the calls on its descriptor.

use std::ffi::CStr;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, RawFd};

use perf_event_open_sys::{bindings, ioctls};
use prec_kernel_abi::Cursor;
use prec_kernel_abi::attr::{Attr, Flags, ReadFormat};
use prec_kernel_abi::sample::Reading;

/// Whose activity an event sees.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Subject<'a> {
    /// Every thread on the CPU.
    Everything,
    ThisThread,
    Thread(u32),
    /// The threads of the cgroup whose directory this is.
    Cgroup(BorrowedFd<'a>),
}

/// Where an event is opened. Without a CPU, it follows its thread to all of them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place<'a> {
    pub subject: Subject<'a>,
    pub cpu: Option<u32>,
}

/// An open event.
#[derive(Debug)]
pub(crate) struct PerfEvent {
    file: File,
    read_format: ReadFormat,
}

impl PerfEvent {
    pub fn open(attr: &Attr, place: Place, leader: Option<&Self>) -> io::Result<Self> {
        let mut attr = Attr { size: attr.stored_size() as u32, ..*attr };
        let (pid, subject_flag) = match place.subject {
            Subject::Everything => (-1, 0),
            Subject::ThisThread => (0, 0),
            Subject::Thread(tid) => (tid as i32, 0),
            Subject::Cgroup(directory) => (directory.as_raw_fd(), bindings::PERF_FLAG_PID_CGROUP),
        };
        let cpu = place.cpu.map_or(-1, |cpu| cpu as i32);
        let leader = leader.map_or(-1, Self::raw);
        let flags = (bindings::PERF_FLAG_FD_CLOEXEC | subject_flag).into();
        // SAFETY: the pointer goes straight to the kernel, which reads `attr.size` bytes and may
        // write the size field. `Attr` has the kernel's layout and is at least that large.
        let fd = check(unsafe {
            perf_event_open_sys::perf_event_open((&raw mut attr).cast(), pid, cpu, leader, flags)
        })?;
        // SAFETY: the kernel has just made this descriptor, so nothing else owns it.
        Ok(Self { file: unsafe { File::from_raw_fd(fd) }, read_format: attr.read_format })
    }

    /// Opens an event of the `uprobe` or `kprobe` PMU, which takes a path or a function as `text`.
    /// It must not be inherited, since the kernel would look for the text in the other process.
    pub fn open_probe(attr: &Attr, text: &CStr, place: Place) -> io::Result<Self> {
        assert!(!attr.flags.contains(Flags::INHERIT));
        Self::open(
            &Attr { config1: text.as_ptr().expose_provenance() as u64, ..*attr },
            place,
            None,
        )
    }

    /// The id that this event's records carry.
    pub fn id(&self) -> io::Result<u64> {
        let mut id = 0;
        // SAFETY: the kernel writes one u64, and `id` is one.
        check(unsafe { ioctls::ID(self.raw(), &raw mut id) })?;
        Ok(id)
    }

    /// Starts or stops this event, and those inherited from it. A group runs when its leader does.
    /// It can miss a thread that is being born: see [`super::switch_repeats`].
    pub fn set_enabled(&self, enabled: bool) -> io::Result<()> {
        let ioctl = if enabled { ioctls::ENABLE } else { ioctls::DISABLE };
        // SAFETY: the argument is a number, not a pointer.
        check(unsafe { ioctl(self.raw(), 0) }).map(drop)
    }

    /// Sends this event's records to the ring of `owner`.
    pub fn set_output(&self, owner: &Self) -> io::Result<()> {
        // SAFETY: the argument is a descriptor, not a pointer.
        check(unsafe { ioctls::SET_OUTPUT(self.raw(), owner.raw()) }).map(drop)
    }

    /// Keeps the kernel from writing to this event's ring. What it would write counts as lost.
    pub fn set_paused(&self, paused: bool) -> io::Result<()> {
        // SAFETY: the argument is a number, not a pointer.
        check(unsafe { ioctls::PAUSE_OUTPUT(self.raw(), paused.into()) }).map(drop)
    }

    pub fn set_filter(&self, filter: &CStr) -> io::Result<()> {
        // SAFETY: the kernel only reads the string, up to its NUL.
        check(unsafe { ioctls::SET_FILTER(self.raw(), filter.as_ptr().cast_mut()) }).map(drop)
    }

    /// Reads the count into `buffer`, which can be reused.
    pub fn read<'a>(&self, buffer: &'a mut Vec<u8>) -> io::Result<Reading<'a>> {
        // The kernel keeps a group's reading below this size.
        buffer.resize(16 << 10, 0);
        let length = (&self.file).read(buffer)?;
        Reading::decode(&mut Cursor::new(&buffer[..length]), self.read_format)
            .map_err(|error| io::Error::new(io::ErrorKind::UnexpectedEof, error))
    }

    fn raw(&self) -> RawFd {
        self.file.as_raw_fd()
    }
}

impl AsFd for PerfEvent {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.file.as_fd()
    }
}

/// Whether something, such as a container's seccomp filter, answers `perf_event_open` in the
/// kernel's place. The kernel refuses unknown flags before it looks at any permission.
pub(crate) fn is_intercepted() -> bool {
    const UNKNOWN_FLAGS: libc::c_ulong = !0;
    // SAFETY: the kernel checks the pointer, and opens nothing without an attribute.
    let result = unsafe {
        perf_event_open_sys::perf_event_open(std::ptr::null_mut(), 0, -1, -1, UNKNOWN_FLAGS)
    };
    check(result).is_err_and(|error| error.raw_os_error() != Some(libc::EINVAL))
}

fn check(result: i32) -> io::Result<i32> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}
