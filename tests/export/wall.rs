//! Wall time in each format.

use serde_json::json;

use crate::MS;
use crate::consumers::{Firefox, browse, folded, pprof_functions};
use crate::support::{Scratch, compile};

const NAP: &str = "[blocked] clock_nanosleep in take_nap";

#[test]
#[ignore = "needs scripts/test"]
fn every_format_weighs_by_wall_time_and_shows_the_states() {
    let scratch = Scratch::new();
    let waits = compile("waits.c", &["-O2", "-fomit-frame-pointer", "-pthread"]);
    scratch.sh(&format!("prec -F 500 --wall {waits:?} sleep"));
    scratch.sh("prec export --no-inline -o p.folded -o p.pb.gz -o p.svg -o p.json");
    let whole = scratch.json("prec report --json")["events"][0]["period"].as_u64().unwrap();

    let functions = folded(&scratch, "p.folded");
    assert_eq!(functions.values().map(|it| it[0]).sum::<u64>(), whole);
    let nap = functions[NAP][0];
    assert!(nap >= 390 * MS && functions["take_nap"][1] >= nap, "{functions:?}");
    assert_eq!(pprof_functions(&scratch, "p.pb.gz")[NAP], [nap; 2]);

    let graph = browse(&scratch, "p.svg", "return [text('.heading')[0].split(':')[0], widths()]");
    assert_eq!(graph[0], "wall");
    let naps = graph[1].as_array().unwrap().iter().filter(|it| it[0] == NAP);
    let width: f64 = naps.map(|it| it[1].as_f64().unwrap()).sum();
    let all = graph[1][0][1].as_f64().unwrap();
    assert!((width - all * nap as f64 / whole as f64).abs() <= 2.0, "{nap} of {whole}: {graph}");

    let firefox = Firefox::load(&scratch, "p.json");
    let threads = firefox.threads();
    let [thread] = &threads[..] else { panic!("one track: {threads:?}") };
    let thread = thread["threadHandle"].as_str().unwrap();
    assert!(firefox.functions(thread)[NAP][0].abs_diff(nap) < MS);
    let markers =
        firefox.ask(&format!("thread markers --list --search take_nap --thread {thread}"));
    let long = markers["flatMarkers"].as_array().unwrap().iter();
    let long = long.filter(|it| it["name"] == "Blocked" && it["duration"].as_f64() > Some(50.0));
    assert_eq!(json!(long.count()), 4, "{markers}");
}
