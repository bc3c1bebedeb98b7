//! perf's flags: the same attributes as stock perf's, and the data that they promise.

use crate::attributes::{assert_same_attempted, assert_same_stored, stored};
use crate::harness::*;
use crate::support::{AS_NOBODY, Scratch, WITH_CGROUP};

/// The stack pointer has this name on every architecture.
const REGISTER: &str = "sp";

#[test]
fn attributes_are_those_of_stock_perf() {
    let scratch = Scratch::new();
    let sleeper = scratch.spawn("exec sleep 1000");
    let (by_pid, by_tid) = (format!("-p {}", sleeper.pid()), format!("-t {}", sleeper.pid()));
    let registers = [
        format!("-I{REGISTER}"),
        format!("--user-regs={REGISTER}"),
        format!("--user-regs={REGISTER} --call-graph dwarf"),
    ];
    let flags = [
        "",
        "-a",
        "-C 0",
        &by_pid,
        &by_tid,
        "-i",
        "-T --per-thread",
        "-F 99",
        "-c 100000",
        "-c 100000 -P",
        "-g",
        "--call-graph fp,20",
        "--call-graph dwarf",
        "--call-graph dwarf,1001 -g",
        "-I",
        "--user-regs",
        &registers[0],
        &registers[1],
        &registers[2],
        "-d",
        "--phys-data",
        "-W",
        "-T",
        "-R",
        "-s",
        "--sample-cpu",
        "--all-user",
        "--all-kernel",
        "-k monotonic",
        "-k CLOCK_BOOTTIME",
        "-k 4",
        "--all-cgroups",
        "--namespaces",
        "--switch-events",
        "-D 1",
        "--overwrite",
        "--strict-freq",
        "-a -G /",
        "-z",
        "--aio",
        "--buildid-mmap",
        "--max-size 1G",
        "-n",
        "--no-period",
        "--running-time",
        "--code-page-size --data-page-size --transaction",
        "--user-callchains",
        "-g --user-callchains",
        "-g --kernel-callchains",
        "--call-graph dwarf --user-callchains",
        "-e page-faults --group",
        "-d --no-data --no-buffering",
        "--synth=no --tail-synthesize --num-thread-synthesize 2 --proc-map-timeout 900",
    ];
    for flags in flags {
        assert_same_stored(&scratch, "", &format!("-e cpu-clock {flags}"));
    }
}

#[test]
fn flags_for_targets_and_output_ask_for_the_attributes_of_stock_perf() {
    let scratch = Scratch::new();
    // perf takes only users that have a name.
    let user = scratch.sh("id -u daemon").trim().to_owned();
    let as_user = AS_NOBODY.replace("65534", &user);
    let _sleeper = Held::start(&scratch, &format!("{as_user} sh -c 'echo $$; exec sleep 1000'"));
    scratch.sh("mkfifo control");
    for flags in [
        &format!("-u {user}"),
        "--control fifo:control -D -1",
        "--switch-output --switch-max-files 2",
        "--threads",
    ] {
        assert_same_attempted(&scratch, "", &format!("-e cpu-clock {flags}"));
    }
}

#[test]
fn attributes_that_need_hardware_are_those_of_stock_perf() {
    let scratch = Scratch::new();
    for flags in [
        "-b",
        "-j any",
        "-j any,u",
        "-j any_call,any_ret,k",
        "-j cond,ind_jmp,save_type",
        "--call-graph lbr",
        "-j any,u -g",
    ] {
        let flags = format!("-e cycles:u {flags}");
        let attribute = assert_same_attempted(&scratch, "", &flags);
        assert!(attribute["sample_type"].contains("BRANCH_STACK"));
        let ours = scratch.run(&format!("prec record {flags} -o out ls /"));
        // Without a PMU, perf goes on to try the timer, which has no branches either.
        if scratch.run(&format!("perf record --no-bpf-event -B -N {flags} -o theirs true")).code
            == Some(0)
        {
            ours.success();
            assert!(scratch.sh("perf script -i out -F brstack").contains("0x"));
        } else {
            ours.exits(1).says("no branch stacks");
        }
    }
}

#[test]
fn a_branch_filter_of_levels_alone_keeps_them() {
    Scratch::new().run("prec -v -j u true").says("branch_sample_type=USER|ANY");
}

/// The lines that `perf script` prints for a short run of spin.
fn script(flags: &str, script_flags: &str) -> (Scratch, Vec<String>) {
    let scratch = with_spin();
    scratch.sh(&format!("prec {flags} ./spin 2 0.05"));
    let lines: Vec<_> = scratch
        .sh(&format!("perf script {script_flags}"))
        .lines()
        .map(|line| line.trim().to_owned())
        .collect();
    assert!(!lines.is_empty(), "{flags}");
    (scratch, lines)
}

