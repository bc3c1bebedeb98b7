//! Running processes, as /proc shows them. A process can vanish at any moment, so nothing here
//! fails: what cannot be read is absent.

use std::fs::{self, File};
use std::os::unix::fs::{FileExt, MetadataExt};

use rustc_hash::{FxHashMap, FxHashSet};

use super::value_file::{field, hex};

/// A thread, and the process that it is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Thread {
    /// The process id.
    pub pid: u32,
    /// The thread id. It equals `pid` for a process's first thread.
    pub tid: u32,
}

/// The device and the inode of a thread's pid namespace.
pub(crate) fn pid_namespace(thread: impl std::fmt::Display) -> std::io::Result<(u64, u64)> {
    fs::metadata(format!("/proc/{thread}/ns/pid")).map(|it| (it.dev(), it.ino()))
}

/// That of this process, unless it is the first one, whose ids the kernel itself uses.
pub(crate) fn own_pid_namespace() -> std::io::Result<Option<(u64, u64)>> {
    const FIRST: u64 = 0xefff_fffc;
    Ok(Some(pid_namespace("self")?).filter(|it| it.1 != FIRST))
}

/// The entries of a directory whose names are numbers.
fn numbered_entries(directory: &str) -> Vec<u32> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

/// False if /proc belongs to another pid namespace, so that its ids are not those of records.
pub(crate) fn has_our_ids() -> bool {
    fs::read_link("/proc/self")
        .is_ok_and(|link| link.as_os_str() == &*std::process::id().to_string())
}

/// Whether this process sees other ids than the kernel's tracepoints give.
pub(crate) fn in_pid_namespace() -> bool {
    own_pid_namespace().is_ok_and(|own| own.is_some())
}

pub(crate) fn processes() -> Vec<u32> {
    numbered_entries("/proc")
}

/// These processes and their descendants, in order, without this process and its own. A
/// descendant that is not `wanted` is left out with all of its own.
pub(crate) fn families(mut roots: Vec<u32>, wanted: impl Fn(u32, &Stat) -> bool) -> Vec<u32> {
    let mut children = FxHashMap::<_, Vec<_>>::default();
    for pid in processes() {
        let stat = StatFile::open(pid).and_then(|file| file.read());
        if let Some(stat) = stat.filter(|stat| wanted(pid, stat)) {
            children.entry(stat.parent_pid).or_default().push(pid);
        }
    }
    let mut found = FxHashSet::default();
    while let Some(pid) = roots.pop() {
        if pid != std::process::id() && found.insert(pid) {
            roots.extend(children.remove(&pid).unwrap_or_default());
        }
    }
    let mut found = Vec::from_iter(found);
    found.sort_unstable();
    found
}

pub(crate) fn threads_of(pid: u32) -> impl Iterator<Item = Thread> {
    numbered_entries(&format!("/proc/{pid}/task")).into_iter().map(move |tid| Thread { pid, tid })
}

/// The first number of a line of a thread's `status`.
fn status_number(tid: u32, key: &str) -> Option<u32> {
    let status = fs::read(format!("/proc/{tid}/status")).ok()?;
    field(&String::from_utf8_lossy(&status), key)?.split_whitespace().next()?.parse().ok()
}

/// The process that a thread is in.
pub(crate) fn owner_of(tid: u32) -> Option<u32> {
    status_number(tid, "Tgid")
}

/// A thread's real user id.
pub(crate) fn user_of(tid: u32) -> Option<u32> {
    status_number(tid, "Uid")
}

pub(crate) fn is_thread_alive(tid: u32) -> bool {
    StatFile::open(tid).and_then(|file| file.read()).is_some_and(|stat| !stat.exited)
}

pub(crate) fn is_process_alive(pid: u32) -> bool {
    StatFile::open(pid).and_then(|file| file.read()).is_some_and(|stat| stat.is_process_alive())
}

/// The device and inode of each of a thread's namespaces, in the order of perf's records.
pub(crate) fn namespaces_of(tid: u32) -> [[u64; 2]; 7] {
    ["net", "uts", "ipc", "pid", "user", "mnt", "cgroup"].map(|kind| {
        fs::metadata(format!("/proc/{tid}/ns/{kind}"))
            .map_or([0; 2], |link| [link.dev(), link.ino()])
    })
}

/// What a thread's `stat` says of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Stat {
    pub name: Vec<u8>,
    pub exited: bool,
    /// It is on a CPU, or waits for one.
    pub is_runnable: bool,
    pub parent_pid: u32,
    pub is_kernel_thread: bool,
    /// Its CPU time, in clock ticks.
    pub ticks: u64,
    /// The same for the children that its process has waited for.
    pub reaped_ticks: u64,
    pub thread_count: u32,
    /// In clock ticks since boot.
    pub born: u64,
}

impl Stat {
    /// A process outlives its first thread, which waits as a zombie for the others.
    pub fn is_process_alive(&self) -> bool {
        !self.exited || self.thread_count > 1
    }

    fn parse(line: &[u8]) -> Option<Self> {
        const PF_KTHREAD: u32 = 0x0020_0000;
        // The name is not escaped, and may hold parentheses itself.
        let open = line.iter().position(|&byte| byte == b'(')?;
        let close = line.iter().rposition(|&byte| byte == b')')?;
        let mut fields = str::from_utf8(&line[close + 1..]).ok()?.split_ascii_whitespace();
        let state = fields.next()?;
        let mut after = |skipped| fields.nth(skipped)?.parse::<u64>().ok();
        Some(Self {
            name: line.get(open + 1..close)?.to_vec(),
            exited: matches!(state, "Z" | "X"),
            is_runnable: state == "R",
            parent_pid: after(0)? as u32,
            is_kernel_thread: after(4)? as u32 & PF_KTHREAD != 0,
            ticks: after(4)?.saturating_add(after(0)?),
            reaped_ticks: after(0)?.saturating_add(after(0)?),
            thread_count: after(2)? as u32,
            born: after(1)?,
        })
    }
}

