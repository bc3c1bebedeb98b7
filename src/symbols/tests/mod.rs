//! Exact positions, which sampling cannot be made to hit, in files built by real tools.

mod damage;
mod frames;
mod kernel;
mod limits;
mod names;
mod stubs;

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::Command;

use object::{Object, ObjectSegment};

use super::*;

struct Workshop(tempfile::TempDir);

impl Workshop {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Runs a line of shell, in which `$W` is the directory of workloads.
    #[track_caller]
    fn sh(&self, line: &str) -> String {
        let mut shell = Command::new("bash");
        shell.args(["-eo", "pipefail", "-c", line]).current_dir(self.0.path());
        shell
            .env("W", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/workloads"))
            .env_remove("DEBUGINFOD_URLS");
        let output = shell.output().unwrap();
        assert!(output.status.success(), "{line}\n{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    fn load(&self, name: &str) -> (Arc<Table>, Symbolizer) {
        let symbolizer = Symbolizer::new(Options::default(), Origin::default()).unwrap();
        let path = self.path(name);
        (table(&symbolizer, Kind::File, path.as_os_str().as_bytes(), FileId::None), symbolizer)
    }

    fn build_id(&self, name: &str) -> prec_kernel_abi::side_band::BuildId {
        crate::binary::elf::Elf::open(&self.path(name)).unwrap().build_id.unwrap()
    }

    /// The file offset of an address.
    fn offset(&self, name: &str, address: u64) -> u64 {
        let bytes = fs::read(self.path(name)).unwrap();
        let file = object::File::parse(&*bytes).unwrap();
        let holds = |segment: &object::Segment| {
            (segment.address()..segment.address() + segment.size()).contains(&address)
        };
        let segment = file.segments().find(holds).unwrap();
        address - segment.address() + segment.file_range().0
    }

    /// The addresses of the symbol whose demangled name ends in `symbol`.
    fn extent(&self, name: &str, symbol: &str) -> std::ops::Range<u64> {
        // Without a target, nm spends most of its time on loading the linkers' plugins.
        let line = self.sh(&format!("nm --target=elf64-little -SC {name} | grep '[ :]{symbol}$'"));
        let mut numbers = line.split(' ').map(hex);
        let start = numbers.next().unwrap();
        start..start + numbers.next().unwrap()
    }
}

fn table(symbolizer: &Symbolizer, kind: Kind, path: &[u8], file: FileId) -> Arc<Table> {
    symbolizer.table(&Mapped { kind, path, file, places: &[] })
}

fn hex(text: &str) -> u64 {
    crate::sys::value_file::hex(text).unwrap()
}

fn name_at(table: &Table, position: u64) -> Option<&str> {
    table.function(position, 0).map(|function| function.name)
}

fn warnings(symbolizer: &Symbolizer) -> String {
    symbolizer.warnings().iter().map(|warning| format!("{warning}\n")).collect()
}

#[test]
fn aliases_labels_and_gaps_get_the_names_that_perf_gives() {
    let shop = Workshop::new();
    let source = "
        .macro f name, size; .type \\name, %function; .size \\name, \\size; \\name: .endm
        .text
        .globl __strong; .weak weak; f weak, 16; f local, 16; f __strong, 16; .skip 16
        .globl __x, ab, abc; f __x, 16; f ab, 16; f abc, 16; .skip 32
        f unsized, 0; .skip 32
        f outer, 64; .skip 16; f inner, 16; .skip 48";
    fs::write(shop.path("a.s"), source.replace("; ", "\n").replace(": .endm", ":\n.endm")).unwrap();
    shop.sh("cc -shared -nostdlib a.s -o a.so");
    let start = shop.offset("a.so", shop.extent("a.so", "weak").start);
    let (table, _) = shop.load("a.so");
    let names: Vec<_> =
        (0..9).map(|step| name_at(&table, start + 16 * step + 1).unwrap_or("-")).collect();
    assert_eq!(
        names,
        ["__strong", "abc", "-", "unsized", "unsized", "outer", "inner", "outer", "outer"]
    );
    assert_eq!(table.function(start + 70, 0).unwrap().start, start + 48);
}

#[test]
#[ignore = "needs scripts/test"]
fn a_debug_file_alone_stands_in_for_its_binary() {
    let shop = Workshop::new();
    for (index, flags) in
        ["bfd -pie", "bfd -no-pie", "lld -pie", "lld -no-pie", "mold -pie", "mold -no-pie"]
            .iter()
            .enumerate()
    {
        shop.sh(&format!(
            "cc -O2 -g -DNAME=f{index} -Wl,--build-id -fuse-ld={flags} $W/named.c -o app"
        ));
        let id = shop.build_id("app");
        let directory = format!("usr/lib/debug/.build-id/{}", &id.to_string()[..2]);
        shop.sh(&format!(
            "mkdir -p {directory}; objcopy --only-keep-debug app {directory}/{}.debug",
            &id.to_string()[2..]
        ));
        let options = Options { symfs: Some(shop.path("")), ..Options::default() };
        let table = table(
            &Symbolizer::new(options, Origin::default()).unwrap(),
            Kind::File,
            b"/gone",
            FileId::BuildId(id),
        );
        let name = format!("f{index}");
        let start = shop.offset("app", shop.extent("app", &name).start);
        assert_eq!(table.function(start + 1, 0), Some(Function { name: &name, start }), "{flags}");
    }
}

#[test]
#[ignore = "needs scripts/test"]
fn a_file_with_no_section_headers_has_its_exported_names_and_unwind_tables() {
    let shop = Workshop::new();
    shop.sh("cc -O2 -fPIC -DNAME=hot -c $W/named.c");
    for flags in ["bfd -Wl,--hash-style=gnu", "bfd -Wl,--hash-style=sysv -no-pie", "lld -shared"] {
        shop.sh(&format!("cc -rdynamic -fuse-ld={flags} named.o -o app"));
        shop.sh("llvm-objcopy --strip-sections app bare");
        let (table, _) = shop.load("bare");
        for name in ["run", "main"] {
            let start = shop.offset("app", shop.extent("app", name).start);
            assert_eq!(table.function(start + 1, 0), Some(Function { name, start }), "{flags}");
        }
        let open = |name| crate::binary::elf::Elf::open(&shop.path(name)).unwrap();
        let (app, bare) = (open("app"), open("bare"));
        for name in [".eh_frame_hdr", ".eh_frame", ".dynsym", ".dynstr", ".init_array"] {
            assert_eq!(
                bare.addresses_of(name).unwrap().start,
                app.addresses_of(name).unwrap().start
            );
            assert!(bare.section(name).unwrap().starts_with(&app.section(name).unwrap()), "{name}");
        }
    }
}
