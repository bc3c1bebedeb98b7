//! The static binary, in a root that holds nothing else but busybox.

use crate::support::Scratch;

fn with_bare_root() -> Scratch {
    let binary = std::env::var("PREC_STATIC").expect("scripts/test builds it and sets PREC_STATIC");
    let scratch = Scratch::new();
    scratch.sh(&format!(
        "mkdir -p root/{{bin,dev,etc,proc,sys,tmp}} && cp '{binary}' root/bin/prec \
         && cp /bin/busybox root/bin && chroot root /bin/busybox --install -s /bin"
    ));
    scratch
}

/// With the file systems that a container has. They go away with their namespace.
fn in_root(scratch: &Scratch, line: &str) -> &'static str {
    std::fs::write(scratch.path("root/job"), line).unwrap();
    "unshare --mount sh -ec 'cd root
     mount -t proc proc proc; mount -t sysfs -o ro sysfs sys; mount -t tmpfs tmpfs dev
     mknod dev/null c 1 3; mknod dev/urandom c 1 9
     env -i PATH=/bin \"$(command -v chroot)\" . sh -e job'"
}

#[test]
fn it_records_reports_and_exports_in_a_busybox_root() {
    let scratch = with_bare_root();
    let job =
        "prec --stacks --export flame.svg -- sh -c 'head -c 20000000 /dev/urandom | sha256sum'
        prec report --stdio --no-children -g none -s comm,dso";
    let report = scratch.run(in_root(&scratch, job)).success().says(" 0 lost").stdout;
    let is_the_sum = |line: &str| line.contains("sha256sum") && line.contains("busybox");
    assert!(report.lines().any(is_the_sum), "{report}");
    assert!(scratch.sh("cat root/flame.svg").contains("vfs_read"));
    assert!(scratch.sh("perf script -i root/perf.data -G -F comm").contains("sha256sum"));
}

#[test]
fn it_loads_no_library_of_the_machine() {
    let scratch = with_bare_root();
    scratch.sh("printf 'passwd: systemd files\\n' >root/etc/nsswitch.conf
        echo 'idle:x:54321:54321::/:/bin/sh' >root/etc/passwd");
    let opened = |flags: &str, code: i32, text: &str| {
        let job = in_root(&scratch, &format!("prec {flags}"));
        scratch.run(&format!("strace -f -o trace -e openat {job}")).exits(code).says(text);
        let trace = scratch.sh("cat trace");
        assert!(!trace.contains("libnss_") && !trace.contains("libpfm"), "{trace}");
    };
    opened("-u idle true", 1, "54321");
    opened("--pfm-events cycles true", 1, "a static prec cannot load libpfm4");
}
