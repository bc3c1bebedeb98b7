//! The walk from outside the process. `program` has the same walk for the kernel.

use super::code;
use super::layout::Field::*;
use super::layout::NATIVE_OWNER;
use super::memory::Memory;
use super::snapshot::{
    HEAD_WORDS, Head, MAIN_THREAD, MAX_FRAMES, MAX_THREADS, NO_THREAD, RawFrame, Snapshot,
};

/// Appends a snapshot of the thread whose stack this pointer is in. The thread may be running, so
/// it is walked twice, and only what both walks agree on is kept.
pub(super) fn snapshot(
    memory: Memory,
    runtime: u64,
    stack_pointer: u64,
    out: &mut Vec<u8>,
) -> Option<()> {
    let (rank, thread) = find_thread(memory, runtime, stack_pointer)?;
    let mut frames = Vec::new();
    if rank != NO_THREAD {
        frames = walk(memory, thread)?;
        let again = walk(memory, thread)?;
        let pairs = || frames.iter().rev().zip(again.iter().rev());
        let callers = pairs().take_while(|(first, second)| first == second).count();
        // A frame that has moved on to another instruction is still the same.
        let moved = pairs().nth(callers).filter(|(first, second)| first.code == second.code);
        let changed = frames.len() - callers - usize::from(moved.is_some());
        for frame in frames[changed..].iter_mut().filter(|it| it.code != 0) {
            frame.stamp = code::stamp_at(memory, frame.code).unwrap_or(0);
        }
        if changed > 0 || again.len() != frames.len() {
            frames.splice(..changed, [RawFrame::UNSURE]);
        }
    }
    let mut head = [0; HEAD_WORDS];
    (head[Head::StackPointer as usize], head[Head::Thread as usize]) = (stack_pointer, rank);
    Snapshot::write(head, &frames, out);
    Some(())
}

/// Gives [`Head::Thread`], and that thread's state.
fn find_thread(memory: Memory, runtime: u64, stack_pointer: u64) -> Option<(u64, u64)> {
    let main = memory.word(runtime, RuntimeMainThread)?;
    let (mut interpreter, mut thread) = (memory.word(runtime, RuntimeInterpreters)?, 0);
    let (mut best, mut is_idle) = ((NO_THREAD, 0), false);
    for _ in 0..MAX_THREADS {
        if thread != 0 {
            let state = memory.block(thread, memory.layout[ThreadId] + 8)?;
            let id = state.get(ThreadId);
            let rank =
                if id > stack_pointer { Some(id) } else { (id == main).then_some(MAIN_THREAD) };
            // A thread has a state in each interpreter that it has entered.
            if let Some(rank) = rank.filter(|&rank| rank < best.0 || rank == best.0 && is_idle) {
                best = (rank, thread);
                is_idle = innermost(memory, state.get(ThreadFrame)).unwrap_or(0) == 0;
            }
            thread = state.get(ThreadNext);
        } else if interpreter != 0 {
            thread = memory.word(interpreter, InterpreterThreads)?;
            interpreter = memory.word(interpreter, InterpreterNext)?;
        } else {
            return Some(best);
        }
    }
    None
}

fn innermost(memory: Memory, current: u64) -> Option<u64> {
    if memory.layout.has_cframes() { memory.word(current, CframeFrame) } else { Some(current) }
}

/// Gives nothing unless it reaches the outermost frame.
fn walk(memory: Memory, thread: u64) -> Option<Vec<RawFrame>> {
    let mut cframe = memory.word(thread, ThreadFrame)?;
    let (mut address, mut frames) = (innermost(memory, cframe)?, Vec::new());
    while address != 0 {
        let block = memory.block(address, memory.layout.frame_size());
        let block = block.filter(|_| frames.len() < MAX_FRAMES)?;
        // From 3.14 on, the lowest bits are a tag.
        let (code, position) = (block.get(FrameCode) & !7, block.get(FramePosition));
        let mut frame = RawFrame { code, position, ..RawFrame::default() };
        match (memory.layout.minor, block.get(FrameEntry) as u8) {
            (11, 1..) => (frame.anchor, cframe) = (cframe, memory.word(cframe, CframePrevious)?),
            (12.., NATIVE_OWNER..) => frame = RawFrame { anchor: address, ..RawFrame::default() },
            _ => {}
        }
        frames.push(frame);
        address = block.get(FramePrevious);
    }
    Some(frames)
}
