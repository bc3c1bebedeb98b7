use super::*;

/// Every byte of every stub that `list` prints as `ADDRESS NAME` must have that name.
#[track_caller]
fn check(shop: &Workshop, file: &str, list: &str, expected: &str) {
    let listed = shop.sh(list);
    assert!(listed.contains(expected), "{list}:\n{listed}");
    let (table, _) = shop.load(file);
    for (address, name) in listed.lines().map(|line| line.split_once(' ').unwrap()) {
        let start = shop.offset(file, hex(address));
        for position in start..start + 8 {
            assert_eq!(table.function(position, 0), Some(Function { name, start }), "{list}");
        }
    }
}

const LABELS: &str = r"sed -n 's/^\([0-9a-f]*\) <\([a-zA-Z_]*@plt\)>:$/\1 \2/p'";

#[test]
#[ignore = "needs scripts/test"]
fn stubs_of_every_linker_are_named() {
    let shop = Workshop::new();
    shop.sh("cc -c -O2 -fno-builtin $W/calls.c");
    let protected = if cfg!(target_arch = "x86_64") {
        ["bfd -Wl,-z,ibtplt", "lld -Wl,-z,force-ibt"]
    } else {
        ["bfd -Wl,-z,force-bti", "lld -Wl,-z,force-bti"]
    };
    for flags in
        ["bfd", "bfd -no-pie", "bfd -Wl,-z,now", "lld", "lld -no-pie"].iter().chain(&protected)
    {
        shop.sh(&format!("cc calls.o -s -fuse-ld={flags} -o calls"));
        check(&shop, "calls", &format!("objdump -d calls | {LABELS} # {flags}"), "labs@plt");
    }
    // mold labels its stubs, which tells where they are once the labels are stripped.
    shop.sh("cc calls.o -fuse-ld=mold -o labelled; strip labelled -o calls");
    check(&shop, "calls", r"nm labelled | sed -n 's/ t \(.*\)\$plt$/ \1@plt/p'", "labs@plt");
}

#[test]
#[ignore = "needs scripts/test"]
fn stubs_of_other_architectures_are_named() {
    let shop = Workshop::new();
    for (target, call) in [("aarch64", "bl "), ("i386", "call "), ("x86_64", "call ")] {
        let suffix = if target == "aarch64" { "" } else { "@PLT" };
        shop.sh(&format!("printf '{call}%s{suffix}\\n' one two | llvm-mc -triple {target}-linux -filetype obj -o a.o; ld.lld -shared a.o -o a.so"));
        check(&shop, "a.so", &format!("llvm-objdump -d a.so | {LABELS} # {target}"), "two@plt");
    }
    // No disassembler here labels Arm's, which lld puts after a header of 32 bytes.
    shop.sh("printf 'bl %s\\n' one two | llvm-mc -triple armv7-linux-gnueabihf -filetype obj -o a.o; ld.lld -shared a.o -o a.so");
    let plt = hex(shop
        .sh("readelf -SW a.so | sed -n 's/.* \\.plt  *PROGBITS  *//p'")
        .split(' ')
        .next()
        .unwrap());
    check(
        &shop,
        "a.so",
        &format!("echo {:x} one@plt; echo {:x} two@plt", plt + 32, plt + 48),
        "two@plt",
    );
}
