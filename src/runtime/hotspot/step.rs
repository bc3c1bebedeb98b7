//! The step from a frame in the code cache to its caller.
//!
//! Each caller is checked before it is believed: its address must be one that the JVM returns to.

use super::blob::{Blob, Compiled, Kind, Stub};
use super::cache::Cache;
use super::memory::Memory;
use super::x86::{Extent, MethodEntry, R13, RAX, RBP, RBX, RSP};
use crate::process::Language;
use crate::runtime::frame::Frame;
use crate::unwind::{ShortStack, Stepped};

/// How far below an interpreted frame's pointer its fields are, and how much it always has.
const CALLERS_STACK_POINTER: u64 = 8;
const METHOD: u64 = 24;
const BYTECODE: u64 = 64;
const FIXED_PART: u64 = 72;
/// A method has at most 65,535 words of operands.
const MAX_FRAME: u64 = 1 << 20;
/// The most that a stub with no frame is expected to push.
const MAX_PUSHED: u64 = 6;

type Step<T> = Result<T, ShortStack>;
/// The JVM's structures and the sample do not fit together.
const UNSURE: ShortStack = ShortStack::Astray;

/// A frame's registers, and the sample's copy of the stack.
pub(super) trait State {
    fn pc(&self) -> u64;
    fn is_return(&self) -> bool;
    fn get(&self, register: u8) -> Step<u64>;
    fn word_at(&self, address: u64) -> Step<u64>;
}

#[derive(Clone, Copy)]
struct Caller {
    pc: u64,
    stack_pointer: u64,
    frame_pointer: u64,
}

/// Adds the frames that the code at `at` stands for, innermost first.
pub(super) fn step(
    cache: &mut Cache<impl Memory>,
    at: &impl State,
    frames: &mut Vec<Frame>,
) -> Stepped {
    if cache.layout.heap_of(at.pc()).is_none() {
        return Stepped::Unknown;
    }
    match (Walk { cache, at, frames }).leave() {
        Ok(Caller { pc, stack_pointer, frame_pointer }) => {
            Stepped::Caller { pc, stack_pointer, frame_pointer }
        }
        Err(UNSURE | ShortStack::Broken) => {
            frames.push(Frame::unsure(Language::Java));
            Stepped::End(UNSURE)
        }
        Err(end) => Stepped::End(end),
    }
}

struct Walk<'a, M, S> {
    cache: &'a mut Cache<M>,
    at: &'a S,
    frames: &'a mut Vec<Frame>,
}

