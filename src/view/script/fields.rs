//! The fields that `-F` names.

use std::ops::BitOr;

use prec_kernel_abi::attr::event_type;

use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Field {
    Comm,
    Pid,
    Tid,
    Cpu,
    Misc,
    Time,
    Period,
    Event,
    Trace,
    Addr,
    DataSource,
    Weight,
    Latency,
    Cgroup,
    Ip,
    Symbol,
    Offset,
    Dso,
    SourceLine,
    InterruptRegisters,
    UserRegisters,
    Branches,
    BranchSymbols,
    BranchOffsets,
    PhysicalAddress,
    DataPageSize,
    CodePageSize,
}

/// In the order of [`Field`], which is the order on a line.
const NAMES: [(&str, Field); 27] = [
    ("comm", Field::Comm),
    ("pid", Field::Pid),
    ("tid", Field::Tid),
    ("cpu", Field::Cpu),
    ("misc", Field::Misc),
    ("time", Field::Time),
    ("period", Field::Period),
    ("event", Field::Event),
    ("trace", Field::Trace),
    ("addr", Field::Addr),
    ("data_src", Field::DataSource),
    ("weight", Field::Weight),
    ("ins_lat", Field::Latency),
    ("cgroup", Field::Cgroup),
    ("ip", Field::Ip),
    ("sym", Field::Symbol),
    ("symoff", Field::Offset),
    ("dso", Field::Dso),
    ("srcline", Field::SourceLine),
    ("iregs", Field::InterruptRegisters),
    ("uregs", Field::UserRegisters),
    ("brstack", Field::Branches),
    ("brstacksym", Field::BranchSymbols),
    ("brstackoff", Field::BranchOffsets),
    ("phys_addr", Field::PhysicalAddress),
    ("data_page_size", Field::DataPageSize),
    ("code_page_size", Field::CodePageSize),
];

const PERF_ONLY: &str = "bpf-output brstackinsn brstackinsnlen callindent flags insn insnlen ipc \
    machine_pid metric srccode synth tod vcpu";

pub(super) const EVENT_TYPES: [(&str, u32); 5] = [
    ("hw", event_type::HARDWARE),
    ("sw", event_type::SOFTWARE),
    ("trace", event_type::TRACEPOINT),
    ("raw", event_type::RAW),
    ("break", event_type::BREAKPOINT),
];

impl Field {
    pub fn name(self) -> &'static str {
        NAMES[self as usize].0
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Fields(u32);

impl Fields {
    pub fn of(fields: &[Field]) -> Self {
        Self(fields.iter().fold(0, |bits, &field| bits | 1 << field as u32))
    }

    #[inline]
    pub fn has(self, field: Field) -> bool {
        self.0 & 1 << field as u32 != 0
    }

    #[must_use]
    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub fn bits(self) -> u32 {
        self.0
    }
}

impl BitOr for Fields {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// One `-F`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Request {
    /// `None` for every type.
    pub event_type: Option<u32>,
    /// It lists all the fields, rather than changes to them.
    pub replaces: bool,
    pub added: Fields,
    pub removed: Fields,
}

impl Request {
    pub fn parse(text: &str) -> Result<Self> {
        let (event_type, list) = match text.split_once(':') {
            Some((name, list)) => (Some(event_type_named(name)?), list),
            None => (None, text),
        };
        let words: Vec<_> = list.split(',').filter(|word| !word.is_empty()).collect();
        let changes = words.iter().filter(|word| word.starts_with(['+', '-'])).count();
        if changes != 0 && changes != words.len() {
            return Err(Error::usage("it mixes a list of fields with +field or -field")
                .remedy("put a sign before every field, or before none"));
        }
        if words.is_empty() && event_type.is_none() {
            return Err(Error::usage("it names no field").remedy(choices()));
        }
        let mut this = Self { event_type, replaces: changes == 0, ..Self::default() };
        words.iter().try_for_each(|word| this.take(word))?;
        if this.added.has(Field::Trace) && event_type.is_some_and(|it| it != event_type::TRACEPOINT)
        {
            return Err(Error::usage("only tracepoints have the field `trace`")
                .remedy("leave it out for this type"));
        }
        Ok(this)
    }

    fn take(&mut self, word: &str) -> Result<()> {
        let (name, removes) =
            (word.strip_prefix(['+', '-']).unwrap_or(word), word.starts_with('-'));
        let is_perf_only = PERF_ONLY.split(' ').any(|it| it == name);
        let field = match NAMES.iter().find(|(known, _)| *known == name) {
            Some(&(_, field)) => Fields::of(&[field]),
            None if is_perf_only && removes => return Ok(()),
            None if is_perf_only => {
                return Err(Error::usage(format!("prec cannot print the field `{name}`"))
                    .remedy("use `perf script`, which reads the same recording"));
            }
            None => return Err(Error::usage(format!("`{name}` is not a field")).remedy(choices())),
        };
        let Self { added, removed, .. } = self;
        let (gains, loses) = if removes { (removed, added) } else { (added, removed) };
        (*gains, *loses) = (*gains | field, loses.without(field));
        Ok(())
    }
}

fn event_type_named(name: &str) -> Result<u32> {
    let known = EVENT_TYPES.iter().find(|(known, _)| *known == name);
    known.map(|&(_, number)| number).ok_or_else(|| {
        Error::usage(format!("`{name}` is not a type of event"))
            .remedy(format!("choose from {}", EVENT_TYPES.map(|(name, _)| name).join(", ")))
    })
}

fn choices() -> String {
    format!("choose from {}", NAMES.map(|(name, _)| name).join(", "))
}

pub(crate) fn help() -> String {
    format!(
        "The fields to print, or changes to the usual ones such as +pid,-period; {}. With hw:, \
         sw:, trace:, raw: or break: in front, they are for one type of event",
        choices()
    )
}
