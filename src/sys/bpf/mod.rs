//! The machine code of the BPF programs that are loaded. /proc/kallsyms lists it too, but only
//! after tens of milliseconds of other symbols, and without lengths.

pub(crate) mod assembler;
pub(crate) mod objects;

use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

use prec_kernel_abi::Cursor;
use rustc_hash::FxHashMap;

const PROG_GET_NEXT_ID: i32 = 11;
const PROG_GET_FD_BY_ID: i32 = 13;
const OBJ_GET_INFO_BY_FD: i32 = 15;
const BTF_GET_FD_BY_ID: i32 = 19;

/// A compiled function of a program.
#[derive(Debug)]
pub(crate) struct BpfFunction {
    pub start: u64,
    pub length: u32,
    /// As /proc/kallsyms has it.
    pub name: String,
}

/// There are none for a user without `CAP_SYS_ADMIN`, or while kernel addresses are hidden.
pub(crate) fn functions() -> Vec<BpfFunction> {
    let (mut id, mut names) = (0, FxHashMap::default());
    let ids = std::iter::from_fn(|| {
        id = with_id(PROG_GET_NEXT_ID, id)?.1;
        Some(id)
    });
    // A program can be unloaded at any moment.
    ids.filter_map(|id| functions_of(id, &mut names)).flatten().collect()
}

/// The start of `struct bpf_prog_info`. Each `u64` that follows a count is the address of an array.
#[derive(Default)]
#[repr(C)]
struct ProgramInfo {
    _before_name: [u64; 8],
    name: [u8; 16],
    _device: [u64; 3],
    start_count: u32,
    length_count: u32,
    starts: u64,
    lengths: u64,
    btf_id: u32,
    function_size: u32,
    functions: u64,
    function_count: u32,
    _lines: [u32; 8],
    tag_count: u32,
    tags: u64,
}

/// `struct bpf_func_info`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct FunctionInfo {
    _instruction: u32,
    type_id: u32,
}

/// The start of `struct bpf_btf_info`.
#[derive(Default)]
#[repr(C)]
struct BtfInfo {
    bytes: u64,
    size: u32,
    _id: u32,
}

/// The names of the functions in a program's type information, by their type ids.
type FunctionNames = FxHashMap<u32, String>;

fn functions_of(id: u32, names: &mut FxHashMap<u32, FunctionNames>) -> Option<Vec<BpfFunction>> {
    let program = open(PROG_GET_FD_BY_ID, id)?;
    // SAFETY: every count is zero, so the kernel writes no array.
    let count = unsafe { query(&program, ProgramInfo::default()) }?.start_count;
    let size = count as usize;
    let (mut starts, mut lengths) = (vec![0u64; size], vec![0u32; size]);
    let (mut tags, mut infos) = (vec![0u64; size], vec![FunctionInfo::default(); size]);
    let request = ProgramInfo {
        start_count: count,
        length_count: count,
        function_count: count,
        tag_count: count,
        function_size: size_of::<FunctionInfo>() as u32,
        starts: address(&mut starts),
        lengths: address(&mut lengths),
        functions: address(&mut infos),
        tags: address(&mut tags),
        ..ProgramInfo::default()
    };
    // SAFETY: each array has as many elements as its count says, of the size that the kernel has.
    let info = unsafe { query(&program, request) }?;
    let own_name = text(&info.name);
    // Type information can be large, and only adds to a name that is cut or stands for several.
    let is_enough = count <= 1 && (1..info.name.len() - 1).contains(&own_name.len());
    let names = (info.btf_id != 0 && !is_enough).then(|| {
        &*names.entry(info.btf_id).or_insert_with(|| read_names(info.btf_id).unwrap_or_default())
    });
    let function = |index: usize| {
        let untyped = if count > 1 { "F" } else { own_name.as_str() };
        let name = names.and_then(|it| it.get(&infos[index].type_id)).map_or(untyped, |it| it);
        let (tag, separator) = (u64::from_be(tags[index]), if name.is_empty() { "" } else { "_" });
        let name = format!("bpf_prog_{tag:016x}{separator}{name}");
        BpfFunction { start: starts[index], length: lengths[index], name }
    };
    Some((0..size).map(function).filter(|it| it.start != 0 && it.length != 0).collect())
}

