use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::table::{Header, Table, Unusable};

const TEXT: u64 = 0x1000;

/// A table, and its function data. `outer` has 32 bytes, and `inner` is inlined from 8 to 16.
fn image(is_1_18: bool) -> (Vec<u8>, Vec<u8>) {
    let fields = |all: &[u32]| all.iter().flat_map(|it| it.to_le_bytes()).collect::<Vec<_>>();
    let values = [
        &[0][..],
        &[2, 4, 48, 28, 0],         // Frame sizes: 0, then 24.
        &[2, 32, 0],                // Files.
        &[22, 8, 20, 8, 17, 16, 0], // Lines: 10, 20, 11.
        &[0, 8, 2, 8, 1, 16, 0],    // Inlined calls: none, the first, none.
    ];
    let start_line: &[u32] = if is_1_18 { &[] } else { &[9] };
    let record = [&[0, 0, 0, 0, 1, 6, 9, 3, 0], start_line, &[4 << 24, 0, 0, 16, !0, !0, !0, 0]];
    let functions = [fields(&[0, 12, 32]), fields(&record.concat())].concat();
    let parts =
        [b"outer\0inner\0".to_vec(), fields(&[0]), b"a.go\0".to_vec(), values.concat(), functions];
    let mut bytes = vec![if is_1_18 { 0xf0 } else { 0xf1 }, 0xff, 0xff, 0xff, 0, 0, 1, 8];
    let starts = parts.iter().scan(72, |at, it| Some(std::mem::replace(at, *at + it.len() as u64)));
    bytes.extend([1, 1, TEXT].into_iter().chain(starts).flat_map(u64::to_le_bytes));
    bytes.extend(parts.concat());
    (bytes, fields(if is_1_18 { &[0xffff, 0, 10, 6, 4] } else { &[0, 6, 4, 19] }))
}

/// All that a table says of an address.
fn read(bytes: &[u8], function_data: &[u8], address: u64) -> Option<String> {
    let table = Table { header: Header::parse(bytes).ok()?, bytes, function_data };
    assert!(table.functions().count() <= bytes.len() / 8);
    let function = table.function_at(address)?;
    let flags = [function.is_outermost(), function.switches_stacks(), function.has_frame()];
    let (size, calls) = (function.frame_size(address).map(|it| it.0), function.calls(address)?);
    let places = calls.iter().map(|call| {
        let name = call.inlined.or(function.name())?.escape_ascii();
        Some(format!("{name} {}:{}", call.file?.escape_ascii(), call.line?))
    });
    Some(format!("{} {size:?} {flags:?}", places.collect::<Option<Vec<_>>>()?.join(" in ")))
}

#[test]
fn both_formats_are_read_and_older_ones_are_known() {
    for (mut bytes, data) in [image(true), image(false)] {
        let at = |offset| read(&bytes, &data, TEXT + offset);
        assert_eq!(at(0).unwrap(), "outer a.go:10 Some(0) [false, false, true]");
        assert_eq!(at(9).unwrap(), "inner a.go:20 in outer a.go:10 Some(24) [false, false, true]");
        assert_eq!(at(32), None);
        bytes[0] = 0xfa;
        assert_eq!(Header::parse(&bytes).err(), Some(Unusable::Old));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn damage_is_survived(
        is_1_18: bool,
        damage in prop::collection::vec((any::<usize>(), prop_oneof![any::<u8>(), Just(0xff), 0..8u8]), 0..6),
        lost in prop_oneof![4 => Just(0), 1 => 0..160usize],
        offset in 0..32u64,
    ) {
        let (bytes, data) = image(is_1_18);
        let mut all = [&data[..], &bytes].concat();
        let size = all.len();
        damage.iter().for_each(|&(place, byte)| all[place % size] = byte);
        let (data, bytes) = all[..size - lost].split_at(data.len());
        prop_assert!(read(bytes, data, TEXT + offset).is_some() || lost > 0 || !damage.is_empty());
    }
}
