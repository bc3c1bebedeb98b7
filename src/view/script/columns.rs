//! What is printed for each event.
//!
//! As in perf, all events of one type have the same fields, and the first of them decides which
//! of the usual ones are dropped for not having been recorded.

use prec_kernel_abi::attr::{SampleType, event_type};
use prec_kernel_abi::feature::EventDesc;

use super::fields::{EVENT_TYPES, Field, Fields, Request};
use super::text::Text;
use crate::data::read::{Layout, Recording};
use crate::error::{Error, Result};
use crate::escape::printable;
use crate::sample::is_in_payload;

/// The types of all other PMUs count as this one.
const OTHER_TYPE: u32 = event_type::BREAKPOINT + 1;

/// What a field needs in a sample, what perf calls that, and the flag that records it.
const NEEDS: [(Field, SampleType, &str, &str); 15] = [
    (Field::Ip, SampleType::IP, "IP", ""),
    (Field::Addr, SampleType::ADDR, "ADDR", "-d"),
    (Field::DataSource, SampleType::DATA_SRC, "DATA_SRC", "-d"),
    (Field::Weight, SampleType::WEIGHT.union(SampleType::WEIGHT_STRUCT), "WEIGHT", "-W"),
    (Field::Tid, SampleType::TID, "TID", ""),
    (Field::Pid, SampleType::TID, "TID", ""),
    (Field::Time, SampleType::TIME, "TIME", "-T"),
    (Field::Cpu, SampleType::CPU, "CPU", "--sample-cpu"),
    (Field::InterruptRegisters, SampleType::REGS_INTR, "IREGS", "--intr-regs"),
    (Field::UserRegisters, SampleType::REGS_USER, "UREGS", "--user-regs"),
    (Field::PhysicalAddress, SampleType::PHYS_ADDR, "PHYS_ADDR", "--phys-data"),
    (Field::DataPageSize, SampleType::DATA_PAGE_SIZE, "DATA_PAGE_SIZE", "--data-page-size"),
    (Field::CodePageSize, SampleType::CODE_PAGE_SIZE, "CODE_PAGE_SIZE", "--code-page-size"),
    (Field::Latency, SampleType::WEIGHT_STRUCT, "WEIGHT_STRUCT", "-W"),
    (Field::Cgroup, SampleType::CGROUP, "CGROUP", "--all-cgroups"),
];

pub(crate) struct Columns {
    pub fields: Fields,
    /// Its samples' call chains are printed.
    pub has_chain: bool,
    /// The event's name, padded, with its colon.
    pub label: Vec<u8>,
}

impl Columns {
    /// Fails if a requested field was not recorded.
    pub fn of_events(
        recording: &Recording,
        requests: &[Request],
        with_chains: bool,
    ) -> Result<Vec<Self>> {
        let choose = |of_type| choose(recording, of_type, requests, with_chains);
        let by_type = (0..=OTHER_TYPE).map(choose).collect::<Result<Vec<_>>>()?;
        let events = recording.events();
        let width = events.iter().map(|event| printable(&event.name).len()).max().unwrap_or(0);
        let columns = |event: &EventDesc| {
            let fields = by_type[type_of(event) as usize];
            let has_chain = with_chains && fields.has(Field::Ip) && records_chains(event);
            let mut label = Vec::new();
            label.right_name(width, event.name.as_bytes()).add(": ");
            Self { fields, has_chain, label }
        };
        Ok(events.iter().map(columns).collect())
    }
}

fn choose(
    recording: &Recording,
    of_type: u32,
    requests: &[Request],
    with_chains: bool,
) -> Result<Fields> {
    let requests = || requests.iter().filter(|it| it.event_type.is_none_or(|it| it == of_type));
    let (mut fields, mut asked, mut refused) = (usual(of_type), Fields::of(&[]), Fields::of(&[]));
    for request in requests() {
        let kept = |old| if request.replaces { Fields::default() } else { old };
        let changed = |old| (kept(old) | request.added).without(request.removed);
        (fields, asked) = (changed(fields), changed(asked));
        refused = (refused | request.removed).without(request.added);
    }
    if of_type != event_type::TRACEPOINT {
        fields = fields.without(Fields::of(&[Field::Trace]));
    }
    let events = recording.events();
    let is_sampled = |event: &EventDesc| type_of(event) == of_type && !event.attr.is_dummy();
    let Some(first) = events.iter().position(is_sampled) else {
        let named = requests().next_back().filter(|it| it.replaces).and_then(|it| it.event_type);
        return match EVENT_TYPES.iter().find(|(_, number)| Some(*number) == named) {
            None => Ok(fields),
            Some((name, _)) => Err(Error::usage(format!("the recording has no `{name}:` events"))
                .remedy("leave out that -F; `prec evlist -v` shows each event's type")),
        };
    };
    fields = recorded(&events[first], fields, asked)?;

    let added: &[Field] = if !with_chains {
        &[]
    } else if recording.layout() == Layout::Pipe {
        // perf decides as each event arrives, and then goes by any kind of stack.
        let stacks = SampleType::CALLCHAIN | SampleType::BRANCH_STACK;
        let has_stacks = events[..=first].iter().any(|it| it.attr.sample_type.intersects(stacks));
        if has_stacks && of_type != OTHER_TYPE { &[Field::Ip, Field::Symbol] } else { &[] }
    } else if of_type == event_type::TRACEPOINT
        && requests().next().is_none()
        && events.iter().any(|event| is_sampled(event) && records_chains(event))
    {
        &[Field::Ip, Field::Symbol, Field::Offset, Field::Dso]
    } else {
        &[]
    };
    Ok(fields | Fields::of(added).without(refused))
}

fn usual(of_type: u32) -> Fields {
    use Field::*;
    let head = Fields::of(&[Comm, Tid, Cpu, Time, Event]);
    let code = Fields::of(&[Period, Ip, Symbol, Offset, Dso]);
    let memory = [Addr, DataSource, Weight, Latency, PhysicalAddress, DataPageSize, CodePageSize];
    match of_type {
        event_type::TRACEPOINT => head | Fields::of(&[Trace]),
        event_type::RAW => head | code | Fields::of(&memory),
        _ => head | code,
    }
}

/// Drops the fields that `event` lacks, unless they were `asked` for.
fn recorded(event: &EventDesc, mut fields: Fields, asked: Fields) -> Result<Fields> {
    for (field, needed, label, flag) in NEEDS {
        if event.attr.sample_type.intersects(needed) {
            continue;
        }
        if asked.has(field) {
            // perf2bolt looks for these very words.
            let error = Error::usage(format!(
                "Samples for '{}' event do not have {label} attribute set. Cannot print '{}' field.",
                printable(&event.name),
                field.name()
            ));
            return Err(match flag {
                "" => error.remedy("leave it out of -F"),
                _ => error.remedy(format!("leave it out of -F, or record with {flag}")),
            });
        }
        fields = fields.without(Fields::of(&[field]));
    }
    for (field, needed) in [(Field::Offset, Field::Symbol), (Field::SourceLine, Field::Ip)] {
        if asked.has(field) && !fields.has(needed) {
            let (field, needed) = (field.name(), needed.name());
            return Err(Error::usage(format!("the field `{field}` needs the field `{needed}`"))
                .remedy(format!("add {needed} to -F")));
        }
    }
    Ok(fields)
}

fn type_of(event: &EventDesc) -> u32 {
    event.attr.event_type.min(OTHER_TYPE)
}

fn records_chains(event: &EventDesc) -> bool {
    event.attr.sample_type.contains(SampleType::CALLCHAIN) || is_in_payload(event)
}
