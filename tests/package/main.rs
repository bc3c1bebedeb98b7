//! The Debian package, built from the binary under test and installed into a scratch root.

mod static_binary;
#[path = "../support/mod.rs"]
mod support;

use support::{PREC, Scratch};

const BUILD_DEB: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/build-deb");
const DPKG: &str = "dpkg --root=$PWD/root --log=log --force-depends --force-script-chrootless";

#[test]
fn the_package_installs_works_and_goes_away() {
    let scratch = Scratch::new().with_workload("spin");
    // The crates' licences are in the real home. Compressing would take most of the test's time.
    let home = std::env::var("HOME").unwrap();
    let package = scratch.sh(&format!(
        "umask 077; HOME='{home}' DPKG_DEB_COMPRESSOR_TYPE=none \
         '{BUILD_DEB}' --binary '{PREC}' --out-dir out"
    ));
    let package = package.trim();
    let field = |name: &str| scratch.sh(&format!("dpkg-deb --field {package} {name}"));
    assert_eq!(field("Version").trim(), env!("CARGO_PKG_VERSION"));
    assert!(field("Depends").contains("libc6 (>= "));
    for entry in scratch.sh(&format!("dpkg-deb --contents {package}")).lines() {
        let is_open = entry.starts_with('d') || entry.ends_with("/usr/bin/prec");
        let mode = if is_open { "rwxr-xr-x root/root" } else { "rw-r--r-- root/root" };
        assert!(entry[1..].starts_with(mode), "{entry}");
    }

    scratch.sh(&format!("mkdir -p root/var/lib/dpkg && {DPKG} --install {package}"));
    assert_eq!(scratch.sh(&format!("{DPKG} --verify prec")), "");
    for file in [
        "lib/systemd/system/prec.service",
        "share/man/man1/prec.1.gz",
        "share/man/man1/prec-service-run.1.gz",
        "share/bash-completion/completions/prec",
        "share/zsh/vendor-completions/_prec",
        "share/fish/vendor_completions.d/prec.fish",
        "share/doc/prec/copyright",
        "share/doc/prec/changelog.gz",
        "share/doc/prec/README.md",
        "share/doc/prec/docs/recording.md",
        "share/doc/prec/docs/words.svg",
        "share/doc/prec/examples/words.c",
    ] {
        assert!(scratch.path("root/usr").join(file).is_file(), "{file}");
    }
    scratch.sh("zgrep -A 40 '^======== zstd-sys ' root/usr/share/doc/prec/crate-licences.gz | grep -c Copyright");
    assert_eq!(
        scratch.sh("find root/etc ! -type d"),
        "root/etc/prec/service.toml\n",
        "nothing is enabled"
    );
    let report = scratch.sh(
        "PATH=$PWD/root/usr/bin:$PATH; prec service run --config root/etc/prec/service.toml --check \
         && prec --all-user ./spin 1 0.1 && prec report",
    );
    assert!(report.contains("leaf_six"), "{report}");

    scratch
        .sh(&format!("echo 'frequency = 99' >> root/etc/prec/service.toml; {DPKG} --remove prec"));
    scratch.sh("test ! -e root/usr && grep -x 'frequency = 99' root/etc/prec/service.toml");
    let wants = "root/etc/systemd/system/multi-user.target.wants";
    scratch
        .sh(&format!("mkdir -p {wants} && ln -s gone {wants}/prec.service && {DPKG} --purge prec"));
    assert_eq!(scratch.sh("find root/etc ! -type d"), "");
}

#[test]
fn another_program_is_not_packaged() {
    let scratch = Scratch::new();
    scratch
        .run(&format!("'{BUILD_DEB}' --binary /bin/true --out-dir out"))
        .exits(1)
        .says("is not prec");
    scratch.run(&format!("'{BUILD_DEB}' --binary")).exits(2).says("Usage:");
    assert!(!scratch.path("out").exists());
}