fn hex(word: &str) -> u64 {
    u64::from_str_radix(word.trim_start_matches("0x"), 16).unwrap()
}

#[test]
fn registers_hold_the_state_at_the_sample() {
    let pc = if cfg!(target_arch = "x86_64") { "ip" } else { "pc" };
    for (flag, field) in [("-I=", "iregs"), ("--user-regs=", "uregs")] {
        for line in script(&format!("-e cpu-clock:u {flag}{pc}"), &format!("-F ip,{field}")).1 {
            let words: Vec<_> = line.split_whitespace().collect();
            assert_eq!(hex(words[0]), hex(words[2].split_once(':').unwrap().1), "{line}");
        }
    }
}

#[test]
fn data_addresses_are_those_that_faulted() {
    let (_, lines) = script(
        "-e page-faults:u -c 1 -d --phys-data -W",
        "-F addr,phys_addr,weight --show-mmap-events",
    );
    assert!(
        lines.iter().any(|line| line.contains("rw-p") && line.contains("libc")),
        "-d records data mappings"
    );
    let samples: Vec<_> = lines.iter().filter(|line| !line.contains("PERF_RECORD")).collect();
    assert!(samples.len() > 20 && samples.iter().all(|line| line.split_whitespace().count() == 3));
    assert!(samples.iter().all(|line| hex(line.split_whitespace().next().unwrap()) > 0xffff));
}

#[test]
fn the_cpu_and_the_period_are_in_each_sample() {
    let scratch = with_spin();
    let cpu = last_cpu();
    scratch.sh(&format!(
        "taskset -c {cpu} prec -e cpu-clock -c 300000 -P -T --sample-cpu -R ./spin 1 0.05"
    ));
    let fields = scratch.sh("perf script -F cpu,period | sort -u");
    assert_eq!(
        fields.split_whitespace().collect::<Vec<_>>(),
        [format!("[{cpu:03}]"), "300000".into()]
    );
}

#[test]
fn all_user_and_all_kernel_confine_every_event() {
    for (flag, top_bit) in [("--all-user", 0), ("--all-kernel", 1)] {
        let (_, lines) = script(&format!("-e cpu-clock,page-faults -F 10000 {flag}"), "-F ip");
        assert!(lines.iter().all(|ip| hex(ip) >> 63 == top_bit));
    }
}

#[test]
fn times_are_on_the_chosen_clock() {
    let now = || std::time::UNIX_EPOCH.elapsed().unwrap().as_secs_f64();
    let before = now();
    let (scratch, lines) = script("-e cpu-clock -k realtime", "-F time");
    assert!(
        lines
            .iter()
            .all(|line| (before..now()).contains(&line.trim_end_matches(':').parse().unwrap()))
    );
    assert!(scratch.sh("perf script -F tod").trim().starts_with(scratch.sh("date +%C").trim()));
}

#[test]
fn switches_namespaces_and_thread_counts_are_recorded() {
    let (_, lines) = script("-e cpu-clock --switch-events -M", "--show-switch-events -F comm");
    assert!(
        ["SWITCH IN", "SWITCH OUT"].iter().all(|kind| lines.iter().any(|line| line.contains(kind)))
    );

    let (scratch, _) = script("-e page-faults -s", "");
    assert!(scratch.sh("perf report --stats").contains("READ events"));

    let own = scratch.sh("stat -L -c %i /proc/self/ns/uts");
    let own = format!("{:#x}", own.trim().parse::<u64>().unwrap());
    let sleeper = scratch.spawn("exec sleep 1000");
    scratch.sh(&format!(
        "prec --namespaces -p {} true; prec --namespaces -o new unshare -u true",
        sleeper.pid()
    ));
    let uts = |recording| {
        scratch.sh(&format!(
            "perf script --show-namespace-events -i {recording} | grep -o 'uts: [^,]*'"
        ))
    };
    assert!(uts("perf.data").contains(&own));
    assert!(!uts("new").lines().last().unwrap().contains(&own));
}

#[test]
fn a_users_processes_are_recorded_and_no_others() {
    let scratch = Scratch::new().with_workload("crew").open_to_all();
    let user = AS_NOBODY.replace("65534", &(1_000_000 + std::process::id()).to_string());
    let theirs = Held::start(&scratch, &format!("{user} ./crew 1 1 0.2"));
    let ours = Held::start(&scratch, "./crew 3 0 0.05");
    let recorder =
        start_recorder(&scratch, &format!("{TIMER} -u {}", 1_000_000 + std::process::id()));
    ours.run_to_end();
    theirs.release();
    recorder.wait().success();
    assert_workers(&samples(&scratch, ""), &[0, 1], 0.2);
}

