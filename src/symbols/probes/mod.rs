//! From the name of a probe to the instructions that it stands for.

mod functions;

use std::collections::BTreeSet;
use std::fs::File;
use std::path::PathBuf;

use self::functions::FunctionSymbol;
use super::Options;
use crate::binary::archive::ObjectFolder;
use crate::binary::by_name::{self, NamedFile};
use crate::binary::elf::Elf;
use crate::binary::finder::{Binary, Finder};
use crate::binary::go::GoTable;
use crate::binary::layout::Layout;
use crate::binary::origin::Origin;
use crate::binary::usdt;
use crate::error::{Error, ErrorKind, Result};
use crate::escape::{printable, printable_path};
use crate::event::nearest;
use crate::event::probe::{Located, Probe, ProbeKind, ProbeSite};
use crate::sys::mapped_file;

/// The kernel takes about a tenth of a second to remove each.
const MAX_SITES: usize = 256;
/// These use their return address, or have none, and a return probe replaces that.
#[rustfmt::skip]
const NEED_RETURN_ADDRESS: [&str; 18] = [
    "start", "setjmp", "sigsetjmp", "getcontext", "swapcontext", "vfork", "clone", "clone3",
    "dlopen", "dlmopen", "dlsym", "dlvsym", "cxa_throw", "cxa_rethrow", "Unwind_RaiseException",
    "Unwind_Resume", "restore_rt", "mcount",
];

/// A binary that is to be probed.
pub(crate) struct Probed {
    file: File,
    binary: Binary,
    /// As the user named it.
    name: String,
}

impl Probed {
    pub fn open(name: &str, running: &[u32]) -> Result<Self> {
        let NamedFile { path, reached_by, pid } = by_name::find(name, running)?;
        let unreadable = |error| {
            let error = Error::io(format_args!("read {}", printable_path(&path)), error);
            error.or_remedy("name a program or a library; for a script, name its interpreter")
        };
        let file = mapped_file::open_regular(&reached_by).map_err(unreadable)?;
        let elf = Elf::of_file(&path, &file).map_err(unreadable)?;
        if !by_name::is_native(&elf)
            || elf.addresses_of(".text").is_some() && !elf.has_section(".text")
        {
            let cause = format!("{} has no 64-bit code for this machine", printable_path(&path));
            return Err(Error::new(ErrorKind::Unsupported, cause)
                .remedy("name the binary that runs; prec finds its debug file by itself"));
        }
        let own_root = pid.map(|pid| PathBuf::from(format!("/proc/{pid}/root")));
        let roots = [PathBuf::from("/")].into_iter().chain(own_root).collect();
        let folder = ObjectFolder::of(b"", prec_kernel_abi::side_band::FileId::None);
        Ok(Self { file, binary: Binary { elf, path, roots, folder }, name: name.to_owned() })
    }

