//! What rows can be grouped by.

use std::borrow::Cow;
use std::fmt;

use crate::profile::{Frame, Label, Origin, PARALLELISM, Retention};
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
    /// The innermost function of a stack that a pattern matches.
    Parent,
    /// A field of a tracepoint, as the user wrote it.
    Field(&'static str),
    /// The number of threads that were running.
    Parallelism,
    // The rest are for a profile of branches, whose stacks are a source and a target.
    DsoFrom,
    DsoTo,
    SymFrom,
    SymTo,
    SrclineFrom,
    SrclineTo,
    AddrFrom,
    AddrTo,
    Mispredict,
    InTransaction,
    Abort,
    Cycles,
}

/// A row's value for one key.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Cell<'a> {
    Number(Option<i64>),
    /// A number that is too large to be signed.
    Unsigned(u64),
    Text(Cow<'a, str>),
    Function(FunctionName<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct FunctionName<'a> {
    /// Code without a symbol goes by the offset of its function, or else by its own.
    pub name: Result<&'a str, u64>,
    pub mode: Mode,
    pub inlined: bool,
}

impl<'a> FunctionName<'a> {
    pub fn of(frame: &'a Frame) -> Self {
        let nowhere = (frame.object.is_none() && frame.offset == 0).then_some(UNKNOWN);
        Self {
            name: frame.function().or(nowhere).ok_or(frame.start.unwrap_or(frame.offset)),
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

impl Cell<'_> {
    pub fn is_number(&self) -> bool {
        matches!(self, Self::Number(_) | Self::Unsigned(_))
    }
}

impl fmt::Display for Cell<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(Some(number)) => write!(f, "{number}"),
            Self::Unsigned(number) => write!(f, "{number}"),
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
            Self::Parent => "parent",
            Self::Field(name) => name,
            Self::Parallelism => PARALLELISM,
            Self::DsoFrom => "dso_from",
            Self::DsoTo => "dso_to",
            Self::SymFrom => "symbol_from",
            Self::SymTo => "symbol_to",
            Self::SrclineFrom => "srcline_from",
            Self::SrclineTo => "srcline_to",
            Self::AddrFrom => "addr_from",
            Self::AddrTo => "addr_to",
            Self::Mispredict => "mispredict",
            Self::InTransaction => "in_tx",
            Self::Abort => "abort",
            Self::Cycles => "cycles",
        }
    }

    /// Whether its value comes from the frame that a row is for.
    pub fn is_about_code(self) -> bool {
        use SortKey::{AddrFrom, Dso, DsoFrom, Srcfile, Srcline, SrclineFrom, Sym, SymFrom};
        matches!(self, Dso | Sym | Srcline | Srcfile | DsoFrom | SymFrom | SrclineFrom | AddrFrom)
    }

    /// Whether its value comes from another frame of the stack: a parent, or a branch's target.
    pub(super) fn is_about_partner(self) -> bool {
        matches!(self, Self::Parent | Self::DsoTo | Self::SymTo | Self::SrclineTo | Self::AddrTo)
    }

    pub fn is_about_thread(self) -> bool {
        matches!(self, Self::Comm | Self::Pid | Self::Tid | Self::Cpu)
    }

    /// Whether its value is one of a stack's labels.
    pub fn is_label(self) -> bool {
        matches!(self, Self::Field(_) | Self::Parallelism)
    }

    pub fn is_about_branches(self) -> bool {
        !self.is_about_thread()
            && !self.is_label()
            && !matches!(self, Self::Dso | Self::Sym | Self::Srcline | Self::Srcfile | Self::Parent)
    }

    fn needs_lines(self) -> bool {
        matches!(self, Self::Srcline | Self::Srcfile | Self::SrclineFrom | Self::SrclineTo)
    }

    /// Gives `None` for a key that is about frames.
    pub fn of_origin(self, origin: &Origin) -> Option<Cell<'_>> {
        let flags = origin.branch_flags as usize;
        Some(match self {
            Self::Comm => Cell::Text(Cow::from(&*origin.thread_name)),
            Self::Pid => Cell::Number(Some(origin.pid.into())),
            Self::Tid => Cell::Number(Some(origin.tid.into())),
            Self::Cpu => Cell::Number(origin.cpu.map(i64::from)),
            Self::Mispredict => Cell::Text(["N/A", "Y", "N", "Y"][flags & 3].into()),
            Self::InTransaction => Cell::Text([".", "T"][flags >> 2 & 1].into()),
            Self::Abort => Cell::Text([".", "A"][flags >> 3 & 1].into()),
            Self::Cycles => Cell::Number(Some(flags as i64 >> 4).filter(|&cycles| cycles > 0)),
            _ if self.is_label() => match origin.labels.get(self.name()) {
                Some(&Label::Signed(number)) => Cell::Number(Some(number)),
                Some(&Label::Unsigned(number)) => Cell::Unsigned(number),
                Some(Label::Text(text)) => Cell::Text(Cow::from(&**text)),
                None => Cell::Number(None),
            },
            _ => return None,
        })
    }

    /// Gives `None` for a key that is not about code. `source` is `frame`, or inlined into it.
    pub fn of_code<'a>(self, frame: &'a Frame, source: &'a Frame) -> Option<Cell<'a>> {
        self.is_about_code().then(|| self.of_frame(frame, source))
    }

    pub(super) fn of_frame<'a>(self, frame: &'a Frame, source: &'a Frame) -> Cell<'a> {
        let file = || source.file().and_then(|path| path.rsplit('/').next());
        Cell::Text(match self {
            Self::Sym | Self::SymFrom | Self::SymTo => {
                return Cell::Function(FunctionName::of(frame));
            }
            Self::Dso | Self::DsoFrom | Self::DsoTo => {
                frame.object.as_ref().map_or(UNKNOWN, |names| &names.short).into()
            }
            Self::AddrFrom | Self::AddrTo => format!("{:#018x}", frame.offset).into(),
            Self::Srcfile => file().unwrap_or(UNKNOWN).into(),
            _ => match file().zip(source.line).filter(|_| self.needs_lines()) {
                Some((file, line)) => format!("{file}:{line}").into(),
                None => FunctionName::of(frame).bare_name(),
            },
        })
    }
}

/// The least that the pass must keep for these keys.
pub(crate) fn retention_for(keys: &[SortKey]) -> Retention {
    let lines = keys.iter().any(|key| key.needs_lines());
    let field = |key: &SortKey| if let SortKey::Field(name) = *key { Some(name) } else { None };
    Retention {
        fields: keys.iter().filter_map(field).collect(),
        by_process: keys.contains(&SortKey::Pid),
        by_thread: keys.contains(&SortKey::Tid),
        by_parallelism: keys.contains(&SortKey::Parallelism),
        by_cpu: keys.contains(&SortKey::Cpu),
        functions: lines
            || [SortKey::Sym, SortKey::SymFrom, SortKey::SymTo].iter().any(|it| keys.contains(it)),
        lines,
        ..Retention::default()
    }
}
