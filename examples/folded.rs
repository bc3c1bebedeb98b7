//! Prints a recording as folded stacks, which flame-graph tools read.
//!
//! ```text
//! prec -g -- ./program
//! cargo run --release --example folded -- perf.data
//! ```

use std::collections::BTreeMap;
use std::error::Error;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use prec::profile::Reader;

fn main() -> ExitCode {
    let path = std::env::args_os().nth(1).unwrap_or_else(|| "perf.data".into());
    fold(path.as_ref()).map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn fold(path: &std::path::Path) -> Result<(), Box<dyn Error>> {
    let profile = Reader::new().debug_info(true).read(path)?;
    profile.warnings().iter().for_each(|warning| eprintln!("warning: {warning}"));

    // Stacks differ by address, so several of them can have the same names.
    let mut periods = BTreeMap::<String, u64>::new();
    for stack in profile.events().first().map_or(&[][..], |event| event.stacks()) {
        let functions = stack.frames().rev().map(|frame| frame.function().unwrap_or("[unknown]"));
        let names = std::iter::once(stack.thread_name()).chain(functions);
        let names: Vec<_> =
            names.map(|name| name.replace(|c: char| c == ';' || c.is_control(), "_")).collect();
        *periods.entry(names.join(";")).or_default() += stack.period();
    }

    let mut out = BufWriter::new(io::stdout().lock());
    periods.iter().try_for_each(|(stack, period)| writeln!(out, "{stack} {period}"))?;
    Ok(out.flush()?)
}
