//! `prec record`, which is also plain `prec`.

mod args;
mod control;
mod options;
pub(super) mod parse;
mod perf_only;
mod spelling;
mod status;

use std::process::ExitCode;

pub(super) use self::args::Args;
use self::control::ControlSpec;
pub(super) use self::spelling::add_equals_signs;
use self::status::Status;
use super::signals::StopSignals;
use super::{exit, message};
use crate::error::{Error, Result};
use crate::record::{Ending, Order, Recorder, Remote};
use crate::sys::command::{Command, Stdout};

pub(super) const EXAMPLES: &str = "\
Examples:
  prec -g -- ./program args        a command, with call graphs
  prec -p 21483,21485              running processes, until they exit
  prec -a -M -o dir/               the whole system, a file for each CPU, until Ctrl-C
  prec -a -C 1 -F 1000 sleep 10    one CPU for ten seconds";

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let control = args.timing.control.as_ref().map(ControlSpec::open).transpose()?;
    let options = options::from_args(&args)?;
    let mut status = Status::new(args.quiet, args.verbose > 0);
    let stdout =
        if args.output.output.as_os_str() == "-" { Stdout::ToStderr } else { Stdout::Inherited };
    let mut command =
        (!args.command.is_empty()).then(|| Command::prepare(&args.command, stdout)).transpose()?;

    let rotates = options.storage.rotation.is_some() || options.capture.overwrite;
    let recorder = Recorder::new(options);
    let remote = recorder.remote();
    let signals = StopSignals::install(move || remote.stop())?;
    if rotates {
        rotate_on_signal(recorder.remote())?;
    }
    control.into_iter().try_for_each(|control| control.serve(recorder.remote()))?;

    let outcome = recorder.run_with(command.as_mut(), &mut |update| status.show(update));
    status.erase_line();
    let code = match outcome {
        Err(error) if !status.has_started() => return Err(error),
        Err(error) => {
            message::error(&error);
            message::warning(format_args!(
                "the recording is incomplete, but what was written to {} can be read",
                args.output.output.display()
            ));
            exit::for_error(&error)
        }
        Ok(summary) => {
            status.summarise(&summary);
            match &mut command {
                Some(command) if summary.ending == Ending::CommandExited && !signals.received() => {
                    exit::for_command(command.wait()?)
                }
                _ => ExitCode::SUCCESS,
            }
        }
    };
    command.iter_mut().try_for_each(|command| signals.end_command(command))?;
    Ok(code)
}

fn rotate_on_signal(remote: Remote) -> Result<()> {
    let start = || {
        let mut signals = signal_hook::iterator::Signals::new([libc::SIGUSR2])?;
        std::thread::Builder::new().name("prec-signal".into()).spawn(move || {
            for _ in &mut signals {
                remote
                    .carry_out(Order::Rotate)
                    .unwrap_or_else(|error| message::warning(format_args!("SIGUSR2: {error}")));
            }
        })
    };
    start().map(drop).map_err(|error| Error::io("install signal handlers", error))
}
