//! What rows can be grouped by.

use std::borrow::Cow;
use std::fmt;

use serde_json::{Map, Value};

use crate::profile::{Frame, Mode, Origin, Plan, UNKNOWN};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(in crate::cli) enum SortKey {
    /// The thread's name
    Comm,
    /// The process id
    #[value(alias = "tgid")]
    Pid,
    /// The thread id
    Tid,
    /// The CPU
    Cpu,
    /// The binary
    Dso,
    /// The function
    #[value(alias = "symbol")]
    Sym,
    /// The source file and line
    Srcline,
    /// The source file
    Srcfile,
}

/// A row's value for one key.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(in crate::cli) enum Cell<'a> {
    Number(Option<i64>),
    Text(Cow<'a, str>),
    Function(Function<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(in crate::cli) struct Function<'a> {
    /// Code without a symbol goes by its offset.
    pub name: Result<&'a str, u64>,
    pub mode: Mode,
    pub inlined: bool,
}

impl<'a> Function<'a> {
    pub fn of(frame: &'a Frame) -> Self {
        let nowhere = (frame.object.is_none() && frame.offset == 0).then_some(UNKNOWN);
        Self {
            name: frame.function().or(nowhere).ok_or(frame.offset),
            mode: frame.mode,
            inlined: frame.inlined,
        }
    }

    fn bare_name(&self) -> Cow<'a, str> {
        self.name.map_or_else(|offset| format!("{offset:#018x}").into(), Cow::from)
    }
}

impl fmt::Display for Function<'_> {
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
    pub fn name(self) -> &'static str {
        self.name_and_heading().0
    }

    pub fn heading(self) -> &'static str {
        self.name_and_heading().1
    }

    fn name_and_heading(self) -> (&'static str, &'static str) {
        match self {
            Self::Comm => ("comm", "Command"),
            Self::Pid => ("pid", "Pid"),
            Self::Tid => ("tid", "Tid"),
            Self::Cpu => ("cpu", "CPU"),
            Self::Dso => ("dso", "Shared Object"),
            Self::Sym => ("sym", "Symbol"),
            Self::Srcline => ("srcline", "Source:Line"),
            Self::Srcfile => ("srcfile", "Source File"),
        }
    }

    pub fn is_about_code(self) -> bool {
        matches!(self, Self::Dso | Self::Sym) || self.needs_lines()
    }

    pub fn needs_lines(self) -> bool {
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
            Self::Sym => return Some(Cell::Function(Function::of(frame))),
            Self::Dso => frame.object.as_ref().map_or(UNKNOWN, |names| &names.short).into(),
            Self::Srcfile => file().unwrap_or(UNKNOWN).into(),
            Self::Srcline => match file().zip(source.line) {
                Some((file, line)) => format!("{file}:{line}").into(),
                None => Function::of(frame).bare_name(),
            },
        }))
    }
}

/// The fields that name a row in JSON.
pub(in crate::cli) fn to_json(keys: &[SortKey], cells: &[Cell]) -> Map<String, Value> {
    let mut fields = Map::new();
    for (key, cell) in keys.iter().zip(cells) {
        let value = match cell {
            Cell::Number(number) => Value::from(*number),
            Cell::Text(text) => text.as_ref().into(),
            Cell::Function(function) => function.bare_name().into(),
        };
        fields.insert(key.name().into(), value);
        if let Cell::Function(Function { inlined: true, .. }) = cell {
            fields.insert("inlined".into(), true.into());
        }
    }
    fields
}

/// The least that the pass must keep for these keys.
pub(in crate::cli) fn plan_for(keys: &[SortKey]) -> Plan {
    let lines = keys.iter().any(|key| key.needs_lines());
    Plan {
        by_process: keys.contains(&SortKey::Pid),
        by_thread: keys.contains(&SortKey::Tid),
        by_cpu: keys.contains(&SortKey::Cpu),
        functions: lines || keys.contains(&SortKey::Sym),
        lines,
        ..Plan::default()
    }
}
