//! The formats, and the file names that stand for them.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Firefox,
    /// Not compressed.
    FirefoxPlain,
    Pprof,
    Folded,
    Svg,
    Parquet,
}

const ENDINGS: [(&str, Format); 7] = [
    (".json.gz", Format::Firefox),
    (".json", Format::FirefoxPlain),
    (".pb.gz", Format::Pprof),
    (".pprof", Format::Pprof),
    (".folded", Format::Folded),
    (".svg", Format::Svg),
    (".parquet", Format::Parquet),
];

impl Format {
    pub fn of_name(path: &Path) -> Result<Self> {
        let name = path.as_os_str().as_bytes().to_ascii_lowercase();
        let known = ENDINGS.iter().find(|(ending, _)| name.ends_with(ending.as_bytes()));
        known.map(|&(_, format)| format).ok_or_else(|| {
            let endings = ENDINGS.map(|(ending, _)| ending).join(", ");
            Error::usage(format!("the name `{}` does not say which format it is", path.display()))
                .remedy(format!("end it with one of {endings}, or use `prec export --format`"))
        })
    }

    pub fn is_firefox(self) -> bool {
        matches!(self, Self::Firefox | Self::FirefoxPlain)
    }

    /// Whether it has no place for lines or thread ids.
    pub fn has_names_only(self) -> bool {
        matches!(self, Self::Folded | Self::Svg)
    }

    pub fn is_binary(self) -> bool {
        matches!(self, Self::Firefox | Self::Pprof | Self::Parquet)
    }
}

/// What `--format` takes.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub(crate) enum FormatName {
    /// Firefox Profiler's processed format, compressed if the name ends in .gz
    Firefox,
    /// pprof's protocol buffer, compressed
    Pprof,
    /// Folded stacks
    Folded,
    /// A flame graph
    Svg,
    /// A table with a row for each sample
    Parquet,
}

impl FormatName {
    pub fn for_file(self, path: &Path) -> Format {
        match self {
            Self::Firefox if path.extension().is_some_and(|it| it == "gz") => Format::Firefox,
            Self::Firefox => Format::FirefoxPlain,
            Self::Pprof => Format::Pprof,
            Self::Folded => Format::Folded,
            Self::Svg => Format::Svg,
            Self::Parquet => Format::Parquet,
        }
    }
}
