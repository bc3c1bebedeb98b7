//! What is printed, and the start that all lines share.

use prec_kernel_abi::attr::SampleType;
use prec_kernel_abi::feature::bit;
use prec_kernel_abi::record::{Header, misc, record_type};
use prec_kernel_abi::sample::SampleId;
use prec_kernel_abi::side_band::SideBand;
use rustc_hash::{FxHashMap, FxHashSet};

use super::clock::{self, Since};
use super::columns::Columns;
use super::fields::Field;
use super::frames::Depth;
use super::shown::{self, PREEMPTED, Shown};
use super::text::Text;
use crate::data::read::{Events, Recording};
use crate::escape::printable;
use crate::process::Name;
use crate::sample::{Filter, Machine};
use crate::tracepoint::{Digits, Formats};

/// What all threads print by.
pub(crate) struct Script<'a> {
    pub events: &'a Events,
    /// By event.
    pub columns: Vec<Columns>,
    pub filter: Filter,
    pub machine: Machine,
    /// The paths in the table of build ids.
    pub listed: FxHashSet<&'a [u8]>,
    pub formats: Formats,
    pub architecture: String,
    pub shown: Shown,
    pub inherited_names: FxHashMap<i32, Name>,
    /// Printable paths by id, if that field is shown.
    pub cgroups: FxHashMap<u64, String>,
    pub depth: Depth,
    pub nanoseconds: bool,
    pub since: Since,
    /// If there are any, only samples that were taken in one of them are printed.
    pub functions: Vec<String>,
}

impl<'a> Script<'a> {
    pub fn new(
        recording: &'a Recording,
        columns: Vec<Columns>,
        filter: Filter,
        machine: Machine,
        shown: Shown,
        depth: Depth,
        nanoseconds: bool,
    ) -> Self {
        let features = recording.features();
        let mut cgroups = FxHashMap::default();
        if columns.iter().any(|it| it.fields.has(Field::Cgroup)) {
            for (record, _) in recording.side_band() {
                if let Ok(Some(SideBand::Cgroup { id, path })) = SideBand::decode(record) {
                    cgroups.insert(id, printable(path).into_owned());
                }
            }
        }
        Self {
            cgroups,
            events: recording.events(),
            columns,
            filter,
            machine,
            listed: features.build_ids().map(|entry| entry.path).collect(),
            formats: Formats::parse(features.raw(bit::TRACING_DATA).unwrap_or_default()),
            architecture: features
                .string(bit::ARCH)
                .unwrap_or_else(|| std::env::consts::ARCH.into()),
            shown,
            inherited_names: shown::inherited_names(recording, shown),
            depth,
            nanoseconds,
            since: Since::default(),
            functions: Vec::new(),
        }
    }

    /// Appends the columns that every line starts with: who, where and when.
    #[inline]
    pub fn write_start(
        &self,
        columns: &Columns,
        thread_name: &[u8],
        &SampleId { pid, tid, time, cpu, .. }: &SampleId,
        header: Header,
        out: &mut Vec<u8>,
    ) {
        let (fields, id) = (columns.fields, |id: i32| Digits::signed(id.into()));
        if fields.has(Field::Comm) {
            out.right_name(if columns.has_chain { 0 } else { 16 }, thread_name).add(" ");
        }
        match (fields.has(Field::Pid), fields.has(Field::Tid)) {
            (true, true) => out.right(5, &id(pid)).add("/").left(5, &id(tid)).add(" "),
            (true, false) => out.right(5, &id(pid)).add(" "),
            (false, true) => out.right(5, &id(tid)).add(" "),
            (false, false) => out,
        };
        if fields.has(Field::Cpu) {
            match cpu {
                u32::MAX => out.add("[-01] "),
                _ => out.add("[").add(&*Digits::decimal(cpu.into()).zero_padded(3)).add("] "),
            };
        }
        if fields.has(Field::Misc) {
            write_misc(header, out);
        }
        if fields.has(Field::Time) {
            match self.since {
                Since::ClockStart => _ = out.seconds(5, time, self.nanoseconds),
                _ => clock::mark(time, out),
            }
            out.add(": ");
        }
    }
}

/// perf prints -1 for what an event lacks, if another event of its type has it.
#[inline]
pub(super) fn marking_absent(identity: SampleId, recorded: SampleType) -> SampleId {
    let has = |field| recorded.contains(field);
    let [pid, tid] = if has(SampleType::TID) { [identity.pid, identity.tid] } else { [-1; 2] };
    let time = if has(SampleType::TIME) { identity.time } else { u64::MAX };
    let cpu = if has(SampleType::CPU) { identity.cpu } else { u32::MAX };
    SampleId { pid, tid, time, cpu, ..identity }
}

fn write_misc(header: Header, out: &mut Vec<u8>) {
    let by_type: &[_] = match header.record_type {
        record_type::MMAP | record_type::MMAP2 => &[(misc::MMAP_DATA, b'M')],
        record_type::COMM => &[(misc::COMM_EXEC, b'E')],
        record_type::SWITCH | record_type::SWITCH_CPU_WIDE => {
            &[(misc::SWITCH_OUT, b'S'), (PREEMPTED, b'p')]
        }
        _ => &[],
    };
    // perf takes the modes for masks too.
    let modes = (misc::KERNEL..=misc::GUEST_USER).zip(*b"KUHGg");
    let set = modes.chain(by_type.iter().copied()).filter(|(bits, _)| header.misc & bits == *bits);
    let end = out.len() + 6;
    out.extend(set.map(|(_, letter)| letter));
    out.spaces(end.saturating_sub(out.len()).max(1));
}
