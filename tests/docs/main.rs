//! Every command in the manual and in the help is run, or is a listed exception.

mod exceptions;
mod links;
mod pages;
mod run;
#[path = "../support/mod.rs"]
mod support;
mod tutorial;
mod world;

use std::path::Path;
use std::sync::Mutex;

use exceptions::{EXCEPTIONS, Instead};
use pages::{Page, ROOT, section};
use support::{AS_NOBODY, Scratch};
use world::World;

fn all_pages() -> Vec<Page> {
    pages::manual().into_iter().chain(pages::help()).collect()
}

/// `PREC_PAGES=a,b` runs only the pages whose name contains one of these texts.
#[test]
fn every_command_runs() {
    let wanted = std::env::var("PREC_PAGES").unwrap_or_default();
    let mut pages = all_pages();
    pages.retain(|page| {
        wanted.split(',').any(|it| page.name.contains(it)) && !page.commands.is_empty()
    });
    assert!(!pages.is_empty());
    let (world, pages, failures) = (World::new(), Mutex::new(pages), Mutex::new(Vec::new()));
    let next_page = || pages.lock().unwrap().pop();
    let work = || {
        while let Some(page) = next_page() {
            let scratch = world.copy();
            for command in &page.commands {
                println!("{}: {command}", page.name);
                if let Err(why) = run::run(&world, &scratch, command) {
                    failures.lock().unwrap().push(format!("{}: {command}\n{why}", page.name));
                }
            }
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(work);
        work();
    });
    let failures = failures.into_inner().unwrap();
    assert!(failures.is_empty(), "\n{}", failures.join("\n\n"));
}

#[test]
fn a_user_without_privileges_gets_call_graphs() {
    let scratch = Scratch::new().with_workload("spin").open_to_all();
    let paranoia: i32 =
        scratch.sh("cat /proc/sys/kernel/perf_event_paranoid").trim().parse().unwrap();
    for flags in ["-g", "-g -e cpu-clock:u", "--call-graph unwind", "--call-graph dwarf"] {
        let ended = scratch.run(&format!("{AS_NOBODY} ./prec {flags} -F 500 -- ./spin 1 0.05"));
        if paranoia > 2 && ended.code != Some(0) {
            ended.exits(1).says("perf_event_paranoid");
        } else {
            ended.success();
            assert!(scratch.sh("prec script -f -F ip,sym").contains("descend"), "{flags}");
        }
    }
}

#[test]
fn no_exception_is_stale_or_hides_a_prec_command() {
    let commands: Vec<_> = all_pages().into_iter().flat_map(|page| page.commands).collect();
    for (text, instead) in EXCEPTIONS {
        let matches: Vec<_> = commands.iter().filter(|it| it.contains(text)).collect();
        assert!(!matches.is_empty(), "no command contains `{text}`");
        let Instead::Skip(reason) = instead else { continue };
        for command in matches {
            let mut stages = command.split(['|', ';', '&']).map(str::trim);
            let runs_prec = stages.any(|it| it.trim_start_matches("sudo ").starts_with("prec "));
            assert!(!runs_prec, "`{command}` is not even parsed: {reason}");
        }
    }
}

/// A command in running text is often a part of one, so its words are checked and it is not run.
#[test]
fn what_the_text_mentions_exists() {
    let (help, mut checked) = (pages::help(), 0);
    for page in pages::manual() {
        for span in page.text.lines().flat_map(|line| line.split('`').skip(1).step_by(2)) {
            let span = span.trim_start_matches("sudo ").split(" -- ").next().unwrap();
            if span.starts_with("scripts/") {
                let script = span.split(' ').next().unwrap();
                assert!(Path::new(ROOT).join(script).exists(), "{}: {span}", page.name);
            }
            let fits =
                help.iter().filter(|it| format!("{span} ").starts_with(&format!("{} ", it.name)));
            let Some(command) = fits.max_by_key(|it| it.name.len()) else { continue };
            let words = span[command.name.len()..].split([' ', '[', ']', '=']);
            for flag in words.filter(|word| word.starts_with('-') && word.len() > 1) {
                let flag = if flag.starts_with("--") { flag } else { &flag[..2] };
                let is_listed = command.text.split([' ', ',', '[', '.', '\n']).any(|it| it == flag);
                assert!(is_listed, "{}: `{span}` has no {flag}", page.name);
                checked += 1;
            }
        }
    }
    assert!(checked > 10);
}

#[test]
fn help_gives_the_task_before_the_reference() {
    let (scratch, help) = (Scratch::new(), pages::help());
    assert!(help.len() > 20);
    scratch.sh("prec generate-manual man");
    for page in &help {
        for text in [&page.text, &scratch.sh(&format!("{} -h", page.name))] {
            let first_heading = text.lines().find(|line| line.ends_with(':'));
            assert_eq!(first_heading, Some("Examples:"), "{}", page.name);
        }
        assert!(page.commands.len() >= 2, "{}", page.name);
        let man = scratch.sh(&format!(
            "MANWIDTH=200 LC_ALL=C.UTF-8 man -l man/{}.1 | sed -n '/^EXAMPLES/,/^OPTIONS/p'",
            page.name.replace(' ', "-")
        ));
        assert!(page.commands.iter().all(|example| man.contains(example)), "{man}");
    }
    let top = scratch.sh("prec -h");
    assert_eq!(
        section(&top, "Subcommands:").take(3).collect::<Vec<_>>(),
        ["record", "report", "export"]
    );
    assert!(top.find("Subcommands:") < top.find("Options:"));
}
