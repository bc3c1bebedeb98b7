//! Address spaces that change, and namespaces.

use crate::*;

fn with_lifecycle() -> Scratch {
    let scratch = Scratch::new();
    scratch.sh(&format!("{} -o lifecycle", cc("lifecycle.c")));
    scratch
}

#[test]
fn libraries_that_take_turns_at_an_address_keep_their_own_names() {
    let scratch = with_lifecycle();
    scratch.sh(&format!(
        "{} -shared -fPIC && {} -shared -fPIC",
        named("alpha", "a.so"),
        named("beta", "b.so")
    ));
    scratch.sh(&format!("{RECORD} ./lifecycle load ./a.so ./b.so"));
    let report = Report::of(&scratch, "dso,sym", "").has("a.so alpha").has("b.so beta");
    report.agrees_with_perf(&scratch, "a.so").agrees_with_perf(&scratch, "b.so");
}

#[test]
fn a_child_has_its_parents_symbols_until_it_execs() {
    let scratch = with_lifecycle();
    scratch.sh(&format!("{} && {RECORD} ./lifecycle fork ./app", named("hot", "app")));
    let report =
        Report::of(&scratch, "dso,sym", "").has("lifecycle own").has("lifecycle inherited");
    report.has("app hot").agrees_with_perf(&scratch, "lifecycle");
}

#[test]
fn code_that_is_moved_onto_anonymous_memory_stays_with_its_file() {
    let scratch = with_lifecycle();
    scratch.sh(&format!("{RECORD} ./lifecycle move"));
    Report::of(&scratch, "dso,sym", "").has("lifecycle own");
}

#[test]
fn two_programs_that_get_one_pid_in_turn_stay_apart() {
    let scratch = with_lifecycle();
    scratch.sh(&format!("{} -no-pie && {} -no-pie", named("alpha", "a"), named("beta", "b")));
    scratch.sh(&format!("unshare -pf --mount-proc {RECORD} ./lifecycle reuse ./a ./b"));
    Report::of(&scratch, "pid,comm,sym", "").has("1000 a alpha").has("1000 b beta");
}

#[test]
fn a_container_has_its_own_binary_at_a_path_of_the_host() {
    for id in ["", "-Wl,--build-id=none"] {
        let scratch = Scratch::new();
        scratch.sh(&format!(
            "mkdir bin image && {} {id} && {} {id}",
            named("outside", "bin/app"),
            named("inside", "image/app")
        ));
        let container =
            "unshare -mpf --mount-proc sh -c 'mount --bind image bin && exec bin/app done'";
        let _alive = record_and_keep_alive(&scratch, container);
        Report::of(&scratch, "dso,sym", "").has("app inside").lacks("outside").without_warnings();
    }
}
