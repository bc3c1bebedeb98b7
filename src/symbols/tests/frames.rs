use rayon::prelude::*;

use super::*;

/// The frames at each byte of a function, asked for from many threads.
fn frames_in(shop: &Workshop, original: &str, file: &str, function: &str) -> Vec<Vec<Frame>> {
    let addresses = shop.extent(original, function);
    let start = shop.offset(original, addresses.start);
    let (table, symbolizer) = shop.load(file);
    let frames = (start..start + addresses.count() as u64)
        .into_par_iter()
        .map(|offset| table.frames(offset, 0))
        .collect();
    assert_eq!(warnings(&symbolizer), "");
    frames
}

#[test]
fn inlined_rust_has_the_frames_that_llvm_finds() {
    let shop = Workshop::new();
    for flags in ["", "-Csymbol-mangling-version=v0", "-Clto"] {
        shop.sh(&format!("rustc -O -g {flags} $W/inlined.rs"));
        let all = frames_in(&shop, "inlined", "inlined", "Work>::work");
        let addresses: Vec<_> =
            shop.extent("inlined", "Work>::work").map(|address| format!("{address:#x}")).collect();
        let expected = shop
            .sh(&format!("llvm-symbolizer --functions=none -e inlined {}", addresses.join(" ")));
        for (frames, expected) in all.iter().zip(expected.split("\n\n")) {
            let places = frames.iter().map(|frame| {
                format!("{}:{}", frame.file.as_ref().unwrap(), frame.line.unwrap_or(0))
            });
            let expected = expected.lines().map(|line| line.rsplit_once(':').unwrap().0);
            assert_eq!(places.collect::<Vec<_>>(), expected.collect::<Vec<_>>());
            assert_eq!(
                frames.last().unwrap().name.as_deref(),
                Some("<inlined::Rounds as inlined::Work>::work")
            );
        }
        let is_in_layers = |frames: &Vec<Frame>| {
            let names: Vec<_> = frames.iter().filter_map(|frame| frame.name.as_deref()).collect();
            names.len() > 5
                && names
                    .windows(2)
                    .any(|pair| pair == ["inlined::layers::innermost", "inlined::layers::middle"])
        };
        assert!(all.iter().any(is_in_layers), "{all:#?}");
    }
}

#[test]
fn every_packaging_of_dwarf_gives_the_same_frames() {
    let shop = Workshop::new();
    let build = "cc -O2 -g -DNAME=hot $W/named.c -o app";
    shop.sh(&format!("{build}; cp app original"));
    let expected = frames_in(&shop, "original", "original", "hot");
    let is_inlined = |frames: &Vec<Frame>| {
        frames.iter().map(|frame| frame.name.as_deref().unwrap()).eq(["mix", "hot"])
    };
    assert!(expected.iter().any(is_inlined));
    let split =
        "objcopy --only-keep-debug app app.debug; objcopy -S --add-gnu-debuglink=app.debug app";
    let packagings = [
        format!("{build} -gdwarf-4"),
        format!("{build} -gz=zlib"),
        format!("{build}; objcopy -R .debug_aranges app"),
        format!("{build}; objcopy --compress-debug-sections=zlib-gnu app"),
        format!("{build}; objcopy --compress-debug-sections=zstd app"),
        format!("{build} -gsplit-dwarf"),
        format!("{build} -gsplit-dwarf -gdwarf-4"),
        format!("{build} -gsplit-dwarf -gdwarf-4; dwp -e app; rm *.dwo"),
        format!("{build}; {split}"),
        format!("{build}; cp app twin; dwz -m common.debug app twin; {split}"),
    ];
    for packaging in packagings {
        shop.sh(&format!("rm -f app* common.debug; {packaging}"));
        assert_eq!(frames_in(&shop, "original", "app", "hot"), expected, "{packaging}");
    }
}

#[test]
fn a_missing_dwo_file_leaves_names_and_lines_and_is_reported() {
    let shop = Workshop::new();
    shop.sh("cc -O2 -g -gsplit-dwarf -DNAME=hot $W/named.c -o app; rm *.dwo");
    let (table, symbolizer) = shop.load("app");
    let frames = table.frames(shop.offset("app", shop.extent("app", "hot").start), 0);
    assert_eq!(
        (frames.len(), frames[0].name.as_deref(), frames[0].line.is_some()),
        (1, Some("hot"), true)
    );
    assert!(warnings(&symbolizer).contains("app lacks .dwo files"));
}

#[test]
fn functions_that_the_linker_dropped_give_no_frames() {
    let shop = Workshop::new();
    let named = "cc -O2 -ffunction-sections -DNAME=hot -c $W/named.c";
    shop.sh(&format!("{named} -o plain.o; {named} -g; cc named.o -o reference"));
    let expected = frames_in(&shop, "reference", "reference", "hot");
    let nothing = vec![Vec::new(); expected.len()];
    for dwarf in ["-gdwarf-4", "-gdwarf-5", "-gdwarf-5 -gsplit-dwarf"] {
        shop.sh(&format!(
            "{named} {dwarf}; {named} {dwarf} -include $W/dropped.c -o both.o
            cc -O2 {dwarf} -c $W/dropped.c -o whole.o; cc -O2 {dwarf} -ffunction-sections -c $W/dropped.c"
        ));
        for linker in ["bfd", "gold", "lld", "mold"] {
            for (objects, expected) in [
                ("dropped.o plain.o", &nothing),
                ("whole.o plain.o", &nothing),
                ("dropped.o named.o", &expected),
                ("both.o", &expected),
            ] {
                // Clang writes no table of each unit's addresses.
                shop.sh(&format!(
                    "cc -pie -fuse-ld={linker} -Wl,--gc-sections {objects} -o app
                    objcopy -R .debug_aranges app unindexed"
                ));
                for file in ["app", "unindexed"] {
                    let found = frames_in(&shop, "app", file, "hot");
                    assert_eq!(found[0], expected[0], "{dwarf} {linker} {objects} {file}");
                    assert!(found == *expected, "{dwarf} {linker} {objects} {file}");
                }
            }
        }
    }
}
