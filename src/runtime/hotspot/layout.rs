//! Where a JVM keeps things, from the tables that `libjvm.so` exports for debuggers.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::memory::{Memory, Paged};

const MAX_ENTRIES: u64 = 4096;
const MAX_STRUCTURE: u64 = 4096;
const MAX_HEAPS: u64 = 8;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Unreadable {
    /// The JVM has not got far enough.
    Early,
    Version(u64),
    Lacks(&'static str),
}

/// Declares the offsets of fields, and the sizes of types.
macro_rules! offsets {
    ($($name:ident: $key:literal,)*) => {
        pub(super) struct Offsets {
            $(pub $name: u64,)*
        }

        impl Offsets {
            fn of(tables: &Tables) -> Result<Self, Unreadable> {
                Ok(Self { $($name: tables.offset($key)?,)* })
            }
        }
    };
}

offsets! {
    block_size: "HeapBlock",
    block_used: "HeapBlock::Header::_used",
    blob_name: "CodeBlob::_name",
    blob_size: "CodeBlob::_size",
    frame_words: "CodeBlob::_frame_size",
    code_begin: "CodeBlob::_code_begin",
    code_end: "CodeBlob::_code_end",
    nmethod_size: "nmethod",
    compiled_method: "CompiledMethod::_method",
    scopes: "CompiledMethod::_scopes_data_begin",
    deopt_handler: "CompiledMethod::_deopt_handler_begin",
    deopt_handle_handler: "CompiledMethod::_deopt_mh_handler_begin",
    compile_id: "nmethod::_compile_id",
    entry_bci: "nmethod::_entry_bci",
    verified_entry: "nmethod::_verified_entry_point",
    osr_entry: "nmethod::_osr_entry_point",
    original_pc: "nmethod::_orig_pc_offset",
    stubs: "nmethod::_stub_offset",
    metadata: "nmethod::_metadata_offset",
    points: "nmethod::_scopes_pcs_offset",
    points_end: "nmethod::_dependencies_offset",
    point_size: "PcDesc",
    point_pc: "PcDesc::_pc_offset",
    point_scope: "PcDesc::_scope_decode_offset",
    queue_buffer: "StubQueue::_stub_buffer",
    codelet_size: "InterpreterCodelet::_size",
    codelet_description: "InterpreterCodelet::_description",
    const_method: "Method::_constMethod",
    const_method_size: "ConstMethod",
    const_method_words: "ConstMethod::_constMethod_size",
    method_flags: "ConstMethod::_flags",
    constants: "ConstMethod::_constants",
    bytecode_size: "ConstMethod::_code_size",
    name_index: "ConstMethod::_name_index",
    pool_size: "ConstantPool",
    pool_length: "ConstantPool::_length",
    pool_holder: "ConstantPool::_pool_holder",
    file_index: "ConstantPool::_source_file_name_index",
    class_name: "Klass::_name",
    symbol_length: "Symbol::_length",
    symbol_body: "Symbol::_body",
    collections: "CollectedHeap::_total_collections",
}

/// A part of the code cache.
pub(super) struct Heap {
    pub range: Range<u64>,
    /// The address of a byte for each segment, which says how far to go back towards its block.
    pub segment_map: u64,
    pub segment_bits: u64,
}

pub(super) struct Layout {
    pub offsets: Offsets,
    pub heaps: Vec<Heap>,
    /// Where Java code returns to when C++ has called it.
    pub call_stub_return: u64,
    /// The address of the pointer to the interpreter's queue of codelets.
    pub interpreter: u64,
    /// The addresses of the pointers to the counters for `jstat`, and to the heap of objects.
    pub statistics: u64,
    pub java_heap: u64,
    pub stream_bias: u8,
    /// The compilers describe all of their code, and not only calls and safepoints.
    pub is_exact: bool,
}

impl Layout {
    /// `symbol` gives the address of one that the library exports.
    pub fn read(
        memory: &impl Memory,
        symbol: &dyn Fn(&str) -> Option<u64>,
    ) -> Result<Self, Unreadable> {
        symbol("gHotSpotVMStructs").ok_or(Unreadable::Lacks("gHotSpotVMStructs"))?;
        let memory = &Paged::new(memory);
        let tables = Tables::read(memory, symbol).ok_or(Unreadable::Early)?;
        let value = |key, size| memory.number(tables.get(key)?, 0, size).ok_or(Unreadable::Early);
        let stream_bias = match value("Abstract_VM_Version::_vm_major_version", 4)? {
            0 => return Err(Unreadable::Early),
            17 => 0,
            21 => 1,
            version => return Err(Unreadable::Version(version)),
        };
        // By the time that this stub is made, the flags are settled and all heaps are there.
        let call_stub_return = match value("StubRoutines::_call_stub_return_address", 8)? {
            0 => return Err(Unreadable::Early),
            address => address,
        };
        let is_set = |name| tables.flag(memory, name) == Some(true);
        Ok(Self {
            offsets: Offsets::of(&tables)?,
            heaps: tables.heaps(memory).ok_or(Unreadable::Lacks("CodeCache::_heaps"))?,
            call_stub_return,
            interpreter: tables.get("AbstractInterpreter::_code")?,
            statistics: tables.get("PerfMemory::_prologue")?,
            java_heap: tables.get("Universe::_collectedHeap")?,
            stream_bias,
            is_exact: is_set("DebugNonSafepoints") || !is_set("UseCompiler"),
        })
    }

    pub fn heap_of(&self, address: u64) -> Option<&Heap> {
        self.heaps.iter().find(|heap| heap.range.contains(&address))
    }
}

/// `Type::field` gives an offset, or the address of a static field. `Type` gives a size.
struct Tables(FxHashMap<String, u64>);

impl Tables {
    fn read(memory: &impl Memory, symbol: &dyn Fn(&str) -> Option<u64>) -> Option<Self> {
        let exported = |name: &str| memory.word(symbol(&format!("gHotSpotVM{name}"))?, 0);
        let column = |name: &str| exported(&format!("{name}Offset"));
        // Each entry's address and type. The strides are zero until the library's constructors run.
        let entries = |table: &str| {
            let (first, name) = (exported(&format!("{table}s"))?, format!("{table}EntryTypeName"));
            let stride = exported(&format!("{table}EntryArrayStride")).filter(|&it| it != 0)?;
            let name = column(&name)?;
            let all = (0..MAX_ENTRIES).map(move |it| first.wrapping_add(stride.wrapping_mul(it)));
            Some(all.map_while(move |entry| Some((entry, memory.text(memory.word(entry, name)?)?))))
        };
        let mut all = FxHashMap::default();
        let (types, size) = (entries("Type")?, column("TypeEntrySize")?);
        for (entry, name) in types {
            all.insert(name, memory.word(entry, size)?);
        }
        let (field, is_static) = (column("StructEntryFieldName")?, column("StructEntryIsStatic")?);
        let (offset, address) = (column("StructEntryOffset")?, column("StructEntryAddress")?);
        for (entry, name) in entries("Struct")? {
            let field = memory.text(memory.word(entry, field)?)?;
            // Version 21 has wrapped some flags in a structure.
            let field = field.trim_end_matches("._flags");
            let place = if memory.number(entry, is_static, 4)? == 0 { offset } else { address };
            all.insert(format!("{name}::{field}"), memory.word(entry, place)?);
        }
        (!all.is_empty()).then_some(Self(all))
    }

    fn get(&self, key: &'static str) -> Result<u64, Unreadable> {
        self.0.get(key).copied().ok_or(Unreadable::Lacks(key))
    }

    fn offset(&self, key: &'static str) -> Result<u64, Unreadable> {
        self.get(key).ok().filter(|&it| it < MAX_STRUCTURE).ok_or(Unreadable::Lacks(key))
    }

    fn heaps(&self, memory: &impl Memory) -> Option<Vec<Heap>> {
        let field = |base, key, size| memory.number(base, self.get(key).ok()?, size);
        let list = field(0, "CodeCache::_heaps", 8)?;
        let items = field(list, "GrowableArray<int>::_data", 8)?;
        let heap = |index: u64| {
            let heap = memory.word(items, 8 * index)?;
            let bound = |space, end| field(heap.wrapping_add(self.get(space).ok()?), end, 8);
            let (low, high) = ("VirtualSpace::_low_boundary", "VirtualSpace::_high_boundary");
            Some(Heap {
                range: bound("CodeHeap::_memory", low)?..bound("CodeHeap::_memory", high)?,
                segment_map: bound("CodeHeap::_segmap", low)?,
                segment_bits: field(heap, "CodeHeap::_log2_segment_size", 4)
                    .filter(|&it| it < 32)?,
            })
        };
        (0..field(list, "GrowableArrayBase::_len", 4)?.min(MAX_HEAPS)).map(heap).collect()
    }

    fn flag(&self, memory: &impl Memory, name: &str) -> Option<bool> {
        let field = |base, key| memory.word(base, self.get(key).ok()?);
        let (first, size) = (field(0, "JVMFlag::flags")?, self.offset("JVMFlag").ok()?);
        let count = field(0, "JVMFlag::numFlags")?.min(MAX_ENTRIES);
        let name_of = |flag| memory.text(field(flag, "JVMFlag::_name")?);
        let mut flags = (0..count).map(|index| first.wrapping_add(index * size));
        let flag = flags.find(|&flag| name_of(flag).is_some_and(|it| it == name))?;
        Some(memory.number(field(flag, "JVMFlag::_addr")?, 0, 1)? != 0)
    }
}
