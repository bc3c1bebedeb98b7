//! The fields of all tracepoints, as the columns of one table.

use prec_kernel_abi::attr::event_type;
use rustc_hash::{FxHashMap, FxHashSet};

use super::selection::Selection;
use crate::sample::plain_name;
use crate::tracepoint::{FieldKind, TraceField};

pub(super) struct FieldColumns<'a> {
    pub list: Vec<FieldColumn<'a>>,
    /// For each event of the selection, its fields, each with an index into `list`.
    pub by_event: Vec<Vec<(usize, TraceField<'a>)>>,
}

pub(super) struct FieldColumn<'a> {
    /// It has only letters, digits and `_`, and differs from all others in more than case.
    pub name: String,
    /// The first of the fields that it holds.
    pub field: TraceField<'a>,
}

impl<'a> FieldColumns<'a> {
    /// Fields of one name share a column. If that name is `reserved`, or they differ in kind,
    /// each has its event's name in front, as in `sched_wakeup_pid`.
    pub fn of(selection: &Selection<'a>, reserved: &[&str]) -> Self {
        let formats = &selection.profile.formats;
        let fields = selection.events.iter().map(|event| {
            let is_traced = event.attr.event_type == event_type::TRACEPOINT;
            formats.fields(event.attr.config).filter(|it| is_traced && !it.is_common()).collect()
        });
        let fields: Vec<Vec<_>> = fields.collect();
        let mut kinds = FxHashMap::<_, Option<FieldKind>>::default();
        for field in fields.iter().flatten() {
            kinds
                .entry(field.name())
                .or_insert(Some(field.kind()))
                .take_if(|it| *it != field.kind());
        }
        let mut taken: FxHashSet<_> = reserved.iter().map(|it| it.to_ascii_lowercase()).collect();
        let (mut list, mut by_event, mut known) = (Vec::new(), Vec::new(), FxHashMap::default());
        for (event, fields) in selection.events.iter().zip(fields) {
            let place = |field: TraceField<'a>| {
                let is_reserved = reserved.iter().any(|it| it.eq_ignore_ascii_case(field.name()));
                let owner =
                    (is_reserved || kinds[field.name()].is_none()).then_some(event.attr.config);
                let index = *known.entry((owner, field.name())).or_insert_with(|| {
                    let short = plain_name(&event.name).rsplit(':').next().unwrap_or_default();
                    let prefix = owner.map_or(String::new(), |_| format!("{short}_"));
                    let name = unique(prefix + field.name(), &mut taken);
                    list.push(FieldColumn { name, field });
                    list.len() - 1
                });
                (index, field)
            };
            by_event.push(fields.into_iter().map(place).collect());
        }
        Self { list, by_event }
    }
}

fn unique(wanted: String, taken: &mut FxHashSet<String>) -> String {
    let mut name = wanted.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
    while !taken.insert(name.to_ascii_lowercase()) {
        name = format!("{name}_{}", taken.len());
    }
    name
}
