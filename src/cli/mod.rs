//! The `prec` command. This is not part of the library's API.

mod annotate;
mod archive;
mod bolt;
mod browser;
mod buildid_list;
mod convert;
mod diff;
mod doctor;
mod evlist;
mod exit;
mod export;
mod filter_args;
mod first_word;
mod help;
mod info;
mod input;
mod list;
mod manual;
mod message;
mod optimize;
mod output;
mod pager;
mod profile_args;
mod record;
mod refused;
mod report;
mod sample_args;
mod sched;
mod script;
mod selection;
mod service;
mod signals;
mod sort_keys;
mod stat;
mod symbol_args;
mod target;
mod top;
mod values;
mod verbose;
mod version;
mod weight_args;
mod zoom_args;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use self::input::reading_files;
use crate::error::Result;
use crate::sys::{linking, mapped_file};

/// A fast profiler for Linux, in place of perf record; stock perf opens its files
#[derive(Debug, Parser)]
#[command(
    name = "prec",
    version,
    args_conflicts_with_subcommands = true,
    arg_required_else_help = true
)]
#[command(max_term_width = 100, args_override_self = true, subcommand_value_name = "SUBCOMMAND")]
#[command(subcommand_help_heading = "Subcommands")]
struct Cli {
    #[command(subcommand)]
    subcommand: Option<Command>,
    #[command(flatten)]
    record: record::Args,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Record samples; the same as prec with no subcommand
    #[command(after_help = record::EXAMPLES)]
    Record(Box<record::Args>),
    /// Show where the samples fell: by function, binary, thread or line, with call graphs
    #[command(after_help = report::EXAMPLES)]
    Report(Box<report::Args>),
    /// Show the source lines and instructions of functions, each with its share
    #[command(after_help = annotate::EXAMPLES)]
    Annotate(Box<annotate::Args>),
    /// Show the functions whose share changed between two recordings
    #[command(after_help = diff::EXAMPLES)]
    Diff(Box<diff::Args>),
    /// Print each sample as text, in time order, as perf script does
    Script(Box<script::Args>),
    /// Record the scheduler, and show how long threads waited for a CPU, as perf sched does
    #[command(subcommand)]
    Sched(sched::Action),
    /// Show the hottest functions, live
    #[command(after_help = top::EXAMPLES)]
    Top(Box<top::Args>),
    /// Write a profile for other tools: Firefox Profiler, pprof, a flame graph, or Parquet
    Export(Box<export::Args>),
    /// Copy a recording with its binaries and symbols, to be read on any machine
    Archive(Box<archive::Args>),
    /// Write BOLT or AutoFDO profiles for many binaries in one pass
    #[command(after_help = bolt::EXAMPLES)]
    Bolt(Box<bolt::Args>),
    /// Optimise a binary with llvm-bolt, from a recording, the service's store or a training run
    #[command(after_help = optimize::EXAMPLES)]
    Optimize(Box<optimize::Args>),
    /// Keep collecting BOLT profiles of everything that runs
    #[command(subcommand, after_help = service::EXAMPLES)]
    Service(service::Action),
    /// Say what a recording holds, and what it lost
    Info(info::Args),
    /// Write a recording again: as a file or a directory, compressed or not, whole or filtered
    Convert(Box<convert::Args>),
    /// List the build ids of the files that a recording has samples in
    BuildidList(buildid_list::Args),
    /// List the events of a recording
    Evlist(evlist::Args),
    /// Count events, without taking samples
    #[command(after_help = stat::EXAMPLES)]
    Stat(Box<stat::Args>),
    /// Show the events that this machine can count
    List(list::Args),
    /// Say what this user can record here, and how to lift each limit
    Doctor(doctor::Args),
    /// Show the version, and what was built in
    Version(version::Args),
    /// Write the man pages and shell completions
    #[command(name = "generate-manual", hide = true)]
    Manual(manual::Args),
}

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    linking::keep_libraries_out();
    run().unwrap_or_else(|error| {
        message::error(&error);
        exit::for_error(&error)
    })
}

