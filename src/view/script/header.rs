//! `--header`: a recording's features, as comment lines.

use std::time::{Duration, SystemTime};

use prec_kernel_abi::feature::{Compression, EventDesc, bit, read_list, read_string};
use prec_kernel_abi::{Cursor, Truncated};

use super::text::Text;
use crate::data::read::{ClockReference, EventGroup, Layout, Recording};
use crate::escape::printable;
use crate::sys::clock::local_digits;
use crate::view::evlist::attribute_text;

/// perf's names for the features, from number 1 on.
const FEATURES: &str = "TRACING_DATA BUILD_ID HOSTNAME OSRELEASE VERSION ARCH NRCPUS CPUDESC CPUID \
    TOTAL_MEM CMDLINE EVENT_DESC CPU_TOPOLOGY NUMA_TOPOLOGY BRANCH_STACK PMU_MAPPINGS GROUP_DESC \
    AUXTRACE STAT CACHE SAMPLE_TIME MEM_TOPOLOGY CLOCKID DIR_FORMAT BPF_PROG_INFO BPF_BTF \
    COMPRESSED CPU_PMU_CAPS CLOCK_DATA HYBRID_TOPOLOGY PMU_CAPS";
const RULE: &str = "========";

pub(crate) fn text(recording: &Recording) -> Vec<u8> {
    let modified = recording.files()[0].path.metadata().and_then(|it| it.modified());
    let data = recording.data_section().unwrap_or_default();
    let mut lines = vec![
        RULE.to_owned(),
        format!("captured on    : {}", calendar_time(modified.unwrap_or(SystemTime::now()))),
        "header version : 1".to_owned(),
        format!("data offset    : {}", data.start),
        format!("data size      : {}", data.len()),
        format!("feat offset    : {}", data.end),
    ];
    let (mut described, mut missing) = (Vec::new(), "missing features: ".to_owned());
    for (number, name) in (1..).zip(FEATURES.split(' ')) {
        match recording.features().raw(number) {
            Some(body) => described.extend(
                describe(recording, number, name, &mut Cursor::new(body))
                    .unwrap_or_else(|_| vec![format!("{name} is damaged")]),
            ),
            None => missing.extend([name, " "]),
        }
    }
    let end = [RULE.to_owned(), String::new()];
    if recording.layout() == Layout::Pipe {
        lines.extend(end.into_iter().chain(described));
    } else {
        lines.extend(described.into_iter().chain([missing]).chain(end));
    }
    let mut text = Vec::new();
    for line in lines {
        text.add(if line.is_empty() { "#" } else { "# " }).name(line).add("\n");
    }
    text
}

fn describe(
    recording: &Recording,
    number: u8,
    name: &str,
    body: &mut Cursor,
) -> Result<Vec<String>, Truncated> {
    let line = match number {
        bit::HOSTNAME => format!("hostname : {}", string(body)?),
        bit::OSRELEASE => format!("os release : {}", string(body)?),
        bit::VERSION => format!("perf version : {}", string(body)?),
        bit::ARCH => format!("arch : {}", string(body)?),
        bit::NRCPUS => {
            let [available, online]: [u32; 2] = body.read()?;
            return Ok(vec![
                format!("nrcpus online : {online}"),
                format!("nrcpus avail : {available}"),
            ]);
        }
        bit::CPUDESC => format!("cpudesc : {}", string(body)?),
        bit::CPUID => format!("cpuid : {}", string(body)?),
        bit::TOTAL_MEM => format!("total memory : {} kB", body.read::<u64>()?),
        bit::CMDLINE => {
            let words = read_list(body, |body| Ok(string(body)?.replace('\'', "\\'") + " "))?;
            format!("cmdline : {}", words.concat())
        }
        bit::EVENT_DESC => {
            return Ok(EventDesc::decode_all(body.rest())?.iter().map(event).collect());
        }
        bit::CPU_TOPOLOGY
        | bit::NUMA_TOPOLOGY
        | bit::CACHE
        | bit::MEM_TOPOLOGY
        | bit::HYBRID_TOPOLOGY => format!("{name} info available, use -I to display"),
        bit::BRANCH_STACK => "contains samples with branch stack".to_owned(),
        bit::PMU_MAPPINGS => {
            let pmu = |body: &mut Cursor| {
                let number: u32 = body.read()?;
                Ok(format!("{} = {number}", string(body)?))
            };
            format!("pmu mappings: {}", listed(&read_list(body, pmu)?))
        }
        bit::GROUP_DESC => return Ok(groups(recording)),
        bit::AUXTRACE => "contains AUX area data (e.g. instruction trace)".to_owned(),
        bit::STAT => "contains stat data".to_owned(),
        bit::SAMPLE_TIME => {
            let [first, last]: [u64; 2] = body.read()?;
            let milliseconds = last.wrapping_sub(first) as f64 / 1e6;
            return Ok(vec![
                format!("time of first sample : {}", seconds(first, false)),
                format!("time of last sample : {}", seconds(last, false)),
                format!("sample duration : {milliseconds:10.3} ms"),
            ]);
        }
        bit::CLOCKID => {
            format!("clockid frequency: {} MHz", body.read::<u64>()?.wrapping_mul(1000))
        }
        bit::DIR_FORMAT => format!("directory data version : {}", body.read::<u64>()?),
        bit::BPF_BTF => {
            return read_list(body, |body| {
                let [id, size]: [u32; 2] = body.read()?;
                body.bytes(size.into()).map(|_| format!("btf info of id {id}"))
            });
        }
        bit::COMPRESSED => {
            let Compression { method, level, ratio, .. } = body.read()?;
            let method = if method == Compression::ZSTD { "Zstd" } else { "Unknown" };
            format!("compressed : {method}, level = {level}, ratio = {ratio}")
        }
        bit::CPU_PMU_CAPS => format!("cpu pmu capabilities: {}", capabilities(body)?),
        bit::CLOCK_DATA => return reference_time(body),
        bit::PMU_CAPS => {
            return read_list(body, |body| {
                let list = capabilities(body)?;
                Ok(format!("{} pmu capabilities: {list}", string(body)?))
            });
        }
        _ => return Ok(Vec::new()),
    };
    Ok(vec![line])
}

