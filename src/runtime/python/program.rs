//! The BPF program: `walk` and the stamps of `code`, at the moment of a sample. It needs Linux 5.17.
//!
//! It runs only for samples of the recording's own events, and reads only a process that is among
//! the targets. All its variables are in one value for each CPU, which `R6` points to.

use zerocopy::IntoBytes;

use super::code::{CONTENTS, MULTIPLIER, STAMPED, TAIL_WORDS};
use super::layout::Field::{self, *};
use super::layout::{BLOCK, BYTES_DATA, FIELDS, Layout, NATIVE_OWNER, OBJECT_LENGTH};
use super::snapshot::{HEAD_WORDS, Head, MAIN_THREAD, MAX_FRAMES, MAX_THREADS, NO_THREAD};
use crate::sys::arch::SAVED_STACK_POINTER;
use crate::sys::bpf::assembler::Condition::*;
use crate::sys::bpf::assembler::Operation::*;
use crate::sys::bpf::assembler::Register::{self, *};
use crate::sys::bpf::assembler::Size::{self, *};
use crate::sys::bpf::assembler::{Assembler, Helper, Reference};
use crate::sys::bpf::objects::{Map, Queue};

// The variables start with a copy of the target.
const RUNTIME: i16 = 0;
const SERIAL: i16 = 8;
const OFFSETS: i16 = 16;
const MINOR: i16 = OFFSETS + 2 * FIELDS as i16;
const FRAME_SIZE: i16 = MINOR + 2;
pub(super) const TARGET_SIZE: usize = (FRAME_SIZE as usize + 2).next_multiple_of(8);
const MAIN_ID: i16 = TARGET_SIZE as i16;
const INTERPRETER: i16 = MAIN_ID + 8;
const THREAD: i16 = INTERPRETER + 8;
const CFRAME: i16 = THREAD + 8;
const COUNT: i16 = CFRAME + 8;
const WORDS: i16 = COUNT + 8;
const STRUCTURE: i16 = WORDS + 8 * TAIL_WORDS as i16;
const SNAPSHOT: i16 = STRUCTURE + BLOCK as i16 + 8;
const FRAMES: i16 = SNAPSHOT + 8 * HEAD_WORDS as i16;
/// The frame to read next.
const FRAME: i16 = head(Head::Rest);
pub(super) const VARIABLES_SIZE: usize = FRAMES as usize + 32 * MAX_FRAMES;
pub(super) const SEEN_SLOTS: u32 = 1 << 15;

/// The program's result, with which the kernel goes on to write the sample.
const KEEP_SAMPLE: i32 = 1;
const CONTINUE: i32 = 0;
const BREAK: i32 = 1;

const fn head(word: Head) -> i16 {
    SNAPSHOT + 8 * word as i16
}

pub(super) struct Maps<'a> {
    /// What [`target`] gives, by process id.
    pub targets: &'a Map,
    pub variables: &'a Map,
    /// Hashes of the code objects that were met lately.
    pub seen: &'a Map,
    pub queue: &'a Queue,
    /// The bytes in the queue at which its reader is woken.
    pub watermark: i32,
}

/// `serial` tells the process from others that have code at the same addresses.
pub(super) fn target(runtime: u64, serial: u64, layout: &Layout) -> Vec<u8> {
    let rest = [layout.minor.into(), layout.frame_size()];
    let mut bytes =
        [[runtime, serial].as_bytes(), layout.offsets.as_bytes(), rest.as_bytes()].concat();
    bytes.resize(TARGET_SIZE, 0);
    bytes
}

