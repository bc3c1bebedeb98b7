//! What cannot be tried on the machine that runs the tests: CPUs that come and go, and sysctls.
#![cfg(target_arch = "x86_64")]

#[path = "../support/mod.rs"]
mod support;

mod boot;

use support::Scratch;

#[test]
fn cpus_that_come_online_are_recorded() {
    let scratch = Scratch::new().with_workload("spin");
    let script = r#"
        cpu() { echo $2 > /sys/devices/system/cpu/cpu$1/online; }
        await() { for log in $2; do until grep -q "$1" $log.log; do sleep 0.1; done; done; }
        prec -v -a -F 200 -o directory/ 2> directory.log & pids=$!
        prec -v -a -F 200 -o file 2> file.log & pids="$pids $!"
        prec -v -a -F 200 -o - > pipe 2> pipe.log & pids="$pids $!"
        mkfifo go
        prec -v -F 200 -o command sh -c 'read line < go; taskset -c 3 ./spin 1 0.5' 2> command.log &
        await 'recording$' 'directory file pipe command'
        cpu 3 1; cpu 2 0; cpu 2 1
        await 'CPU 2 came online' 'directory file pipe'
        await 'CPU 3 came online' 'directory file pipe'
        echo > go; taskset -c 2 ./spin 1 0.5; wait $!
        kill $pids
        for pid in $pids; do wait $pid; done
    "#;
    boot::run(&scratch, script);
    for (input, cpus) in [("directory", 2), ("file", 2), ("- < pipe", 2), ("command", 1)] {
        for tool in ["perf", "prec"] {
            let line = format!(
                "{tool} script -F tid,ip,sym -i {input} | awk '/leaf_/ {{ n[$1]++ }} END {{ for (t in n) print n[t] }}'"
            );
            let counts: Vec<u32> =
                scratch.sh(&line).lines().map(|count| count.parse().unwrap()).collect();
            // An emulated timer is late under load, so only the upper bound is tight.
            assert!(
                counts.len() == cpus && counts.iter().all(|count| (10..160).contains(count)),
                "{line}: {counts:?}"
            );
        }
    }
}

#[test]
fn each_paranoid_level_is_named_with_its_remedy() {
    let scratch = Scratch::new();
    let script = r#"
        mkdir /etc; echo 'user:x:1000:1000::/:/bin/sh' > /etc/passwd; chmod 777 .; chmod 755 /
        try() { su user -c "prec -o /dev/null $2 true" 2> $1 && echo ok >> $1 || echo "exit $?" >> $1; }
        for level in 3 2 1 0; do
            echo $level > /proc/sys/kernel/perf_event_paranoid
            try own$level; try all$level -a
        done
    "#;
    boot::run(&scratch, script);
    for (file, texts) in [
        ("own3", &["perf_event_paranoid is 3", "perf_event_paranoid=2", "exit 1"][..]),
        ("all3", &["perf_event_paranoid is 3", "perf_event_paranoid=0", "exit 1"]),
        ("own2", &["recording cpu-clock", "user space only", "ok"]),
        ("all1", &["perf_event_paranoid is 1", "perf_event_paranoid=0", "exit 1"]),
        ("all0", &["samples", "ok"]),
    ] {
        let said = scratch.sh(&format!("cat {file}"));
        assert!(texts.iter().all(|text| said.contains(text)), "{file}: {said}");
    }
    assert!(!scratch.sh("cat own1").contains("user space only"));
}
