//! Frames of methods whose code was replaced while a loop ran in them, on x86-64.
//!
//! The new code's frame lies below the old one. Its record has a copy of the old one's frame
//! pointer, but not of its return address, so a walk by frame pointers would skip the caller.

use std::sync::Mutex;

use crate::runtime::generated::GeneratedCode;
use crate::runtime::process::Process;
use crate::sys::clock;
use crate::sys::poison::IgnorePoison;
use crate::unwind::{Registers, Sampled, ShortStack, Stepped};

/// With the time at which the map was last read.
pub(super) struct ReplacedCode(Mutex<(GeneratedCode, u64)>);

impl ReplacedCode {
    pub fn new(process: &Process) -> Self {
        Self(Mutex::new((GeneratedCode::new(process.pid, &process.finder), 0)))
    }

    pub fn step(&self, sample: &Sampled, at: &Registers) -> Stepped {
        let address = at.pc().wrapping_sub(at.is_return().into());
        if cfg!(target_arch = "x86_64") && self.holds(address, sample.fields.identity.time) {
            by_old_record(sample, at).unwrap_or_else(Stepped::End)
        } else {
            Stepped::Unknown
        }
    }

    fn holds(&self, address: u64, time: u64) -> bool {
        let (code, read_at) = &mut *self.0.lock().ignore_poison();
        // Code is in the map before it runs.
        if code.at(address).is_none() && time >= *read_at {
            *read_at = clock::now(libc::CLOCK_MONOTONIC).unwrap_or(0);
            code.open(None);
            code.read_on(|_| {});
        }
        code.at(address).is_some_and(|code| code.name.ends_with("OSR]"))
    }
}

/// The end of the copy bounds the search.
fn by_old_record(sample: &Sampled, at: &Registers) -> Result<Stepped, ShortStack> {
    let record = at.frame_pointer()?;
    let frame_pointer = at.word_at(record)?;
    for old in (record.saturating_add(16)..frame_pointer).step_by(8) {
        if at.word_at(old)? == frame_pointer {
            let pc = at.word_at(old.wrapping_add(8))?;
            if sample.space.find(pc).is_some_and(|it| it.executable) {
                return Ok(Stepped::Caller { pc, stack_pointer: old + 16, frame_pointer });
            }
        }
    }
    // In its prologue and its epilogue, the frame pointer is still the old one.
    if at.is_return() { Err(ShortStack::GeneratedCode) } else { Ok(Stepped::Unknown) }
}
