//! Runs a script in a qemu guest with a Debian kernel, where CPUs and sysctls may be changed.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use crate::support::{PREC, Scratch};

/// Debian's current kernel for this machine, downloaded once and not installed.
fn kernel() -> PathBuf {
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let lock = File::create(directory.join("vmlinuz.lock")).unwrap();
    lock.lock().unwrap();
    let image = directory.join("vmlinuz");
    if !image.exists() {
        Scratch::new().sh(&format!(
            "set -e
             fetch() {{
                 apt-get -qq download $(apt-cache depends linux-image-cloud-amd64 | sed -n 's/.*Depends: \\(linux-image\\)/\\1/p')
             }}
             fetch || {{ apt-get -qq -o DPkg::Lock::Timeout=300 update && fetch; }}
             dpkg-deb --fsys-tarfile *.deb | tar -xO --wildcards './boot/vmlinuz*' > '{0}.partial'
             mv '{0}.partial' '{0}'",
            image.display()
        ));
    }
    image
}

/// Runs `script` as root on four CPUs, of which the last is offline. It starts in a directory with
/// the files of `scratch` and prec, at the same path, and that directory is copied back.
pub fn run(scratch: &Scratch, script: &str) {
    let here = scratch.root().display();
    let init = format!(
        "#!/bin/busybox sh
         /bin/busybox --install -s /bin
         mkdir -p /proc /sys /dev
         mount -t proc proc /proc; mount -t sysfs sysfs /sys; mount -t devtmpfs dev /dev
         cd {here}
         sh -ex ./script > log 2>&1
         echo $? > status
         until test -e /dev/nvme0n1; do sleep 0.1; done
         tar cf /dev/nvme0n1 .
         sync; poweroff -f"
    );
    fs::write(scratch.path("script"), script).unwrap();
    let host = Scratch::new();
    fs::write(host.path("init"), init).unwrap();
    host.sh(&format!(
        "set -e
         mkdir -p root/bin root{here}
         cp -a {here}/. root{here}; cp /bin/busybox root/bin; install init root
         strip -o root/bin/prec '{PREC}'
         cp --parents $(ldd '{PREC}' | grep -o '/[^ ]*') root
         (cd root; find . | cpio --quiet -o -H newc) > initrd
         truncate -s 64M results
         qemu-system-x86_64 -accel tcg,thread=multi -cpu max -smp 4 -m 512 -nic none -nodefaults \
             -display none -no-reboot -serial file:console -kernel '{}' -initrd initrd \
             -append 'console=ttyS0 quiet panic=-1 maxcpus=3' \
             -drive file=results,format=raw,if=none,id=o -device nvme,drive=o,serial=out
         tar -xmf results -C {here}
         test -e {here}/status || {{ cat console >&2; false; }}",
        kernel().display()
    ));
    assert_eq!(scratch.sh("cat status"), "0\n", "{}", scratch.sh("cat log"));
}
