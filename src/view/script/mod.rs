//! Each sample as text, in time order, as `perf script` prints it.

mod branches;
mod chains;
mod clock;
mod columns;
mod dump;
mod fields;
mod frames;
mod header;
mod printer;
mod registers;
mod settings;
mod shown;
mod side_band;
pub(super) mod text;

use std::io::Write;

use prec_kernel_abi::attr::event_type::TRACEPOINT;

use self::clock::Rebased;
pub(crate) use self::clock::Since;
pub(crate) use self::columns::Columns;
pub(crate) use self::dump::{count_records, dump};
use self::fields::Field;
pub(crate) use self::fields::{Request, help as fields_help};
pub(crate) use self::frames::Depth;
pub(crate) use self::header::text as header_text;
use self::printer::Printer;
pub(crate) use self::settings::Script;
pub(crate) use self::shown::Shown;
use crate::data::read::Recording;
use crate::escape::printable;
use crate::sample::{Pass, unreadable_warning};
use crate::unwind::StackEnds;
use crate::view::stopped::Stopped;

pub(crate) struct Written {
    /// The samples that passed the filter.
    pub samples: u64,
    pub warnings: Vec<String>,
}

/// `progress` gets the number of bytes that have been read.
pub(crate) fn write(
    recording: &Recording,
    script: &Script,
    out: &mut (impl Write + Send),
    progress: impl Fn(u64),
) -> Result<Written, Stopped> {
    let callers = script.columns.iter().any(|columns| columns.has_chain);
    let pass =
        Pass { filter: Some(&script.filter), callers, periods: true, ..Pass::new(&script.machine) };
    let out = &mut Rebased { out, since: script.since, nanoseconds: script.nanoseconds, base: 0 };
    let visited = pass.in_order::<_, Stopped>(recording, || Printer::new(script), out, progress)?;
    let mut warnings = warnings(script, &visited.visitors);
    warnings.extend(unreadable_warning(visited.unreadable));
    Ok(Written { samples: visited.visitors.iter().map(|it| it.samples).sum(), warnings })
}

fn warnings(script: &Script, printers: &[Printer]) -> Vec<String> {
    let mut all: Vec<_> =
        script.machine.symbolizer.warnings().iter().map(ToString::to_string).collect();
    let events = script.events.iter().zip(&script.columns);
    let mut stack_ends = StackEnds::default();
    script.events.iter().for_each(|event| stack_ends.note_event(&event.attr));
    printers.iter().for_each(|printer| stack_ends += printer.stack_ends);
    all.extend(stack_ends.warning());
    for (event, _) in events.filter(|(_, columns)| columns.fields.has(Field::Trace)) {
        if event.attr.event_type == TRACEPOINT && !script.formats.has(event.attr.config) {
            let name = printable(&event.name);
            all.push(format!("the recording has no format for the fields of {name}"));
        }
    }
    all
}
