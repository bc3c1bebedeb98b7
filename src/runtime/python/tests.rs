//! The walk on made-up interpreters, whole and damaged. tests/runtimes has the real ones.

use std::cell::Cell;

use super::code::Code;
use super::interpreter::Interpreter;
use super::layout::Field::{self, *};
use super::layout::{LAYOUTS, Layout};
use super::lines;
use super::memory::Memory;
use super::merge::{self, NativeStack};
use super::names::Names;
use super::snapshot::{MAX_FRAMES, MAX_THREADS, Snapshot};
use super::walk;
use crate::runtime::hooks::Entry;

const BASE: u64 = 0x7f00_0000_0000;
const EVALUATOR: u64 = 0x1000;

/// A main thread in which `outer` has called `inner` through native code.
#[derive(Clone)]
struct Image {
    layout: Layout,
    bytes: Vec<u8>,
    /// The addresses of all that was set.
    fields: Vec<u64>,
    stack: u64,
    inner_code: u64,
}

impl Image {
    fn new(layout: Layout) -> Self {
        let mut it =
            Self { layout, bytes: Vec::new(), fields: Vec::new(), stack: 0, inner_code: 0 };
        let [runtime, interpreter, thread] = [1024, 8192, 256].map(|size| it.allocate(size));
        it.stack = it.allocate(1024);
        it.set(runtime, RuntimeInterpreters, interpreter);
        it.set(runtime, RuntimeMainThread, 77);
        it.set(interpreter, InterpreterNext, 0);
        it.set(interpreter, InterpreterThreads, thread);
        it.set(thread, ThreadNext, 0);
        it.set(thread, ThreadId, 77);
        let (mut previous, mut cframe) = (0, 0);
        for (name, native) in [("outer", it.stack + 512), ("inner", it.stack)] {
            let (code, frame) = (it.code(name), it.allocate(256));
            if layout.minor >= 12 {
                it.set(native, FramePrevious, std::mem::replace(&mut previous, native));
                it.set(native, FrameEntry, 3);
            }
            it.set(frame, FramePrevious, std::mem::replace(&mut previous, frame));
            it.set(frame, FrameCode, code);
            let start =
                if layout.minor >= 11 { code + u64::from(layout[CodeInstructions]) } else { 0 };
            it.set(frame, FramePosition, start);
            if layout.minor == 11 {
                it.set(frame, FrameEntry, 1);
            }
            if layout.has_cframes() {
                it.set(native + 128, CframeFrame, frame);
                it.set(native + 128, CframePrevious, std::mem::replace(&mut cframe, native + 128));
            }
            it.set(thread, ThreadFrame, if layout.has_cframes() { cframe } else { frame });
            it.inner_code = code;
        }
        it
    }

    fn allocate(&mut self, size: usize) -> u64 {
        self.bytes.resize(self.bytes.len() + size, 0);
        BASE + (self.bytes.len() - size) as u64
    }

    fn write(&mut self, address: u64, bytes: &[u8]) {
        self.bytes[(address - BASE) as usize..][..bytes.len()].copy_from_slice(bytes);
        self.fields.push(address);
    }

    fn set(&mut self, base: u64, field: Field, value: u64) {
        self.write(base + u64::from(self.layout[field]), &value.to_ne_bytes());
    }

    fn object(&mut self, header: u16, data: &[u8]) -> u64 {
        let object = self.allocate(128);
        self.write(object + 16, &data.len().to_ne_bytes());
        self.write(object + 32, &[0b110_0100]);
        self.write(object + u64::from(header), data);
        object
    }

    /// Its first instruction is on line 12.
    fn code(&mut self, name: &str) -> u64 {
        let [code, kind] = [256, 128].map(|size| self.allocate(size));
        self.write(code, &[1]);
        self.write(code + 8, &kind.to_ne_bytes());
        self.write(kind + 24, &(kind + 64).to_ne_bytes());
        self.write(kind + 64, b"code");
        let table: &[u8] = match self.layout.minor {
            9 => &[0, 2],
            10 => &[2, 2],
            _ => &[0x80 | 12 << 3, 0, 0],
        };
        let [name, file] =
            [name, "a.py"].map(|it| self.object(self.layout[AsciiText], it.as_bytes()));
        let table = self.object(32, table);
        let fields = [CodeName, CodeQualifiedName, CodeFile, CodeLines, CodeFirstLine];
        for (field, value) in fields.into_iter().zip([name, name, file, table, 10]) {
            self.set(code, field, value);
        }
        code
    }

