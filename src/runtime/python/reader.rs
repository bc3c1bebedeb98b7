//! The walker of one process.

use std::sync::{Arc, Mutex, OnceLock};

use prec_kernel_abi::attr::Flags;

use super::interpreter::Interpreter;
use super::memory::Memory;
use super::merge::{self, NativeStack};
use super::names::Names;
use super::probe::{Learner, Watch};
use super::snapshot::Snapshot;
use super::walk;
use crate::runtime::hooks::{Entry, Walker};
use crate::runtime::process::Process;
use crate::sys::poison::IgnorePoison;
use crate::sys::{arch, clock};
use crate::unwind::{Sampled, has_monotonic_clock};

/// The nanoseconds after a sample within which a read from outside must start.
const FRESH: u64 = 1_000_000;

pub(super) struct Reader {
    pub process: Arc<Process>,
    pub interpreter: Interpreter,
    pub watch: OnceLock<Watch>,
    names: Mutex<Names>,
}

impl Reader {
    pub fn new(process: Arc<Process>, interpreter: Interpreter) -> Self {
        Self { process, interpreter, watch: OnceLock::new(), names: Mutex::default() }
    }

    fn with_memory<T>(&self, work: impl FnOnce(Memory) -> T) -> T {
        let read = &|address, bytes: &mut [u8]| self.process.read(address, bytes).is_ok();
        work(Memory { layout: &self.interpreter.layout, read })
    }

    fn exact_snapshot(&self, sample: &Sampled) -> Option<Vec<u8>> {
        let identity = sample.fields.identity;
        let watch = self.watch.get().filter(|_| has_monotonic_clock(sample.attr))?;
        watch.take(identity.tid as u32, identity.time, stack_pointer(sample)?)
    }
}

impl Walker for Reader {
    fn capture(&self, sample: &Sampled, captured: &mut Vec<u8>) {
        // A process can have loaded a second interpreter.
        if !captured.is_empty() {
            return;
        }
        if let Some(snapshot) = self.exact_snapshot(sample) {
            *captured = snapshot;
        } else if sample.attr.flags.contains(Flags::USE_CLOCKID)
            && let Some(now) = clock::now(sample.attr.clockid)
            && now.abs_diff(sample.fields.identity.time) < FRESH
            && let Some(stack_pointer) = stack_pointer(sample)
        {
            self.with_memory(|it| {
                walk::snapshot(it, self.interpreter.runtime, stack_pointer, captured)
            });
        }
    }

    fn merge(&self, sample: &Sampled, captured: &[u8], stack: &mut Vec<Entry>) {
        let (identity, copied) = (sample.fields.identity, sample.fields.user_stack.len() as u64);
        let native = NativeStack::new(&self.interpreter, stack);
        let placed = native.place(Snapshot::new(captured), copied, identity.pid == identity.tid);
        let mut names = self.names.lock().ignore_poison();
        self.with_memory(|memory| merge::insert(stack, placed, |raw| names.frame(memory, raw)));
    }
}

impl Learner for Reader {
    fn learn(&self, snapshot: Snapshot) {
        let mut names = self.names.lock().ignore_poison();
        self.with_memory(|memory| snapshot.frames().for_each(|raw| _ = names.frame(memory, &raw)));
    }
}

fn stack_pointer(sample: &Sampled) -> Option<u64> {
    let (_, bit) = arch::REGISTERS.iter().find(|it| it.0 == "sp")?;
    let earlier = (sample.attr.sample_regs_user & ((1 << bit) - 1)).count_ones();
    Some(sample.fields.user_registers.values.get(earlier as usize)?.get())
}