    /// Each name once, with the number of its sites, as `-e` takes it.
    pub fn names(&self, kind: ProbeKind) -> Vec<(String, usize)> {
        let sites: BTreeSet<_> = if kind == ProbeKind::Usdt {
            usdt::notes(&self.binary.elf).into_iter().map(|it| (it.name, it.address)).collect()
        } else {
            let functions = self.functions().0.into_iter();
            let whole = functions.filter(|it| !it.is_indirect && it.stem().is_some());
            whole.map(|it| (it.full_name(), it.address)).collect()
        };
        let sites = Vec::from_iter(sites);
        sites.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0.clone(), same.len())).collect()
    }

    /// Also gives whether it has a full symbol table.
    fn functions(&self) -> (Vec<FunctionSymbol>, bool) {
        let cache = Options::from_environment().build_id_cache;
        let (finder, elf) = (Finder::new(Origin::this_host(), None, cache, None), &self.binary.elf);
        let full =
            finder.with_section(&self.binary, ".symtab").or_else(|| finder.mini_debug_info(elf));
        (functions::all(elf, full.as_ref()), full.is_some())
    }

    fn is_go(&self) -> bool {
        GoTable::of(&self.binary.elf).is_some()
    }

    fn lacks(&self, what: &str, point: &str, known: Vec<String>, otherwise: &str) -> Error {
        let (path, name) = (printable_path(&self.binary.path), printable(&self.name));
        let near = nearest(point, known)
            .map(|it| format!("did you mean `{}`? Otherwise ", printable(&it)));
        Error::new(ErrorKind::NotFound, format!("{path} has no {what} `{}`", printable(point)))
            .remedy(format!("{}see `prec list {name}`{otherwise}", near.unwrap_or_default()))
    }

    fn offset_of(&self, layout: &Layout, address: u64) -> Result<u64> {
        layout.offset_of(address).ok_or_else(|| {
            let cause =
                format!("{address:#x} is not in the file {}", printable_path(&self.binary.path));
            Error::new(ErrorKind::InvalidData, cause).remedy("name a linked program or library")
        })
    }

    fn usdt_sites(&self, point: &str) -> Result<BTreeSet<ProbeSite>> {
        let (notes, layout) = (usdt::notes(&self.binary.elf), Layout::of(&self.binary.elf));
        let mut sites = BTreeSet::new();
        for note in notes.iter().filter(|note| note.name == point) {
            let semaphore = note.semaphore.map_or(Ok(0), |it| self.offset_of(&layout, it))?;
            let semaphore = u32::try_from(semaphore).map_err(|_| {
                Error::new(ErrorKind::Unsupported, "the kernel takes no semaphore beyond 4 GiB")
            })?;
            let offset = self.offset_of(&layout, note.address)?;
            sites.insert(ProbeSite { offset, semaphore, is_known_entry: false });
        }
        if sites.is_empty() {
            let known = notes.into_iter().map(|note| note.name).collect();
            return Err(self.lacks("USDT probe", point, known, ""));
        }
        Ok(sites)
    }

    fn function_sites(
        &self,
        probe: &Probe,
        notices: &mut Vec<String>,
    ) -> Result<BTreeSet<ProbeSite>> {
        let (functions, has_table) = self.functions();
        let found = functions::called(&probe.point, &functions, notices)?;
        if found.is_empty() {
            let is_near = |it: &&FunctionSymbol| it.raw.len().abs_diff(probe.point.len()) < 4;
            let known = functions.iter().filter(is_near).map(|it| it.raw.clone()).collect();
            let otherwise = match has_table || self.is_go() {
                true => "; a function may be inlined, or in a library",
                false => "; it is stripped, so install its debug symbols",
            };
            return Err(self.lacks("function", &probe.point, known, otherwise));
        }
        if probe.kind == ProbeKind::Return {
            self.check_return(&functions, &found, probe.never_throws, notices)?;
        }
        let (layout, is_go) = (Layout::of(&self.binary.elf), self.is_go());
        let site = |function: &&FunctionSymbol| {
            let start = self.offset_of(&layout, function.address)?;
            let code = self.binary.elf.bytes.get(start as usize..).unwrap_or_default();
            let skipped = if is_go { go_stack_check(code) } else { 0 };
            let is_known_entry =
                matches!(code[skipped..], [0x55, ..] | [0xf3, 0x0f, 0x1e, 0xfa, ..]);
            Ok(ProbeSite { offset: start + skipped as u64, semaphore: 0, is_known_entry })
        };
        let sites: BTreeSet<_> = found.iter().map(site).collect::<Result<_>>()?;
        if sites.len() > 1 {
            let (point, count) = (printable(&probe.point), sites.len());
            notices.push(format!("{point} stands for {count} functions, which count as one event"));
        }
        Ok(sites)
    }

    fn check_return(
        &self,
        all: &[FunctionSymbol],
        found: &[&FunctionSymbol],
        never_throws: bool,
        notices: &mut Vec<String>,
    ) -> Result<()> {
        let is_delicate = |it: &FunctionSymbol| {
            let name = it.raw.strip_prefix('_').map(|it| it.trim_start_matches('_'));
            let name = name.or(Some(&*it.raw).filter(|name| *name != "start"));
            name.is_some_and(|name| NEED_RETURN_ADDRESS.contains(&name))
                && found.iter().any(|found| found.address == it.address)
        };
        let delicate =
            all.iter().find(|it| is_delicate(it)).map(|it| format!("{} depends on it", it.raw));
        if let Some(cause) = delicate.or(self.is_go().then(|| "Go reads it to move a stack".into()))
        {
            let cause = format!(
                "a uretprobe would harm the program: it replaces the return address, and {cause}"
            );
            return Err(Error::new(ErrorKind::Unsupported, cause).remedy("use `uprobe:`"));
        }
        const HARM: &str =
            "an exception or a panic that passes a function with a uretprobe ends its program";
        let linked = self.binary.elf.section(".dynstr");
        let linked = linked.as_deref().unwrap_or_default().split(|&byte| byte == 0);
        let mut names =
            linked.chain(all.iter().map(|it| it.raw.as_bytes())).filter(|_| !never_throws);
        if names.clone().any(|name| name == b"__cxa_throw") {
            let cause =
                format!("{} throws exceptions, and {HARM}", printable_path(&self.binary.path));
            return Err(Error::new(ErrorKind::Unsupported, cause)
                .remedy("use `uprobe:`, or add /throws=no/ if none passes this function"));
        } else if names.any(|name| name.starts_with(b"_Z") || name.starts_with(b"_R")) {
            notices.push(HARM.to_owned());
        }
        Ok(())
    }
}

