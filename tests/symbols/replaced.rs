//! Files that are no longer what was recorded.

use crate::*;

#[test]
fn a_rebuilt_binary_is_not_used_and_is_named_once() {
    for id in ["", "-Wl,--build-id=none"] {
        let scratch = Scratch::new();
        scratch.sh(&format!("{} {id} && {RECORD} sh -c './app; ./app'", named("before", "app")));
        scratch.sh(&format!("{} {id} && mv new app", named("after", "new")));
        let warning =
            format!("{} is not the file that was recorded", scratch.path("app").display());
        Report::of(&scratch, "dso,sym", "").lacks("before").lacks("after").says_once(&warning);
    }
}

#[test]
fn a_binary_that_is_replaced_while_recording_is_told_from_its_successor() {
    let scratch = Scratch::new();
    scratch.sh(&format!("{} && {}", named("before", "app"), named("after", "new")));
    scratch.sh(&format!("{RECORD} sh -c './app; mv new app; cp app second; ./second'"));
    Report::of(&scratch, "dso,sym", "").has("second after").lacks("app after");
}

#[test]
fn a_deleted_or_replaced_binary_is_read_through_its_process() {
    for (id, change) in [("", "rm app"), ("", "mv new app"), ("-Wl,--build-id=none", "mv new app")]
    {
        let scratch = Scratch::new();
        scratch.sh(&format!("{} {id} && {} {id}", named("before", "app"), named("after", "new")));
        let _alive = record_and_keep_alive(&scratch, "./app done");
        scratch.sh(change);
        Report::of(&scratch, "sym,srcline", "")
            .has(&format!("before {}", hot_line()))
            .lacks("after");
    }
}

#[test]
fn a_missing_binary_or_a_fifo_in_its_place_is_reported() {
    let scratch = Scratch::new();
    scratch.sh(&format!("{} && {RECORD} ./app && rm app", named("hot", "app")));
    Report::of(&scratch, "dso", "").has("app");
    Report::of(&scratch, "sym", "").lacks("hot").says_once("app: not found");
    scratch.sh("mkfifo app");
    Report::of(&scratch, "sym", "").lacks("hot").says_once("not a regular file");
}
