//! The records that give samples their meaning: mappings, names, forks, exits and losses.

use std::fmt;

use zerocopy::IntoBytes;

use crate::attr::SampleType;
use crate::bytes::{push_padded, until_nul};
use crate::record::{self, Record, misc, record_type};
use crate::sample::SampleId;
use crate::{Cursor, Truncated};

/// The GNU build id of an ELF file, as far as perf's formats hold it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BuildId {
    bytes: [u8; Self::MAX_SIZE],
    size: u8,
}

impl BuildId {
    pub const MAX_SIZE: usize = 20;

    /// Keeps the first [`Self::MAX_SIZE`] bytes. An empty id is no id.
    pub fn new(id: &[u8]) -> Option<Self> {
        let size = id.len().min(Self::MAX_SIZE);
        let mut bytes = [0; Self::MAX_SIZE];
        bytes[..size].copy_from_slice(&id[..size]);
        (size > 0).then_some(Self { bytes, size: size as u8 })
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..usize::from(self.size)]
    }

    /// Equality that allows for old recordings, which pad a short id with zeros.
    pub fn matches(&self, other: &Self) -> bool {
        self.bytes == other.bytes
    }
}

impl fmt::Display for BuildId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_bytes().iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

impl fmt::Debug for BuildId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// How a mapping identifies its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FileId {
    /// By its path alone: the record is a `MMAP`, not a `MMAP2`.
    None,
    Inode {
        major: u32,
        minor: u32,
        inode: u64,
        generation: u64,
    },
    BuildId(BuildId),
}

/// `PERF_RECORD_MMAP` or `PERF_RECORD_MMAP2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mmap<'a> {
    /// One of [`misc::KERNEL`], [`misc::USER`] and their guest forms.
    pub cpu_mode: u16,
    pub executable: bool,
    pub pid: i32,
    pub tid: i32,
    pub start: u64,
    pub length: u64,
    pub file_offset: u64,
    pub file: FileId,
    pub protection: u32,
    pub flags: u32,
    pub path: &'a [u8],
}

/// `PERF_RECORD_COMM`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Comm<'a> {
    pub pid: i32,
    pub tid: i32,
    pub exec: bool,
    pub name: &'a [u8],
}

/// The body of `PERF_RECORD_FORK` and `PERF_RECORD_EXIT`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Task {
    pub pid: i32,
    pub parent_pid: i32,
    pub tid: i32,
    pub parent_tid: i32,
    pub time: u64,
}