/// The length of a Go function's check of its stack. When that fails, the function starts again,
/// so a probe before it would count some calls twice.
fn go_stack_check(code: &[u8]) -> usize {
    let start = &code[..code.len().min(32)];
    if cfg!(target_arch = "aarch64") {
        const LOAD_LIMIT: u32 = 0xf940_0b90;
        const BRANCH_IF_LOWER_OR_SAME: u32 = 0x5400_0009;
        let mut words = start.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word));
        let checks = words.next() == Some(LOAD_LIMIT);
        let branch = words.position(|word| word & 0xff00_001f == BRANCH_IF_LOWER_OR_SAME);
        return branch.filter(|_| checks).map_or(0, |index| 4 * (index + 2));
    }
    // A comparison with the limit in the goroutine at r14, and `jbe`.
    let after = |at: usize| match start[at..] {
        [0x49 | 0x4d, 0x3b, 0x66, 0x10, 0x76, _, ..] => Some(at + 6),
        [0x49 | 0x4d, 0x3b, 0x66, 0x10, 0x0f, 0x86, _, _, _, _, ..] => Some(at + 10),
        _ => None,
    };
    // Before the comparison come nothing, a `lea` of two lengths, or the steps for a huge frame.
    [0, 5, 8, 12, 16].into_iter().filter(|&at| at < start.len()).find_map(after).unwrap_or(0)
}

/// Finds a probe in its binary, which `running` processes may have mapped.
pub(crate) fn locate(probe: &Probe, running: &[u32]) -> Result<Located> {
    let (probed, mut notices) = (Probed::open(&probe.binary, running)?, Vec::new());
    let sites = match probe.kind {
        ProbeKind::Usdt => probed.usdt_sites(&probe.point)?,
        _ => probed.function_sites(probe, &mut notices)?,
    };
    let (point, path) = (printable(&probe.point), printable_path(&probed.binary.path));
    if sites.len() > MAX_SITES {
        let cause = format!("{point} has {} sites, and the limit is {MAX_SITES}", sites.len());
        return Err(Error::usage(cause).remedy("add its template arguments or its parameters"));
    }
    log::info!("{point} is in {path}, at {:x?}", Vec::from_iter(sites.iter().map(|it| it.offset)));
    Ok(Located { file: probed.file, sites: sites.into_iter().collect(), notices })
}
