use proptest::prelude::*;

use super::damage::runner;
use super::*;

const TEXT: u64 = 0xffff_ffff_9000_0000;
const MODULE: u64 = 0xffff_ffff_c055_0000;

fn another_machine() -> Origin {
    Origin {
        kernel_release: Some("1.0".into()),
        kernel_text: Some(("_text".into(), TEXT)),
        ..Origin::default()
    }
}

#[test]
fn a_list_from_another_boot_is_moved_to_the_recorded_addresses() {
    let shop = Workshop::new();
    fs::create_dir(shop.path("kcore_dir")).unwrap();
    let list = "0000000000000000 A percpu\nffffffff81000000 T _text\n\
        ffffffff81000100 t alias\nffffffff81000100 t last_alias\nffffffff81000180 r constant\n\
        ffffffff81000200 T _etext\nnonsense\n\
        ffffffffc0001080 t later\t[snd_pcm]\nffffffffc0001010 T earlier\t[snd_pcm]\n\
        ffffffffc0000000 d variable\t[snd_pcm]\nffffffffc0002000 t other\t[xfs]\n";
    fs::write(shop.path("kcore_dir/kallsyms"), list).unwrap();
    let origin = Origin { directory: Some(shop.path("")), ..another_machine() };
    let symbolizer = Symbolizer::new(Options::default(), origin).unwrap();

    let kernel = table(&symbolizer, Kind::Kernel, b"[kernel.kallsyms]", FileId::None);
    assert_eq!(
        kernel.function(TEXT + 0x1ff, 0),
        Some(Function { name: "last_alias", start: TEXT + 0x100 })
    );
    assert_eq!(name_at(&kernel, TEXT + 0x10_0000), None);
    for path in ["[snd_pcm]", "/lib/modules/1.0/snd-pcm.ko.xz"] {
        let module =
            table(&symbolizer, Kind::Module { start: MODULE }, path.as_bytes(), FileId::None);
        assert_eq!(
            module.function(MODULE + 0x7f, 0),
            Some(Function { name: "earlier", start: MODULE + 0x10 })
        );
        assert_eq!(name_at(&module, MODULE + 0x80), Some("later"));
    }
    assert_eq!(warnings(&symbolizer), "");
}

#[test]
fn another_machine_gets_nothing_of_this_kernel() {
    let symbolizer = Symbolizer::new(Options::default(), another_machine()).unwrap();
    for (kind, path, position) in [
        (Kind::Kernel, "k", TEXT + 0x1000),
        (Kind::Module { start: MODULE }, "[xfs]", MODULE),
        (Kind::Vdso, "[vdso]", 0),
    ] {
        let table = table(&symbolizer, kind, path.as_bytes(), FileId::None);
        assert!((0..0x2000).all(|step| name_at(&table, position + step).is_none()));
    }
    let warnings = warnings(&symbolizer);
    assert!(
        warnings.contains("no symbols for [xfs], the kernel: the recording is from another kernel"),
        "{warnings}"
    );
    assert!(warnings.contains("no symbols for [vdso]"), "{warnings}");
}

