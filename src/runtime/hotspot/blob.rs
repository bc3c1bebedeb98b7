//! A copy of one piece of the code cache: a compiled method, the interpreter, or stubs.

use std::ops::Range;

use super::layout::Layout;
use super::memory::{Memory, Paged, Stream};
use super::x86::{Code, MethodEntry};
use crate::process::Language;
use crate::runtime::frame::Frame;

const MAX_SIZE: u64 = 8 << 20;
const MAX_HOPS: usize = 1024;
const MAX_CODELETS: usize = 1024;
/// The compilers inline to a depth of 15, and further only through method handles.
const MAX_INLINED: usize = 256;
const FREE_SEGMENT: u64 = 0xff;

pub(super) struct Blob {
    pub start: u64,
    bytes: Vec<u8>,
    pub code: Range<u64>,
    /// With the return address. It is zero if the code has no frame, or none of one size.
    pub frame_size: u64,
    pub kind: Kind,
}

pub(super) enum Kind {
    Compiled(Compiled),
    /// With the parts of it that run before a method has its frame.
    Interpreter(Vec<MethodEntry>),
    Stub(Stub, Frame),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stub {
    /// It jumps on to a method, and leaves the stack alone.
    Dispatch,
    /// It moves arguments between the interpreter's places and those of compiled code.
    Adapter,
    /// C++ calls it, and it has no frame.
    Leaf,
    Routine,
}

pub(super) struct Compiled {
    pub method: u64,
    /// Where the code that builds the frame starts.
    pub entry: u64,
    /// Code that takes over from the interpreter in a loop can have its body before its entry.
    pub is_whole_method: bool,
    /// Where the method's own code ends.
    pub stubs: u64,
    /// A frame whose code is no longer valid returns to one of these. Its true address is then at
    /// `original_pc` in the frame.
    pub deopt_handlers: [u64; 2],
    pub original_pc: u64,
    /// The described addresses, in order, as offsets in the code, and the scope of each.
    points: Vec<(u32, u32)>,
    /// Offsets in the blob.
    scopes: u64,
    metadata: u64,
}

impl Blob {
    /// The start of the blob that holds `pc` now.
    pub fn find(memory: &impl Memory, layout: &Layout, pc: u64) -> Option<u64> {
        let heap = layout.heap_of(pc)?;
        let mut segment = (pc - heap.range.start) >> heap.segment_bits;
        for _ in 0..MAX_HOPS {
            match memory.number(heap.segment_map, segment, 1)? {
                0 => {
                    let block = heap.range.start + (segment << heap.segment_bits);
                    let is_used = memory.number(block, layout.offsets.block_used, 1)? != 0;
                    return block.checked_add(layout.offsets.block_size).filter(|_| is_used);
                }
                FREE_SEGMENT => break,
                hop => segment = segment.checked_sub(hop)?,
            }
        }
        None
    }

    pub fn read(memory: &impl Memory, layout: &Layout, start: u64) -> Option<Self> {
        let at = &layout.offsets;
        let size = memory.number(start, at.blob_size, 4).filter(|&it| it <= MAX_SIZE)?;
        let (bytes, end) = (memory.bytes(start, size)?, start.checked_add(size)?);
        let code = bytes.word(0, at.code_begin)?..bytes.word(0, at.code_end)?;
        if code.start < start || code.end > end {
            return None;
        }
        let kind = match &*memory.text(bytes.word(0, at.blob_name)?)? {
            "nmethod" | "native nmethod" => Kind::Compiled(Compiled::of(&bytes, layout, start)?),
            "Interpreter" => Kind::Interpreter(method_entries(memory, layout, &bytes, start)?),
            name => {
                let stub = match name {
                    "vtable chunks" | "InlineCacheBuffer" | "MethodHandles adapters" => {
                        Stub::Dispatch
                    }
                    "I2C/C2I adapters" => Stub::Adapter,
                    "flush_icache_stub" => Stub::Leaf,
                    _ => Stub::Routine,
                };
                Kind::Stub(stub, Frame::new(Language::Java, &format!("[{name}]"), "", 0))
            }
        };
        let frame_words = u64::try_from(bytes.number(0, at.frame_words, 4)? as i32).unwrap_or(0);
        Some(Self { start, bytes, code, frame_size: 8 * frame_words, kind })
    }

    /// Whether the JVM still has it.
    pub fn is_present(&self, memory: &impl Memory, layout: &Layout) -> bool {
        let at = &layout.offsets;
        let size = at.nmethod_size.min(self.bytes.len() as u64);
        let id = if let Kind::Compiled(_) = self.kind { at.compile_id } else { at.blob_size };
        // A free block keeps its header while its end is used again, so it is looked up too.
        memory.bytes(self.start, size).is_some_and(|now| {
            let is_same =
                |offset, size| now.number(0, offset, size) == self.bytes.number(0, offset, size);
            is_same(id, 4)
                && is_same(at.blob_name, 8)
                && Self::find(memory, layout, self.start) == Some(self.start)
        })
    }