/// A record other than a sample, without its trailer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SideBand<'a> {
    Mmap(Mmap<'a>),
    Comm(Comm<'a>),
    /// `synthetic` is [`misc::FORK_EXEC`].
    Fork {
        task: Task,
        synthetic: bool,
    },
    Exit(Task),
    /// Records of any type that did not fit into a ring. `id` is the event that wrote next.
    Lost {
        id: u64,
        count: u64,
    },
    /// Samples that the event in the trailer lost.
    LostSamples {
        count: u64,
    },
    /// The device and inode of each of a task's namespaces.
    Namespaces {
        pid: i32,
        tid: i32,
        links: &'a [u8],
    },
    Cgroup {
        id: u64,
        path: &'a [u8],
    },
}

/// Longer texts are cut, as the kernel's are, so that a record always fits its size field.
const MAX_TEXT: usize = 4095;
const NAMESPACE_LINK_SIZE: usize = 16;

impl<'a> SideBand<'a> {
    /// Gives `None` for a record of another type.
    pub fn decode(record: Record<'a>) -> Result<Option<Self>, Truncated> {
        let cursor = &mut Cursor::new(record.body());
        let bits = record.header.misc;
        Ok(Some(match record.header.record_type {
            record_type::MMAP | record_type::MMAP2 => Self::Mmap(Mmap::decode(record)?),
            record_type::COMM => {
                let [pid, tid] = cursor.read()?;
                let exec = bits & misc::COMM_EXEC != 0;
                Self::Comm(Comm { pid, tid, exec, name: until_nul(cursor.rest()) })
            }
            record_type::FORK => {
                Self::Fork { task: Task::decode(cursor)?, synthetic: bits & misc::FORK_EXEC != 0 }
            }
            record_type::EXIT => Self::Exit(Task::decode(cursor)?),
            record_type::LOST => Self::Lost { id: cursor.read()?, count: cursor.read()? },
            record_type::LOST_SAMPLES => Self::LostSamples { count: cursor.read()? },
            record_type::NAMESPACES => {
                let [pid, tid] = cursor.read()?;
                let size = cursor.read::<u64>()?.saturating_mul(NAMESPACE_LINK_SIZE as u64);
                Self::Namespaces { pid, tid, links: cursor.bytes(size)? }
            }
            record_type::CGROUP => {
                Self::Cgroup { id: cursor.read()?, path: until_nul(cursor.rest()) }
            }
            _ => return Ok(None),
        }))
    }

    /// Appends the record, with the trailer that an event of `sample_type` would give it.
    pub fn encode(&self, identity: &SampleId, sample_type: SampleType, out: &mut Vec<u8>) {
        let (record_type, misc) = self.type_and_misc();
        record::encode(record_type, misc, out, |out| {
            self.encode_body(out);
            identity.encode_trailer(sample_type, out);
        });
    }

    fn type_and_misc(&self) -> (u32, u16) {
        let bit = |set: bool, bit: u16| if set { bit } else { 0 };
        match self {
            Self::Mmap(mmap) => (
                if mmap.file == FileId::None { record_type::MMAP } else { record_type::MMAP2 },
                mmap.cpu_mode
                    | bit(!mmap.executable, misc::MMAP_DATA)
                    | bit(matches!(mmap.file, FileId::BuildId(_)), misc::MMAP_BUILD_ID),
            ),
            Self::Comm(comm) => (record_type::COMM, bit(comm.exec, misc::COMM_EXEC)),
            Self::Fork { synthetic, .. } => (record_type::FORK, bit(*synthetic, misc::FORK_EXEC)),
            Self::Exit(_) => (record_type::EXIT, 0),
            Self::Lost { .. } => (record_type::LOST, 0),
            Self::LostSamples { .. } => (record_type::LOST_SAMPLES, 0),
            Self::Namespaces { .. } => (record_type::NAMESPACES, 0),
            Self::Cgroup { .. } => (record_type::CGROUP, 0),
        }
    }

    fn encode_body(&self, out: &mut Vec<u8>) {
        match *self {
            Self::Mmap(mmap) => mmap.encode(out),
            Self::Comm(comm) => {
                out.extend_from_slice([comm.pid, comm.tid].as_bytes());
                push_text(out, comm.name);
            }
            Self::Fork { task, .. } | Self::Exit(task) => {
                out.extend_from_slice(
                    [task.pid, task.parent_pid, task.tid, task.parent_tid].as_bytes(),
                );
                out.extend_from_slice(task.time.as_bytes());
            }
            Self::Lost { id, count } => out.extend_from_slice([id, count].as_bytes()),
            Self::LostSamples { count } => out.extend_from_slice(count.as_bytes()),
            Self::Namespaces { pid, tid, links } => {
                out.extend_from_slice([pid, tid].as_bytes());
                out.extend_from_slice(((links.len() / NAMESPACE_LINK_SIZE) as u64).as_bytes());
                out.extend_from_slice(links);
            }
            Self::Cgroup { id, path } => {
                out.extend_from_slice(id.as_bytes());
                push_text(out, path);
            }
        }
    }
}

fn push_text(out: &mut Vec<u8>, text: &[u8]) {
    push_padded(out, &text[..text.len().min(MAX_TEXT)]);
}

impl Task {
    fn decode(cursor: &mut Cursor) -> Result<Self, Truncated> {
        let [pid, parent_pid, tid, parent_tid] = cursor.read()?;
        Ok(Self { pid, parent_pid, tid, parent_tid, time: cursor.read()? })
    }
}

impl<'a> Mmap<'a> {
    fn decode(record: Record<'a>) -> Result<Self, Truncated> {
        let cursor = &mut Cursor::new(record.body());
        let bits = record.header.misc;
        let [pid, tid] = cursor.read()?;
        let [start, length, file_offset] = cursor.read()?;
        let extended = record.header.record_type == record_type::MMAP2;
        let file = if !extended {
            FileId::None
        } else if bits & misc::MMAP_BUILD_ID != 0 {
            let [size, _, _, _, bytes @ ..]: [u8; 24] = cursor.read()?;
            let unknown = FileId::Inode { major: 0, minor: 0, inode: 0, generation: 0 };
            BuildId::new(&bytes[..bytes.len().min(size.into())]).map_or(unknown, FileId::BuildId)
        } else {
            let [major, minor] = cursor.read()?;
            FileId::Inode { major, minor, inode: cursor.read()?, generation: cursor.read()? }
        };
        let [protection, flags] = cursor.read_if(extended)?.unwrap_or_default();
        Ok(Self {
            cpu_mode: bits & misc::CPUMODE_MASK,
            executable: bits & misc::MMAP_DATA == 0,
            pid,
            tid,
            start,
            length,
            file_offset,
            file,
            protection,
            flags,
            path: until_nul(cursor.rest()),
        })
    }

    fn encode(&self, out: &mut Vec<u8>) {
        out.extend_from_slice([self.pid, self.tid].as_bytes());
        out.extend_from_slice([self.start, self.length, self.file_offset].as_bytes());
        match self.file {
            FileId::None => return push_text(out, self.path),
            FileId::Inode { major, minor, inode, generation } => {
                out.extend_from_slice([major, minor].as_bytes());
                out.extend_from_slice([inode, generation].as_bytes());
            }
            FileId::BuildId(id) => {
                out.extend_from_slice(&[id.size, 0, 0, 0]);
                out.extend_from_slice(&id.bytes);
            }
        }
        out.extend_from_slice([self.protection, self.flags].as_bytes());
        push_text(out, self.path);
    }
}
