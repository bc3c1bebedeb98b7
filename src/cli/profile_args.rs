//! The flags that say which BOLT profiles to write, for `prec bolt` and `prec service export`.

use std::path::PathBuf;
use std::process::ExitCode;

use super::message;
use super::output::{print_json, to_stdout};
use crate::bolt::{Batch, Outcome, ProfileRequest, find_tool};
use crate::error::{Error, ErrorKind, Result};
use crate::view::bolt;

#[derive(Debug, clap::Args)]
pub(super) struct ProfileArgs {
    /// The directory for the profiles, which is made if need be
    #[arg(long, value_name = "DIR", default_value = ".")]
    out_dir: PathBuf,
    /// Whose profiles to write; both come from the same pass
    #[arg(long, value_name = "FORMAT,…", value_delimiter = ',', default_value = "bolt")]
    format: Vec<Consumer>,
    /// Also turn each .preagg, which branch stacks give, into .fdata with perf2bolt
    #[arg(long)]
    fdata: bool,
    /// The perf2bolt for --fdata [default: perf2bolt, or the newest perf2bolt-N, in PATH]
    #[arg(long, value_name = "PATH", requires = "fdata")]
    perf2bolt: Option<PathBuf>,
    /// Print JSON in place of the table
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Consumer {
    /// .fdata, or .preagg from branch stacks
    Bolt,
    /// llvm-profgen's unsymbolized profile
    Autofdo,
}

impl ProfileArgs {
    pub fn batch(&self) -> Result<Batch<'_>> {
        let for_bolt = self.format.contains(&Consumer::Bolt);
        if self.fdata && !for_bolt {
            return Err(Error::usage("--fdata is for BOLT's profiles, and none are asked for")
                .remedy("write --format bolt,autofdo"));
        }
        let perf2bolt = self.fdata.then(|| find_tool("perf2bolt", self.perf2bolt.as_deref()));
        match perf2bolt {
            Some(Err(error)) if self.perf2bolt.is_some() => Err(error),
            _ => Ok(Batch {
                directory: &self.out_dir,
                for_bolt,
                for_autofdo: self.format.contains(&Consumer::Autofdo),
                perf2bolt,
            }),
        }
    }

    /// Writes the profiles, and prints how that went. `samples` is the number in any code.
    pub fn write(
        &self,
        batch: &Batch,
        requests: &[ProfileRequest],
        samples: u64,
    ) -> Result<ExitCode> {
        let outcomes = batch.write(requests)?;
        if self.json {
            print_json(&bolt::json(&outcomes, samples))?;
        } else if !outcomes.is_empty() {
            to_stdout(|out| Ok(bolt::write(out, &outcomes)?))?;
        }
        bolt::warnings(&outcomes).iter().for_each(message::warning);
        outcomes
            .iter()
            .filter(|it| it.has_failed())
            .flat_map(|it| &it.error)
            .for_each(message::error);
        if outcomes.iter().any(Outcome::has_failed) {
            return Ok(ExitCode::FAILURE);
        }
        if outcomes.iter().all(|it| it.outputs.is_empty()) {
            return Err(Error::new(ErrorKind::NotFound, "no binary has a profile")
                .remedy("gather samples of user code, in binaries that have their symbols"));
        }
        Ok(ExitCode::SUCCESS)
    }
}