/// A thread's `stat`. While open, it stays with that thread even if the id is used again.
#[derive(Debug)]
pub(crate) struct StatFile(File);

impl StatFile {
    pub fn open(tid: u32) -> Option<Self> {
        // The per-thread file does not add up the times of the whole process.
        File::open(format!("/proc/{tid}/task/{tid}/stat")).ok().map(Self)
    }

    /// The same fields as for its first thread, by a path that is quicker to open.
    pub fn of_process(pid: u32) -> Option<Self> {
        File::open(format!("/proc/{pid}/stat")).ok().map(Self)
    }

    pub fn read(&self) -> Option<Stat> {
        let mut line = [0; 1024];
        let length = self.0.read_at(&mut line, 0).ok()?;
        Stat::parse(&line[..length])
    }
}

/// A line of `maps`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mapping<'a> {
    pub start: u64,
    pub end: u64,
    /// `PROT_*` bits.
    pub protection: u32,
    pub shared: bool,
    pub file_offset: u64,
    pub major: u32,
    pub minor: u32,
    pub inode: u64,
    /// Empty for anonymous memory.
    pub path: &'a [u8],
}

impl<'a> Mapping<'a> {
    pub fn is_executable(&self) -> bool {
        self.protection & libc::PROT_EXEC as u32 != 0
    }

    fn parse(line: &'a [u8]) -> Option<Self> {
        let mut fields = line.splitn(6, |&byte| byte == b' ');
        let mut text = || str::from_utf8(fields.next()?).ok();
        let (start, end) = text()?.split_once('-')?;
        let &[read, write, execute, sharing] = text()?.as_bytes() else { return None };
        let file_offset = hex(text()?)?;
        let (major, minor) = text()?.split_once(':')?;
        let inode = text()?.parse().ok()?;
        let bits = [(read, libc::PROT_READ), (write, libc::PROT_WRITE), (execute, libc::PROT_EXEC)];
        Some(Self {
            start: hex(start)?,
            end: hex(end)?,
            protection: bits.iter().filter(|bit| bit.0 != b'-').map(|bit| bit.1 as u32).sum(),
            shared: sharing == b's',
            file_offset,
            major: hex(major)? as u32,
            minor: hex(minor)? as u32,
            inode,
            path: fields.next().unwrap_or_default().trim_ascii_start(),
        })
    }
}

/// The text of a process's `maps`, read through one of its live threads.
#[derive(Debug)]
pub(crate) struct Maps(Vec<u8>);

impl Maps {
    pub fn read(tid: u32) -> Self {
        // /proc reports no size, and a small first buffer would cost many short reads.
        let mut text = Vec::with_capacity(32 << 10);
        if let Ok(mut file) = File::open(format!("/proc/{tid}/maps")) {
            let _ = std::io::Read::read_to_end(&mut file, &mut text);
        }
        Self(text)
    }

    pub fn iter(&self) -> impl Iterator<Item = Mapping<'_>> {
        self.0.split(|&byte| byte == b'\n').filter_map(Mapping::parse)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_name_may_look_like_the_fields_after_it() {
        let line = b"7 (a) Z 1 (\xff) S 42 7 7 0 -1 2129984 1 0 0 0 1 2 4 8 20 0 3 0 99";
        let name = b"a) Z 1 (\xff".to_vec();
        let stat = Stat {
            name,
            exited: false,
            is_runnable: false,
            parent_pid: 42,
            is_kernel_thread: true,
            ticks: 3,
            reaped_ticks: 12,
            thread_count: 3,
            born: 99,
        };
        assert_eq!(Stat::parse(line), Some(stat));
    }

    #[test]
    fn paths_keep_their_spaces() {
        let maps = Maps(
            b"10-20 r-xs 00003000 fe:01 77     /a b (deleted)\n30-40 rw-p 0 00:00 0 \n".to_vec(),
        );
        let [file, anonymous] = maps.iter().collect::<Vec<_>>()[..] else { panic!("two mappings") };
        assert_eq!((file.start, file.end, file.file_offset), (0x10, 0x20, 0x3000));
        assert_eq!(
            (file.major, file.minor, file.inode, file.path),
            (0xfe, 1, 77, &b"/a b (deleted)"[..])
        );
        assert!(file.is_executable() && file.shared);
        assert_eq!((anonymous.protection, anonymous.path), (3, &b""[..]));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_name_leaves_the_other_fields_alone(name in "[() Z1é\n]{0,15}", cut: prop::sample::Index) {
            let line = format!("7 ({name}) S 42 7 7 0 -1 0 1 0 0 0 0 0 0 0 20 0 3 0 9").into_bytes();
            let stat = Stat::parse(&line).unwrap();
            prop_assert_eq!((stat.name, stat.parent_pid, stat.thread_count), (name.into(), 42, 3));
            prop_assert_eq!(Stat::parse(&line[..cut.index(line.len())]), None);
        }

        #[test]
        fn any_mapping_reads_back([start, end, offset, inode] in any::<[u64; 4]>(), path in "(/[ -~é]{0,12})?") {
            let line = format!("{start:x}-{end:x} r-xp {offset:08x} fe:01 {inode}   {path}");
            let it = Mapping::parse(line.as_bytes()).unwrap();
            prop_assert_eq!([it.start, it.end, it.file_offset, it.inode], [start, end, offset, inode]);
            prop_assert_eq!(it.path, path.as_bytes());
        }
    }
}