impl<M: Memory, S: State> Walk<'_, M, S> {
    fn leave(&mut self) -> Step<Caller> {
        let pc = self.at.pc();
        if pc == self.cache.layout.call_stub_return {
            return self.by_frame_pointer();
        }
        let blob = self.cache.blob(pc).ok_or(UNSURE)?;
        let caller = match &blob.kind {
            Kind::Compiled(compiled) => self.leave_compiled(&blob, compiled),
            Kind::Interpreter(entries) => self.leave_interpreted(&blob, entries),
            Kind::Stub(stub, frame) => {
                self.frames.push(frame.clone());
                self.leave_stub(&blob, *stub)
            }
        }?;
        let rise = caller.stack_pointer.checked_sub(self.at.get(RSP)?);
        rise.is_some_and(|it| it > 0 || !self.at.is_return()).then_some(caller).ok_or(UNSURE)
    }

    fn by_extent(&self, Extent { below, has_saved_pointer }: Extent) -> Step<Caller> {
        let slot = self.at.get(RSP)?.wrapping_add(below);
        let pc = self.at.word_at(slot)?;
        let pointer = if has_saved_pointer {
            self.at.word_at(slot.wrapping_sub(8))
        } else {
            self.at.get(RBP)
        };
        Ok(Caller { pc, stack_pointer: slot.wrapping_add(8), frame_pointer: pointer? })
    }

    /// The bytes from the stack pointer up to the frame pointer.
    fn depth(&self) -> Step<u64> {
        let depth = self.at.get(RBP)?.wrapping_sub(self.at.get(RSP)?);
        (depth < MAX_FRAME && depth % 8 == 0).then_some(depth).ok_or(UNSURE)
    }

    fn by_frame_pointer(&self) -> Step<Caller> {
        self.by_extent(Extent::whole(self.depth()? + 16))
    }

    /// Lets a caller pass if a Java method can return to it.
    fn checked(&mut self, caller: Caller) -> Step<Caller> {
        let pc = caller.pc;
        let is_returned_to = |blob: &Blob| match &blob.kind {
            Kind::Interpreter(_) => true,
            Kind::Compiled(it) if it.is_native() => blob.at(pc).follows_call(),
            Kind::Compiled(it) => {
                blob.scope_at(it, pc).is_some() || it.deopt_handlers.contains(&pc)
            }
            // Native code calls Java through a stub too, with the foreign function interface.
            Kind::Stub(..) => blob.at(pc).follows_call(),
        };
        let is_sure = pc == self.cache.layout.call_stub_return
            || self.cache.blob(pc).is_some_and(|it| is_returned_to(&it));
        is_sure.then_some(caller).ok_or(UNSURE)
    }

    fn add_method(&mut self, method: u64, bytecode: Option<u32>) -> Step<()> {
        self.frames.push(self.cache.method(method).ok_or(UNSURE)?.frame(bytecode));
        Ok(())
    }

    fn leave_compiled(&mut self, blob: &Blob, compiled: &Compiled) -> Step<Caller> {
        let (mut pc, is_return) = (self.at.pc(), self.at.is_return());
        if is_return && compiled.deopt_handlers.contains(&pc) {
            pc = self.at.word_at(self.at.get(RSP)?.wrapping_add(compiled.original_pc))?;
        }
        let code = blob.at(pc);
        let whole = Extent::whole(blob.frame_size + code.popped());
        let (extent, scope) = if is_return {
            let scope = match blob.scope_at(compiled, pc) {
                Some(scope) => Some(scope),
                // A call that cannot stop the thread has no description of its own.
                None if code.follows_call() => blob.scope_after(compiled, pc),
                None => return Err(UNSURE),
            };
            (whole, scope)
        } else if pc >= compiled.stubs && !compiled.is_native() {
            // The method has called a stub of its own, and so it is the caller too.
            return self.checked(self.by_extent(Extent::NONE)?);
        } else if (compiled.is_whole_method || pc >= compiled.entry)
            && let Some(extent) = blob.at(compiled.entry).in_prologue(pc, blob.frame_size)
        {
            self.add_method(compiled.method, Some(0))?;
            return self.checked(self.by_extent(extent)?);
        } else if let Some(extent) = code.in_epilogue() {
            (extent, None)
        } else {
            (whole, blob.scope_after(compiled, pc))
        };
        // If other code has taken the place of the sampled one, the caller is what shows it.
        let caller = self.by_extent(extent).and_then(|it| self.checked(it));
        if is_return || !matches!(caller, Err(UNSURE)) {
            match scope {
                Some(it) => {
                    self.cache.add_scope((blob, compiled), it, self.frames).ok_or(UNSURE)?
                }
                None => self.add_method(compiled.method, None)?,
            }
        }
        caller
    }

    fn leave_interpreted(&mut self, blob: &Blob, entries: &[MethodEntry]) -> Step<Caller> {
        let (at, pc) = (self.at, self.at.pc());
        if !at.is_return() {
            let elsewhere = |return_address: Option<u8>, stack_pointer| -> Step<Caller> {
                let pc =
                    return_address.map_or_else(|| at.word_at(at.get(RSP)?), |it| at.get(it))?;
                Ok(Caller {
                    pc,
                    stack_pointer: at.get(stack_pointer)?,
                    frame_pointer: at.get(RBP)?,
                })
            };
            if let Some(exit) = blob.at(pc).in_exit() {
                return self.checked(elsewhere(exit.return_address, exit.stack_pointer)?);
            } else if let Some(entry) = entries.iter().find(|it| it.frameless.contains(&pc)) {
                self.add_method(at.get(RBX)?, Some(0))?;
                return self.checked(elsewhere((pc >= entry.popped).then_some(RAX), R13)?);
            }
        } else if entries.iter().any(|it| it.frameless.contains(&pc)) {
            // An intrinsic has called out, and the frame pointer is still its caller's.
            return Err(UNSURE);
        }
        let (pointer, depth) = (at.get(RBP)?, self.depth()?);
        let field = |below| at.word_at(pointer.wrapping_sub(below));
        if depth >= FIXED_PART {
            let (method, saved) = (field(METHOD)?, field(BYTECODE)?);
            let method = self.cache.method(method).ok_or(UNSURE)?;
            // The running method has its place in a register, and saves it before each call.
            let live = at.get(R13).ok().filter(|_| !at.is_return());
            let place = live.into_iter().chain([saved]).find(|it| method.bytecode.contains(it));
            let index = place.map(|it| (it - method.bytecode.start) as u32);
            if index.is_none() && !method.bytecode.is_empty() {
                return Err(UNSURE);
            }
            self.frames.push(method.frame(index));
        } else if at.is_return() {
            return Err(UNSURE);
        } else {
            self.add_method(at.get(RBX)?, Some(0))?;
        }
        // The locals lie between the two frames, so the caller's stack pointer is kept apart.
        let stack_pointer = if depth == 0 { at.get(R13) } else { field(CALLERS_STACK_POINTER) }?;
        self.checked(Caller { stack_pointer, ..self.by_frame_pointer()? })
    }

    fn leave_stub(&mut self, blob: &Blob, stub: Stub) -> Step<Caller> {
        let (is_return, code) = (self.at.is_return(), blob.at(self.at.pc()));
        if !is_return && stub != Stub::Routine {
            let mut caller = self.by_extent(Extent::NONE)?;
            if stub == Stub::Adapter && code.has_kept_stack_pointer() {
                caller.stack_pointer = self.at.get(R13)?;
            } else if stub == Stub::Adapter && code.aligns_stack() {
                caller.pc = self.at.get(RAX)?;
            }
            return if stub == Stub::Leaf { Ok(caller) } else { self.checked(caller) };
        }
        let whole = self.by_extent(Extent::whole(blob.frame_size));
        if is_return
            && blob.frame_size > 0
            && let Ok(caller) = self.checked(whole?)
        {
            return Ok(caller);
        }
        // Nothing describes this frame. Its caller is the one that calls into this blob.
        let framed = self.by_frame_pointer();
        // The barrier at a method's entry pushes a word before it builds its frame.
        let barrier = framed.and_then(|it| {
            let (pc, above) =
                (self.at.word_at(it.stack_pointer)?, it.stack_pointer.wrapping_add(8));
            Ok(Caller { pc, stack_pointer: above, ..it })
        });
        let framed = [framed, barrier, whole].into_iter().flatten();
        let pushed = (0..=MAX_PUSHED).flat_map(|words| self.by_extent(Extent::pushed(8 * words)));
        let candidates: Vec<_> = framed.chain(pushed).collect();
        let calls_here = |it: &Caller| {
            let callee = self.cache.blob(it.pc).and_then(|caller| caller.at(it.pc).callee());
            callee.is_some_and(|it| blob.code.contains(&it))
        };
        candidates.into_iter().find(calls_here).ok_or(UNSURE)
    }
}