    fn with_memory<T>(&self, work: impl FnOnce(Memory) -> T) -> T {
        let reads = Cell::new(0);
        let read = &|address: u64, out: &mut [u8]| {
            assert!(reads.replace(reads.get() + 1) < 2 * MAX_THREADS + 40 * MAX_FRAMES);
            let rest = self.bytes.get(address.wrapping_sub(BASE) as usize..);
            rest.and_then(|it| it.get(..out.len())).map(|it| out.copy_from_slice(it)).is_some()
        };
        work(Memory { layout: &self.layout, read })
    }

    fn snapshot(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.with_memory(|memory| walk::snapshot(memory, BASE, self.stack, &mut bytes));
        bytes
    }

    fn stack(&self, snapshot: &[u8], names: &mut Names) -> String {
        let (layout, evaluator) = (self.layout, EVALUATOR..EVALUATOR + 1);
        let interpreter = Interpreter { layout, runtime: BASE, evaluator, code: 0..0x2000 };
        let native = |(address, offset): (u64, u64)| Entry::Native {
            address,
            stack_pointer: self.stack + offset,
            follows_marker: false,
        };
        let mut stack = [(EVALUATOR, 0), (5, 256), (EVALUATOR, 512), (6, 768)].map(native).to_vec();
        let placed =
            NativeStack::new(&interpreter, &stack).place(Snapshot::new(snapshot), 1024, true);
        self.with_memory(|memory| merge::insert(&mut stack, placed, |it| names.frame(memory, it)));
        let text = |entry: &Entry| match entry {
            Entry::Named(frame) => format!("{}:{}", frame.name().function, frame.name().line),
            _ => "-".to_owned(),
        };
        stack.iter().map(text).collect::<Vec<_>>().join(" ")
    }
}

const WHOLE: &str = "- inner:12 - - outer:12 -";

#[test]
fn frames_go_behind_their_evaluators() {
    for image in LAYOUTS.map(Image::new) {
        assert_eq!(image.stack(&image.snapshot(), &mut Names::default()), WHOLE);
        assert_eq!(image.stack(&[], &mut Names::default()), "- [unsure]:0 - - -");
    }
}

#[test]
fn code_that_is_freed_or_replaced_before_it_is_read_is_marked() {
    for image in LAYOUTS.map(Image::new) {
        let (snapshot, mut freed, mut replaced) = (image.snapshot(), image.clone(), image.clone());
        freed.write(image.inner_code, &BASE.to_ne_bytes());
        // Every address is as it was.
        let name = image.with_memory(|it| it.word(image.inner_code, CodeName)).unwrap();
        replaced.write(name + u64::from(image.layout[AsciiText]), b"other");
        if image.layout[CodeVersion] != 0 {
            replaced.set(image.inner_code, CodeVersion, 1);
        }
        let marked = WHOLE.replace("inner:12", "[unsure]:0");
        assert_eq!(freed.stack(&snapshot, &mut Names::default()), marked);
        assert_eq!(replaced.stack(&snapshot, &mut Names::default()), marked);

        let mut names = Names::default();
        assert_eq!(image.stack(&snapshot, &mut names), WHOLE);
        assert_eq!(replaced.stack(&snapshot, &mut names), WHOLE);
        assert_eq!(
            replaced.stack(&replaced.snapshot(), &mut names),
            WHOLE.replace("inner", "other")
        );
    }
}

fn random_numbers() -> impl FnMut() -> u64 {
    let mut state = 1u64;
    move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        state.rotate_right(33)
    }
}

#[test]
fn damaged_images_cost_a_bounded_number_of_reads() {
    let mut random = random_numbers();
    for whole in LAYOUTS.map(Image::new) {
        let mut marked = 0;
        for _ in 0..200 {
            let mut image = whole.clone();
            for _ in 0..=random() % 3 {
                let [at, from] =
                    [(); 2].map(|()| whole.fields[random() as usize % whole.fields.len()]);
                // The value of another field makes circles, and objects of the wrong type.
                let other = whole.with_memory(|it| it.words::<1>(from, 0)).unwrap()[0];
                let values = [0, u64::MAX, random(), random() % 4096, other, other];
                image.write(at, &values[random() as usize % values.len()].to_ne_bytes());
            }
            let stack = image.stack(&image.snapshot(), &mut Names::default());
            marked += usize::from(stack.contains("[unsure]"));
        }
        assert!((50..200).contains(&marked), "{marked}");
    }
}

#[test]
fn any_bytes_make_a_table_of_lines() {
    let (mut random, mut found) = (random_numbers(), 0);
    for minor in [9, 10, 11].repeat(1000) {
        let line_table = (0..random() % 64).map(|_| random() as u8).collect();
        let (function, file) = Default::default();
        let code = Code { function, file, first_line: random() as u32, line_table };
        found += usize::from(lines::line(minor, &code, random() as i64 % 300).is_some());
    }
    assert!((500..3000).contains(&found), "{found}");
}
