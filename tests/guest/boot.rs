//! Boots a machine in qemu, and runs cases in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::case::Case;
use crate::support::{PREC, workload_source};

pub struct Machine {
    /// A file that `scripts/fetch-guests` makes.
    pub kernel: &'static str,
    /// The last of them is offline, and has never been online.
    pub cpus: u32,
    /// Which others are offline, with commas between them.
    pub offline: &'static str,
    pub numa_nodes: u32,
}

/// The programs that cases can run, beside prec and busybox: name, source and flags.
const PROGRAMS: &[(&str, &str, &str)] = &[
    ("alpha", "toil.c", "-DNAME=alpha"),
    ("beta", "toil.c", "-DNAME=beta"),
    ("confine", "confine.c", ""),
    ("counted", "counted.c", "-pthread"),
    ("fail_disk", "fail_disk.c", ""),
    ("no_lost_counts", "no_lost_counts.c", "-shared -fPIC"),
    ("waits", "waits.c", "-pthread"),
];
const ARM64_PROGRAMS: &[(&str, &str, &str)] = &[
    ("stacks", "stacks.c", "-fomit-frame-pointer -fno-optimize-sibling-calls"),
    (
        "signed",
        "stacks.c",
        "-fomit-frame-pointer -fno-optimize-sibling-calls -mbranch-protection=pac-ret",
    ),
];

const ARM64_LIBRARIES: &str = "/usr/aarch64-linux-gnu/lib";

fn setting(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set: run scripts/guest-test"))
}

impl Machine {
    fn is_arm64(&self) -> bool {
        self.kernel.ends_with("arm64")
    }

    pub fn version(&self) -> (u32, u32) {
        let (major, minor) = self.kernel.split('-').nth(1).unwrap().split_once('.').unwrap();
        (major.parse().unwrap(), minor.parse().unwrap())
    }

    pub fn online(&self) -> impl Iterator<Item = u32> {
        (0..self.cpus - 1).filter(|cpu| self.offline.split(',').all(|off| off != cpu.to_string()))
    }

    /// Gives the directory with each case's files. It has the same path in the guest, as have the
    /// programs and libraries, so that the host finds what a recording names.
    pub fn run(&self, cases: &[(&str, Case)]) -> PathBuf {
        let work = Path::new(env!("CARGO_TARGET_TMPDIR")).join("guests").join(self.kernel);
        let _ = fs::remove_dir_all(&work);
        for (name, case) in cases {
            let directory = work.join("cases").join(name);
            fs::create_dir_all(&directory).unwrap();
            let script = [include_str!("prelude.sh"), case.script].concat();
            fs::write(directory.join("script"), script).unwrap();
        }
        fs::write(work.join("init"), include_str!("init.sh")).unwrap();
        let script = [self.build_programs(), self.pack(), self.boot()].join("\n");
        let output =
            Command::new("bash").current_dir(&work).args(["-ec", &script]).output().unwrap();
        let console = fs::read_to_string(work.join("console")).unwrap_or_default();
        assert!(output.status.success(), "{}{console}", String::from_utf8_lossy(&output.stderr));
        work.join("cases")
    }

    fn build_programs(&self) -> String {
        let (compiler, more) = if self.is_arm64() {
            ("aarch64-linux-gnu-gcc", ARM64_PROGRAMS)
        } else {
            ("cc", &[][..])
        };
        let build = |(name, source, flags): &(&str, &str, &str)| {
            format!(
                "{compiler} -O2 -Wl,-z,now {flags} '{}' -o bin/{name}\n",
                workload_source(source).display()
            )
        };
        format!("mkdir bin\n{}", PROGRAMS.iter().chain(more).map(build).collect::<String>())
    }

    fn pack(&self) -> String {
        let system = if self.is_arm64() {
            format!(
                "cp '{}' bin/prec
                 install '{}/busybox-arm64' root/bin/busybox
                 cp --parents {ARM64_LIBRARIES}/{{ld-linux-aarch64.so.1,lib{{c.so.6,m.so.6,gcc_s.so.1}}}} root
                 ln -s {ARM64_LIBRARIES} root/lib",
                setting("PREC_ARM64"),
                setting("PREC_GUESTS"),
            )
        } else {
            format!(
                "strip -o bin/prec '{PREC}'
                 cp /bin/busybox root/bin
                 cp --parents $(ldd bin/prec | grep -o '/[^ ]*') root"
            )
        };
        format!(
            r#"mkdir -p root/bin "root$PWD"
               {system}
               ln -s busybox root/bin/sh
               install init root
               cp -al bin cases "root$PWD"
               chmod -R a+rX root
               (cd root; find . | cpio --quiet --owner 0:0 -o -H newc) > initrd"#
        )
    }

    /// One thread emulates all CPUs, so that none spins while the host holds up another. With
    /// `norandmaps`, qemu need not translate a program anew for each run.
    fn boot(&self) -> String {
        let Self { kernel, cpus, offline, numa_nodes } = *self;
        let (emulator, console) = if self.is_arm64() {
            // Its clock counts instructions, so that a sample can fall on any one of them.
            (
                "qemu-system-aarch64 -M virt -cpu max,pauth-impdef=on,sve=off -icount shift=1,sleep=off",
                "ttyAMA0",
            )
        } else {
            ("qemu-system-x86_64 -cpu Nehalem", "ttyS0")
        };
        let node = |node| {
            let [first, next] = [node, node + 1].map(|node| node * cpus / numa_nodes);
            format!(
                "-object memory-backend-ram,id=m{node},size=768M -numa node,memdev=m{node},cpus={first}-{} ",
                next - 1
            )
        };
        let nodes: String = (0..numa_nodes).map(node).collect();
        format!(
            r#"truncate -s 256M disk
               timeout -s KILL 1500 {emulator} -accel tcg,thread=single \
                   -smp {cpus},sockets={numa_nodes} -m {memory} {nodes} \
                   -nic none -nodefaults -display none -no-reboot -serial file:console \
                   -kernel '{kernels}/{kernel}' -initrd initrd \
                   -append "console={console} quiet panic=-1 no_timer_check cryptomgr.notests mitigations=off norandmaps maxcpus={online} OFFLINE={offline} WORK=\"$PWD\"" \
                   -drive file=disk,format=raw,if=none,id=disk,cache=unsafe -device nvme,drive=disk,serial=disk
               rm -r root initrd cases
               tar --no-same-owner -xmf disk cases
               rm disk"#,
            memory = 768 * numa_nodes,
            kernels = setting("PREC_GUESTS"),
            online = cpus - 1,
        )
    }
}
