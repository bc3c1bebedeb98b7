//! `prec stat`.

mod args;

use std::fs::File;
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use args::StatOutputArgs;
pub(in crate::cli) use args::{Args, EXAMPLES};

use crate::cli::signals::StopSignals;
use crate::cli::{exit, first_word, message};
use crate::data::claim::NameClaim;
use crate::data::guard;
use crate::error::{Error, Result};
use crate::stat::{Column, Counters, Counting, CountingFrontend, RunTotals};
use crate::sys::command::Command;
use crate::sys::descriptor;
use crate::view::stat::CountReport;

pub(super) fn run(args: &Args) -> Result<ExitCode> {
    message::show_log(args.output.verbose);
    let mut options = args.options()?;
    first_word::check_counted(&args.command)?;
    let groups = args.groups(&options)?;
    options.widen_for(&groups);
    let counting = Counting::new(&options, groups)?;
    let report = args.report(&options);
    let (out, _claim) = destination(&args.output)?;
    if args.output.file_name().is_some() {
        write(&out, &report.file_heading())?;
    }
    let command = options.prepare_command()?;
    let signals = StopSignals::install(counting.stopper())?;
    let mut printer = CountPrinter { out, report, signals, verbose: args.output.verbose > 0 };
    Ok(counting.run(command, &mut printer)?.map_or(ExitCode::SUCCESS, exit::for_command))
}

struct CountPrinter<'a> {
    out: File,
    report: CountReport<'a>,
    signals: StopSignals,
    verbose: bool,
}

impl CountingFrontend for CountPrinter<'_> {
    fn opened(&mut self, counters: &Counters) {
        if self.verbose {
            counters.refusals.iter().for_each(message::note);
        }
        if counters.may_miss_threads {
            message::warning(
                "threads were born during the attach, and may not be counted; start the program under prec, or count its cgroup",
            );
        }
        if self.report.is_text() || self.verbose {
            counters.notices().for_each(message::note);
        }
        // CSV and JSON on standard error must stay parseable, and the names end in `u` anyway.
        if counters.narrowed && (self.report.is_text() || self.verbose) {
            message::note("counting user space only, for lack of permission; see `prec doctor`");
        }
    }

    fn totals(&mut self, columns: &[Column], totals: &RunTotals) -> Result<bool> {
        write(&self.out, &self.report.totals(columns, totals))
    }

    fn interval(
        &mut self,
        columns: &[Column],
        totals: &RunTotals,
        time: Duration,
        earlier: u64,
    ) -> Result<bool> {
        write(&self.out, &self.report.interval(columns, totals, time, earlier))
    }

    fn is_interrupted(&self) -> bool {
        self.signals.received()
    }

    fn end_command(&self, command: &mut Command) -> Result<()> {
        self.signals.end_command(command)
    }
}

/// Gives false if the reader has gone away.
fn write(mut out: &File, text: &str) -> Result<bool> {
    match out.write_all(text.as_bytes()) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        Err(error) => Err(Error::io("write the counts", error)),
    }
}

/// The claim keeps other writers away from a named file while it is held.
fn destination(args: &StatOutputArgs) -> Result<(File, NameClaim)> {
    if let Some(path) = args.file_name() {
        return guard::open_for_text(path, args.append);
    }
    let descriptor = args.log_fd.unwrap_or(2);
    let file = descriptor::duplicate(descriptor.into());
    file.map(|file| (file, NameClaim::default())).map_err(|error| {
        Error::io(format_args!("write to descriptor {descriptor}"), error)
            .remedy(format!("open it in the shell, as in `{descriptor}>FILE`"))
    })
}
