//! `prec record`, which is also plain `prec`.

mod advice;
mod args;
mod options;
mod perf_only;
mod progress;
mod spelling;

use std::process::ExitCode;
use std::time::Instant;

pub(super) use self::args::Args;
use self::progress::Progress;
pub(super) use self::spelling::accept_perf_spellings;
use super::export::Exports;
use super::signals::{self, StopSignals};
use super::{exit, message};
use crate::data::write::Destination;
use crate::error::{Error, Result};
use crate::event::CallGraph;
use crate::export::Format;
use crate::record::control::ControlSpec;
use crate::record::{Ending, Order, Recorder, Remote};
use crate::runtime;
use crate::sys::command::{Command, Stdout};

pub(super) const EXAMPLES: &str = "\
Examples:
  prec --stacks -- ./program args  a command in any language, with whole stacks
  prec -g -- ./program args        a command, with frame pointers' call graphs
  prec -p 21483,21485              running processes, until they exit
  prec -a -M -o dir/               the whole system, a file for each CPU, until Ctrl-C
  prec -a -C 1 -F 1000 sleep 10    one CPU for ten seconds";

pub(super) fn run(args: Args) -> Result<ExitCode> {
    message::show_log(args.verbose);
    let mut options = options::from_args(&args)?;
    if args.dry_run {
        return Ok(ExitCode::SUCCESS);
    }
    let control = args.timing.control.as_ref().map(ControlSpec::open).transpose()?;
    // The destination is a claim on its name, which keeps other recorders out until the export.
    let (mut exports, _claim) = check_exports(&args, options.storage.directory)?;
    options.capture.side_band_listener = exports.keep_mapped_files()?;
    let mut progress = Progress::new(args.quiet, args.verbose > 0);
    let path = &args.output.output;
    if Format::of_name(path).is_ok() && !path.as_os_str().as_encoded_bytes().ends_with(b"/") {
        let name = path.display();
        progress.note(&format!(
            "-o names the recording, so {name} will be in perf's format; to get the format of that \
             name, use `--export {name}` instead"
        ));
    }
    let stdout =
        if args.output.output.as_os_str() == "-" { Stdout::ToStderr } else { Stdout::Inherited };
    let stacks =
        args.events.stacks.then(|| runtime::stacks(&mut options.capture, true)).transpose()?;
    let prepare = || {
        let variables = stacks.map(|stacks| stacks.environment()).unwrap_or_default();
        Command::prepare_with(&args.command, stdout, &variables)
    };
    let mut command = (!args.command.is_empty()).then(prepare).transpose()?;

    let rotates = options.storage.rotation.is_some() || options.capture.overwrite;
    let has_callers = options.stage_maker.is_some()
        || matches!(options.capture.call_graph, CallGraph::FramePointer { .. });
    // A recording of wall time would have to be read whole.
    let may_advise = has_callers
        && !args.events.stacks
        && !args.quiet
        && !options.capture.overwrite
        && !options.capture.wall;
    let (recorder, started) = (Recorder::new(options), Instant::now());
    let remote = recorder.remote();
    let signals = StopSignals::install(move || remote.stop())?;
    if rotates {
        rotate_on_signal(recorder.remote())?;
    }
    let refused = |error| message::warning(format_args!("--control: {error}"));
    control.into_iter().try_for_each(|control| control.serve(recorder.remote(), refused))?;

    let outcome = recorder.run_with(command.as_mut(), &mut |update| progress.show(update));
    progress.erase_line();
    let recording = outcome.as_ref().ok().map(|summary| summary.path.clone());
    let code = match outcome {
        Err(error) if !progress.has_started() => return Err(error),
        Err(error) => {
            message::error(&error);
            message::warning("the recording is incomplete, but what was written can be read");
            if let Some(command) = &mut command
                && command.is_running()?
            {
                message::warning(format_args!("ending the command, process {}", command.pid()));
            }
            exit::for_error(&error)
        }
        Ok(summary) => {
            progress.summarise(&summary);
            let advise = || advice::better_command(&summary, started.elapsed(), &args.command);
            may_advise.then(advise).flatten().iter().for_each(|text| progress.note(text));
            let own_status = match &mut command {
                Some(command) if summary.ending == Ending::CommandExited && !signals.received() => {
                    Some(command.wait()?)
                }
                _ => None,
            };
            let fails = args.fail_on_loss && summary.lost_samples + summary.lost_side_band > 0;
            if fails {
                message::error("records were lost, and --fail-on-loss is set");
            }
            match own_status {
                Some(status) if !status.success() => exit::for_command(status),
                _ => ExitCode::from(u8::from(fails)),
            }
        }
    };
    command.iter_mut().try_for_each(|command| signals.end_command(command))?;
    if !args.output.export.is_empty() {
        signals.release();
    }
    match recording.map_or(Ok(()), |recording| exports.export(&recording, args.quiet)) {
        // The command's own failure matters more.
        Err(error) if code != ExitCode::SUCCESS => message::error(&error),
        outcome => outcome?,
    }
    Ok(code)
}

fn check_exports(
    Args { output, .. }: &Args,
    is_directory: bool,
) -> Result<(Exports, Option<Destination>)> {
    let check = || Destination::check(&output.output, is_directory);
    let destination = (!output.export.is_empty()).then(check).transpose()?;
    if destination.as_ref().is_some_and(|it| !it.is_on_disk()) {
        return Err(Error::usage("--export reads the recording again, so it must be on disk")
            .remedy("name a file or directory with -o"));
    }
    Ok((Exports::check(&output.export, &output.output)?, destination))
}

fn rotate_on_signal(remote: Remote) -> Result<()> {
    signals::forward([libc::SIGUSR2], move |_| {
        remote
            .carry_out(Order::Rotate)
            .unwrap_or_else(|error| message::warning(format_args!("SIGUSR2: {error}")));
    })
}
