//! HotSpot 17 and 21 on x86-64: Java's frames, from the copy of the stack and the JVM's own tables.
//!
//! `layout` reads those tables. `blob` and `method` read code and names, which `cache` keeps.
//! `collections` says since when the JVM can have freed neither.
//! `step` finds each frame's caller, and `x86` knows the code that builds and removes frames.

mod blob;
mod cache;
mod collections;
mod layout;
mod memory;
mod method;
mod step;
#[cfg(test)]
mod tests;
mod x86;

use std::io;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use object::{Object, ObjectSymbol};
use prec_kernel_abi::attr::Flags;
use rustc_hash::FxHashMap;

use self::cache::Cache;
use self::layout::{Layout, Unreadable};
use self::memory::Memory;
use self::step::State;
use super::frame::Frame;
use super::hooks::{Attached, Entry, Runtime, Walker};
use super::process::Process;
use crate::sys::poison::IgnorePoison;
use crate::unwind::{Registers, Sampled, ShortStack, Stepped};

const INEXACT: &str = "in compiled Java, the innermost line and inlined methods are those of the \
    next safepoint; for exact ones, give java -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints";

pub(super) struct HotSpot;

impl Runtime for HotSpot {
    fn recognises(&self, path: &[u8]) -> bool {
        path.strip_suffix(b" (deleted)").unwrap_or(path).ends_with(b"/libjvm.so")
    }

    fn attach(&self, process: &Arc<Process>) -> Attached {
        attach(process).unwrap_or_else(|cause| {
            process.notice(format!("a JVM has native stacks only: {cause}"));
            Attached::No
        })
    }
}

fn attach(process: &Arc<Process>) -> Result<Attached, String> {
    if !cfg!(target_arch = "x86_64") {
        return Err("prec reads Java's frames on x86-64 only".into());
    }
    if let Err(error) = process.read(process.file.range.start, &mut [0]) {
        return match error.kind() {
            io::ErrorKind::PermissionDenied => {
                Err("its memory may not be read; run prec as root, or start it with prec".into())
            }
            // The loader is still at work, or the process has ended.
            _ => Ok(Attached::Later),
        };
    }
    let (elf, bias) = process.binary().ok_or("its libjvm.so cannot be opened")?;
    let file = elf.parse().filter(|it| it.is_64()).ok_or("its libjvm.so is no 64-bit library")?;
    let symbols: FxHashMap<_, _> = (file.dynamic_symbols())
        .filter_map(|it| Some((it.name().ok()?, it.address().wrapping_add(bias))))
        .collect();
    match Layout::read(process, &|name| symbols.get(name).copied()) {
        Ok(layout) => {
            if !layout.is_exact {
                process.notice(INEXACT);
            }
            let code = layout.heaps.iter().map(|heap| heap.range.clone()).collect();
            let cache = Mutex::new(Cache::new(Arc::clone(process), layout));
            Ok(Attached::Walker(Arc::new(Jvm { cache, code })))
        }
        Err(Unreadable::Early) => Ok(Attached::Later),
        Err(Unreadable::Version(it)) => {
            Err(format!("it is HotSpot {it}, and prec reads 17 and 21"))
        }
        Err(Unreadable::Lacks(it)) => Err(format!("it lacks {it}, which HotSpot 17 and 21 have")),
    }
}

struct Jvm {
    cache: Mutex<Cache<Arc<Process>>>,
    code: Vec<Range<u64>>,
}

impl Walker for Jvm {
    fn step(&self, sample: &Sampled, at: &Registers, frames: &mut Vec<Frame>) -> Stepped {
        let cache = &mut *self.cache.lock().ignore_poison();
        let clock = sample.attr.flags.contains(Flags::USE_CLOCKID).then_some(sample.attr.clockid);
        cache.set_time(sample.fields.identity.time, clock);
        step::step(cache, at, frames)
    }

    /// What is left of the code cache's addresses only passes calls on.
    fn merge(&self, _sample: &Sampled, _captured: &[u8], stack: &mut Vec<Entry>) {
        let is_generated = |address| self.code.iter().any(|heap| heap.contains(&address));
        stack.retain(|it| !matches!(*it, Entry::Native { address, .. } if is_generated(address)));
    }
}

impl Memory for Arc<Process> {
    fn fill(&self, address: u64, bytes: &mut [u8]) -> Option<()> {
        self.read(address, bytes).ok()
    }
}

impl State for Registers<'_> {
    fn pc(&self) -> u64 {
        Registers::pc(self)
    }

    fn is_return(&self) -> bool {
        Registers::is_return(self)
    }

    fn get(&self, register: u8) -> Result<u64, ShortStack> {
        Registers::get(self, register)
    }

    fn word_at(&self, address: u64) -> Result<u64, ShortStack> {
        Registers::word_at(self, address)
    }
}
