//! The columns. docs/export.md describes them.

use parquet::column::writer::{ColumnWriter, get_typed_column_writer_mut};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DataType, Int32Type, Int64Type};
use parquet::errors::Result;
use prec_kernel_abi::attr::SampleType;
use rustc_hash::FxHashMap;

use self::Values::{Flag, Integer, Integers, Long, Nanoseconds, Text, Texts, Timestamp};
use super::rows::{Code, Row, Rows, Table};

const VALUES_PER_BATCH: usize = 8192;

pub(super) struct Column {
    pub name: &'static str,
    values: Values,
}

enum Values {
    Text(for<'a> fn(Row<'a>) -> Option<&'a str>),
    Flag(fn(Row) -> Option<bool>),
    Integer(fn(Row) -> Option<i32>),
    Long(fn(Row) -> Option<i64>),
    Nanoseconds(fn(Row) -> Option<i64>),
    /// In microseconds, the finest that Spark reads.
    Timestamp(fn(Row) -> Option<i64>),
    /// A list with an element for each frame.
    Texts(for<'a> fn(&'a Code) -> Option<&'a str>),
    Integers(fn(&Code) -> Option<i32>),
}

const fn column(name: &'static str, values: Values) -> Column {
    Column { name, values }
}

pub(super) const COLUMNS: [Column; 20] = [
    column("host", Text(|row| row.table.profile.facts.host.as_deref())),
    column(
        "time",
        Timestamp(|row| Some(row.table.profile.times.clock.at(row.tick.real_time()?) / 1000)),
    ),
    column("time_is_exact", Flag(|row| Some(row.table.profile.times.clock.is_exact))),
    column("clock_ns", Nanoseconds(|row| row.tick.real_time()?.try_into().ok())),
    column("pid", Integer(|row| Some(row.stack.origin.pid))),
    column("process", Text(|row| Some(&row.process.name))),
    column("build_id", Text(|row| row.process.build_id.as_deref())),
    column("tid", Integer(|row| Some(row.stack.origin.tid))),
    column("thread", Text(|row| Some(row.stack.thread_name()))),
    column("cpu", Integer(|row| row.has(SampleType::CPU).then_some(row.tick.cpu as i32))),
    column("event", Text(|row| Some(&row.event.label))),
    column("period", Long(|row| Some(row.tick.period.try_into().unwrap_or(i64::MAX)))),
    column("unit", Text(|row| Some(row.event.unit()))),
    column("function", Text(|row| Some(&row.innermost().function))),
    column("dso", Text(|row| row.innermost().frame.object())),
    column("dso_build_id", Text(|row| row.innermost().build_id.as_deref())),
    column("stack", Texts(|code| Some(&code.function))),
    column("stack_dsos", Texts(|code| code.frame.object())),
    column("stack_files", Texts(|code| code.frame.file())),
    column("stack_lines", Integers(|code| code.frame.line?.try_into().ok())),
];

impl Column {
    pub fn is_list(&self) -> bool {
        matches!(self.values, Texts(_) | Integers(_))
    }

    pub fn is_rising(&self) -> bool {
        matches!(self.values, Nanoseconds(_) | Timestamp(_))
    }

    pub fn declaration(&self) -> String {
        let (kind, meaning) = match self.values {
            Text(_) | Texts(_) => ("binary", "(STRING)"),
            Flag(_) => ("boolean", ""),
            Integer(_) | Integers(_) => ("int32", ""),
            Long(_) | Nanoseconds(_) => ("int64", ""),
            Timestamp(_) => ("int64", "(TIMESTAMP(MICROS,true))"),
        };
        let name = self.name;
        if self.is_list() {
            let element = format!("optional {kind} element {meaning};");
            format!("required group {name} (LIST) {{ repeated group list {{ {element} }} }}")
        } else {
            format!("optional {kind} {name} {meaning};")
        }
    }

    pub fn write(&self, table: &Table, rows: &Rows, writer: &mut ColumnWriter) -> Result<()> {
        let rows = rows.iter(table);
        let mut texts = FxHashMap::default();
        let mut shared =
            |text| ByteArray::clone(texts.entry(text).or_insert_with(|| ByteArray::from(text)));
        match self.values {
            Text(of) => scalars::<ByteArrayType>(writer, rows.map(|row| of(row).map(&mut shared))),
            Flag(of) => scalars::<BoolType>(writer, rows.map(of)),
            Integer(of) => scalars::<Int32Type>(writer, rows.map(of)),
            Long(of) | Nanoseconds(of) | Timestamp(of) => {
                scalars::<Int64Type>(writer, rows.map(of))
            }
            Texts(of) => {
                let mut known = vec![None; table.code.len()];
                lists::<ByteArrayType>(writer, rows, |frame| {
                    known[frame]
                        .get_or_insert_with(|| of(&table.code[frame]).map(&mut shared))
                        .clone()
                })
            }
            Integers(of) => lists::<Int32Type>(writer, rows, |frame| of(&table.code[frame])),
        }
    }
}

pub(super) fn scalars<T: DataType>(
    writer: &mut ColumnWriter,
    cells: impl Iterator<Item = Option<T::T>>,
) -> Result<()> {
    let (mut values, mut defined) = (Vec::new(), Vec::new());
    for cell in cells {
        defined.push(cell.is_some().into());
        values.extend(cell);
    }
    get_typed_column_writer_mut::<T>(writer).write_batch(&values, Some(&defined), None).map(drop)
}

/// A batch holds whole rows.
fn lists<'a, T: DataType>(
    writer: &mut ColumnWriter,
    rows: impl Iterator<Item = Row<'a>>,
    mut of_frame: impl FnMut(usize) -> Option<T::T>,
) -> Result<()> {
    let (writer, mut rows) = (get_typed_column_writer_mut::<T>(writer), rows.peekable());
    let (mut values, mut defined, mut repeated) = (Vec::new(), Vec::new(), Vec::new());
    while let Some(row) = rows.next() {
        for (index, &frame) in row.stack.frames.iter().enumerate() {
            let value = of_frame(frame as usize);
            defined.push(1 + i16::from(value.is_some()));
            repeated.push(i16::from(index > 0));
            values.extend(value);
        }
        if defined.len() >= VALUES_PER_BATCH || rows.peek().is_none() {
            writer.write_batch(&values, Some(&defined), Some(&repeated))?;
            values.clear();
            defined.clear();
            repeated.clear();
        }
    }
    Ok(())
}
