//! `-g` on aarch64, where frame pointers skip the caller of a function that has no frame.

use crate::made_up::MadeUp;
use crate::stacks;
use crate::support::{Scratch, workload_source};

#[test]
fn the_link_register_is_a_caller_only_where_the_tables_say_so() {
    let scratch = Scratch::new();
    let code = scratch.sh(&format!(
        "aarch64-linux-gnu-gcc -O2 -no-pie -fno-optimize-sibling-calls {:?} -o stacks
        aarch64-linux-gnu-objdump -d stacks",
        workload_source("stacks.c")
    ));
    let number = |line: &str| {
        u64::from_str_radix(line.split([':', ' ']).find(|it| !it.is_empty()).unwrap(), 16)
    };
    let body = |function: &str| {
        let label = format!("<{function}>:");
        code.lines().skip_while(move |line| !line.ends_with(&label))
    };
    let start = |function| number(body(function).next().unwrap()).unwrap();
    let after_call = |function, callee: &str| {
        number(body(function).find(|line| line.ends_with(&format!("<{callee}>"))).unwrap()).unwrap()
            + 4
    };
    let [in_main, in_outer, in_burn] =
        [after_call("main", "outer"), after_call("outer", "burn"), after_call("burn", "leaf")];
    let signature = 0x2a << 48;
    let cases = [
        (start("leaf") + 4, in_burn, &[in_outer, in_main][..], "main;outer;burn;leaf"),
        (start("leaf") + 4, in_burn | signature, &[in_outer, in_main], "main;outer;burn;leaf"),
        // `burn` has no frame yet.
        (start("burn"), in_outer, &[in_main], "main;outer;burn"),
        // It has one, and the register holds what its last call left there.
        (in_burn, in_burn, &[in_outer, in_main], "main;outer;burn"),
        // The recorder has unwound this one.
        (start("leaf"), in_burn, &[in_burn - 1, in_outer - 1], "outer;burn;leaf"),
        (start("leaf"), start("recurse") + 4, &[in_outer], "outer;leaf"),
    ];
    let mut recording = MadeUp::new("aarch64", 1 << 30);
    recording.map(0x40_0000..0x41_0000, 0, scratch.path("stacks").to_str().unwrap());
    for (ip, link, callers, _) in cases {
        recording.sample(ip, &[&[ip], callers].concat(), &[link], &[]);
    }
    recording.save(&scratch);
    assert_eq!(stacks(&scratch, "prec script"), cases.map(|(.., stack)| stack));
    assert!(scratch.sh("prec export --format folded -o -").contains("main;outer;burn;leaf 2\n"));
}
