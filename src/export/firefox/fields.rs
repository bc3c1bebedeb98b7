//! The fields of tracepoints, as the data of markers.

use serde_json::{Value, json};

use crate::export::fields::FieldColumns;
use crate::export::json::Json;
use crate::export::selection::Selection;
use crate::tracepoint::FieldKind;

/// The keys that every marker of a tracepoint has, and those that the profiler looks for in any.
const RESERVED: [&str; 8] =
    ["type", "fields", "cpu", "cause", "name", "innerWindowID", "startTime", "endTime"];
/// JavaScript rounds what is larger.
const MAX_EXACT: u128 = 1 << 53;

pub(super) struct MarkerFields<'a> {
    columns: FieldColumns<'a>,
    /// For each column, whether its values are numbers. Otherwise they are texts.
    is_numeric: Vec<bool>,
}

impl<'a> MarkerFields<'a> {
    pub fn of(selection: &Selection<'a>) -> Self {
        let columns = FieldColumns::of(selection, &RESERVED);
        let mut is_numeric = vec![true; columns.list.len()];
        for (event, fields) in selection.events.iter().zip(&columns.by_event) {
            for (index, field) in fields {
                let mut values =
                    event.timeline.fields.iter().filter_map(|it| field.number(&it.raw));
                is_numeric[*index] &= matches!(field.kind(), FieldKind::Number(_))
                    && !field.is_pointer()
                    && values.all(|it| it.unsigned_abs() <= MAX_EXACT);
            }
        }
        Self { columns, is_numeric }
    }

    /// The profiler shows only those that a marker has.
    pub fn schema(&self) -> impl Iterator<Item = Value> {
        self.columns.list.iter().zip(&self.is_numeric).map(|(column, &is_numeric)| {
            let format = if is_numeric { "integer" } else { "string" };
            json!({ "key": column.name, "label": column.field.name(), "format": format })
        })
    }

    pub fn write(&self, event: usize, raw: &[u8], json: &mut Json) {
        for &(index, field) in &self.columns.by_event[event] {
            let key = &self.columns.list[index].name;
            if !self.is_numeric[index] {
                field.text(raw).inspect(|text| _ = json.key(key).string(text));
            } else if let Some(number) = field.number(raw) {
                json.key(key).integer(number);
            }
        }
    }
}
