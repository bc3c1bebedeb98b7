use std::io::{self, Read};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use zerocopy::IntoBytes;

use super::code::Code;
use super::dump::DumpReader;
use super::index::CodeIndex;
use super::map;

fn header(padding: u32) -> Vec<u8> {
    [0x4a69_5444, 1, 40, 62, padding, 1, 0, 0, 0, 0].as_bytes().to_vec()
}

fn record(kind: u32, words: &[u64], rest: &[u8]) -> Vec<u8> {
    let size = 16 + size_of_val(words) + rest.len();
    [[kind, size as u32, 7, 0].as_bytes(), words.as_bytes(), rest].concat()
}

/// A function of 100 bytes at 1000, with line 11 at `first` and line 22 ten bytes later.
fn with_lines(padding: u32, first: u64, file: &[u8]) -> Vec<u8> {
    let line = |address: u64, number: u64| [[address, number].as_bytes(), file, b"\0"].concat();
    let lines = record(2, &[1000, 2], &[line(first, 11), line(first + 10, 22)].concat());
    let tables = record(4, &[6, 2, 0], b"tablix");
    [header(padding), lines, tables, record(0, &[0, 1000, 1000, 100, 1], b"f\0")].concat()
}

fn read_in_steps<'a>(steps: impl IntoIterator<Item = &'a [u8]>) -> io::Result<Vec<Code>> {
    let (mut reader, mut all) = (DumpReader::default(), Vec::new());
    steps.into_iter().try_for_each(|step| reader.read(step, |code| all.push(code)))?;
    Ok(all)
}

#[test]
fn lines_are_shifted_for_v8_and_dropped_if_they_make_no_sense() {
    let lines = |dump: Vec<u8>| {
        let code = read_in_steps(dump.chunks(3)).unwrap().remove(0);
        assert_eq!(code.eh_frame(), Some(&b"tabl"[..]));
        [1009, 1010].map(|address| code.line_at(address).map(|line| line.number))
    };
    assert_eq!(lines(with_lines(0, 1000, b"a.js")), [Some(11), Some(22)]);
    assert_eq!(lines(with_lines(0xdead_beef, 1064, b"a.js")), [Some(11), Some(22)]);
    for (first, file) in [(1095, &b"a.js"[..]), (999, b"a.js"), (1000, b"a\0b"), (1000, b"\x01")] {
        assert_eq!(lines(with_lines(0, first, file)), [None; 2]);
    }
}

#[test]
fn endless_input_is_refused_at_its_limit() {
    let mut zeros = io::repeat(0).take(1 << 30);
    assert!(map::parse(&mut zeros).unwrap_err().to_string().contains("limit of 1 MiB"));
    assert!(zeros.limit() > (1 << 30) - (2 << 20));
    let huge = [header(0), [0, u32::MAX, 0, 0].as_bytes().to_vec()].concat();
    assert!(read_in_steps([&huge[..]]).unwrap_err().to_string().contains("limit of 256 MiB"));
}

#[test]
fn a_map_reads_the_same_however_it_was_saved() {
    let clean = "7f00 40 a  ü\n7f40 8 b\n";
    let utf16 = "\u{feff}".encode_utf16().chain(clean.encode_utf16()).flat_map(u16::to_le_bytes);
    let typed = [
        "7f00 40 a  ü\r\n7f40 8 b\r\n",
        "7f00 40 a  ü\r7f40 8 b",
        "\u{feff}7f00 40 a  ü \n\n7f40 8 b\n\n",
        "start size name\n0X7F00 0X40 a  ü\n0x00007f40 0x8 b\n",
        "  7f00   40      a  ü\n7f40\t8\tb\t\n",
    ];
    for bytes in typed.map(Vec::from).into_iter().chain([utf16.collect()]) {
        assert_eq!(map::print(&map::parse(&bytes[..]).unwrap()), clean, "{bytes:?}");
    }
    assert!(map::parse(&b"7f00,40,a\n"[..]).unwrap_err().to_string().contains("START SIZE NAME"));
    assert!(map::parse(&b"\n"[..]).unwrap().is_empty());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::with_cases(128) })]

    #[test]
    fn the_index_agrees_with_a_search_of_everything(
        mut all in prop::collection::vec((0..6u64, 0..40u64, 0..15u64), 1..40),
    ) {
        all.sort_by_key(|&(time, ..)| time);
        let mut index = CodeIndex::default();
        for &(time, start, size) in &all {
            index.add(Code { start, size, time, ..Code::default() });
        }
        prop_assert!(index.parts() <= 5 * all.len());
        for (time, address) in (0..7).flat_map(|time| (0..56).map(move |it| (time, it))) {
            let holds = |&(_, start, size): &(u64, u64, u64)| (start..start + size).contains(&address);
            let expected = all.iter().rposition(|it| holds(it) && it.0 <= time);
            prop_assert_eq!(index.find(address, time), expected.or(all.iter().position(holds)));
        }
    }

    #[test]
    fn a_map_keeps_its_lines_among_any_others(
        lines in prop::collection::vec((any::<u64>(), 1..u64::MAX, "[!-~]([ -~é]{0,300}[!-~])?"), 1..60),
        noise in prop::collection::vec(any::<u8>(), 0..40),
    ) {
        let lines: Vec<_> = lines.iter().map(|(start, size, name)| format!("{start:x} {size:x} {name}\n")).collect();
        let noise = [b"#", &noise[..], b"\n"].concat();
        let noisy: Vec<_> = lines.iter().flat_map(|line| [line.as_bytes(), &noise].concat()).collect();
        prop_assert_eq!(map::print(&map::parse(&noisy[..]).unwrap()), lines.concat());
    }

    #[test]
    fn a_damaged_jitdump_reads_the_same_in_any_steps(
        damage in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 0..4),
        step in 1..50usize,
    ) {
        let mut dump = [with_lines(0, 1000, b"a.js"), record(1, &[0, 0, 1000, 2000, 100, 1], b"")].concat();
        damage.iter().for_each(|(place, byte)| *place.get_mut(&mut dump) = *byte);
        let (whole, in_steps) = (read_in_steps([&dump[..]]), read_in_steps(dump.chunks(step)));
        prop_assert!(!damage.is_empty() || whole.as_ref().unwrap().len() == 2);
        prop_assert_eq!(format!("{whole:?}"), format!("{in_steps:?}"));
    }
}