fn run() -> Result<ExitCode> {
    let cli = parse(std::env::args_os().collect())?;
    let success = |()| ExitCode::SUCCESS;
    match cli.subcommand {
        None => record::run(cli.record),
        Some(Command::Record(args)) => record::run(*args),
        Some(Command::Report(args)) => reading_files(|| report::run(&args).map(success)),
        Some(Command::Annotate(args)) => reading_files(|| annotate::run(&args).map(success)),
        Some(Command::Diff(args)) => reading_files(|| diff::run(&args)),
        Some(Command::Script(args)) => reading_files(|| script::run(&args)),
        Some(Command::Sched(action)) => sched::run(action),
        Some(Command::Top(args)) => {
            // It loads a binary again once that has changed.
            mapped_file::survive_truncation();
            top::run(&args)
        }
        Some(Command::Export(args)) => reading_files(|| export::run(*args)),
        Some(Command::Archive(args)) => reading_files(|| archive::run(&args).map(success)),
        Some(Command::Bolt(args)) => reading_files(|| bolt::run(&args)),
        Some(Command::Optimize(args)) => reading_files(|| optimize::run(&args).map(success)),
        Some(Command::Service(action)) => service::run(action),
        Some(Command::Info(args)) => reading_files(|| info::run(&args).map(success)),
        Some(Command::Convert(args)) => reading_files(|| convert::run(&args).map(success)),
        Some(Command::BuildidList(args)) => reading_files(|| buildid_list::run(&args).map(success)),
        Some(Command::Evlist(args)) => reading_files(|| evlist::run(&args).map(success)),
        Some(Command::Stat(args)) => stat::run(&args),
        Some(Command::List(args)) => list::run(&args).map(success),
        Some(Command::Doctor(args)) => doctor::run(&args).map(success),
        Some(Command::Version(args)) => version::run(&args).map(success),
        Some(Command::Manual(args)) => manual::run(&args, &command()),
    }
}

fn command() -> clap::Command {
    help::arrange(verbose::add_flag(Cli::command()))
}

/// Exits by itself after printing help, or an error that clap finds.
fn parse(mut arguments: Vec<OsString>) -> Result<Cli> {
    let mut command = command();
    if let Some(first) = arguments.get_mut(1).filter(|_| version::is_called_perf()) {
        first_word::answer_as_perf(&command, first)?;
    }
    let first = arguments.get(1).cloned().unwrap_or_default();
    first_word::check(&command, &first.to_string_lossy())?;
    command = record::accept_perf_spellings(command, &mut arguments);
    command = sched::accept_perf_spellings(command, &mut arguments)?;
    let mut matches_of = |arguments: &[OsString]| {
        command.try_get_matches_from_mut(arguments).map_err(|error| {
            refused::explain(&command, arguments, &error).unwrap_or_else(|| error.exit())
        })
    };
    let mut matches = matches_of(&arguments)?;
    if let Some(flags) = sched::implied_flags(&matches)? {
        // They follow `prec sched record`.
        matches = matches_of(&[&arguments[..3], &flags, &arguments[3..]].concat())?;
    }
    verbose::start_log(&matches);
    Ok(Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()))
}

#[cfg(test)]
mod tests {
    use clap::error::ErrorKind::{InvalidValue, ValueValidation};
    use proptest::test_runner::{Config, RngSeed, TestRunner};

    #[test]
    fn any_value_of_any_flag_is_taken_or_refused() {
        let prec = super::command();
        let flags = prec.get_subcommands().flat_map(clap::Command::get_arguments);
        let flags = flags.filter(|flag| flag.get_action().takes_values());
        // Subcommands share many flags, and one of each is enough.
        let parsers = std::collections::BTreeMap::from_iter(flags.map(|flag| {
            let parser = flag.get_value_parser();
            (format!("{} {parser:?}", flag.get_id()), parser)
        }));
        assert!(parsers.len() > 50);
        let values =
            "(0|1|9{10}|9{20}|[-+.,/%: ]|[KGsmé]|fp|dwarf|unwind|fd|any|flat|ip|sw|inf){1,5}";
        let property = |value: String| {
            for (name, &parser) in &parsers {
                let flag = clap::Arg::new("flag").long("flag").value_parser(parser.clone());
                let words = ["prec", &format!("--flag={value}")];
                let error = clap::Command::new("prec").arg(flag).try_get_matches_from(words).err();
                let kind = error.map(|error| error.kind());
                assert!(matches!(kind, None | Some(InvalidValue | ValueValidation)), "{name}");
            }
            Ok(())
        };
        let config = Config { cases: 200, rng_seed: RngSeed::Fixed(1), ..Config::default() };
        TestRunner::new(config).run(&values, property).unwrap();
    }
}
