//! The fields of tracepoints that a user means by `FIELD` or `EVENT.FIELD`.

use std::collections::BTreeSet;

use prec_kernel_abi::attr::{SampleType, event_type};

use crate::data::read::{Events, Recording};
use crate::error::{Error, Result};
use crate::escape::printable;
use crate::event::wall;
use crate::sample::plain_name;
use crate::tracepoint::{Formats, TraceField};

/// With more tracepoints than this, a message lists their fields together.
const MAX_LISTED_EVENTS: usize = 8;

pub(super) struct FieldChoice<'f> {
    /// By event. At least one has it.
    pub fields: Vec<Option<TraceField<'f>>>,
    /// It was written with `/raw`, which asks for its number and not what is printed for that.
    pub is_raw: bool,
}

/// Refuses a field that a recording does not have.
pub(crate) fn check_field(recording: &Recording, typed: &str) -> Result<()> {
    let formats = Formats::of(recording);
    Tracepoints::of(recording.events(), &formats).choose(typed).map(drop)
}

/// The tracepoints whose samples have fields.
pub(super) struct Tracepoints<'f> {
    /// Each with its index among all events.
    list: Vec<(usize, &'f str, Vec<TraceField<'f>>)>,
    events: usize,
}

impl<'f> Tracepoints<'f> {
    pub fn of(events: &'f Events, formats: &'f Formats) -> Self {
        // Those that follow `wall` only serve it, and their samples are in no profile.
        let own = events.iter().take_while(|it| !wall::is(it));
        let traced = own.enumerate().filter(|(_, it)| {
            it.attr.event_type == event_type::TRACEPOINT
                && it.attr.sample_type.contains(SampleType::RAW)
                && formats.has(it.attr.config)
        });
        let list = traced.map(|(index, it)| {
            (index, plain_name(&it.name), formats.fields(it.attr.config).collect())
        });
        Self { list: list.collect(), events: events.len() }
    }

    pub fn choose(&self, typed: &str) -> Result<FieldChoice<'f>> {
        let path = typed.strip_suffix("/raw").unwrap_or(typed);
        let (event, name) = path.rsplit_once('.').map_or((None, path), |it| (Some(it.0), it.1));
        let meant = event.map(|it| self.meant_by(it)).transpose()?;
        let mut fields = vec![None; self.events];
        for (index, _, own) in &self.list {
            if meant.as_ref().is_none_or(|meant| meant.contains(index)) {
                fields[*index] = own.iter().find(|it| it.name() == name).copied();
            }
        }
        if fields.iter().all(Option::is_none) {
            let remedy = match self.list.is_empty() {
                true => "record a tracepoint, as with -e kmem:kmalloc".to_owned(),
                false => format!("choose from {}", printable(&self.listing())),
            };
            let cause = format!("the recording has no tracepoint field `{}`", printable(typed));
            return Err(Error::usage(cause).remedy(remedy));
        }
        Ok(FieldChoice { fields, is_raw: path != typed })
    }

    /// As in perf, an event goes by its name, by a part that no other has, or by `%1` and so on.
    fn meant_by(&self, typed: &str) -> Result<Vec<usize>> {
        if let Some(number) = typed.strip_prefix('%').and_then(|it| it.parse::<usize>().ok()) {
            return Ok(Vec::from_iter(number.checked_sub(1)));
        }
        let is_whole = |name: &str| name == typed || name.rsplit(':').next() == Some(typed);
        let has_whole = self.list.iter().any(|it| is_whole(it.1));
        let is_meant = |name: &str| if has_whole { is_whole(name) } else { name.contains(typed) };
        let meant = || self.list.iter().filter(|it| is_meant(it.1));
        let names = Vec::from_iter(meant().map(|it| it.1).collect::<BTreeSet<_>>());
        if names.len() > 1 {
            let cause = format!("`{}` is part of the names of several events", printable(typed));
            return Err(
                Error::usage(cause).remedy(format!("choose from {}", printable(&names.join(", "))))
            );
        }
        Ok(meant().map(|it| it.0).collect())
    }

    fn listing(&self) -> String {
        let names = |fields: &[TraceField<'f>]| -> Vec<_> {
            fields.iter().filter(|it| !it.is_common()).map(TraceField::name).collect()
        };
        if self.list.len() > MAX_LISTED_EVENTS {
            let all: BTreeSet<_> = self.list.iter().flat_map(|it| names(&it.2)).collect();
            return Vec::from_iter(all).join(", ");
        }
        let each = self.list.iter().map(|it| format!("{} of {}", names(&it.2).join(", "), it.1));
        each.collect::<Vec<_>>().join("; ")
    }
}
