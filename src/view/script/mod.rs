//! Each sample as text, in time order, as `perf script` prints it.

mod branches;
mod columns;
mod fields;
mod frames;
mod header;
mod in_order;
mod members;
mod printer;
mod registers;
mod side_band;
mod text;

use std::io::Write;

use prec_kernel_abi::attr::event_type::TRACEPOINT;

pub(crate) use self::columns::Columns;
use self::fields::Field;
pub(crate) use self::fields::{Request, help as fields_help};
pub(crate) use self::frames::Depth;
pub(crate) use self::header::text as header_text;
use self::in_order::InOrder;
use self::members::Members;
use self::printer::Printer;
pub(crate) use self::printer::Script;
pub(crate) use self::side_band::Shown;
use crate::data::read::Recording;
use crate::escape::printable;
use crate::unwind::StackEnds;
use crate::view::stopped::Stopped;

/// Records that one thread formats in one go. Their text should fit in its cache.
const PIECE: usize = 32;

/// Gives the warnings. `progress` gets the number of bytes that have been read.
pub(crate) fn write(
    recording: &Recording,
    script: &Script,
    out: &mut (impl Write + Send),
    progress: impl Fn(u64) + Send + Sync,
) -> Result<Vec<String>, Stopped> {
    let mut workers = InOrder::new(|| Printer::new(script));
    let mut members = Members::new(script.events);
    recording.walk(|batch, done| {
        members.read(batch);
        workers.write(batch.len().div_ceil(PIECE), out, |printer, piece, text| {
            for (index, entry) in batch.iter().enumerate().skip(piece * PIECE).take(PIECE) {
                printer.record(entry, members.of(index), text);
            }
        })?;
        progress(done);
        Ok::<_, Stopped>(())
    })?;
    Ok(warnings(script, &workers.into_states()))
}

fn warnings(script: &Script, printers: &[Printer]) -> Vec<String> {
    let mut all: Vec<_> =
        script.machine.symbolizer.warnings().iter().map(ToString::to_string).collect();
    let events = script.events.iter().zip(&script.columns);
    let mut stack_ends = StackEnds::default();
    printers.iter().for_each(|printer| stack_ends += printer.stack_ends);
    all.extend(stack_ends.warning());
    for (event, _) in events.filter(|(_, columns)| columns.fields.has(Field::Trace)) {
        if event.attr.event_type == TRACEPOINT && !script.formats.has(event.attr.config) {
            let name = printable(&event.name);
            all.push(format!("the recording has no format for the fields of {name}"));
        }
    }
    if let count @ 1.. = printers.iter().map(|it| it.unreadable_samples).sum::<u64>() {
        all.push(format!("samples that are damaged, or of no listed event, are skipped: {count}"));
    }
    all
}
