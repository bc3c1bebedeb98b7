//! A profile from BOLT's instrumentation.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::{fs, io};

use super::workspace::Workspace;
use crate::bolt::tool::{in_path, run, run_quietly};
use crate::bolt::{Subject, Taken};
use crate::error::{Error, ErrorKind, Result};

/// Runs `words` with an instrumented copy of the binary, and gives the `.fdata` of all its runs.
/// `llvm_bolt` names its input and output already, and the user's `flags` go last.
pub(super) fn profile(
    mut llvm_bolt: Command,
    binary: &Subject,
    workspace: &Workspace,
    words: &[OsString],
    flags: &[OsString],
    cancel: &AtomicBool,
) -> Result<Vec<u8>> {
    let [program, arguments @ ..] = words else {
        return Err(Error::usage("the training command is empty"));
    };
    if !binary.inspection.relocations {
        return Err(binary
            .error("has no relocations, and BOLT cannot instrument it without them")
            .remedy("link it with -Wl,--emit-relocs, or optimise it from a recording"));
    }
    let runs = workspace.path("runs");
    fs::create_dir(&runs).map_err(|error| Error::file("create", &runs, error))?;
    llvm_bolt.args(["--instrument", "--instrumentation-file-append-pid", "--instrumentation-file"]);
    llvm_bolt.arg(runs.join("run")).args(flags);
    run_quietly(&mut llvm_bolt, "llvm-bolt", cancel)?;

    let mut training = workspace.command(program, arguments);
    if in_path(training.get_program().as_ref()).is_none() {
        let cause = format!("cannot find the training command {}", program.display());
        return Err(Error::new(ErrorKind::CommandNotFound, cause)
            .remedy("check the name and PATH; a program in this directory needs ./"));
    }
    let status = run(&mut training, "the training command", cancel)?;
    if !status.success() {
        return Err(Error::new(
            ErrorKind::Other,
            format!("the training command failed ({status})"),
        )
        .remedy("see that it succeeds with the original"));
    }
    // llvm-bolt would write into the same file, which a leftover process may still be running.
    let _ = fs::remove_file(workspace.binary());
    let text = merged(&runs).map_err(|error| Error::file("read", &runs, error))?;
    if text.is_empty() {
        return Err(binary
            .error("left no profile: its instrumented copy never ran to its exit")
            .remedy(
                "write {} or $PREC_BINARY where the command names it, and let it return from main",
            ));
    }
    Ok(text)
}

/// Each process leaves a file, whose lines are a branch, its mispredicts and its count.
fn merged(directory: &Path) -> io::Result<Vec<u8>> {
    let mut branches = BTreeMap::<Vec<u8>, Taken>::new();
    for entry in fs::read_dir(directory)? {
        let text = fs::read(entry?.path())?;
        // A process that was killed while it wrote leaves half a line.
        let whole =
            text.split_inclusive(|&byte| byte == b'\n').filter_map(|it| it.strip_suffix(b"\n"));
        for (branch, taken) in whole.filter_map(parse) {
            branches.entry(branch.to_vec()).or_default().add(taken);
        }
    }
    let lines = branches.into_iter().flat_map(|(branch, Taken { count, mispredicts })| {
        branch.into_iter().chain(format!(" {mispredicts} {count}\n").into_bytes())
    });
    Ok(lines.collect())
}

fn parse(line: &[u8]) -> Option<(&[u8], Taken)> {
    let mut fields = line.rsplitn(3, |&byte| byte == b' ');
    let mut number = || str::from_utf8(fields.next()?).ok()?.parse().ok();
    let taken = Taken { count: number()?, mispredicts: number()? };
    Some((fields.next()?, taken))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn runs_add_up_without_their_torn_lines(
            lines in prop::collection::vec(("1 [ab]( é)? 0", 0..99u64, 0..99u64), 1..6),
            cut: prop::sample::Index,
        ) {
            let text: String = lines.iter().map(|(name, a, b)| format!("{name} {a} {b}\n")).collect();
            let torn = &text.as_bytes()[..cut.index(text.len())];
            let runs = tempfile::tempdir().unwrap();
            fs::write(runs.path().join("whole"), &text).unwrap();
            fs::write(runs.path().join("torn"), torn).unwrap();
            let twice = &lines[..torn.iter().filter(|&&byte| byte == b'\n').count()];
            let mut sums = BTreeMap::<_, Taken>::new();
            for &(ref name, mispredicts, count) in lines.iter().chain(twice) {
                sums.entry(name).or_default().add(Taken { count, mispredicts });
            }
            let sums = sums.iter().map(|(name, it)| format!("{name} {} {}\n", it.mispredicts, it.count));
            prop_assert_eq!(merged(runs.path()).unwrap(), sums.collect::<String>().into_bytes());
        }
    }
}
