//! Every record, with its bytes, for `report -D`, and their numbers, for `report --stats`.

use std::collections::BTreeMap;
use std::io::{self, Write};

use prec_kernel_abi::record::record_type::{HEADER_ATTR, SAMPLE, SWITCH, SWITCH_CPU_WIDE};
use prec_kernel_abi::sample::Sample;
use prec_kernel_abi::side_band::SideBand;

use super::side_band::write_content;
use crate::data::read::{Entry, Events, Recording};
use crate::escape::printable;
use crate::view::stopped::Stopped;

/// The names of the kernel's types, from 1 on, and of those that only files have.
const KERNEL_TYPES: &str = "MMAP LOST COMM EXIT THROTTLE UNTHROTTLE FORK READ SAMPLE MMAP2 AUX \
    ITRACE_START LOST_SAMPLES SWITCH SWITCH_CPU_WIDE NAMESPACES KSYMBOL BPF_EVENT CGROUP TEXT_POKE \
    AUX_OUTPUT_HW_ID CALLCHAIN_DEFERRED";
const FILE_TYPES: &str = "ATTR EVENT_TYPE TRACING_DATA BUILD_ID FINISHED_ROUND ID_INDEX \
    AUXTRACE_INFO AUXTRACE AUXTRACE_ERROR THREAD_MAP CPU_MAP STAT_CONFIG STAT STAT_ROUND \
    EVENT_UPDATE TIME_CONV FEATURE COMPRESSED FINISHED_INIT COMPRESSED2";

pub(crate) fn dump(recording: &Recording, out: &mut impl Write) -> Result<(), Stopped> {
    recording.walk(|batch, _| {
        Ok(batch.iter().try_for_each(|entry| write_record(entry, recording.events(), out))?)
    })
}

pub(crate) fn count_records(recording: &Recording, out: &mut impl Write) -> Result<(), Stopped> {
    let (mut types, mut samples) = (BTreeMap::<u32, u64>::new(), BTreeMap::<usize, u64>::new());
    recording.walk::<Stopped>(|batch, _| {
        for entry in batch {
            let record_type = entry.record.header.record_type;
            *types.entry(record_type).or_default() += 1;
            if let Some(event) = entry.event.filter(|_| record_type == SAMPLE) {
                *samples.entry(event).or_default() += 1;
            }
        }
        Ok(())
    })?;
    let total: u64 = types.values().sum();
    writeln!(out, "\nAggregated stats:\n{:>16} events: {total:10}", "TOTAL")?;
    for (record_type, count) in types {
        let share = 100.0 * count as f64 / total as f64;
        writeln!(out, "{:>16} events: {count:10}  ({share:4.1}%)", type_name(record_type))?;
    }
    for (event, count) in samples {
        let name = printable(&recording.events()[event].name);
        writeln!(out, "{name} stats:\n{:>16} events: {count:10}", "SAMPLE")?;
    }
    Ok(())
}

fn type_name(record_type: u32) -> &'static str {
    let name = match record_type.checked_sub(HEADER_ATTR) {
        Some(index) => FILE_TYPES.split(' ').nth(index as usize),
        None => KERNEL_TYPES.split(' ').nth((record_type as usize).wrapping_sub(1)),
    };
    name.unwrap_or("UNKNOWN")
}

fn write_record(entry: &Entry, events: &Events, out: &mut impl Write) -> io::Result<()> {
    let (Entry { record, time, event, .. }, header) = (*entry, entry.record.header);
    write!(out, "{time} [{:#x}]: PERF_RECORD_{}", header.size, type_name(header.record_type))?;
    let event = event.filter(|_| header.record_type == SAMPLE);
    if let Some(sample) = event.and_then(|it| Sample::decode(record.body(), &events[it].attr).ok())
    {
        let (Sample { ip, period, addr, .. }, id) = (sample, sample.identity);
        write!(out, "(IP, {:#x}): {}/{}: ", header.misc, id.pid, id.tid)?;
        write!(
            out,
            "{ip:#x} period: {period} addr: {}{addr:x}",
            if addr == 0 { "" } else { "0x" }
        )?;
        if !sample.callchain.is_empty() {
            write!(out, "\n... FP chain: nr:{}", sample.callchain.len())?;
        }
        for (index, word) in sample.callchain.iter().enumerate() {
            write!(out, "\n..... {index:2}: {:016x}", word.get())?;
        }
        if !sample.branches.is_empty() {
            write!(out, "\n... branch stack: nr:{}", sample.branches.len())?;
        }
        for (index, it) in sample.branches.iter().enumerate() {
            write!(out, "\n..... {index:2}: {:016x} -> {:016x}", it.from.get(), it.to.get())?;
        }
    } else if let Ok(content) = SideBand::decode(record)
        && (content.is_some() || matches!(header.record_type, SWITCH | SWITCH_CPU_WIDE))
    {
        let mut text = Vec::new();
        write_content(record, content, &mut text);
        out.write_all(&text)?;
    }
    for (line, bytes) in record.bytes().chunks(16).enumerate() {
        write!(out, "\n.  {:04x}: ", 16 * line)?;
        bytes.iter().try_for_each(|byte| write!(out, " {byte:02x}"))?;
    }
    writeln!(out, "\n")
}
