//! Instructions: their counts, their text, and where they come from.

use crate::stream::{Stream, hit};
use crate::*;

#[test]
fn each_instruction_has_perfs_count() {
    let scratch = recorded();
    let by_perf = scratch.sh("perf annotate --stdio --no-source -n hot");
    let pair = |line: &str| {
        let [count, address, _] = line.splitn(3, ':').collect::<Vec<_>>().try_into().ok()?;
        Some((u64::from_str_radix(address.trim(), 16).ok()?, count.trim().parse::<u64>().ok()?))
    };
    let expected = BTreeMap::from_iter(by_perf.lines().filter_map(pair));
    assert!(expected.values().sum::<u64>() >= MANY, "{by_perf}");
    let function = annotated(&scratch, "hot");
    assert_eq!(counts(&function), expected);
    assert_eq!(function["samples"], expected.values().sum::<u64>());
    assert_eq!(annotated(&scratch, "--dsos app"), function);

    let text = scratch.sh("prec annotate --stdio hot");
    for part in ["hot in app: ", "// The hot line.  [mix, inlined at named.c:19]", " .L1:  "] {
        assert!(text.contains(part), "no `{part}` in\n{text}");
    }
}

#[test]
fn a_name_without_samples_is_explained() {
    let scratch = recorded();
    let refusal = |words: &str| scratch.run(&format!("prec annotate {words}")).exits(1);
    refusal("hoot").says("no function called `hoot` has samples").says("did you mean `hot`?");
    refusal("mix").says("`mix` was inlined into hot");
    refusal("absent_from_all").says("prec report --sort sym");
    refusal("hot --source-dir nowhere").says("cannot use the source directory nowhere");
    scratch.run("prec annotate -e faults").exits(2).says("no event `faults`");
    scratch.sh("rm -rf app .debug");
    refusal("--dsos app").says("its code is not to be had").says("--symfs");
}

