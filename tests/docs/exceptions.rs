//! The commands that cannot simply be run.

#[derive(Clone, Copy, PartialEq)]
pub enum Instead {
    /// Not run, for the reason given.
    Skip(&'static str),
    /// Only the arguments that it gives prec, after ` -- `, are run.
    RunArguments,
    /// Run; but a machine whose PMU cannot do it refuses with status 1.
    NeedsPmu,
    /// Likewise, with libpfm4 made to see an Intel processor, whose tables it has only on x86.
    NeedsIntelNames,
    /// Run without this stage of its pipeline, a program that the tests do not install.
    Without(&'static str),
}

use Instead::{NeedsIntelNames, NeedsPmu, RunArguments, Skip, Without};

/// Each by a text that the command contains. An entry that matches nothing fails a test.
pub const EXCEPTIONS: &[(&str, Instead)] = &[
    ("cargo run --release -- ", RunArguments),
    ("-j any,u", NeedsPmu),
    ("{cycles,instructions}", NeedsPmu),
    ("-e mem_load_retired", NeedsIntelNames),
    ("--pfm-events", NeedsIntelNames),
    ("inferno-flamegraph", Without("| inferno-flamegraph")),
    ("scripts/test", Skip("it runs this test")),
    ("scripts/build-static", Skip("scripts/test runs it, for tests/package")),
    ("scripts/build-deb", Skip("tests/package and scripts/check-first-use run it")),
    ("cargo install --locked --path", Skip("scripts/check-first-use runs it")),
    ("scale::benchmark", Skip("it is a benchmark, and rebuilds prec")),
    ("fuzz", Skip("it needs a nightly toolchain")),
    ("sudo apt ", Skip("it changes the machine's packages; see scripts/check-first-use")),
    ("sudo sysctl ", Skip("it changes the machine; tests/guest sets sysctls")),
    ("sudo systemctl ", Skip("it needs a running systemd; tests/service checks the unit")),
    ("go tool pprof", Skip("Go builds pprof first; tests/export runs it")),
];

pub fn exception(command: &str) -> Option<Instead> {
    EXCEPTIONS.iter().find(|(text, _)| command.contains(text)).map(|&(_, instead)| instead)
}

/// Whether running it could change this machine, reach another, or start a build. Such a command
/// is never run, and needs an entry above.
pub fn reaches_outside(command: &str) -> bool {
    let words = || command.split([' ', '|', ';', '(']);
    let runs = |programs: &str| words().any(|word| programs.split(' ').any(|it| it == word));
    let names_outside = words().any(|word| word.starts_with(['/', '~']));
    runs("apt apt-get dpkg sysctl systemctl setcap mount modprobe cargo rustup pip npm")
        || runs("git curl wget ssh scp rsync docker podman kubectl kill pkill")
        || runs("cp mv ln rm tee install mkdir chmod chown >") && names_outside
        || words().any(|word| word.starts_with("scripts/") || word.starts_with(">/"))
        || command.replace("http://127.0.0.1:", "").contains("://")
}