    pub fn end(&self) -> u64 {
        self.start + self.bytes.len() as u64
    }

    /// About the bytes that it takes.
    pub fn weight(&self) -> usize {
        256 + self.bytes.len() * 3 / 2
    }

    pub fn at(&self, pc: u64) -> Code<'_> {
        Code::new(&self.bytes, self.start, pc)
    }

    /// The scope of the call or safepoint that returns to `pc`.
    pub fn scope_at(&self, compiled: &Compiled, pc: u64) -> Option<u32> {
        let offset = u32::try_from(pc.checked_sub(self.code.start)?).ok()?;
        let index = compiled.points.binary_search_by_key(&offset, |it| it.0).ok()?;
        Some(compiled.points[index].1)
    }

    /// The scope of the instruction at `pc`. A point describes the code that leads up to it.
    pub fn scope_after(&self, compiled: &Compiled, pc: u64) -> Option<u32> {
        let offset = pc.checked_sub(self.code.start)?;
        let index = compiled.points.partition_point(|it| u64::from(it.0) <= offset);
        Some(compiled.points.get(index)?.1)
    }

    /// A scope's methods, innermost first, each with the index of its bytecode.
    pub fn methods_in(
        &self,
        compiled: &Compiled,
        mut scope: u32,
        bias: u8,
    ) -> Option<Vec<(u64, u32)>> {
        let mut methods = Vec::new();
        while scope != 0 && methods.len() < MAX_INLINED {
            let bytes = self.bytes.get(compiled.scopes as usize..)?.get(scope as usize..)?;
            let mut stream = Stream { bytes, bias };
            scope = stream.unsigned()?;
            // Both count from 1. A bytecode of 0 is the method's entry.
            let (method, bytecode) = (stream.unsigned()?.checked_sub(1)?, stream.unsigned()?);
            let method = self.bytes.word(compiled.metadata, 8 * u64::from(method))?;
            methods.push((method, bytecode.saturating_sub(1)));
        }
        (scope == 0).then_some(methods)
    }
}

impl Compiled {
    /// It wraps a native method, so it has no bytecode to describe.
    pub fn is_native(&self) -> bool {
        self.points.is_empty()
    }

    fn of(bytes: &impl Memory, layout: &Layout, start: u64) -> Option<Self> {
        let at = &layout.offsets;
        let (word, int) = (|offset| bytes.word(0, offset), |offset| bytes.number(0, offset, 4));
        let mut points = Vec::new();
        for point in (int(at.points)?..int(at.points_end)?).step_by(at.point_size.max(16) as usize)
        {
            let field = |offset| bytes.number(point, offset, 4).map(|it| it as u32);
            // The sentinels at both ends have no scope.
            points
                .extend(Some((field(at.point_pc)?, field(at.point_scope)?)).filter(|it| it.1 != 0));
        }
        let is_whole_method = int(at.entry_bci)? as i32 == -1;
        Some(Self {
            method: word(at.compiled_method)?,
            entry: word(if is_whole_method { at.verified_entry } else { at.osr_entry })?,
            is_whole_method,
            stubs: start.checked_add(int(at.stubs)?)?,
            deopt_handlers: [word(at.deopt_handler)?, word(at.deopt_handle_handler)?],
            original_pc: int(at.original_pc)?,
            points,
            scopes: word(at.scopes)?.wrapping_sub(start),
            metadata: int(at.metadata)?,
        })
    }
}

/// The interpreter is a row of codelets, each with its size and a description.
fn method_entries(
    memory: &impl Memory,
    layout: &Layout,
    bytes: &[u8],
    start: u64,
) -> Option<Vec<MethodEntry>> {
    let (at, memory, mut entries) = (&layout.offsets, Paged::new(memory), Vec::new());
    let mut codelet = memory.word(memory.word(layout.interpreter, 0)?, at.queue_buffer)?;
    for _ in 0..MAX_CODELETS {
        let size = memory.number(codelet, at.codelet_size, 4)?;
        let rest = bytes.get(codelet.checked_sub(start)? as usize..);
        let Some(code) = rest.and_then(|it| it.get(..size as usize)).filter(|_| size > 0) else {
            break;
        };
        let description = memory.text(memory.word(codelet, at.codelet_description)?);
        if description.is_some_and(|it| it.starts_with("method entry point")) {
            entries.push(MethodEntry::of(code, codelet));
        }
        codelet += size;
    }
    Some(entries)
}