fn event(event: &EventDesc) -> String {
    let ids: Vec<_> = event.ids.iter().map(u64::to_string).collect();
    let ids =
        if ids.is_empty() { String::new() } else { format!(", id = {{ {} }}", ids.join(", ")) };
    let attributes = attribute_text(&event.attr).replace(": ", " = ");
    format!("event : name = {}, {ids}, {attributes}", event.name)
}

fn groups(recording: &Recording) -> Vec<String> {
    let line = |EventGroup { name, leader, size }: EventGroup| {
        let members = recording.events().iter().skip(leader as usize).take(size as usize);
        let members: Vec<_> = members.map(|event| event.name.as_str()).collect();
        let name = printable(name).replace("{anon_group}", "");
        (size > 1).then(|| format!("group: {name}{{{}}}", members.join(",")))
    };
    recording.features().groups().into_iter().filter_map(line).collect()
}

fn capabilities(body: &mut Cursor) -> Result<String, Truncated> {
    Ok(listed(&read_list(body, |body| Ok(format!("{}={}", string(body)?, string(body)?)))?))
}

fn reference_time(body: &mut Cursor) -> Result<Vec<String>, Truncated> {
    let ClockReference { clock, wall, own } = ClockReference::read(body)?;
    let name = match clock {
        libc::CLOCK_REALTIME => "realtime",
        libc::CLOCK_MONOTONIC => "monotonic",
        libc::CLOCK_MONOTONIC_RAW => "monotonic_raw",
        libc::CLOCK_BOOTTIME => "boottime",
        libc::CLOCK_TAI => "tai",
        _ => "(not found)",
    };
    let since_epoch = Duration::from_nanos(wall);
    let ([year, month, day], time) = local_time(SystemTime::UNIX_EPOCH + since_epoch);
    let date = format!("{year}-{month:02}-{day:02} {time}.{:06}", since_epoch.subsec_micros());
    let (wall, own) = (seconds(wall, false), seconds(own, true));
    Ok(vec![
        format!("clockid: {name} ({clock})"),
        format!("reference time: {date} = {wall} (TOD) = {own} ({name})"),
    ])
}

/// As C's `ctime` writes it.
fn calendar_time(time: SystemTime) -> String {
    let ([year, month, day], time) = local_time(time);
    // Zeller's congruence, whose years start in March and whose weeks start on Saturday.
    let (y, m) = if month < 3 { (year.saturating_sub(1), month + 12) } else { (year, month) };
    let weekday = (day + 13 * (m + 1) / 5 + y + y / 4 - y / 100 + y / 400) % 7;
    let weekday = &"SatSunMonTueWedThuFri"[3 * weekday..][..3];
    let month = &"DecJanFebMarAprMayJunJulAugSepOctNov"[3 * (month % 12)..][..3];
    format!("{weekday} {month} {day:2} {time} {year}")
}

/// The year, month and day, and `HH:MM:SS`.
fn local_time(time: SystemTime) -> ([usize; 3], String) {
    let digits = local_digits(time);
    let (year, rest) = digits.split_at(digits.len() - 12);
    let [month, day, hour, minute, second] = [0, 2, 4, 6, 8].map(|start| &rest[start..start + 2]);
    ([year, month, day].map(|it| it.parse().unwrap_or(0)), format!("{hour}:{minute}:{second}"))
}

fn seconds(time: u64, with_nanoseconds: bool) -> String {
    String::from_utf8_lossy(Vec::new().seconds(0, time, with_nanoseconds)).into_owned()
}

fn listed(items: &[String]) -> String {
    if items.is_empty() { "not available".to_owned() } else { items.join(", ") }
}

fn string(body: &mut Cursor) -> Result<String, Truncated> {
    Ok(printable(read_string(body)?).into_owned())
}