#[test]
#[ignore = "needs scripts/test"]
fn vmlinux_and_module_files_are_found_by_build_id() {
    let shop = Workshop::new();
    fs::write(shop.path("k.c"), "void _text(void) {}\nvoid schedule(void) {}\n").unwrap();
    fs::write(
        shop.path("m.c"),
        "void hot(void) {}\n__attribute__((section(\".init.text\"))) void init(void) {}\n\
        __attribute__((section(\".text.unlikely\"), aligned(256))) void cold(void) {}\n",
    )
    .unwrap();
    shop.sh("mkdir boot; cc -g -static -nostdlib -Wl,--build-id,-e,_text k.c -o boot/vmlinux-1.0
        cc -c m.c; ld -r --build-id m.o -o m.ko; xz -k m.ko; mv m.ko plain");
    let origin =
        Origin { kernel_build_id: Some(shop.build_id("boot/vmlinux-1.0")), ..another_machine() };
    let symbolizer =
        Symbolizer::new(Options { symfs: Some(shop.path("")), ..Options::default() }, origin)
            .unwrap();

    let start_of = |symbol| shop.extent("boot/vmlinux-1.0", symbol).start;
    let start = TEXT + start_of("schedule") - start_of("_text");
    let kernel = table(&symbolizer, Kind::Kernel, b"[kernel.kallsyms]", FileId::None);
    assert_eq!(kernel.function(start + 1, 0), Some(Function { name: "schedule", start }));
    assert_eq!(kernel.frames(start, 0)[0].line, Some(2));

    let module = table(
        &symbolizer,
        Kind::Module { start: MODULE },
        b"/m.ko.xz",
        FileId::BuildId(shop.build_id("plain")),
    );
    assert_eq!(
        [0, 256].map(|offset| name_at(&module, MODULE + offset)),
        [Some("hot"), Some("cold")]
    );
}

/// The kernel's table and that of the module `xfs`, from a list that the user names.
fn with_list(shop: &Workshop, list: &[u8]) -> ([Arc<Table>; 2], Symbolizer) {
    fs::write(shop.path("list"), list).unwrap();
    let options = Options { kallsyms: Some(shop.path("list")), ..Options::default() };
    let symbolizer = Symbolizer::new(options, another_machine()).unwrap();
    let kernel = table(&symbolizer, Kind::Kernel, b"[kernel.kallsyms]", FileId::None);
    let module = table(&symbolizer, Kind::Module { start: MODULE }, b"[xfs]", FileId::None);
    ([kernel, module], symbolizer)
}

#[test]
fn a_list_gives_the_same_names_however_it_was_saved() {
    let shop = Workshop::new();
    let list = "1000 T _text\n1a00 t first\n1b00 T second\n9000 t in_module\t[xfs]\n";
    let lines = || list.split_inclusive('\n');
    let wide = || "\u{feff}".encode_utf16().chain(list.encode_utf16());
    fs::write(shop.path("plain"), list).unwrap();
    shop.sh("gzip plain");
    let variants: [Vec<u8>; 12] = [
        list.into(),
        list.trim_end().into(),
        list.replace('\n', "\r\n").into(),
        list.replace('\n', "\r").into(),
        list.replace('\n', " \n\n  ").into(),
        list.replace(['\t', ' '], "    ").into(),
        format!("\u{feff}{list}").into(),
        lines().rev().collect::<String>().into(),
        lines().flat_map(|line| ["0x", line]).collect::<String>().into(),
        wide().flat_map(u16::to_le_bytes).collect(),
        wide().flat_map(u16::to_be_bytes).collect(),
        fs::read(shop.path("plain.gz")).unwrap(),
    ];
    let titled = format!("$ cat /proc/kallsyms\n{list}").into_bytes();
    for variant in variants.iter().chain([&titled]) {
        let ([kernel, module], symbolizer) = with_list(&shop, variant);
        let names = [0, 0xaff, 0xb00].map(|offset| name_at(&kernel, TEXT + offset).unwrap());
        assert_eq!(names, ["_text", "first", "second"]);
        assert_eq!(name_at(&module, MODULE), Some("in_module"));
        let warnings = warnings(&symbolizer);
        assert!(
            if *variant == titled {
                warnings.ends_with("skipped: 1, from line 1\n")
            } else {
                warnings.is_empty()
            },
            "{warnings}"
        );
    }
}

#[test]
fn a_list_that_cannot_be_right_is_refused_with_its_reason() {
    let shop = Workshop::new();
    let cases: [(&[u8], _); 5] = [
        (b"0000000000000000 T _text\n", "list has no addresses but zero"),
        (b"", "list is empty"),
        (b"\x7fELF\x02\x01\n", "is of the form `ADDRESS TYPE NAME`"),
        (b"\x1f\x8b\x08", "cannot read"),
        (b"1000 T other\n", "lacks the start of the text"),
    ];
    for (list, reason) in cases {
        let ([kernel, _], symbolizer) = with_list(&shop, list);
        assert_eq!(name_at(&kernel, TEXT), None);
        assert!(warnings(&symbolizer).contains(reason), "{}", warnings(&symbolizer));
    }
    fs::File::create(shop.path("list")).unwrap().set_len(1 << 30).unwrap();
    let options = Options { kallsyms: Some(shop.path("list")), ..Options::default() };
    let symbolizer = Symbolizer::new(options, another_machine()).unwrap();
    table(&symbolizer, Kind::Kernel, b"[kernel.kallsyms]", FileId::None);
    assert!(warnings(&symbolizer).contains("past the limit of 256.0 MiB"));
}

#[test]
fn any_list_names_an_address_by_the_last_symbol_before_it_whatever_lies_between() {
    let shop = Workshop::new();
    let line =
        (0..64_u64, prop::sample::select(&["t", "T", "r", "", "t t", "é"][..]), any::<[u8; 5]>());
    let check = |lines: Vec<(u64, &str, [u8; 5])>| {
        let mut list = b"1000 T _text\n".to_vec();
        for (index, (offset, kind, noise)) in lines.iter().enumerate() {
            list.extend(format!("{:x} {kind} f{index}\n", 0x1001 + offset).bytes());
            list.extend(noise.iter().chain(b"\n"));
        }
        let ([kernel, _], _) = with_list(&shop, &list);
        for offset in 0..64 {
            let before = lines
                .iter()
                .enumerate()
                .filter(|(_, it)| it.0 <= offset && ["t", "T"].contains(&it.1));
            let expected = before
                .max_by_key(|(_, it)| it.0)
                .map_or("_text".into(), |(index, _)| format!("f{index}"));
            prop_assert_eq!(name_at(&kernel, TEXT + 1 + offset), Some(&*expected));
        }
        Ok(())
    };
    runner().run(&prop::collection::vec(line, 0..12), check).unwrap();
}
