//! Runs one command of a page.

use std::fs;
use std::time::Duration;

use rustix::process::Signal;

use crate::exceptions::{Instead, exception, reaches_outside};
use crate::pages::ROOT;
use crate::support::{Running, Scratch, wait_until};
use crate::world::World;

/// The default store is the page's own, and `sudo` and `sleep` are the world's.
const SURROUNDINGS: &str = r#"PATH=$PWD/bin:$PATH exec unshare --mount \
    bash -o pipefail -c 'mount --bind var-lib /var/lib && eval "$(<command)"'"#;

/// Gives what is wrong with a command, if anything.
pub fn run(world: &World, scratch: &Scratch, command: &str) -> Result<(), String> {
    let instead = exception(command);
    let mut line = match instead {
        Some(Instead::Skip(_)) => return Ok(()),
        Some(Instead::NeedsIntelNames) if cfg!(not(target_arch = "x86_64")) => return Ok(()),
        Some(Instead::NeedsIntelNames) => format!("LIBPFM_FORCE_PMU=spr {command}"),
        Some(Instead::RunArguments) => format!("prec {}", command.split_once(" -- ").unwrap().1),
        Some(Instead::Without(stage)) => command.replace(stage, ""),
        Some(Instead::NeedsPmu) | None => command.trim_end_matches(" &").to_owned(),
    };
    let has = |words: &[&str]| command.split([' ', '=']).any(|word| words.contains(&word));
    let is_live = has(&["-a", "--all-cpus", "-p", "top"]) || command.contains("service run");
    let processes = is_live.then(|| world.start_processes());
    if let Some([first, second]) = &processes {
        let [first, second] = [first, second].map(|process| process.pid().to_string());
        line = line.replace("21485", &second).replace("21483", &first).replace("PID", &first);
    }
    line = line
        .replace("/etc/prec/service.toml", &format!("'{ROOT}/dist/service.toml'"))
        .replace("https://debuginfod.example.org", &world.server);
    if has(&["--debuginfod"]) {
        line = format!("export DEBUGINFOD_URLS={}; {line}", world.server);
    }
    if reaches_outside(&line) {
        return Err("it reaches outside the test: see tests/docs/exceptions.rs".into());
    }

    // Other people's stacks are not this test's to read.
    let takes_stacks = has(&["-g", "-ag", "--call-graph", "--off-cpu", "--stacks", "--wall"]);
    if takes_stacks && let Some([first, second]) = processes.as_ref().filter(|_| has(&["-a"])) {
        // top takes no cgroup.
        let own = match has(&["top"]) {
            true => format!(" -p {},{}", first.pid(), second.pid()),
            false => format!(" -a -G {}", world.cgroup),
        };
        line = line.replacen(" -a", &own, 1);
    } else if takes_stacks && has(&["top", "-ag", "--all-cpus", "-C", "-u"]) && !has(&["-p"]) {
        return Err("it takes the whole system's stacks: write it with -a, to be confined".into());
    }

    let runs_until_interrupted =
        is_live && !has(&["--", "sleep", "--check"]) && !line.contains(" ./");
    // The shell outlives the interrupt, to give prec's status.
    let prefix = if runs_until_interrupted { "trap : INT; " } else { "" };
    fs::write(scratch.path("command"), format!("{prefix}{line}")).unwrap();
    let running = scratch.spawn(SURROUNDINGS);
    if runs_until_interrupted {
        interrupt_once_it_samples(&running);
    }
    let ended = running.wait();
    let is_refusal = ended.code == Some(1) && ended.stderr.contains("fix:");
    match instead {
        Some(Instead::NeedsPmu | Instead::NeedsIntelNames) if is_refusal => Ok(()),
        _ if ended.code == Some(0) => Ok(()),
        _ => Err(format!("status {:?}\n{}", ended.code, ended.stderr)),
    }
}

fn interrupt_once_it_samples(shell: &Running) {
    let read = |pid: &str, file: &str| {
        fs::read_to_string(format!("/proc/{pid}/task/{pid}/{file}")).unwrap_or_default()
    };
    let samples = |pid: &str| {
        let mut open = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
        let caught = read(pid, "status");
        let caught = caught.lines().find_map(|line| line.strip_prefix("SigCgt:\t"));
        let catches_interrupt =
            caught.is_some_and(|it| u64::from_str_radix(it, 16).unwrap() & 2 != 0);
        catches_interrupt
            && open.any(|fd| {
                fs::read_link(fd.path()).is_ok_and(|it| it.ends_with("anon_inode:[perf_event]"))
            })
    };
    let pid = shell.pid().to_string();
    let has_ended = || read(&pid, "status").contains("State:\tZ");
    wait_until("prec to sample", || {
        has_ended() || read(&pid, "children").split_whitespace().any(samples)
    });
    std::thread::sleep(Duration::from_millis(200));
    shell.signal_group(Signal::INT);
}
