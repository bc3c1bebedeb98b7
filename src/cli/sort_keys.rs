//! The values of `--sort`.

use clap::ValueEnum;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use crate::analysis::keys::SortKey;
use crate::error::{Error, Result};

/// Every key, with those that only `report` has.
fn all() -> impl Iterator<Item = (SortKey, PossibleValue)> {
    use SortKey::*;
    let ends = [DsoFrom, DsoTo, SymFrom, SymTo, SrclineFrom, SrclineTo, AddrFrom, AddrTo];
    let keys = SortKey::value_variants().iter().copied().chain([Parent]).chain(ends);
    let keys = keys.chain([Mispredict, InTransaction, Abort, Cycles]);
    keys.filter_map(|key| Some((key, key.to_possible_value()?)))
}

pub(super) fn any_key() -> impl TypedValueParser<Value = SortKey> {
    PossibleValuesParser::new(all().map(|(_, value)| value)).try_map(|name| named(&name))
}

pub(super) fn named(name: &str) -> Result<SortKey> {
    all().find(|(_, value)| value.matches(name, false)).map(|(key, _)| key).ok_or_else(|| {
        Error::usage(format!("`{name}` is not a field")).remedy("`prec report --help` lists them")
    })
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
