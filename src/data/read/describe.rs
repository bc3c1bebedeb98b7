//! Events and features that come as records, as in a pipe, and the names of events.

use std::path::Path;

use prec_kernel_abi::attr::Attr;
use prec_kernel_abi::feature::{EventDesc, bit};
use prec_kernel_abi::file::Preamble;
use prec_kernel_abi::record::{EVENT_UPDATE_NAME, Header, record_type};
use prec_kernel_abi::{Cursor, until_nul};
use rustc_hash::FxHashMap;
use zerocopy::IntoBytes;

use super::event_name;
use super::front::{Front, MAX_EVENTS, too_many_events, unnamed_event};
use super::messages::damaged;
use super::scan::{inline_tracing_data, step};
use super::source::DataFile;
use crate::error::Result;

/// Adds what the records at `offsets` say about events and features, and names every event.
pub(super) fn describe(front: &mut Front, file: &DataFile, offsets: &[usize]) -> Result<()> {
    let mut names = Vec::new();
    // prec repeats an attribute to add ids. One in the opening run is an event of its own.
    let mut opening_run_end = None;
    let mut first_with_attr = FxHashMap::default();
    for &offset in offsets {
        let Some((record, size)) = step(&file.bytes[offset..]) else { continue };
        let mut body = Cursor::new(record.body());
        match record.header.record_type {
            record_type::HEADER_ATTR => {
                let opening = opening_run_end.is_none_or(|end| end == offset);
                if opening {
                    opening_run_end = Some(offset + size);
                }
                let event = decode_event(&file.path, record.body())?;
                let first = *first_with_attr
                    .entry(event.attr.as_bytes().to_vec())
                    .or_insert(front.events.len());
                match front.events.get_mut(first) {
                    Some(known) if !opening || fills_a_record(known) => known.ids.extend(event.ids),
                    _ => front.events.push(event),
                }
                if front.events.len() > MAX_EVENTS {
                    return Err(too_many_events(&file.path));
                }
            }
            record_type::HEADER_TRACING_DATA => {
                let behind = &file.bytes[offset..][record.bytes().len()..size];
                let payload = inline_tracing_data(record).unwrap_or(behind);
                front.features.insert(bit::TRACING_DATA, payload);
            }
            record_type::PADDING => {
                front.features.insert(bit::ACCOUNTS, &record.body()[Preamble::MAGIC.len()..]);
            }
            record_type::HEADER_BUILD_ID => front.features.append(bit::BUILD_ID, record.bytes()),
            record_type::HEADER_FEATURE => {
                // An empty one marks the end of perf's features.
                if let Ok(Ok(number)) = body.read::<u64>().map(u8::try_from)
                    && (!body.rest().is_empty() || number <= bit::PMU_CAPS)
                {
                    front.features.insert(number, body.rest());
                }
            }
            _ => {
                if let Ok([EVENT_UPDATE_NAME, id]) = body.read::<[u64; 2]>() {
                    let name = until_nul(body.rest());
                    names.push((id, String::from_utf8_lossy(name).into_owned()));
                }
            }
        }
    }
    name_events(front, names);
    Ok(())
}

fn decode_event(path: &Path, body: &[u8]) -> Result<EventDesc> {
    let size = Attr::decode(body).size as usize;
    let size = if size == 0 { Attr::MIN_SIZE } else { size };
    match body.split_at_checked(size) {
        Some((attr, ids)) if size >= Attr::MIN_SIZE => Ok(unnamed_event(attr, ids)),
        _ => Err(damaged(path, format_args!("an attribute claims a size of {size} bytes"))),
    }
}

/// Whether an event has so many ids that the rest of them need another record.
fn fills_a_record(event: &EventDesc) -> bool {
    event.attr.size as usize + 8 * (event.ids.len() + 1) > Header::MAX_BODY
}

/// `updates` has ids and their names.
fn name_events(front: &mut Front, updates: Vec<(u64, String)>) {
    let body = front.features.raw(bit::EVENT_DESC).unwrap_or_default();
    let described = EventDesc::decode_all(body).unwrap_or_default();
    let in_step = described.len() == front.events.len();
    let listed =
        described.iter().filter_map(|event| Some((*event.ids.first()?, event.name.clone())));
    let by_id: FxHashMap<u64, String> = listed.chain(updates).collect();
    for (index, event) in front.events.iter_mut().enumerate() {
        let twin = described.get(index).filter(|_| in_step);
        if let Some(twin) = twin
            && event.ids.is_empty()
        {
            event.ids.clone_from(&twin.ids);
        }
        let name = event.ids.iter().find_map(|id| by_id.get(id));
        let name = name.or(twin.map(|twin| &twin.name));
        event.name = name
            .filter(|name| !name.is_empty())
            .cloned()
            .unwrap_or_else(|| event_name::of(&event.attr));
    }
}