#[test]
fn an_archive_has_the_code_and_a_debug_file_the_lines() {
    let scratch = recorded();
    let before = annotated(&scratch, "hot");
    scratch.sh("prec archive -o kept/ && id=$(prec buildid-list -i app) &&
        tree=root/usr/lib/debug/.build-id/${id:0:2} && mkdir -p $tree &&
        objcopy --only-keep-debug app $tree/${id:2}.debug && rm -rf app .debug");
    assert_eq!(annotated(&scratch, "-i kept/ --source-dir . hot"), before);
    let sealed = annotated(&scratch, "-i kept/ hot");
    assert_eq!(hottest_line(&sealed)["text"], Value::Null);

    let by_line = annotated(&scratch, "--symfs root hot");
    assert_eq!(counts(&by_line).len(), 0);
    assert!(by_line["samples"].as_u64() >= before["samples"].as_u64());
    assert!(hottest_line(&by_line)["text"].as_str().unwrap().contains("return mix(x)"));
}

/// Links a library, and annotates samples at two offsets in its function `spin`.
fn assembled(triple: &str, code: &str, offsets: [u64; 2]) -> Value {
    let scratch = Scratch::new();
    let source = format!(
        ".globl spin\n.type spin,@function\nspin:\n{code}\n.size spin,.-spin
        .type leaf,@function\nleaf: ret\n.size leaf,.-leaf\n"
    );
    std::fs::write(scratch.path("code.s"), source).unwrap();
    scratch.sh(&format!(
        "llvm-mc -triple {triple} -filetype obj code.s -o code.o && ld.lld -shared code.o -o lib.so"
    ));
    let section = scratch.sh("readelf -SW lib.so | sed -n 's/.* .text *PROGBITS *[^ ]* //p'");
    let start = 0x1000 + u64::from_str_radix(section.split(' ').next().unwrap(), 16).unwrap();
    let mut stream = Stream::new();
    stream.exec(1, b"app").map(1, 0x1000, scratch.path("lib.so").to_str().unwrap());
    stream.samples(3, hit(1, start + offsets[0])).samples(2, hit(1, start + offsets[1]));
    stream.save(&scratch, "perf.data");
    annotated(&scratch, "spin")
}

#[test]
fn aarch64_is_read_on_any_host() {
    let code = "1: subs x0, x0, #1; b.ne 1b; tbz w0, #3, 2f; bl leaf; bl puts; .inst 0x2518e3e0
        2: b leaf";
    let function = assembled("aarch64-linux-gnu", code, [0, 4]);
    let expected = [
        "subs x0, x0, #0x1",
        "b.ne .L1",
        "tbz w0, #0x3, .L2",
        "bl leaf",
        "bl puts@plt",
        ".inst 0x2518e3e0",
        "b leaf",
    ];
    assert_eq!(texts(&function), expected);
    assert_eq!(Vec::from_iter(counts(&function).into_values()), [3, 2, 0, 0, 0, 0, 0]);
}

#[test]
fn x86_64_is_read_on_any_host() {
    let code = "1: dec %rdi; jne 1b; call leaf; call puts@PLT; call *exit@GOTPCREL(%rip)
        .byte 0x06; jmp leaf";
    let function = assembled("x86_64-linux-gnu", code, [0, 3]);
    let texts = texts(&function);
    assert_eq!(texts[..4], ["dec %rdi", "jne .L1", "call leaf", "call puts@plt"]);
    assert!(texts[4].ends_with("(%rip) # exit"), "{texts:?}");
    assert_eq!(texts[5..], [".byte 0x06", "jmp leaf"]);
    assert_eq!(Vec::from_iter(counts(&function).into_values()), [3, 2, 0, 0, 0, 0, 0]);
    let [first, jump] = [0, 1].map(|index| &function["instructions"][index]);
    assert_eq!((&jump["jump"], &first["label"]), (&first["address"], &".L1".into()));
}

#[test]
fn a_jitdump_has_the_code_and_a_map_does_not() {
    let scratch = Scratch::new().with_workload("jit");
    scratch.sh(&format!("{RECORD} -k mono ./jit dump && seq 30 > source.js"));
    let by_name = report(&scratch, "");
    let first = annotated(&scratch, "first");
    assert_eq!((texts(&first).len(), &texts(&first)[2][..]), (3, "ret"));
    assert_eq!(counts(&first).values().sum::<u64>(), by_name["first"]);
    assert_eq!(hottest_line(&first)["text"], "11");
    // It ran at two addresses.
    let second = scratch.json("prec annotate --json second");
    let samples =
        Vec::from_iter(list(&second, "functions").iter().flat_map(|it| it["samples"].as_u64()));
    assert_eq!((samples.len(), samples.iter().sum()), (2, by_name["second"]));

    let pid = scratch.sh(&format!("{RECORD} ./jit map"));
    let ended = scratch.run("prec annotate 'generated loop'");
    std::fs::remove_file(format!("/tmp/perf-{}.map", pid.trim())).unwrap();
    ended.exits(1).says("no jitdump holds it");
}

#[test]
fn the_kernels_code_comes_from_its_vmlinux() {
    let scratch = Scratch::new().with_workload("calls");
    scratch.sh(&format!("{RECORD} ./calls && mkdir root"));
    let (name, samples) =
        report(&scratch, "--dsos [kernel.kallsyms]").into_iter().max_by_key(|it| it.1).unwrap();
    let line = format!("prec annotate --json --symfs root {name}");
    scratch.run(&line).exits(1).says(&format!("cannot show {name}: ")).says("vmlinux");

    // A stand-in with the kernel's build id, in which the function is as far from `_text`.
    let kallsyms = std::fs::read_to_string("/proc/kallsyms").unwrap();
    let address = |name: &str| {
        let line = kallsyms.lines().find(|line| line.split(' ').nth(2) == Some(name)).unwrap();
        u64::from_str_radix(&line[..16], 16).unwrap()
    };
    let source = format!(
        ".globl _text, _stext\n_text: .skip {}\n_stext: .skip {}\n.type {name},@function
        {name}: .rept 8192\nnop\n.endr\n.size {name},.-{name}\n",
        address("_stext") - address("_text"),
        address(&name) - address("_stext"),
    );
    std::fs::write(scratch.path("k.s"), source).unwrap();
    scratch.sh("cc -nostdlib -static k.s -o root/vmlinux \
        -Wl,-e,_text,--build-id=0x$(perf buildid-list -k)");
    let function = scratch.json(&line)["functions"][0].take();
    assert_eq!(function["samples"], samples);
    assert_eq!(texts(&function), ["nop"; 8192]);
}

#[test]
fn a_modules_code_comes_from_its_file_with_the_names_of_its_blanks() {
    const START: u64 = 0xffff_ffff_c000_0000;
    let scratch = Scratch::new();
    let source = ".type other,@function; other: nop; ret; .size other,2
        .type spin,@function; spin: dec %rdi; jne spin; call printk; incl jiffies(%rip); jmp thunk
        ret; .size spin,.-spin\n";
    std::fs::write(scratch.path("code.s"), source).unwrap();
    scratch.sh("llvm-mc -triple x86_64-linux-gnu -filetype obj code.s -o made_up.ko");
    let mut stream = Stream::new();
    stream.exec(1, b"app").map(-1, START, "/made_up.ko").samples(3, hit(1, START + 5));
    stream.save(&scratch, "perf.data");
    let function = annotated(&scratch, "--symfs . spin");
    let expected =
        ["dec %rdi", "jne .L1", "call printk", "incl (%rip) # jiffies", "jmp thunk", "ret"];
    assert_eq!(texts(&function), expected);
    assert_eq!(counts(&function)[&5], 3);
}
