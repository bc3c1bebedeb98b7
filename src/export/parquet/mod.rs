//! Parquet: a row for each sample. All files start with the same columns, so that they form one
//! table. Those for the fields of tracepoints follow.

mod columns;
mod fields;
mod rows;

use std::io::{self, Write};
use std::sync::Arc;

use parquet::basic::{Compression, Encoding};
use parquet::column::writer::{ColumnCloseResult, get_column_writer};
use parquet::errors::{ParquetError, Result};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedFileWriter, SerializedPageWriter, TrackedWrite};
use parquet::schema::parser::parse_message_type;
use parquet::schema::types::ColumnPath;
use rayon::prelude::*;

use self::columns::COLUMNS;
use self::rows::Table;
use super::fields::FieldColumns;
use super::selection::Selection;

const ROWS_PER_GROUP: usize = 128 << 10;
/// Deep stacks have many names, and a column that outgrows its dictionary repeats them in full.
const MAX_DICTIONARY_SIZE: usize = 32 << 20;

pub(super) fn write(selection: &Selection, out: &mut (dyn Write + Send)) -> io::Result<()> {
    write_file(selection, out).map_err(|error| match error {
        // The cause may be a full disk, which has a remedy.
        ParquetError::External(cause) => cause.downcast().map_or_else(io::Error::other, |it| *it),
        error => io::Error::other(error),
    })
}

fn write_file(selection: &Selection, out: &mut (dyn Write + Send)) -> Result<()> {
    let traced = FieldColumns::of(selection, &COLUMNS.each_ref().map(|column| column.name));
    let usual = COLUMNS.iter().map(|column| column.declaration());
    let fields: String = usual.chain(traced.list.iter().map(fields::declaration)).collect();
    let schema = Arc::new(parse_message_type(&format!("message sample {{ {fields} }}"))?);
    let mut file = SerializedFileWriter::new(out, schema, Arc::new(properties()))?;
    let (descriptions, properties) = (file.schema_descr().clone(), file.properties().clone());
    let table = Table::of(selection.profile);
    for (event, own) in selection.events.iter().zip(&traced.by_event) {
        let mut traces = event.timeline.fields.chunks(ROWS_PER_GROUP);
        for ticks in event.timeline.ticks.chunks(ROWS_PER_GROUP) {
            let (rows, traces) = (table.rows(event, ticks), traces.next().unwrap_or_default());
            // Each column is encoded in memory, on any thread.
            let encode = |index: usize| -> Result<(_, ColumnCloseResult)> {
                let mut buffer = TrackedWrite::new(Vec::new());
                let pages = Box::new(SerializedPageWriter::new(&mut buffer));
                let mut writer =
                    get_column_writer(descriptions.column(index), properties.clone(), pages);
                match index.checked_sub(COLUMNS.len()) {
                    None => COLUMNS[index].write(&table, &rows, &mut writer)?,
                    Some(index) => {
                        let own = own.iter().find(|it| it.0 == index).map(|it| it.1);
                        fields::write(
                            &traced.list[index],
                            own,
                            (ticks.len(), traces),
                            &mut writer,
                        )?;
                    }
                }
                let summary = writer.close()?;
                Ok((prost::bytes::Bytes::from(buffer.into_inner()?), summary))
            };
            let columns =
                (0..descriptions.num_columns()).into_par_iter().with_max_len(1).map(encode);
            let mut group = file.next_row_group()?;
            for (bytes, summary) in columns.collect::<Result<Vec<_>>>()? {
                group.append_column(&bytes, summary)?;
            }
            group.close()?;
        }
    }
    file.close().map(drop)
}

fn properties() -> WriterProperties {
    let mut builder = WriterProperties::builder()
        .set_created_by(concat!("prec version ", env!("CARGO_PKG_VERSION")).to_owned())
        .set_compression(Compression::SNAPPY)
        .set_dictionary_page_size_limit(MAX_DICTIONARY_SIZE)
        .set_statistics_enabled(EnabledStatistics::None);
    for column in COLUMNS.iter().filter(|column| !column.is_list()) {
        let path = || ColumnPath::from(column.name);
        builder = builder.set_column_statistics_enabled(path(), EnabledStatistics::Chunk);
        if column.is_rising() {
            builder = builder
                .set_column_dictionary_enabled(path(), false)
                .set_column_encoding(path(), Encoding::DELTA_BINARY_PACKED);
        }
    }
    builder.build()
}
