//! What must hold in all five formats.

use serde_json::json;

use crate::consumers::{
    Firefox, browse, duckdb, folded, parquet_functions, pprof, pprof_functions,
};
use crate::stream::Stream;
use crate::support::Scratch;
use crate::{ALL_FORMATS, Functions, MS, functions};

#[test]
#[ignore = "needs scripts/test"]
fn own_and_total_weights_follow_periods() {
    let scratch = Scratch::new();
    let mut stream = Stream::new(&scratch, &["faults"], "one", 1);
    stream.samples(1000, "faults", 10, 1, "main walk walk often");
    stream.samples(3, "faults", 10, 1000, "main heavy").samples(2, "faults", 10, 1000, "main walk");
    stream.save("perf.data");
    scratch.sh(&format!("prec export {ALL_FORMATS}"));

    let expected = functions([
        ("main", 0, 6000),
        ("walk", 2000, 3000),
        ("often", 1000, 1000),
        ("heavy", 3000, 3000),
    ]);
    assert_eq!(
        scratch.sh("cat p.folded"),
        "main;heavy 3000\nmain;walk 2000\nmain;walk;walk;often 1000\n"
    );
    assert_eq!(pprof_functions(&scratch, "p.pb.gz"), expected);
    assert_eq!(pprof_functions(&scratch, "-sample_index=samples p.pb.gz")["walk"], [2, 1002]);
    assert_eq!(parquet_functions(&scratch, "p.parquet"), expected);
    assert_eq!(Firefox::load(&scratch, "p.json.gz").functions("t-0"), expected);
    assert_eq!(
        browse(&scratch, "p.svg", "return [widths(), tooltip(frame('walk')), picture().slice(2)]"),
        json!([
            [
                ["all", 1200],
                ["main", 1200],
                ["heavy", 600],
                ["walk", 600],
                ["walk", 200],
                ["often", 200]
            ],
            [
                "walk",
                "Total: 50.00% · 3,000 events · 1,002 samples",
                "Self: 33.33% · 2,000 events · 2 samples"
            ],
            [
                ["heavy (50.00%, 3 samples)", 588],
                ["walk (50.00%, 1,002 samples)", 588],
                ["walk (16.67%, 1,000 samples)", 196],
                ["often (16.67%, 1,000 samples)", 196],
            ],
        ])
    );
}

/// As recorded, as most formats have it, as a flame graph shows it, and folded.
const HOSTILE: [(&[u8], [&str; 3]); 7] = [
    (br#"a"b'c\d"#, [r#"a"b'c\d"#; 3]),
    (b"</script><script>top.broken++</script>", ["</script><script>top.broken++</script>"; 3]),
    (b"]]>&amp;", ["]]>&amp;", "]]>&amp;", "]]>&amp:"]),
    (b"one\ntwo", ["one\ntwo", r"one\x0atwo", r"one\x0atwo"]),
    (b"bad\xff\x01", ["bad\u{fffd}\x01", "bad\u{fffd}\\x01", "bad\u{fffd}\\x01"]),
    (b"no\xef\xbf\xbf", ["no\u{ffff}", r"no\xef\xbf\xbf", r"no\xef\xbf\xbf"]),
    (b"[u8; 4] 12", ["[u8; 4] 12", "[u8; 4] 12", "[u8: 4]_12"]),
];

#[test]
#[ignore = "needs scripts/test"]
fn hostile_names_stay_text() {
    let scratch = Scratch::new();
    let mut stream = Stream::of_cpu_time(&scratch);
    stream.exec(10, HOSTILE[1].0);
    for ((name, _), tid) in HOSTILE.into_iter().zip(11..) {
        stream.start(tid, name).sample("cpu-clock", tid, MS, &[name]);
    }
    stream.save("perf.data");
    scratch.sh(&format!("prec export {ALL_FORMATS} --by-thread"));
    let names = |form: usize| HOSTILE.map(|(_, forms)| forms[form]);
    let expected =
        |form| names(form).map(|it| (it.to_owned(), [MS; 2])).into_iter().collect::<Functions>();

    assert_eq!(folded(&scratch, "p.folded"), expected(2));
    assert_eq!(pprof_functions(&scratch, "p.pb.gz"), expected(0));
    let tags = pprof(&scratch, "-tags p.pb.gz");
    assert!(names(0).iter().all(|name| tags.contains(name)), "{tags}");
    let [rows] = duckdb(&scratch, ["SELECT thread, stack FROM 'p.parquet' ORDER BY tid"]);
    assert_eq!(rows, json!(names(0).map(|name| json!([name, [name]]))));
    let firefox = Firefox::load(&scratch, "p.json.gz");
    let once = names(0).map(|name| (name.to_owned(), [1; 2]));
    assert_eq!(firefox.functions("t-1,t-2,t-3,t-4,t-5,t-6,t-7"), once.into());
    let threads: Vec<_> = firefox.threads()[1..].iter().map(|it| it["name"].clone()).collect();
    assert_eq!(threads, names(0));

    let script = "return ['broken' in top, all('script').length, text('#title'), picture().length,
        all('.frame').slice(1).map((it) => tooltip(it)[0])]";
    let mut shown = [names(1), names(1)].concat();
    shown.sort_unstable();
    assert_eq!(browse(&scratch, "p.svg", script), json!([false, 2, [names(1)[1]], 15, shown]));
}

#[test]
#[ignore = "needs scripts/test"]
fn a_recording_with_no_samples_gives_files_that_open() {
    let scratch = Scratch::new();
    Stream::of_cpu_time(&scratch).samples(1, "cpu-clock", 10, MS, "main").save("perf.data");
    scratch.run(&format!("prec export {ALL_FORMATS} --pid 99")).success().says("no samples");
    assert_eq!(scratch.sh("cat p.folded"), "");
    assert!(pprof(&scratch, "-raw p.pb.gz").contains("samples/count cpu/nanoseconds"));
    assert_eq!(duckdb(&scratch, ["SELECT count(stack) FROM 'p.parquet'"]), [json!([[0]])]);
    assert_eq!(Firefox::load(&scratch, "p.json.gz").functions("t-0"), functions([]));
    assert_eq!(browse(&scratch, "p.svg", "return text('.heading')"), json!(["No samples"]));
}
