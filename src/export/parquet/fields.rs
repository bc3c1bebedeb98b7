//! The columns for the fields of tracepoints. They are null in the rows of other events.

use parquet::column::writer::{ColumnWriter, get_typed_column_writer_mut};
use parquet::data_type::{ByteArray, ByteArrayType, Int64Type};
use parquet::errors::Result;

use super::columns::scalars;
use crate::export::fields::FieldColumn;
use crate::profile::Trace;
use crate::tracepoint::{FieldKind, Range, TraceField};

pub(super) fn declaration(FieldColumn { name, field }: &FieldColumn) -> String {
    let meaning = |range| if range == Range::U64 { "(INTEGER(64,false))" } else { "" };
    match field.kind() {
        FieldKind::Text => format!("optional binary {name} (STRING);"),
        FieldKind::Number(range) => format!("optional int64 {name} {};", meaning(range)),
        FieldKind::Array(range) => {
            let element = format!("required int64 element {};", meaning(range));
            format!("optional group {name} (LIST) {{ repeated group list {{ {element} }} }}")
        }
    }
}

/// `own` is the field that the event of these rows has in the column. `traces` may be empty if
/// it has none. Parquet stores an unsigned number as the signed one with the same bits.
pub(super) fn write(
    column: &FieldColumn,
    own: Option<TraceField>,
    (rows, traces): (usize, &[Trace]),
    writer: &mut ColumnWriter,
) -> Result<()> {
    let cells = (0..rows).map(|row| own.zip(traces.get(row).map(|it| &*it.raw)));
    match column.field.kind() {
        FieldKind::Text => {
            let text = |(field, raw): (TraceField, _)| Some(ByteArray::from(&*field.text(raw)?));
            scalars::<ByteArrayType>(writer, cells.map(|it| it.and_then(text)))
        }
        FieldKind::Number(_) => {
            let number = |(field, raw): (TraceField, _)| Some(field.number(raw)? as i64);
            scalars::<Int64Type>(writer, cells.map(|it| it.and_then(number)))
        }
        FieldKind::Array(_) => {
            let (mut values, mut defined, mut repeated) = (Vec::new(), Vec::new(), Vec::new());
            for numbers in cells.map(|it| it.and_then(|(field, raw)| field.numbers(raw))) {
                let (is_there, start) = (numbers.is_some(), values.len());
                values.extend(numbers.into_iter().flatten().map(|it| it as i64));
                let count = values.len() - start;
                // The levels are 0 for no list, 1 for an empty one, and 2 for an element.
                let level = i16::from(is_there) + i16::from(count > 0);
                defined.extend(std::iter::repeat_n(level, count.max(1)));
                repeated.extend((0..count.max(1)).map(|index| i16::from(index > 0)));
            }
            let writer = get_typed_column_writer_mut::<Int64Type>(writer);
            writer.write_batch(&values, Some(&defined), Some(&repeated)).map(drop)
        }
    }
}