/// `namespace` has the device and the inode of prec's pid namespace, unless that is the first one.
pub(super) fn assemble(maps: &Maps, namespace: Option<(u64, u64)>) -> Assembler {
    let mut a = Assembler::default();
    a.start_function(None);
    find_target(&mut a, maps, namespace);
    a.call(Helper::KtimeGetNs);
    a.store(R6, head(Head::Time), R0);
    a.call(Helper::GetCurrentTaskBtf);
    a.set(R1, R0);
    a.call(Helper::TaskPtRegs);
    a.load(U64, R0, R0, SAVED_STACK_POINTER);
    a.store(R6, head(Head::StackPointer), R0);
    a.store(R6, head(Head::Thread), NO_THREAD as i32);
    [THREAD, COUNT, FRAME, head(Head::HasNewCode)].into_iter().for_each(|it| a.store(R6, it, 0));
    a.load(U64, R7, R6, RUNTIME);
    for (variable, field) in [(MAIN_ID, RuntimeMainThread), (INTERPRETER, RuntimeInterpreters)] {
        a.read_word(variable, R7, field);
    }

    let thread_step = a.repeat(MAX_THREADS);
    // Without a snapshot, the sample is marked.
    a.load(U64, R1, R6, THREAD);
    a.load(U64, R2, R6, INTERPRETER);
    a.apply(Or, R1, R2);
    a.unless(R1, Equal, 0, |a| a.exit(KEEP_SAMPLE));
    let frame_step = a.repeat(MAX_FRAMES);
    send(&mut a, maps);

    a.start_step(thread_step);
    look_at_thread(&mut a);
    a.start_step(frame_step);
    read_frame(&mut a);
    stamp_code(&mut a);
    note_code(&mut a, maps);
    a
}

fn find_target(a: &mut Assembler, maps: &Maps, namespace: Option<(u64, u64)>) {
    if let Some((device, inode)) = namespace {
        a.set_wide(R1, device);
        a.set_wide(R2, inode);
        a.set_sum(R3, Stack, -8);
        a.set(R4, 8);
        a.call(Helper::GetNsCurrentPidTgid);
        a.unless(R0, Equal, 0, |a| a.exit(KEEP_SAMPLE));
        a.load(U64, R8, Stack, -8);
    } else {
        a.call(Helper::GetCurrentPidTgid);
        a.set(R8, R0);
    }
    a.set(R1, R8);
    a.apply(ShiftRight, R1, 32);
    a.look_up(maps.targets, KEEP_SAMPLE);
    a.set(R7, R0);
    a.set(R1, 0);
    a.look_up(maps.variables, KEEP_SAMPLE);
    a.set(R6, R0);
    a.store(R6, head(Head::Task), R8);
    for offset in (0..TARGET_SIZE as i16).step_by(8) {
        a.load(U64, R1, R7, offset);
        a.store(R6, offset, R1);
    }
}

/// New code wakes the reader at once, since it may soon be freed.
fn send(a: &mut Assembler, maps: &Maps) {
    const NO_WAKEUP: i32 = 1;
    const FORCE_WAKEUP: i32 = 2;
    a.set_map(R1, maps.queue);
    a.set(R2, 0);
    a.call(Helper::RingbufQuery);
    a.set(R4, NO_WAKEUP);
    a.unless(R0, Below, maps.watermark, |a| a.set(R4, FORCE_WAKEUP));
    a.load(U64, R0, R6, head(Head::HasNewCode));
    a.unless(R0, Equal, 0, |a| a.set(R4, FORCE_WAKEUP));
    a.load(U64, R3, R6, COUNT);
    a.unless(R3, AtMost, MAX_FRAMES as i32, |a| a.exit(KEEP_SAMPLE));
    a.apply(ShiftLeft, R3, 5);
    a.apply(Add, R3, i32::from(FRAMES - SNAPSHOT));
    a.set_map(R1, maps.queue);
    a.set_sum(R2, R6, SNAPSHOT);
    a.call(Helper::RingbufOutput);
    a.exit(KEEP_SAMPLE);
}

