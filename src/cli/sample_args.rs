//! The flags that choose samples from recordings, and reading those.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use prec_kernel_abi::attr::SampleType;

use crate::bolt::{Recorded, Sampler, Tally};
use crate::cli::filter_args::FilterArgs;
use crate::cli::input::ReadingArgs;
use crate::cli::message;
use crate::cli::output::progress_bar;
use crate::cli::symbol_args::SearchArgs;
use crate::data::read::Recording;
use crate::error::{Error, Result, advice};
use crate::escape::printable;
use crate::sample::{Pass, unreadable_warning};
use crate::sys::inode::is_same_file;

#[derive(Debug, clap::Args)]
#[command(mut_arg("kallsyms", |flag| flag.hide(true)))]
pub(super) struct SampleArgs {
    /// Only the samples of this event; repeat it for more [default: all]
    #[arg(short, long, value_name = "NAME")]
    event: Vec<String>,
    #[command(flatten)]
    reading: ReadingArgs,
    #[command(flatten)]
    filter: FilterArgs,
    #[command(flatten)]
    symbols: SearchArgs,
}

impl SampleArgs {
    /// Also gives the number of samples that were chosen, in any code.
    pub fn read(&self, inputs: &[PathBuf]) -> Result<(Recorded, u64)> {
        if self.symbols.options()?.kallsyms.is_some() {
            return Err(Error::usage("--kallsyms has no use here: the kernel gets no profile")
                .remedy("leave it out"));
        }
        let (mut recorded, mut samples, mut names) = (Recorded::default(), 0, BTreeSet::new());
        for (index, path) in inputs.iter().enumerate() {
            let label =
                if inputs.len() > 1 { format!("{}: ", path.display()) } else { String::new() };
            if inputs[..index].iter().any(|it| it == path || is_same_file(it, path)) {
                message::warning(format_args!("{label}it is named twice, and counts once"));
                continue;
            }
            let recording = self.reading.open_one_of_several(path, &label)?;
            let events = recording.events();
            let sampled =
                events.iter().enumerate().filter(|&(index, _)| !events.is_tracking(index));
            names.extend(sampled.map(|(_, event)| event.name.clone()));
            samples += self.add(&recording, &label, &mut recorded)?;
        }
        match self.event.iter().find(|wanted| !names.iter().any(|name| is_called(name, wanted))) {
            None => Ok((recorded, samples)),
            Some(unknown) => {
                let names = Vec::from_iter(names).join(", ");
                Err(Error::usage(format!("no event `{unknown}` was recorded"))
                    .remedy(format!("choose from {}", printable(&names))))
            }
        }
    }

    fn add(&self, recording: &Recording, label: &str, recorded: &mut Recorded) -> Result<u64> {
        let samplers = recording.events().iter().map(|event| {
            let is_wanted =
                self.event.is_empty() || self.event.iter().any(|it| is_called(&event.name, it));
            let sampler = Sampler::new(&event.name, &event.attr);
            if is_wanted
                && event.attr.sample_type.contains(SampleType::BRANCH_STACK)
                && !sampler.has_every_branch()
            {
                let name = printable(&event.name);
                let cause = format!(
                    "{label}the branch stacks of {name} lack some kinds of branch, and are not used"
                );
                message::warning(advice(cause, "record with -j any,u"));
            }
            is_wanted.then_some(sampler)
        });
        let samplers = &samplers.collect::<Vec<_>>();
        let filter = &self.filter.filter(recording)?;
        let machine = self.symbols.machine(recording)?;
        let bar = progress_bar("reading", recording.data_size());
        let pass = Pass { filter: Some(filter), ..Pass::new(&machine) };
        let visited = pass.in_parallel(recording, || Tally::new(samplers), |size| bar.inc(size))?;
        bar.finish_and_clear();
        if let Some(warning) = unreadable_warning(visited.unreadable) {
            message::warning(format_args!("{label}{warning}"));
        }
        let samples = visited.visitors.iter().map(Tally::samples).sum();
        if samples == 0 {
            self.filter.warn_if_unmatched(recording, &machine)?;
        }
        recorded.add(machine, visited.visitors);
        Ok(samples)
    }
}

/// With its modifiers or terms, or without.
fn is_called(event: &str, name: &str) -> bool {
    event.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with([':', '/']))
}

/// Refuses to write over one of `inputs`, or into one that is a directory.
pub(super) fn protect<'a>(
    inputs: impl IntoIterator<Item = &'a PathBuf>,
    output: &Path,
) -> Result<()> {
    let is_part = |input: &&PathBuf| {
        let is_inside =
            || output.exists() && output.parent().is_some_and(|it| is_same_file(input, it));
        is_same_file(input, output) || is_inside()
    };
    match inputs.into_iter().find(is_part) {
        None => Ok(()),
        Some(input) => Err(Error::usage(format!(
            "writing {} would destroy {}",
            output.display(),
            input.display()
        ))
        .remedy("name a new file")),
    }
}
