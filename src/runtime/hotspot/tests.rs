//! The walker on a small made-up JVM: whole, changing and damaged.

use std::cell::{Cell, RefCell};

use super::cache::{Cache, MAX_BYTES};
use super::layout::{Layout, Unreadable};
use super::memory::Memory;
use super::step::{State, step};
use super::x86::{RBP, RSP};
use crate::unwind::{ShortStack, Stepped};

/// As in a build of version 17. A name alone is a type, with its size.
const FIELDS: &str = "HeapBlock=16 HeapBlock::Header:_used=8 \
    CodeBlob:_name=96,_size=12,_frame_size=28,_code_begin=32,_code_end=40 nmethod=352 \
    CompiledMethod:_method=112,_scopes_data_begin=120,_deopt_handler_begin=128 \
    CompiledMethod:_deopt_mh_handler_begin=136 nmethod:_compile_id=304,_entry_bci=192 \
    nmethod:_verified_entry_point=224,_osr_entry_point=232,_orig_pc_offset=300,_stub_offset=252 \
    nmethod:_metadata_offset=260,_scopes_pcs_offset=268,_dependencies_offset=272 \
    PcDesc=16 PcDesc:_pc_offset=0,_scope_decode_offset=4 StubQueue:_stub_buffer=8 \
    InterpreterCodelet:_size=8,_description=0 Method:_constMethod=8 ConstMethod=48 \
    ConstMethod:_constMethod_size=24,_flags=28,_constants=8,_code_size=32,_name_index=34 \
    ConstantPool=72 ConstantPool:_length=60,_pool_holder=24,_source_file_name_index=54 \
    Klass:_name=24 Symbol:_length=4,_body=6 GrowableArrayBase:_len=0 GrowableArray<int>:_data=8 \
    CodeHeap:_memory=8,_segmap=120,_log2_segment_size=256 \
    VirtualSpace:_low_boundary=0,_high_boundary=8 CollectedHeap:_total_collections=0";
const EXPORTS: &str = "Types TypeEntryArrayStride TypeEntryTypeNameOffset TypeEntrySizeOffset \
    Structs StructEntryArrayStride StructEntryTypeNameOffset StructEntryFieldNameOffset \
    StructEntryIsStaticOffset StructEntryOffsetOffset StructEntryAddressOffset";

/// The exports are at `BASE`, then comes the code cache, and then all else.
const BASE: u64 = 0x10_0000;
const VERSION: u64 = BASE + 0x100;
const COLLECTIONS: u64 = BASE + 0x200;
const HEAP: u64 = BASE + 0x400;
const COMPILED: u64 = HEAP + 16;
const CODE: u64 = COMPILED + 352;
const INTERPRETER: u64 = HEAP + 0x400 + 16;
const CALL_STUB: u64 = HEAP + 0x7f0;
const STACK: u64 = 0x7000_0000;
const SECOND: u64 = 1_000_000_000;

#[derive(Clone)]
struct Image {
    bytes: RefCell<Vec<u8>>,
    reads: Cell<usize>,
}

impl Memory for &Image {
    fn fill(&self, address: u64, bytes: &mut [u8]) -> Option<()> {
        self.reads.set(self.reads.get() + 1);
        self.bytes.borrow().fill(address.checked_sub(BASE)?, bytes)
    }
}

impl Image {
    fn put(&self, address: u64, bytes: &[u8]) {
        self.bytes.borrow_mut()[(address - BASE) as usize..][..bytes.len()].copy_from_slice(bytes);
    }

    /// Each field must come after those below it, since all are written as words.
    fn set(&self, base: u64, fields: &[(u64, u64)]) -> u64 {
        fields.iter().for_each(|(offset, value)| self.put(base + offset, &value.to_le_bytes()));
        base
    }

    fn add(&self, new: &[u8]) -> u64 {
        let bytes = &mut *self.bytes.borrow_mut();
        let start = bytes.len();
        bytes.extend(new);
        bytes.resize((bytes.len() + 1).next_multiple_of(8), 0);
        BASE + start as u64
    }

    fn structure(&self, fields: &[(u64, u64)]) -> u64 {
        self.set(self.add(&vec![0; fields[fields.len() - 1].0 as usize + 8]), fields)
    }

    fn table(&self, words: &[u64]) -> u64 {
        self.add(&words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())
    }

