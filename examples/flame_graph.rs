//! Records a command with whole stacks, and writes the profile in each of prec's formats.
//!
//! ```text
//! cargo run --release --example flame_graph -- ./program ARGUMENT
//! ```

use std::error::Error;
use std::process::{Command, ExitCode};

use prec::profile::Reader;
use prec::record::{Options, Recorder, Target};

const OUTPUTS: [&str; 5] =
    ["profile.svg", "profile.json.gz", "profile.pb.gz", "profile.folded", "profile.parquet"];

fn main() -> ExitCode {
    profile().map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn profile() -> Result<(), Box<dyn Error>> {
    let mut words = std::env::args_os().skip(1);
    let mut child = Command::new(words.next().ok_or("name a command")?).args(words).spawn()?;
    // Stacks are unwound while recording, so the program needs no frame pointers.
    let options = Options::new(Target::processes([child.id()]), "perf.data").unwind();
    let recorded = Recorder::new(options).run();
    child.wait()?;
    recorded?;

    let warnings = Reader::new().debug_info(true).export("perf.data", OUTPUTS)?;
    warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    Ok(())
}
