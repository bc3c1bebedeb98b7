use rayon::prelude::*;

use super::*;

/// The frames at each byte of a function, asked for from many threads.
fn frames_in(shop: &Workshop, original: &str, file: &str, function: &str) -> Vec<Vec<Frame>> {
    let addresses = shop.extent(original, function);
    let start = shop.offset(original, addresses.start);
    let (table, symbolizer) = shop.load(file);
    let offsets = Vec::from_iter(start..start + addresses.count() as u64);
    let frames: Vec<_> = offsets.par_iter().map(|&offset| table.frames(offset, 0)).collect();
    assert_sweep_agrees(&table, &offsets, &frames);
    assert_eq!(warnings(&symbolizer), "");
    frames
}

/// Gives the number of positions that the sweep answers for.
#[track_caller]
fn assert_sweep_agrees(table: &Table, offsets: &[u64], expected: &[Vec<Frame>]) -> usize {
    let answers = [true, false].map(|with_lines| {
        let pairs = table.sweep(offsets, with_lines).into_iter().zip(expected).zip(offsets);
        let check = |((swept, expected), offset): ((Option<SharedFrames>, &Vec<Frame>), _)| {
            let own = |Frame { name, file, line }: Frame<Arc<str>>| {
                let [name, file] = [name, file].map(|text| text.as_deref().map(str::to_owned));
                Frame { name, file, line }
            };
            let mut expected = expected.clone();
            expected.last_mut().into_iter().for_each(|outer| outer.name = None);
            for frame in expected.iter_mut().filter(|_| !with_lines) {
                (frame.file, frame.line) = (None, None);
            }
            // A frame with no name and no place says nothing.
            let [swept, expected] = [swept?.into_iter().map(own).collect(), expected]
                .map(|it: Vec<_>| if it == [Frame::default()] { Vec::new() } else { it });
            assert_eq!(swept, expected, "{offset:#x}");
            Some(())
        };
        pairs.filter_map(check).count()
    });
    answers[0].min(answers[1])
}

/// In all the code of a file, at every `step`th byte of a function.
#[track_caller]
fn assert_nearly_all_is_swept(shop: &Workshop, file: &str, step: usize) {
    let text = crate::binary::elf::Elf::open(&shop.path(file)).unwrap().addresses_of(".text");
    let (text, (table, _)) = (text.unwrap(), shop.load(file));
    let start = shop.offset(file, text.start);
    let offsets = (start..start + text.end - text.start).rev().step_by(step);
    // GCC leaves some cold parts without lines, and a single lookup takes those for dropped code.
    let is_known = |&at: &u64| table.function(at, 0).is_some() && !table.frames(at, 0).is_empty();
    let offsets: Vec<_> = offsets.filter(is_known).collect();
    let frames: Vec<_> = offsets.iter().map(|&offset| table.frames(offset, 0)).collect();
    assert!(frames.iter().any(|frames| frames.len() > 2), "{file}");
    let swept = assert_sweep_agrees(&table, &offsets, &frames);
    assert!(swept * 100 >= offsets.len() * 98, "{file}: {swept} of {}", offsets.len());
}

#[test]
fn a_sweep_of_rust_gives_what_single_lookups_give() {
    let shop = Workshop::new();
    shop.sh("rustc -O -g $W/inlined.rs");
    assert_nearly_all_is_swept(&shop, "inlined", 61);
}

#[test]
fn a_sweep_answers_for_code_that_no_function_describes() {
    let shop = Workshop::new();
    let source = r#"
        int first(int x) { return x * 7 + 3; }
        __asm__(".text\n.type bare, %function\nbare: nop; nop\n.size bare, .-bare");
        int main(int count) { return first(count); }"#;
    fs::write(shop.path("a.c"), source).unwrap();
    shop.sh("cc -g -fno-toplevel-reorder a.c -o a");
    let (table, _) = shop.load("a");
    let offset = shop.offset("a", shop.extent("a", "bare").start);
    assert_eq!(assert_sweep_agrees(&table, &[offset], &[table.frames(offset, 0)]), 1);
}

#[test]
#[ignore = "needs scripts/test"]
fn a_sweep_of_cpp_gives_what_single_lookups_give() {
    let shop = Workshop::new();
    // GCC describes a lambda's code inside its class, which is inside a function.
    let source = "
        #include <algorithm>
        #include <map>
        #include <vector>
        int main(int count, char **words) {
            auto sorted = [&]() __attribute__((noinline)) {
                std::vector<char *> all(words, words + count);
                std::sort(all.begin(), all.end());
                return all;
            };
            std::map<char, int> firsts;
            for (char *word : sorted()) firsts[*word]++;
            return firsts.size();
        }";
    fs::write(shop.path("a.cc"), source).unwrap();
    shop.sh("c++ -O2 -g a.cc -o plain; c++ -O2 -gdwarf-4 -flto a.cc -o lto
        objcopy -R .debug_aranges plain unindexed
        cp plain shared; cp plain twin; dwz -m common.debug shared twin");
    for file in ["plain", "lto", "unindexed", "shared"] {
        assert_nearly_all_is_swept(&shop, file, 3);
    }
}

#[test]
#[ignore = "needs scripts/test"]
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
#[ignore = "needs scripts/test"]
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
#[ignore = "needs scripts/test"]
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
