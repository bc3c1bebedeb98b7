//! Short, whole and mangled names.

use crate::*;

const CPP: &str = "
#define HOT __attribute__((noipa))
#define SPIN for (volatile int i = 0; i < 20000000; i = i + 1)
namespace n {
template <typename T> struct Box { HOT bool operator<(T) const { SPIN; return 0; } };
HOT void step(int) { SPIN; }
HOT void step(double) { SPIN; }
}
int main() { n::Box<int>() < 1; n::Box<char>() < 1; n::step(1); n::step(1.0); }";

const RUST: &str = "
struct Holder<T: Copy>(T);
impl<T: Copy> Drop for Holder<T> {
    #[inline(never)]
    fn drop(&mut self) { let mut i = 0; while i < 20_000_000 { std::hint::black_box(self.0); i += 1 } }
}
fn main() { Holder(1u8); Holder(1u64); }";

fn names(scratch: &Scratch, flags: &str, part: &str) -> Vec<String> {
    report(scratch, flags).into_keys().filter(|name| name.contains(part)).collect()
}

#[test]
fn cpp_names_are_short_whole_or_mangled() {
    let scratch = Scratch::new();
    std::fs::write(scratch.path("app.cpp"), CPP).unwrap();
    scratch.sh(&format!("c++ -O2 -g app.cpp -o app && {RECORD} ./app"));
    let names = |flags: &str, part| names(&scratch, &format!("--dsos app {flags}"), part);
    assert_eq!(names("", "n::"), ["n::Box<char>::operator<", "n::Box<int>::operator<", "n::step"]);
    assert_eq!(names("--short-names", "n::"), ["n::Box::operator<", "n::step"]);
    assert_eq!(names("--signatures", "step"), ["n::step(double)", "n::step(int)"]);
    assert_eq!(
        names("--signatures --short-names", "Box"),
        ["n::Box::operator<(char) const", "n::Box::operator<(int) const"]
    );
    assert_eq!(names("--no-demangle", "step"), ["_ZN1n4stepEd", "_ZN1n4stepEi"]);
    scratch.run("prec report --no-demangle --signatures").exits(2);

    let found = |words: &str| {
        list(&scratch.json(&format!("prec annotate --json {words}")), "functions").len()
    };
    let wanted =
        ["step", "'Box::operator<'", "'n::Box<int>::operator<'", "--signatures 'n::step(int)'"];
    assert_eq!(wanted.map(found), [2, 2, 1, 1]);
    let svg = scratch.sh("prec export -o flame.svg && cat flame.svg");
    assert!(svg.contains(r#"["Box::operator"#), "{svg}");
}

#[test]
fn rust_instances_add_up_or_stay_apart() {
    let scratch = Scratch::new();
    std::fs::write(scratch.path("app.rs"), RUST).unwrap();
    // The toolchain's home is not the test's.
    let mut rustc = std::process::Command::new("rustc");
    assert!(rustc.args(["-O", "app.rs"]).current_dir(scratch.root()).status().unwrap().success());
    scratch.sh(&format!("{RECORD} ./app"));
    assert_eq!(names(&scratch, "--short-names", "Holder"), ["app::Holder::drop"]);
    assert_eq!(names(&scratch, "--signatures", "Holder").len(), 2);
}