fn look_at_thread(a: &mut Assembler) {
    a.load(U64, R7, R6, THREAD);
    a.unless(R7, Unequal, 0, |a| {
        a.load(U64, R7, R6, INTERPRETER);
        a.unless(R7, Unequal, 0, |a| a.exit(BREAK));
        a.read_word(THREAD, R7, InterpreterThreads);
        a.read_word(INTERPRETER, R7, InterpreterNext);
        a.exit(CONTINUE);
    });
    a.read_through(R7, ThreadId);
    a.unless(R0, Equal, 0, |a| a.exit(BREAK));
    a.get(U64, R1, ThreadNext);
    a.store(R6, THREAD, R1);

    a.get(U64, R8, ThreadId);
    a.load(U64, R1, R6, head(Head::StackPointer));
    a.unless(R8, Above, R1, |a| {
        a.load(U64, R1, R6, MAIN_ID);
        a.unless(R8, Equal, R1, |a| a.exit(CONTINUE));
        a.set(R8, MAIN_THREAD as i32);
    });
    a.load(U64, R1, R6, head(Head::Thread));
    a.unless(R8, AtMost, R1, |a| a.exit(CONTINUE));
    a.unless(R8, Below, R1, |a| {
        a.load(U64, R1, R6, FRAME);
        a.unless(R1, Equal, 0, |a| a.exit(CONTINUE));
    });
    a.store(R6, head(Head::Thread), R8);
    a.get(U64, R7, ThreadFrame);
    a.store(R6, CFRAME, R7);
    a.store(R6, FRAME, R7);
    a.load(U16, R1, R6, MINOR);
    a.unless(R1, Below, 11, |a| a.unless(R1, Above, 12, |a| a.read_word(FRAME, R7, CframeFrame)));
    a.exit(CONTINUE);
}

/// Leaves the frame's place, less [`FRAMES`], in `R8`, and its code object in `R9`.
fn read_frame(a: &mut Assembler) {
    let [code, position, anchor] = [FRAMES, FRAMES + 8, FRAMES + 16];
    a.load(U64, R7, R6, FRAME);
    a.unless(R7, Unequal, 0, |a| a.exit(BREAK));
    a.load(U16, R2, R6, FRAME_SIZE);
    a.read_structure(R7);
    a.unless(R0, Equal, 0, |a| a.exit(BREAK));
    a.load(U64, R8, R6, COUNT);
    a.unless(R8, Below, MAX_FRAMES as i32, |a| a.exit(BREAK));
    a.set_sum(R1, R8, 1);
    a.store(R6, COUNT, R1);
    a.apply(ShiftLeft, R8, 5);
    a.apply(Add, R8, R6);

    a.get(U64, R1, FramePrevious);
    a.store(R6, FRAME, R1);
    a.get(U64, R1, FramePosition);
    a.store(R8, position, R1);
    a.get(U64, R9, FrameCode);
    a.apply(And, R9, !7);
    a.store(R8, code, R9);
    a.store(R8, anchor, 0);

    a.get(U8, R1, FrameEntry);
    a.load(U16, R2, R6, MINOR);
    a.unless(R2, Below, 12, |a| {
        a.unless(R1, Below, i32::from(NATIVE_OWNER), |a| {
            a.store(R8, code, 0);
            a.store(R8, anchor, R7);
            a.exit(CONTINUE);
        });
    });
    a.unless(R2, Unequal, 11, |a| {
        a.unless(R1, Equal, 0, |a| {
            a.load(U64, R7, R6, CFRAME);
            a.store(R8, anchor, R7);
            a.read_word(CFRAME, R7, CframePrevious);
        });
    });
}

/// A read that fails gives zeros, and so a stamp that no code has.
fn stamp_code(a: &mut Assembler) {
    a.read_through(R9, CodeLines);
    a.set(R7, 0);
    for (size, field) in STAMPED.map(|it| (U64, it)).into_iter().chain([(U32, CodeFirstLine)]) {
        a.get(size, R1, field);
        a.mix(R1);
    }
    a.offset(R2, CodeVersion);
    a.unless(R2, Equal, 0, |a| {
        a.get(U32, R1, CodeVersion);
        a.mix(R1);
    });
    a.unless(R2, Unequal, 0, |a| {
        for field in CONTENTS {
            a.get(U64, R3, field);
            a.apply(Add, R3, OBJECT_LENGTH as i32);
            a.mix_words(2);
            a.get(U64, R3, field);
            if let CodeLines = field {
                a.set(R1, BYTES_DATA as i32)
            } else {
                a.offset(R1, AsciiText)
            }
            a.apply(Add, R3, R1);
            a.load(U64, R1, R6, WORDS);
            a.apply(Add, R3, R1);
            a.apply(Add, R3, -8 * TAIL_WORDS as i32);
            a.mix_words(TAIL_WORDS as i16);
        }
    });
    a.store(R8, FRAMES + 24, R7);
}