    /// Its 8 bytecodes are at `line`, and from the fifth on at the next. Gives it and its bytecode.
    fn method(&self, name: &str, line: u8) -> (u64, u64) {
        let symbol =
            |it: &str| self.add(&[&[0, 0, 0, 0, it.len() as u8, 0], it.as_bytes()].concat());
        let class = self.structure(&[(24, symbol("a/B+0x0123"))]);
        let pool = [(24, class), (54, 2), (60, 3), (80, symbol(name)), (88, symbol("B.java"))];
        let pool = self.structure(&pool);
        let fixed = self.structure(&[(8, pool), (24, 8), (28, 1), (32, 8), (34, 1), (56, 0)]);
        self.put(fixed + 56, &[0xff, 0, 2 * line, 4 << 3 | 1]);
        (self.structure(&[(8, fixed)]), fixed + 48)
    }

    /// Makes the compiled method, which has `inner` inlined.
    fn compile(&self, id: u64, name: &str) {
        let (outer, inner) = (self.method(name, 20).0, self.method("inner", 30).0);
        let blob = [(12, 640), (28, 4), (32, CODE), (40, CODE + 64), (96, self.add(b"nmethod"))];
        self.set(COMPILED, &blob);
        self.set(COMPILED, &[(112, outer), (120, COMPILED + 500), (128, CODE + 60)]);
        self.set(
            COMPILED,
            &[(192, u64::MAX), (224, CODE), (252, 352 + 56), (260, 480), (268, 520)],
        );
        self.set(COMPILED, &[(272, 536), (300, 8), (304, id), (480, outer), (488, inner)]);
        self.set(COMPILED, &[(520, 32), (524, 4)]);
        self.put(COMPILED + 500, &[0, 0, 1, 6, 1, 2, 1]);
        // The stack's check, `push %rbp; sub $16, %rsp`, and later `add $16, %rsp; pop %rbp; ret`.
        self.put(CODE, &[0x89, 0x84, 0x24, 0, 0xc0, 0xfe, 0xff, 0x55, 0x48, 0x83, 0xec, 0x10]);
        self.put(CODE + 40, &[0x48, 0x83, 0xc4, 0x10, 0x5d, 0xc3]);
        // Texts are read with some of what follows them.
        self.add(&[0; 128]);
    }

    /// With a stack on which the call stub has called `main`, and that the compiled method.
    fn new() -> (Self, Vec<u64>) {
        let image = Self { bytes: vec![0; 0xc00].into(), reads: 0.into() };
        let text = |it: &str| image.add(it.as_bytes());
        let segments = image.add(&[0, 1, 2, 3, 0, 1, 2, 3]);
        let heap = image.structure(&[(8, HEAP), (16, HEAP + 0x800), (120, segments), (256, 8)]);
        let statics = [
            ("Abstract_VM_Version", "_vm_major_version", 17),
            ("StubRoutines", "_call_stub_return_address", CALL_STUB),
            ("CodeCache", "_heaps", image.table(&[1, image.table(&[heap])])),
            ("AbstractInterpreter", "_code", image.table(&[0, INTERPRETER + 128])),
            ("PerfMemory", "_prologue", 0),
            ("Universe", "_collectedHeap", COLLECTIONS),
        ];
        let (mut types, mut fields) = (Vec::new(), Vec::new());
        for (offset, (owner, name, value)) in (0..).step_by(8).zip(statics) {
            fields.extend([text(owner), text(name), 1, image.set(VERSION + offset, &[(0, value)])]);
        }
        for group in FIELDS.split_whitespace() {
            let (owner, list) = group.rsplit_once(':').unwrap_or(("", group));
            for (name, value) in list.split(',').filter_map(|it| it.split_once('=')) {
                match (owner, value.parse().unwrap()) {
                    ("", size) => types.extend([text(name), size]),
                    (_, offset) => fields.extend([text(owner), text(name), 0, offset]),
                }
            }
        }
        let [types, fields] = [types, fields].map(|it| image.table(&[it, vec![0]].concat()));
        let exports = [types, 16, 0, 8, fields, 32, 0, 8, 16, 24, 24];
        image.set(BASE, &(0..).step_by(8).zip(exports).collect::<Vec<_>>());

        image.set(HEAP, &[(8, 1), (0x408, 1)]);
        image.compile(1, "outer");
        let code = INTERPRETER + 128;
        image.set(
            INTERPRETER,
            &[(12, 512), (32, code), (40, code + 384), (96, text("Interpreter"))],
        );
        image.set(code, &[(0, text("method entry point")), (8, 64)]);
        let (main, bytecode) = image.method("main", 10);
        let mut stack = vec![0; 20];
        (stack[2], stack[3]) = (STACK + 8 * 14, code + 200);
        (stack[6], stack[11], stack[13]) = (bytecode + 1, main, STACK + 8 * 16);
        (stack[14], stack[15], stack[19]) = (STACK + 8 * 18, CALL_STUB, 0x1234);
        (image, stack)
    }

