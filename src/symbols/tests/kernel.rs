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

#[test]
fn a_list_that_cannot_be_right_is_refused_with_its_reason() {
    let shop = Workshop::new();
    let cases = [
        ("0000000000000000 T _text\n", "has no addresses"),
        ("1000 T _text\n3000 T b\n2000 T a\n", "not sorted"),
        ("1000 T other\n", "lacks the start of the text"),
    ];
    for (list, reason) in cases {
        fs::write(shop.path("list"), list).unwrap();
        let options = Options { kallsyms: Some(shop.path("list")), ..Options::default() };
        let symbolizer = Symbolizer::new(options, another_machine()).unwrap();
        let kernel = table(&symbolizer, Kind::Kernel, b"[kernel.kallsyms]", FileId::None);
        assert_eq!(name_at(&kernel, TEXT), None);
        assert!(warnings(&symbolizer).contains(reason), "{}", warnings(&symbolizer));
    }
}