#[test]
fn a_cgroup_narrows_the_system_and_all_cgroups_names_it() {
    let scratch = with_spin();
    let work = "sh -c './spin 2 0.05; echo $$ > $cgroup/cgroup.procs; exec ./spin 1 0.2'";
    scratch.sh(&format!("{WITH_CGROUP} prec -a {TIMER} -G $name --all-cgroups {work}"));
    assert_workers(&samples(&scratch, ""), &[0], 0.2);
    let report = scratch.sh("perf report --stdio -q --sort cgroup");
    assert!(report.lines().next().unwrap().contains("/prec-test-"), "{report}");
}

#[test]
fn page_sizes_data_sources_and_transactions_are_in_each_sample() {
    let fields = "-d --data-page-size --code-page-size --transaction";
    for mode in ["", "--call-graph unwind"] {
        let flags = format!("-e page-faults:u -c 1 {fields} {mode}");
        let (scratch, lines) = script(&flags, "-F addr,data_page_size,code_page_size");
        let has_size = |column| {
            let mut sizes = lines.iter().filter_map(|line| line.split_whitespace().nth(column));
            sizes.any(|size| size.ends_with('K'))
        };
        assert!(has_size(1) && has_size(2), "{lines:?}");
        assert_eq!(scratch.sh("perf report -D").matches("transaction: 0").count(), lines.len());
        assert_eq!(info(&scratch, "perf.data")["samples"], lines.len());
    }
    let (scratch, lines) = script("-e page-faults:u -c 1 --sample-mem-info", "-F data_src");
    assert!(lines.iter().all(|line| line.contains("|OP ")), "{lines:?}");
    assert!(!stored(&scratch, "perf.data")[0]["sample_type"].contains("ADDR"));
}

#[test]
fn no_samples_leaves_mappings_and_counts() {
    let scratch = with_spin();
    scratch.run("prec -e task-clock -n -s ./spin 1 0.05").success().says("prec: 0 samples");
    let records = scratch.sh("perf report --stats");
    assert!(["MMAP2 events", "READ events"].iter().all(|it| records.contains(it)), "{records}");
    assert!(!records.contains("SAMPLE events"));
}

#[test]
fn group_makes_one_group_and_running_time_adds_times_to_its_counts() {
    let (scratch, _) = script("-e '{cpu-clock,cs}' -e page-faults --group", "");
    assert_eq!(
        scratch.sh("perf evlist --group").lines().next(),
        Some("{cpu-clock,cs,page-faults}")
    );
    let (scratch, lines) = script("-e page-faults:S -c 1 --running-time", "-F ip");
    let dump = scratch.sh("perf report -D");
    assert_eq!(dump.matches("time running 0000").count(), lines.len());
}

#[test]
fn call_graphs_can_be_confined_to_the_kernel_or_to_user_code() {
    let top_bits = |flags: &str| {
        let (_, lines) = script(&format!("-e context-switches -c 1 {flags}"), "-F ip");
        let frames = lines.iter().filter(|line| !line.is_empty());
        Vec::from_iter(frames.map(|ip| hex(ip) >> 63).collect::<std::collections::BTreeSet<_>>())
    };
    assert_eq!(top_bits("-g"), [0, 1]);
    assert_eq!(top_bits("-g --kernel-callchains"), [1]);
    assert_eq!(top_bits("-g --user-callchains"), [0]);
    assert_eq!(top_bits("--call-graph unwind --user-callchains"), [0]);
    let scratch = Scratch::new();
    scratch.run("prec --call-graph unwind --kernel-callchains true").exits(2).says("fix:");
    scratch.run("prec --user-callchains true").success().says("add -g");
}

#[test]
fn exclude_perf_leaves_out_every_thread_of_the_recorder() {
    let scratch = Scratch::new();
    let has_own_switches = |flag: &str| {
        let event = format!("-e sched:sched_switch {flag} -e page-faults");
        let pid = scratch.sh(&format!("prec -a {event} sh -c 'sleep 0.05; echo $PPID'"));
        let script = scratch.sh("perf script -F pid,event | sort -u");
        let is_own = |line: &&str| line.split_whitespace().next() == Some(pid.trim());
        assert!(script.lines().any(|line| !is_own(&line) && line.contains("sched_switch")));
        script.lines().filter(is_own).any(|line| line.contains("sched_switch"))
    };
    assert!(has_own_switches("") && !has_own_switches("--exclude-perf"));
    scratch.run("prec -e cpu-clock --exclude-perf true").exits(2).says("tracepoints");
}

#[test]
fn blocks_below_the_off_cpu_threshold_are_kept() {
    let scratch = Scratch::new();
    scratch.sh("prec --off-cpu --off-cpu-thresh 500 sleep 0.01");
    assert!(scratch.sh("prec script").contains("nanosleep"));
    scratch.run("prec --off-cpu --off-cpu-thresh soon true").exits(2);
}
