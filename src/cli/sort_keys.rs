//! The values of `--sort`.

use clap::builder::PossibleValue;

use crate::analysis::keys::SortKey;

impl clap::ValueEnum for SortKey {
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
        })
    }
}
