use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::*;

pub(super) fn runner() -> TestRunner {
    TestRunner::new(Config {
        cases: 300,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })
}

/// Copies of `original` with some words overwritten, most of them by extreme values.
fn damaged(original: Vec<u8>) -> impl Strategy<Value = Vec<u8>> {
    let value = prop_oneof![Just(0), Just(u64::MAX), Just(1 << 63), 0..64_u64, any::<u64>()];
    let edits = prop::collection::vec((0..original.len() / 8, value), 1..2 + original.len() / 400);
    edits.no_shrink().prop_map(move |edits| {
        let mut bytes = original.clone();
        for (word, value) in edits {
            bytes[8 * word..][..8].copy_from_slice(&value.to_le_bytes());
        }
        bytes
    })
}

#[test]
#[ignore = "needs scripts/test"]
fn damaged_files_give_answers_that_are_in_range_or_a_reason() {
    let shop = Workshop::new();
    shop.sh("cc -O2 -g -DNAME=hot -fuse-ld=lld $W/named.c -o app");
    let end = shop.offset("app", shop.extent("app", "hot").end) + 256;
    let check = |bytes| {
        fs::write(shop.path("damaged"), bytes).unwrap();
        let (table, symbolizer) = shop.load("damaged");
        for offset in (end - 1024..end).step_by(16) {
            prop_assert!(
                table
                    .function(offset, 0)
                    .is_none_or(|function| offset.wrapping_sub(function.start) < 1 << 32)
            );
            table.frames(offset, 0);
        }
        prop_assert!(table.unresolved().is_none() || warnings(&symbolizer).contains("not a whole"));
        Ok(())
    };
    runner().run(&damaged(fs::read(shop.path("app")).unwrap()), check).unwrap();
}

#[test]
fn a_damaged_or_cut_jitdump_gives_its_whole_records() {
    let shop = Workshop::new();
    shop.sh("cc -O2 $W/jit.c -o jit; ./jit dump; mv jit-*.dump whole");
    let whole = fs::read(shop.path("whole")).unwrap();
    let code = u64::from_le_bytes(whole[56..64].try_into().unwrap());
    let name_in = |bytes: &[u8]| {
        fs::write(shop.path("dump"), bytes).unwrap();
        let symbolizer = Symbolizer::new(Options::default(), Origin::default()).unwrap();
        let jitdump = Some(shop.path("dump").as_os_str().as_bytes().to_vec());
        let table = table(&symbolizer, Kind::Anonymous { pid: 0, jitdump }, b"", FileId::None);
        let name = name_at(&table, code).map(str::to_owned);
        assert!(table.frames(code, 0).iter().all(|frame| frame.name == name));
        name
    };
    let mut names: Vec<_> = (0..=whole.len()).map(|length| name_in(&whole[..length])).collect();
    names.dedup();
    assert_eq!(names, [None, Some("first".into()), Some("second".into())]);
    runner()
        .run(&damaged(whole), |bytes| {
            name_in(&bytes);
            Ok(())
        })
        .unwrap();
}

#[test]
fn what_is_not_a_program_is_refused_with_its_reason() {
    let shop = Workshop::new();
    shop.sh("mkfifo fifo; echo text > text; touch empty; mkdir directory; ln -s /dev/zero device");
    let cases = [
        ("fifo", "not a regular file"),
        ("device", "not a regular file"),
        ("directory", "not a regular file"),
        ("text", "ELF file"),
        ("empty", "ELF file"),
        ("gone\x1b[2J", "gone\\x1b[2J: not found"),
    ];
    for (name, reason) in cases {
        let (table, symbolizer) = shop.load(name);
        assert_eq!(name_at(&table, 0), None);
        assert!(warnings(&symbolizer).contains(reason), "{}", warnings(&symbolizer));
    }
}

#[test]
#[ignore = "needs scripts/test"]
fn damaged_segments_and_stubs_give_answers_that_are_in_range() {
    let shop = Workshop::new();
    shop.sh("cc -O2 -s -shared -fPIC -nostartfiles -fuse-ld=lld -DNAME=hot $W/named.c -o app
        llvm-objcopy --strip-sections app bare");
    for name in ["app", "bare"] {
        let original = fs::read(shop.path(name)).unwrap();
        let size = original.len() as u64;
        let check = |bytes| {
            fs::write(shop.path("damaged"), bytes).unwrap();
            let (table, _) = shop.load("damaged");
            for offset in (0..size).step_by(16) {
                let start = table.function(offset, 0).map_or(offset, |function| function.start);
                prop_assert!(offset.wrapping_sub(start) < 1 << 32);
            }
            let elf = crate::binary::elf::Elf::open(&shop.path("damaged")).ok();
            prop_assert!(
                elf.and_then(|it| it.section(".eh_frame")).is_none_or(|it| it.len() as u64 <= size)
            );
            Ok(())
        };
        runner().run(&damaged(original), check).unwrap();
    }
}