fn note_code(a: &mut Assembler, maps: &Maps) {
    a.load(U64, R1, R6, SERIAL);
    a.mix(R1);
    a.mix(R9);
    a.set(R1, R7);
    a.apply(And, R1, SEEN_SLOTS as i32 - 1);
    a.look_up(maps.seen, CONTINUE);
    a.load(U64, R1, R0, 0);
    a.unless(R1, Equal, R7, |a| {
        a.store(R0, 0, R7);
        a.store(R6, head(Head::HasNewCode), 1);
    });
    a.exit(CONTINUE);
}

/// The idioms of this program.
impl Assembler {
    /// Points `R0` to the value for the key in `R1`, or exits with `result`.
    fn look_up(&mut self, map: &Map, result: i32) {
        self.store(Stack, -8, R1);
        self.set_map(R1, map);
        self.set_sum(R2, Stack, -8);
        self.call(Helper::MapLookupElem);
        self.unless(R0, Unequal, 0, |a| a.exit(result));
    }

    fn repeat(&mut self, most: usize) -> Reference {
        self.store(Stack, -8, R6);
        self.set(R1, most as i32);
        let step = self.set_function(R2);
        self.set_sum(R3, Stack, -8);
        self.set(R4, 0);
        self.call(Helper::Loop);
        step
    }

    fn start_step(&mut self, step: Reference) {
        self.start_function(Some(step));
        self.load(U64, R6, R2, 0);
    }

    fn offset(&mut self, to: Register, field: Field) {
        self.load(U16, to, R6, OFFSETS + 2 * field as i16);
    }

    /// Reads `R2` bytes at the address in `R3`.
    fn read_into(&mut self, variable: i16) {
        self.set_sum(R1, R6, variable);
        self.call(Helper::ProbeReadUser);
    }

    fn read_word(&mut self, variable: i16, base: Register, field: Field) {
        self.offset(R3, field);
        self.apply(Add, R3, base);
        self.set(R2, 8);
        self.read_into(variable);
    }

    /// Reads `R2` bytes for [`Self::get`].
    fn read_structure(&mut self, base: Register) {
        self.apply(And, R2, BLOCK as i32 - 1);
        self.set(R3, base);
        self.read_into(STRUCTURE);
    }

    fn read_through(&mut self, base: Register, last: Field) {
        self.offset(R2, last);
        self.apply(Add, R2, 8);
        self.read_structure(base);
    }

    fn get(&mut self, size: Size, to: Register, field: Field) {
        self.offset(to, field);
        self.apply(And, to, BLOCK as i32 - 1);
        self.apply(Add, to, R6);
        self.load(size, to, to, STRUCTURE);
    }

    /// Adds a word to the stamp in `R7`.
    fn mix(&mut self, word: Register) {
        self.apply(Xor, R7, word);
        self.apply(Multiply, R7, MULTIPLIER);
        self.set(R1, R7);
        self.apply(ShiftRight, R1, 32);
        self.apply(Xor, R7, R1);
    }

    /// The same for words at the address in `R3`, which stay in [`WORDS`].
    fn mix_words(&mut self, count: i16) {
        self.set(R2, i32::from(8 * count));
        self.read_into(WORDS);
        for index in 0..count {
            self.load(U64, R1, R6, WORDS + 8 * index);
            self.mix(R1);
        }
    }
}
