//! Symbols that are kept apart from their binary.

use crate::*;

const KEEP_DEBUG: &str = "objcopy --only-keep-debug --compress-debug-sections app app.debug";
const STRIP_AND_LINK: &str = "objcopy -S --add-gnu-debuglink=app.debug app";

#[track_caller]
fn resolves(scratch: &Scratch, flags: &str) {
    Report::of(scratch, "sym,srcline", flags).has(&format!("hot {}", hot_line()));
}

#[test]
fn a_debuglink_is_followed_but_not_to_another_build() {
    for id in ["", "-Wl,--build-id=none"] {
        let scratch = Scratch::new();
        scratch.sh(&format!(
            "{} {id} && {KEEP_DEBUG} && {STRIP_AND_LINK} && {RECORD} ./app",
            named("hot", "app")
        ));
        resolves(&scratch, "");
        scratch.sh("mkdir .debug && mv app.debug .debug");
        resolves(&scratch, "");
        scratch.sh(&format!("{} {id}", named("other", ".debug/app.debug")));
        Report::of(&scratch, "sym,srcline", "")
            .lacks("other")
            .lacks("named.c")
            .says_once("app.debug belongs to another build");
    }
}

#[test]
fn mini_debug_info_names_a_stripped_binary() {
    let scratch = Scratch::new();
    scratch.sh(&format!(
        "{} && objcopy --only-keep-debug app mini && strip -S -K hot mini && xz mini",
        named("hot", "app")
    ));
    scratch.sh(&format!("objcopy -S --add-section .gnu_debugdata=mini.xz app && {RECORD} ./app"));
    Report::of(&scratch, "dso,sym", "").has("app hot");
}

#[test]
fn perfs_cache_outlives_the_binary() {
    let scratch = Scratch::new();
    scratch.sh(&format!(
        "{} && {PERF_RECORD} ./app && {}",
        named("hot", "app"),
        named("other", "app")
    ));
    resolves(&scratch, "");
    Report::of(&scratch, "dso,sym", "").agrees_with_perf(&scratch, "app");
}

#[test]
fn a_stripped_copy_in_the_cache_still_leads_to_its_debuglink() {
    let scratch = Scratch::new();
    scratch.sh(&format!(
        "{} && {KEEP_DEBUG} && {STRIP_AND_LINK} && {PERF_RECORD} ./app",
        named("hot", "app")
    ));
    resolves(&scratch, "");
    scratch.sh("rm app");
    resolves(&scratch, "");
}

#[test]
fn symfs_stands_for_the_root_with_its_debug_files() {
    let scratch = Scratch::new();
    scratch.sh(&format!("{} && {KEEP_DEBUG} && strip app && {RECORD} ./app", named("hot", "app")));
    Report::of(&scratch, "dso,sym", "").lacks("hot");
    scratch.sh(r#"id=$(readelf -n app | sed -n 's/.*Build ID: //p'); tree=root/usr/lib/debug/.build-id/${id:0:2}
        mkdir -p "root$PWD" "$tree" && mv app "root$PWD" && mv app.debug "$tree/${id:2}.debug""#);
    resolves(&scratch, "--symfs root");
    scratch.run("prec report --symfs nowhere").exits(1).says("nowhere");
}

#[test]
fn a_stale_debug_file_gets_no_warning_if_the_right_one_is_found_and_the_log_tells_both() {
    let scratch = Scratch::new();
    scratch.sh(&format!(
        "{} && {KEEP_DEBUG} && {STRIP_AND_LINK} && {RECORD} ./app",
        named("hot", "app")
    ));
    scratch.sh(&format!("mkdir .debug && mv app.debug .debug && {}", named("other", "app.debug")));
    Report::of(&scratch, "dso,sym", "").has("app hot").without_warnings();
    let here = scratch.root().display();
    let absent = format!("passed over /usr/lib/debug{here}/app.debug: no such file");
    let report = Report::of(&scratch, "dso,sym", "-v")
        .says_once(&format!("using {here}/app for {here}/app\n"))
        .says_once(&format!("passed over {here}/app.debug: it belongs to another build"))
        .says_once(&format!("using {here}/.debug/app.debug for the .symtab of {here}/app"));
    assert!(!report.ended.stderr.contains("no such file"));
    scratch.sh("rm -r .debug");
    let stale = format!("warning: {here}/app.debug belongs to another build");
    Report::of(&scratch, "dso,sym", "-vv").says_once(&absent).says_once(&stale);
}

#[test]
fn a_flat_symfs_serves_with_or_without_build_ids() {
    for id in ["", "-Wl,--build-id=none"] {
        let scratch = Scratch::new();
        scratch.sh(&format!(
            "{} {id} && {KEEP_DEBUG} && {STRIP_AND_LINK} && {RECORD} ./app",
            named("hot", "app")
        ));
        scratch.sh("mkdir flat && mv app app.debug flat");
        resolves(&scratch, "--symfs flat");
    }
}
