//! The values of `--sort`.

use std::ffi::OsStr;

use clap::ValueEnum;
use clap::builder::{PossibleValue, StringValueParser, TypedValueParser};

use crate::analysis::keys::SortKey;
use crate::data::read::Recording;
use crate::error::{Error, Result};
use crate::event::wall;
use crate::profile::{STATE, WAKER, WAKER_SYM, check_field, is_wall_key};

/// Every key, with those that only `report` has.
fn all() -> impl Iterator<Item = (SortKey, PossibleValue)> {
    use SortKey::*;
    let ends = [DsoFrom, DsoTo, SymFrom, SymTo, SrclineFrom, SrclineTo, AddrFrom, AddrTo];
    let keys = SortKey::value_variants().iter().copied().chain([Parent, Parallelism]).chain(ends);
    let keys = keys.chain([STATE, WAKER, WAKER_SYM].map(Field));
    let keys = keys.chain([Mispredict, InTransaction, Abort, Cycles]);
    keys.filter_map(|key| Some((key, key.to_possible_value()?)))
}

/// What the rows of `report` and `diff` have in JSON besides their keys.
const FIGURES: &str = "samples period percent children_samples children_period children_percent \
                       latency_period latency_percent children_latency_period \
                       children_latency_percent chains inlined old new change error significant";

/// Takes the keys that pass its test. Any other word is a field, which the recording must have.
#[derive(Clone)]
pub(super) struct KeyParser(fn(SortKey) -> bool);

pub(super) fn any_key() -> KeyParser {
    KeyParser(|_| true)
}

pub(super) fn comparable_key() -> KeyParser {
    KeyParser(|key| matches!(key, SortKey::Field(_)) || SortKey::value_variants().contains(&key))
}

impl KeyParser {
    /// Refuses the fields that a recording does not have. One may be a misspelt key.
    pub fn check(&self, keys: &[SortKey], recording: &Recording) -> Result<()> {
        let with_keys = |error: Error| {
            let own = all().filter(|it| self.0(it.0) && !it.0.is_about_branches());
            let own = own.map(|it| it.0.name()).collect::<Vec<_>>().join(", ");
            let remedy =
                format!("give a key ({own}), or {}", error.remedy_text().unwrap_or_default());
            error.remedy(remedy)
        };
        let is_wall = recording.events().iter().any(wall::is);
        let mut fields = keys.iter().filter(|key| matches!(key, SortKey::Field(_)));
        fields.try_for_each(|key| match key.name() {
            name if !is_wall_key(name) => check_field(recording, name).map_err(with_keys),
            _ if is_wall => Ok(()),
            name => check_field(recording, name).map_err(|_| {
                Error::usage(format!("the key `{name}` needs wall time, which the recording lacks"))
                    .remedy("record with --wall")
            }),
        })
    }
}

impl TypedValueParser for KeyParser {
    type Value = SortKey;

    fn parse_ref(
        &self,
        command: &clap::Command,
        flag: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<SortKey, clap::Error> {
        let takes = self.0;
        let key = move |name: String| {
            Some(named(&name)?).filter(|&key| takes(key)).ok_or_else(|| {
                Error::usage("only `prec report` has this key").remedy("--help lists the others")
            })
        };
        StringValueParser::new().try_map(key).parse_ref(command, flag, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(all().filter(|(key, _)| self.0(*key)).map(|(_, value)| value)))
    }
}

pub(super) fn named(name: &str) -> Result<SortKey> {
    let name = name.trim();
    if let Some((key, _)) = all().find(|(_, value)| value.matches(name, false)) {
        return Ok(key);
    }
    if name.is_empty() {
        return Err(Error::usage("a key is empty").remedy("write a list such as comm,sym"));
    }
    if FIGURES.split(' ').any(|it| it == name) {
        return Err(Error::usage(format!("`{name}` is a figure, and not a key"))
            .remedy(format!("for a tracepoint's field of that name, write EVENT.{name}")));
    }
    // Keys are copied freely, and the few on a command line are needed until the end.
    Ok(SortKey::Field(name.to_owned().leak()))
}

impl ValueEnum for SortKey {
    fn value_variants<'a>() -> &'a [Self] {
        use SortKey::{Comm, Cpu, Dso, Pid, Srcfile, Srcline, Sym, Tid};
        &[Comm, Pid, Tid, Cpu, Dso, Sym, Srcline, Srcfile]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        let value = PossibleValue::new(self.name());
        Some(match self {
            Self::Comm => value.help("The thread's name"),
            Self::Pid => value.help("The process id").alias("tgid"),
            Self::Tid => value.help("The thread id"),
            Self::Cpu => value.help("The CPU"),
            Self::Dso => value.help("The binary"),
            Self::Sym => value.help("The function").alias("symbol"),
            Self::Srcline => value.help("The source file and line"),
            Self::Srcfile => value.help("The source file"),
            Self::Parent => value.help("The function that --parent finds"),
            Self::Parallelism => value.help("The number of threads that were running"),
            Self::Field(STATE) => value.help("With --wall: running, runnable or blocked"),
            Self::Field(WAKER) => value
                .help("With --wall: the thread and function, or the interrupt, that ended a wait"),
            Self::Field(WAKER_SYM) => value.help("The same, without the thread"),
            Self::Field(_) => return None,
            Self::DsoFrom | Self::SymFrom | Self::SrclineFrom | Self::AddrFrom => {
                value.help("Of a branch's source")
            }
            Self::DsoTo | Self::SymTo | Self::SrclineTo | Self::AddrTo => {
                value.help("Of a branch's target")
            }
            Self::Mispredict => value.help("Whether a branch was mispredicted"),
            Self::InTransaction => value.help("Whether a branch was in a transaction"),
            Self::Abort => value.help("Whether a branch aborted a transaction"),
            Self::Cycles => value.help("The cycles since the branch before"),
        })
    }
}
