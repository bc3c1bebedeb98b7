//! Two commands of .NET's diagnostics protocol.

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crate::binary::paths::under;
use crate::runtime::launch::variable;
use crate::sys::clock;
use crate::sys::foreign::Rights;

const MAGIC: &[u8; 14] = b"DOTNET_IPC_V1\0";
const HEADER_SIZE: usize = 20;
/// Each is a set of commands, and one of the set.
const ENABLE_PERF_MAP: [u8; 2] = [4, 5];
const DISABLE_PERF_MAP: [u8; 2] = [4, 6];
const SUCCESS: [u8; 2] = [0xff, 0];
const PATIENCE: Duration = Duration::from_secs(5);
/// The socket listens before the runtime is ready to list its code.
const START_UP: Duration = Duration::from_secs(1);

pub(super) struct Socket {
    rights: Arc<Rights>,
    /// As the process sees it.
    path: PathBuf,
}

impl Socket {
    /// Gives `None` for a process that has only just started, or has ended.
    pub fn of(pid: u32, rights: &Arc<Rights>, environment: &[String]) -> Option<Self> {
        /// Among the fields that follow the name.
        const START_FIELD: usize = 19;
        let stat = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
        let fields = str::from_utf8(stat.rsplit(|&byte| byte == b')').next()?).ok()?;
        let ticks: u64 = fields.split_whitespace().nth(START_FIELD)?.parse().ok()?;
        let start = Duration::from_millis(ticks * 1000 / rustix::param::clock_ticks_per_second());
        let now = Duration::from_nanos(clock::now(libc::CLOCK_BOOTTIME)?);
        let directory = variable(environment, "TMPDIR").filter(|it| !it.is_empty());
        let name = format!("dotnet-diagnostic-{}-{ticks}-socket", rights.own_pid);
        let path = Path::new(directory.unwrap_or("/tmp")).join(name);
        (now >= start + START_UP).then(|| Self { rights: Arc::clone(rights), path })
    }

    /// The map starts with the code that has been compiled so far.
    pub fn enable_perf_map(&self, kind: u32) -> io::Result<()> {
        self.send(ENABLE_PERF_MAP, &kind.to_le_bytes())
    }

    pub fn disable_perf_map(&self) -> io::Result<()> {
        self.send(DISABLE_PERF_MAP, &[])
    }

    fn send(&self, command: [u8; 2], payload: &[u8]) -> io::Result<()> {
        let mut stream = self.rights.act(|root| UnixStream::connect(under(root, &self.path)))?;
        stream.set_read_timeout(Some(PATIENCE))?;
        let size = ((HEADER_SIZE + payload.len()) as u16).to_le_bytes();
        stream.write_all(&[&MAGIC[..], &size, &command, &[0, 0], payload].concat())?;
        let mut reply = [0; HEADER_SIZE + 4];
        stream.read_exact(&mut reply)?;
        let is_done = reply[16..18] == SUCCESS && reply[HEADER_SIZE..] == [0; 4];
        if is_done { Ok(()) } else { Err(io::Error::other("it refused, as before .NET 8")) }
    }
}