fn read_names(btf_id: u32) -> Option<FunctionNames> {
    let btf = open(BTF_GET_FD_BY_ID, btf_id)?;
    // SAFETY: the size is zero, so the kernel writes no array.
    let size = unsafe { query(&btf, BtfInfo::default()) }?.size;
    let mut bytes = vec![0u8; size as usize];
    // SAFETY: the array has that many bytes.
    unsafe { query(&btf, BtfInfo { bytes: address(&mut bytes), size, _id: 0 }) }?;
    function_names(&bytes)
}

/// Reads the format of `linux/btf.h`, up to the first kind of type whose size is unknown.
fn function_names(btf: &[u8]) -> Option<FunctionNames> {
    const FUNCTION: u32 = 12;
    let header: [u32; 5] = Cursor::new(btf).read().ok()?;
    let [_, header_size, types_at, types_size, strings_at] = header.map(|it| it as usize);
    let body = btf.get(header_size..)?;
    let mut types = body.get(types_at..)?.get(..types_size)?;
    let mut names = FunctionNames::default();
    for id in 1.. {
        let Ok([name_at, info, _]) = Cursor::new(types).read::<[u32; 3]>() else { break };
        let (kind, members) = (info >> 24 & 0x1f, info as usize & 0xffff);
        let extra = match kind {
            2 | 7..=12 | 16 | 18 => 0,
            1 | 14 | 17 => 4,
            3 => 12,
            6 | 13 => 8 * members,
            4 | 5 | 15 | 19 => 12 * members,
            _ => break,
        };
        if kind == FUNCTION {
            names.insert(id, text(body.get(strings_at + name_at as usize..)?));
        }
        types = types.get(12 + extra..)?;
    }
    Some(names)
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(prec_kernel_abi::until_nul(bytes)).into_owned()
}

fn address<T>(array: &mut [T]) -> u64 {
    array.as_mut_ptr().expose_provenance() as u64
}

/// Gives the result of a command that takes an id, and the id that it finds.
fn with_id(command: i32, id: u32) -> Option<(i32, u32)> {
    let mut attr = [id, 0];
    // SAFETY: these commands read and write only the attribute, up to its given size.
    let result =
        unsafe { libc::syscall(libc::SYS_bpf, command, &raw mut attr, size_of_val(&attr)) };
    (result >= 0).then_some((result as i32, attr[1]))
}

fn open(command: i32, id: u32) -> Option<OwnedFd> {
    // SAFETY: the kernel has just made this descriptor, so nothing else owns it.
    with_id(command, id).map(|(descriptor, _)| unsafe { OwnedFd::from_raw_fd(descriptor) })
}

/// Has the kernel fill in `info`.
///
/// # Safety
/// `T` must be the object's kind of information, and its arrays must be as long as it says.
unsafe fn query<T>(object: &OwnedFd, mut info: T) -> Option<T> {
    #[repr(C)]
    struct Request {
        descriptor: i32,
        size: u32,
        info: u64,
    }
    let mut request = Request {
        descriptor: object.as_raw_fd(),
        size: size_of::<T>() as u32,
        info: address(std::slice::from_mut(&mut info)),
    };
    // SAFETY: the kernel writes the request, `size` bytes of `info`, and the caller's arrays.
    let result = unsafe {
        libc::syscall(libc::SYS_bpf, OBJ_GET_INFO_BY_FD, &raw mut request, size_of::<Request>())
    };
    (result == 0).then_some(info)
}

const _: () = assert!(std::mem::offset_of!(ProgramInfo, tags) == 184);
