//! 32-bit programs.

use crate::shares::{count, folded};
use crate::support::{Scratch, compile};

#[test]
fn frame_pointers_are_followed_in_every_mode() {
    let flags = ["-m32", "-O0", "-nostdlib", "-static", "-fno-pie", "-no-pie"];
    let (scratch, program) = (Scratch::new(), compile("narrow.c", &flags));
    for mode in ["--stacks", "--call-graph unwind", "--call-graph dwarf"] {
        scratch.sh(&format!("prec -e cpu-clock -F 999 {mode} {program:?}"));
        let stacks = folded(&scratch);
        let whole = count(&stacks, |it| it.starts_with("_start;worker;descend;leaf"));
        assert!(whole > 10.0 && whole == count(&stacks, |it| it.contains("leaf")), "{stacks:#?}");
    }
}
