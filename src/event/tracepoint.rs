//! What tracepoints need besides an attribute: filters, and their formats in a recording.

use std::collections::BTreeSet;
use std::ffi::CString;
use std::fs;
use std::io::Read;

use prec_kernel_abi::attr::event_type::TRACEPOINT;

use super::tracefs::{Tracefs, Tracepoint};
use super::{Event, Group};
use crate::error::{Error, ErrorKind, Result};

/// Applies a `--filter` to the events of the `-e` before it. Several filters must all hold.
pub(crate) fn set_filter(groups: &mut [Group], filter: &str) -> Result<()> {
    let misplaced = |cause: String| {
        Error::usage(cause).remedy("put --filter right after an -e that has only tracepoints")
    };
    if groups.is_empty() {
        return Err(misplaced("--filter has no event to apply to".to_owned()));
    }
    for event in groups.iter_mut().flat_map(|group| &mut group.events) {
        if event.attr.event_type != TRACEPOINT {
            return Err(misplaced(format!(
                "{} is not a tracepoint, so it takes no filter",
                event.name
            )));
        }
        let whole = match &event.filter {
            Some(earlier) => format!("({}) && ({filter})", earlier.to_string_lossy()),
            None => filter.to_owned(),
        };
        let whole = CString::new(whole).ok().filter(|_| !filter.trim().is_empty());
        event.filter = Some(whole.ok_or_else(|| {
            Error::usage("the filter is empty, or holds a NUL byte")
                .remedy("write one such as 'fd == 1'")
        })?);
    }
    Ok(())
}

/// The body of the `TRACING_DATA` feature, from which readers learn the tracepoints' fields.
pub(crate) fn tracing_data(groups: &[Group]) -> Result<Option<Vec<u8>>> {
    let events = groups.iter().flat_map(|group| &group.events);
    let events: Vec<_> = events.filter(|event| event.attr.event_type == TRACEPOINT).collect();
    if events.is_empty() {
        return Ok(None);
    }
    let tracefs = Tracefs::open()?;
    let points = events.iter().map(|event| identify(&tracefs, event));
    encode(&tracefs, points.collect::<Result<_>>()?).map(Some)
}

fn identify(tracefs: &Tracefs, event: &Event) -> Result<Tracepoint> {
    let id = event.attr.config;
    let search =
        |(system, name)| tracefs.find(system, name).into_iter().find(|point| point.id == id);
    // Only an event that was renamed, or given by number, needs the long search.
    event.name.split_once(':').and_then(search).or_else(|| search(("*", "*"))).ok_or_else(|| {
        Error::new(ErrorKind::NotFound, format!("no tracepoint has the id {id}"))
            .remedy("choose one from `prec list tracepoint`")
    })
}

fn encode(tracefs: &Tracefs, points: BTreeSet<Tracepoint>) -> Result<Vec<u8>> {
    let push_file = |out: &mut Vec<u8>, name: &str| {
        let path = tracefs.root.join("events").join(name);
        // The kernel answers only the first read of `header_page`, so that one must have room.
        let mut text = Vec::with_capacity(8 << 10);
        let read = fs::File::open(&path).and_then(|mut file| file.read_to_end(&mut text));
        read.map_err(|error| Error::file("read", &path, error))?;
        out.extend((text.len() as u64).to_le_bytes());
        out.extend(text);
        Ok::<_, Error>(())
    };
    let push_formats = |out: &mut Vec<u8>, points: &[Tracepoint]| {
        out.extend((points.len() as u32).to_le_bytes());
        points.iter().try_for_each(|point| {
            push_file(out, &format!("{}/{}/format", point.system, point.name))
        })
    };
    // The magic, the version, little-endian, and the size of a long.
    let mut out = b"\x17\x08\x44tracing0.6\0\0\x08".to_vec();
    out.extend((rustix::param::page_size() as u32).to_le_bytes());
    for header in ["header_page", "header_event"] {
        out.extend(header.bytes().chain([0]));
        push_file(&mut out, header)?;
    }
    let (ftrace, others): (Vec<_>, Vec<_>) =
        points.into_iter().partition(|point| point.system == "ftrace");
    push_formats(&mut out, &ftrace)?;
    let systems: Vec<_> = others.chunk_by(|a, b| a.system == b.system).collect();
    out.extend((systems.len() as u32).to_le_bytes());
    for points in systems {
        out.extend(points[0].system.bytes().chain([0]));
        push_formats(&mut out, points)?;
    }
    // No kernel symbols: readers have their own source.
    out.extend(0u32.to_le_bytes());
    // Some fields point to constant strings, which this file spells out.
    let strings = fs::read(tracefs.root.join("printk_formats")).unwrap_or_default();
    out.extend((strings.len() as u32).to_le_bytes());
    out.extend(strings);
    // No saved command names: the recording has its own.
    out.extend(0u64.to_le_bytes());
    Ok(out)
}
