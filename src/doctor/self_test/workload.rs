//! The program that the self-test records. It is prec itself, in a process of its own.

use memmap2::MmapMut;
use serde::{Deserialize, Serialize};

use crate::error::{Error, ErrorKind, Result};
use crate::sys::clock;
use crate::sys::known_code::{self, FUNCTION_SIZE, KnownFunction};
use crate::sys::procfs::Maps;
use crate::sys::scheduling::Pinned;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Workload {
    /// The page faults to cause first.
    pub faults: u16,
    /// The CPU time to spend in the known functions. A busy machine does not shorten it.
    pub milliseconds: u16,
    /// The least number of turns of a leaf's loop.
    pub spins: u16,
    pub cpu: Option<u32>,
}

/// What the workload says of itself.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct WorkDone {
    pub instructions: u64,
    /// An address of the known code, less its offset in the file.
    pub load_bias: u64,
}

/// Runs the workload that `request` describes in JSON, and gives its answer likewise.
pub(crate) fn run_workload(request: &str) -> Result<serde_json::Value> {
    /// Makes a batch of rounds last about a millisecond.
    const SPINS_IN_BATCH: u32 = 250_000;
    let workload: Workload = serde_json::from_str(request).map_err(|error| {
        Error::usage(format!("that is not a workload: {error}")).remedy("use --self-test")
    })?;
    let _pinned = workload.cpu.map(Pinned::to);
    for _ in 0..workload.faults {
        // One page at a time, since the kernel may fill a larger mapping in one fault.
        let mut page = MmapMut::map_anon(1).map_err(|error| Error::io("map a page", error))?;
        known_code::touch(&mut page[0]);
    }
    let now = || clock::now(libc::CLOCK_THREAD_CPUTIME_ID).unwrap_or(u64::MAX);
    let end = now().saturating_add(u64::from(workload.milliseconds) * 1_000_000);
    let least = u32::from(workload.spins.max(1));
    let (mut instructions, mut extra) = (0, 0);
    while now() < end {
        // Rounds of one length could fall into step with the samples.
        extra = (extra + 3643) % least;
        instructions += known_code::run(SPINS_IN_BATCH / least, least + extra);
    }
    Ok(serde_json::json!(WorkDone { instructions, load_bias: load_bias()? }))
}

fn load_bias() -> Result<u64> {
    let address = KnownFunction::Rounds.address();
    let maps = Maps::read(std::process::id());
    let mapping = maps.iter().find(|mapping| (mapping.start..mapping.end).contains(&address));
    mapping.map(|mapping| mapping.start.wrapping_sub(mapping.file_offset)).ok_or_else(|| {
        Error::new(ErrorKind::NotFound, "/proc does not show this process's mappings")
            .remedy("mount /proc")
    })
}

/// Where the known functions are in this program's file. No symbol is needed to find them.
#[derive(Clone, Copy, Debug)]
pub(super) struct KnownOffsets {
    load_bias: u64,
}

impl KnownOffsets {
    pub fn find() -> Result<Self> {
        Ok(Self { load_bias: load_bias()? })
    }

    pub fn start(self, function: KnownFunction) -> u64 {
        function.address().wrapping_sub(self.load_bias)
    }

    pub fn function_at(self, offset: u64) -> Option<KnownFunction> {
        KnownFunction::ALL
            .into_iter()
            .find(|&it| offset.wrapping_sub(self.start(it)) < FUNCTION_SIZE)
    }
}