    fn cache(&self) -> Result<Cache<&Self>, Unreadable> {
        let symbol = |name: &str| {
            let mut exports = EXPORTS.split_whitespace();
            Some(
                BASE + 8 * exports.position(|it| name.strip_prefix("gHotSpotVM") == Some(it))?
                    as u64,
            )
        };
        Ok(Cache::new(self, Layout::read(&self, &symbol)?))
    }
}

#[derive(Clone, Copy)]
struct Stopped<'a> {
    pc: u64,
    is_return: bool,
    registers: [u64; 16],
    stack: &'a [u64],
}

impl State for Stopped<'_> {
    fn pc(&self) -> u64 {
        self.pc
    }

    fn is_return(&self) -> bool {
        self.is_return
    }

    fn get(&self, register: u8) -> Result<u64, ShortStack> {
        Ok(self.registers[usize::from(register)])
    }

    fn word_at(&self, address: u64) -> Result<u64, ShortStack> {
        let offset = address.checked_sub(STACK).ok_or(ShortStack::Broken)?;
        self.stack.get(offset as usize / 8).copied().ok_or(ShortStack::Cut)
    }
}

/// Interrupted at `pc`, with `popped` words of the stack gone.
fn stopped(stack: &[u64], pc: u64, popped: u64) -> Stopped<'_> {
    let mut registers = [STACK + 8 * 14; 16];
    registers[usize::from(RSP)] = STACK + 8 * popped;
    Stopped { pc, is_return: false, registers, stack }
}

fn walk(cache: &mut Cache<&Image>, mut at: Stopped) -> String {
    let mut frames = Vec::new();
    for _ in 0..=at.stack.len() * 8 {
        let Stepped::Caller { pc, stack_pointer, frame_pointer } = step(cache, &at, &mut frames)
        else {
            let names =
                frames.iter().map(|it| format!("{}:{}", it.name().function, it.name().line));
            return names.collect::<Vec<_>>().join(" ");
        };
        (at.pc, at.is_return) = (pc, true);
        at.registers[usize::from(RSP)] = stack_pointer;
        at.registers[usize::from(RBP)] = frame_pointer;
    }
    panic!("the walk does not end");
}

const WHOLE: &str = "a.B.inner:30 a.B.outer:21 a.B.main:10";

#[test]
fn a_frame_is_left_while_it_is_built_and_removed() {
    let (image, mut stack) = Image::new();
    let cache = &mut image.cache().unwrap();
    assert_eq!(walk(cache, stopped(&stack, CODE + 12, 0)), WHOLE);
    for (offset, popped, line) in [(0, 3, 20), (7, 3, 20), (8, 2, 20), (44, 2, 0), (45, 3, 0)] {
        let expected = format!("a.B.outer:{line} a.B.main:10");
        assert_eq!(walk(cache, stopped(&stack, CODE + offset, popped)), expected);
    }
    // A deoptimised frame returns to the handler, and holds its true address.
    stack[1] = CODE + 32;
    assert_eq!(walk(cache, Stopped { is_return: true, ..stopped(&stack, CODE + 60, 0) }), WHOLE);
    stack[3] = CODE + 33;
    assert_eq!(walk(cache, stopped(&stack, CODE + 12, 0)), "[unsure]:0");
}

#[test]
fn a_loops_code_can_lie_before_its_entry() {
    let (image, stack) = Image::new();
    image.set(COMPILED, &[(192, 5), (232, CODE + 48)]);
    assert_eq!(walk(&mut image.cache().unwrap(), stopped(&stack, CODE + 12, 0)), WHOLE);
}

#[test]
fn replaced_code_is_unsure_until_a_sample_is_known_to_be_later() {
    let (image, stack) = Image::new();
    let (cache, at) = (&mut image.cache().unwrap(), stopped(&stack, CODE + 12, 0));
    let mut walk_at = |time| {
        cache.set_time(time, None);
        walk(cache, at)
    };
    assert_eq!(walk_at(1000 * SECOND), WHOLE);
    let reads = image.reads.get();
    assert_eq!((walk_at(1000 * SECOND), image.reads.get()), (WHOLE.into(), reads));
    image.compile(2, "other");
    assert_eq!(walk_at(1000 * SECOND + 1), "[unsure]:0");
    assert_eq!(walk_at(2000 * SECOND), WHOLE.replace("outer", "other"));
}

