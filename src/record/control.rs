//! `--control`: commands on a FIFO or descriptor, each answered once it has taken effect.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::FileTypeExt;
use std::str::FromStr;

use super::remote::{Order, Remote};
use crate::error::{Error, ErrorKind, Result};
use crate::sys::{descriptor, scheduling};

/// perf's answer includes the string's NUL, and clients that read five bytes count on it.
const ACK: &[u8] = b"ack\n\0";
const MAX_COMMAND: u64 = 4096;

#[derive(Clone, Debug)]
pub(crate) struct ControlSpec {
    by_descriptor: bool,
    commands: String,
    acks: Option<String>,
}

impl FromStr for ControlSpec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let (kind, ends) =
                text.split_once(':').filter(|(kind, _)| matches!(*kind, "fd" | "fifo"))?;
            let (commands, acks) = ends
                .split_once(',')
                .map_or((ends, None), |(commands, acks)| (commands, Some(acks)));
            let is_valid =
                |end: &str| if kind == "fd" { end.parse::<u16>().is_ok() } else { !end.is_empty() };
            (is_valid(commands) && acks.is_none_or(is_valid)).then(|| Self {
                by_descriptor: kind == "fd",
                commands: commands.to_owned(),
                acks: acks.map(str::to_owned),
            })
        };
        parse().ok_or_else(|| {
            Error::usage("it is not a control channel")
                .remedy("write fifo:CONTROL[,ACK] or fd:CONTROL[,ACK]")
        })
    }
}

impl ControlSpec {
    /// Call this before opening anything else, which could take a number that was never open.
    pub fn open(&self) -> Result<Control> {
        let ends = [Some(&self.commands), self.acks.as_ref()];
        if self.by_descriptor {
            // Each copy takes a number too, so both are checked before either is kept.
            ends.iter().flatten().try_for_each(|end| self.open_end(end).map(drop))?;
        }
        Ok(Control {
            commands: self.open_end(&self.commands)?,
            acks: ends[1].map(|end| self.open_end(end)).transpose()?,
        })
    }

    fn open_end(&self, end: &str) -> Result<File> {
        if self.by_descriptor {
            return descriptor::duplicate(end.parse().unwrap_or(-1)).map_err(|error| {
                Error::io(format_args!("use descriptor {end}"), error)
                    .remedy("open it before starting prec")
            });
        }
        let remedy = || format!("make it with `mkfifo {end}`");
        let fail = |error| Error::file("open", end.as_ref(), error).remedy(remedy());
        if !std::fs::metadata(end).map_err(fail)?.file_type().is_fifo() {
            return Err(
                Error::new(ErrorKind::InvalidData, format!("{end} is not a FIFO")).remedy(remedy())
            );
        }
        // Holding both ends, we neither wait for a client nor see it leave.
        File::options().read(true).write(true).open(end).map_err(fail)
    }
}

#[derive(Debug)]
pub(crate) struct Control {
    commands: File,
    acks: Option<File>,
}

impl Control {
    /// Serves commands on a thread of its own. `refused` hears of those that had no effect.
    pub fn serve(mut self, remote: Remote, refused: fn(Error)) -> Result<()> {
        let serve = move || {
            let mut commands = BufReader::new(descriptor::Patient(self.commands));
            let mut line = Vec::new();
            while let Ok(1..) = commands.by_ref().take(MAX_COMMAND).read_until(b'\n', &mut line) {
                let text = String::from_utf8_lossy(&line).replace('\0', "");
                line.clear();
                let Some(order) = parse(&text).transpose() else { continue };
                // The process may be gone a moment after a stop, so that one is answered first.
                let stops = matches!(order, Ok(Order::Stop));
                if stops {
                    remote.patience.limit();
                }
                let outcome = order
                    .and_then(|order| remote.carry_out(if stops { Order::Wake } else { order }));
                outcome.unwrap_or_else(refused);
                // A refused command is answered too: its sender would wait for ever.
                self.acks.iter_mut().for_each(|acks| _ = acks.write_all(ACK));
                if stops {
                    remote.stop();
                }
            }
        };
        scheduling::spawn("prec-control", serve)
    }
}

fn parse(line: &str) -> Result<Option<Order>> {
    Ok(Some(match line.split_whitespace().collect::<Vec<_>>()[..] {
        [] => return Ok(None),
        [verb @ ("enable" | "disable")] => Order::SetEnabled(verb == "enable", None),
        [verb @ ("enable" | "disable"), name] => {
            Order::SetEnabled(verb == "enable", Some(name.to_owned()))
        }
        ["snapshot"] => Order::Rotate,
        ["ping"] => Order::Wake,
        ["stop"] => Order::Stop,
        _ => {
            return Err(Error::usage(format!("{:?} is not a command", line.trim()))
                .remedy("send enable [EVENT], disable [EVENT], snapshot, ping or stop"));
        }
    }))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn only_an_empty_line_goes_unanswered(line in "([ \t]{0,2}(enable|disable|stop|é)){0,3}\r?\n") {
            match parse(&line) {
                Ok(None) => prop_assert!(line.trim().is_empty()),
                Ok(Some(order)) => prop_assert_eq!(matches!(order, Order::Stop), line.trim() == "stop"),
                Err(error) => prop_assert_eq!(error.kind(), ErrorKind::Usage),
            }
        }
    }
}
