//! The lines of records other than samples.

use prec_kernel_abi::Cursor;
use prec_kernel_abi::record::{Record, misc, record_type};
use prec_kernel_abi::sample::SampleId;
use prec_kernel_abi::side_band::{FileId, Mmap, SideBand};

use super::settings::{Script, marking_absent};
use super::shown::PREEMPTED;
use super::text::Text;
use crate::data::read::Entry;
use crate::tracepoint::Digits;

pub(super) fn write(script: &Script, &Entry { record, event, .. }: &Entry, out: &mut Vec<u8>) {
    let Some(name) = script.shown.name(record.header.record_type) else { return };
    let Ok(content) = SideBand::decode(record) else { return };
    let trailer = script.events.identity_in(record, event);
    let (pid, tid, own_time) = match content {
        Some(SideBand::Mmap(mmap)) => (mmap.pid, mmap.tid, 0),
        Some(SideBand::Comm(comm)) => (comm.pid, comm.tid, 0),
        Some(SideBand::Fork { task, .. } | SideBand::Exit(task)) => (task.pid, task.tid, task.time),
        _ => (trailer.pid, trailer.tid, 0),
    };
    let identity = if script.events.have_trailers() {
        marking_absent(trailer, script.events[event.unwrap_or(0)].attr.sample_type)
    } else {
        SampleId { pid, tid, time: own_time, ..trailer }
    };
    let cpus = &script.filter.cpus;
    if !cpus.is_empty() && !cpus.contains(identity.cpu) {
        return;
    }
    if let Some(event) = event {
        let thread_name = match (content, script.inherited_names.get(&tid)) {
            (Some(SideBand::Comm(comm)), _) => comm.name.into(),
            (Some(SideBand::Fork { .. }), Some(name)) if trailer.time == 0 => name.clone(),
            _ => script.machine.processes.at(pid, tid, trailer.time).name,
        };
        script.write_start(&script.columns[event], &thread_name, &identity, record.header, out);
    }
    out.add("PERF_RECORD_").add(name);
    write_content(record, content, out);
    out.push(b'\n');
}

/// What follows a record's name. One with no `content` must be a context switch.
pub(super) fn write_content(record: Record, content: Option<SideBand>, out: &mut Vec<u8>) {
    match content {
        Some(SideBand::Mmap(mmap)) => write_mapping(&mmap, out),
        Some(SideBand::Comm(comm)) => {
            out.add(if comm.exec { " exec: " } else { ": " }).name(comm.name);
            out.add(":").number(comm.pid).add("/").number(comm.tid);
        }
        Some(SideBand::Fork { task, .. } | SideBand::Exit(task)) => {
            out.add("(").number(task.pid).add(":").number(task.tid).add("):(");
            out.number(task.parent_pid).add(":").number(task.parent_tid).add(")");
        }
        Some(SideBand::Lost { count, .. } | SideBand::LostSamples { count }) => {
            out.add(" lost ").add(&*Digits::decimal(count));
        }
        Some(_) => {}
        None => write_switch(record, out),
    }
}

fn write_mapping(mmap: &Mmap, out: &mut Vec<u8>) {
    out.add(" ").number(mmap.pid).add("/").number(mmap.tid).add(": ");
    for (before, value) in [("[", mmap.start), ("(", mmap.length), (") @ ", mmap.file_offset)] {
        out.add(before).add(if value == 0 { "" } else { "0x" }).add(&*Digits::hex(value));
    }
    match mmap.file {
        FileId::None => {}
        FileId::BuildId(id) => _ = out.add(format!(" <{id}>")),
        FileId::Inode { major, minor, inode, generation } => {
            out.add(format!(" {major:02x}:{minor:02x} {inode} {generation}"));
        }
    }
    out.add("]: ");
    if mmap.file == FileId::None {
        out.push(if mmap.executable { b'x' } else { b'r' });
    } else {
        let rights = [(libc::PROT_READ, b'r'), (libc::PROT_WRITE, b'w'), (libc::PROT_EXEC, b'x')];
        out.add(
            rights
                .map(|(bit, letter)| if mmap.protection & bit as u32 != 0 { letter } else { b'-' }),
        );
        out.push(if mmap.flags & libc::MAP_SHARED as u32 != 0 { b's' } else { b'p' });
    }
    out.add(" ").name(mmap.path);
}

fn write_switch(record: Record, out: &mut Vec<u8>) {
    let (direction, other) = match record.header.misc & PREEMPTED {
        PREEMPTED => ("OUT preempt", "next"),
        misc::SWITCH_OUT => ("OUT", "next"),
        _ => ("IN", "prev"),
    };
    out.add(" ").left(11, direction.as_bytes());
    if record.header.record_type == record_type::SWITCH_CPU_WIDE
        && let Ok(ids) = Cursor::new(record.body()).read::<[i32; 2]>()
    {
        let [pid, tid] = ids.map(|id| Digits::signed(id.into()));
        out.add("  ").add(other).add(" pid/tid: ").right(5, &pid).add("/").left(5, &tid);
    }
}
