//! What rows can be grouped by.

use std::borrow::Cow;
use std::fmt;

use crate::profile::{Frame, Origin, Retention};
use crate::sample::{Mode, UNKNOWN};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SortKey {
    Comm,
    Pid,
    Tid,
    Cpu,
    Dso,
    Sym,
    Srcline,
    Srcfile,
}

/// A row's value for one key.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Cell<'a> {
    Number(Option<i64>),
    Text(Cow<'a, str>),
    Function(FunctionName<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct FunctionName<'a> {
    /// Code without a symbol goes by its offset.
    pub name: Result<&'a str, u64>,
    pub mode: Mode,
    pub inlined: bool,
}

impl<'a> FunctionName<'a> {
    pub fn of(frame: &'a Frame) -> Self {
        let nowhere = (frame.object.is_none() && frame.offset == 0).then_some(UNKNOWN);
        Self {
            name: frame.function().or(nowhere).ok_or(frame.offset),
            mode: frame.mode,
            inlined: frame.inlined,
        }
    }

    /// Without the mark of an inlined function.
    pub fn bare_name(&self) -> Cow<'a, str> {
        self.name.map_or_else(|offset| format!("{offset:#018x}").into(), Cow::from)
    }
}

impl fmt::Display for FunctionName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.bare_name(), if self.inlined { " (inlined)" } else { "" })
    }
}

impl fmt::Display for Cell<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(Some(number)) => write!(f, "{number}"),
            Self::Number(None) => f.write_str("-"),
            Self::Text(text) => f.write_str(text),
            Self::Function(function) => match function.mode {
                Mode::Kernel => write!(f, "[k] {function}"),
                Mode::User => write!(f, "[.] {function}"),
                Mode::Foreign => write!(f, "[H] {function}"),
            },
        }
    }
}

impl SortKey {
    /// As it is typed, and as JSON has it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Comm => "comm",
            Self::Pid => "pid",
            Self::Tid => "tid",
            Self::Cpu => "cpu",
            Self::Dso => "dso",
            Self::Sym => "sym",
            Self::Srcline => "srcline",
            Self::Srcfile => "srcfile",
        }
    }

    pub fn is_about_code(self) -> bool {
        matches!(self, Self::Dso | Self::Sym) || self.needs_lines()
    }

    fn needs_lines(self) -> bool {
        matches!(self, Self::Srcline | Self::Srcfile)
    }

    /// Gives `None` for a key that is about code.
    pub fn of_origin(self, origin: &Origin) -> Option<Cell<'_>> {
        match self {
            Self::Comm => Some(Cell::Text(Cow::from(&*origin.thread_name))),
            Self::Pid => Some(Cell::Number(Some(origin.pid.into()))),
            Self::Tid => Some(Cell::Number(Some(origin.tid.into()))),
            Self::Cpu => Some(Cell::Number(origin.cpu.map(i64::from))),
            Self::Dso | Self::Sym | Self::Srcline | Self::Srcfile => None,
        }
    }

    /// Gives `None` for a key that is about threads. `source` is `frame`, or inlined into it.
    pub fn of_code<'a>(self, frame: &'a Frame, source: &'a Frame) -> Option<Cell<'a>> {
        let file = || source.file().and_then(|path| path.rsplit('/').next());
        Some(Cell::Text(match self {
            Self::Comm | Self::Pid | Self::Tid | Self::Cpu => return None,
            Self::Sym => return Some(Cell::Function(FunctionName::of(frame))),
            Self::Dso => frame.object.as_ref().map_or(UNKNOWN, |names| &names.short).into(),
            Self::Srcfile => file().unwrap_or(UNKNOWN).into(),
            Self::Srcline => match file().zip(source.line) {
                Some((file, line)) => format!("{file}:{line}").into(),
                None => FunctionName::of(frame).bare_name(),
            },
        }))
    }
}

/// The least that the pass must keep for these keys.
pub(crate) fn retention_for(keys: &[SortKey]) -> Retention {
    let lines = keys.iter().any(|key| key.needs_lines());
    Retention {
        by_process: keys.contains(&SortKey::Pid),
        by_thread: keys.contains(&SortKey::Tid),
        by_cpu: keys.contains(&SortKey::Cpu),
        functions: lines || keys.contains(&SortKey::Sym),
        lines,
        ..Retention::default()
    }
}