fn walk_at(cache: &mut Cache<&Image>, stack: &[u64], time: u64) -> String {
    cache.set_time(time, None);
    walk(cache, stopped(stack, CODE + 12, 0))
}

#[test]
fn what_is_first_seen_after_a_collection_is_unsure_for_earlier_samples() {
    let (image, stack) = Image::new();
    let cache = &mut image.cache().unwrap();
    image.put(COLLECTIONS, &[1]);
    assert_eq!(walk_at(cache, &stack, SECOND), "[unsure]:0");
    // That copy may have been made before the JVM had written all of it.
    image.set(COMPILED, &[(480, image.method("finished", 20).0)]);
    assert_eq!(walk_at(cache, &stack, 2 * SECOND), WHOLE.replace("outer", "finished"));
}

#[test]
fn a_collection_ends_the_trust_in_old_code_and_freed_code_has_no_name() {
    let (image, stack) = Image::new();
    let cache = &mut image.cache().unwrap();
    (1..9).for_each(|second| assert_eq!(walk_at(cache, &stack, second * SECOND), WHOLE));
    image.put(COLLECTIONS, &[1]);
    image.put(HEAP + 8, &[0]);
    assert_eq!(walk_at(cache, &stack, 8 * SECOND + 1), "[unsure]:0");
}

#[test]
fn after_the_end_new_code_has_its_name_only_if_the_jvm_was_calm() {
    for (collections, expected) in [(0, WHOLE), (1, "[unsure]:0")] {
        let (image, stack) = Image::new();
        let cache = &mut image.cache().unwrap();
        image.put(COLLECTIONS, &[collections]);
        cache.set_time(SECOND, None);
        assert_eq!(walk_at(cache, &stack, 2 * SECOND), WHOLE);
        image.bytes.take();
        assert_eq!(walk_at(cache, &stack, 3 * SECOND), expected);
    }
}

#[test]
fn memory_is_flat_while_methods_come_and_go() {
    let (image, _) = Image::new();
    let (cache, mut most) = (&mut image.cache().unwrap(), 0);
    for second in 1..2000 {
        cache.set_time(second * SECOND, None);
        assert!(cache.method(image.method("brief", 1).0).is_some());
        most = most.max(cache.bytes);
    }
    assert!(most < 32 << 10, "{most}");
}

#[test]
fn an_unknown_version_is_not_read() {
    let (image, _) = Image::new();
    image.put(VERSION, &[25]);
    assert_eq!(image.cache().err(), Some(Unreadable::Version(25)));
    image.set(BASE, &[(8, 0)]);
    assert_eq!(image.cache().err(), Some(Unreadable::Early));
}

#[test]
fn damaged_images_end_every_walk_after_bounded_work() {
    let (whole, whole_stack) = Image::new();
    let size = whole.bytes.borrow().len() as u64 - 8;
    let seed = Cell::new(0x9e37_79b9_7f4a_7c15u64);
    let below = |limit: u64| {
        seed.set(seed.get().wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
        (seed.get() >> 24) % limit
    };
    let value = || match below(6) {
        0 => below(64),
        1 => u64::MAX - below(64),
        2 => HEAP + below(0x800),
        3 => BASE + (below(size) & !7),
        4 => STACK + 8 * below(24),
        _ => seed.get(),
    };
    let (mut sure, mut unsure) = (0, 0);
    for round in 0..300 {
        let image = whole.clone();
        let damage = |count| {
            for _ in 0..count {
                let address = if below(2) == 0 { HEAP + below(0x800) } else { BASE + below(size) };
                image.put(address & !3, &value().to_le_bytes()[..1 << below(4)]);
            }
        };
        damage(round % 3 * 4);
        let Ok(cache) = &mut image.cache() else { continue };
        for sample in 0..40 {
            damage(3);
            let mut stack = whole_stack.clone();
            stack[below(20) as usize] = value();
            let pc = if sample % 2 == 0 { CODE + below(64) } else { HEAP + below(0x800) };
            let mut at = Stopped { is_return: below(4) == 0, ..stopped(&stack, pc, below(2) * 3) };
            at.registers[below(16) as usize] = value();
            cache.set_time((sample + 1) * 3 * SECOND, None);
            image.reads.set(0);
            let names = walk(cache, at);
            assert!(image.reads.get() < 20_000 && cache.bytes < 2 * MAX_BYTES, "round {round}");
            sure += usize::from(names.ends_with("main:10"));
            unsure += usize::from(names.contains("[unsure]"));
        }
    }
    assert!(sure > 100 && unsure > 100, "{sure} {unsure}");
}
