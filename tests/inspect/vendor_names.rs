//! Vendors' event names, with the system's libpfm4 made to see each processor.

use crate::attributes::assert_same_attempted;
use crate::support::{Ended, Scratch};
use crate::{csv, mount_hybrid_sysfs, unshared};

/// Puts the `cpu` PMU of an x86 processor in the kernel's place, and gives a prefix under which
/// libpfm4 takes it for `model`.
fn on_processor(scratch: &Scratch, model: &str) -> String {
    scratch.sh("mkdir -p pmus/cpu/format && cd pmus/cpu && echo 4 > type && cd format
        echo config:0-7,32-35 > event; echo config:8-15 > umask; echo config:18 > edge
        echo config:23 > inv; echo config:24-31 > cmask; echo config1:0-23 > frontend");
    let mount = "mount --bind pmus /sys/bus/event_source/devices";
    format!("LIBPFM_FORCE_PMU={model} unshare -m sh -c '{mount} && exec \"$@\"' -")
}

fn on_sapphire_rapids(arguments: &str) -> Ended {
    let scratch = Scratch::new();
    scratch.run(&format!("{} prec {arguments}", on_processor(&scratch, "spr")))
}

/// The first attribute that a recording asks the kernel for.
fn attribute(model: &str, flags: &str) -> String {
    let scratch = Scratch::new();
    let text =
        scratch.run(&format!("{} prec -v {flags} true", on_processor(&scratch, model))).stderr;
    let line = text.lines().find(|line| line.starts_with("prec: attribute "));
    format!("{} ", line.unwrap_or_else(|| panic!("{text}")))
}

#[test]
fn intels_names_give_the_attributes_that_perfs_own_tables_give() {
    let scratch = Scratch::new();
    let prefix = format!("PERF_CPUID=GenuineIntel-6-8F-4 {}", on_processor(&scratch, "spr"));
    for event in [
        "mem_load_retired.l3_miss",
        "MEM_LOAD_RETIRED.L3_MISS:upp",
        "cycle_activity.stalls_total:k",
        "cpu/br_misp_retired.all_branches,cmask=2,inv/u",
        "frontend_retired.dsb_miss",
        // libpfm4 4.13 has other codes for these.
        "inst_retired.any",
        "cpu_clk_unhalted.thread",
        "topdown.backend_bound_slots",
    ] {
        let fields = assert_same_attempted(&scratch, &prefix, &format!("-c 1000 -e {event}"));
        assert_eq!(fields["type"], "4");
    }
}

#[test]
fn names_with_two_dots_and_amds_names_have_their_codes() {
    let offcore = attribute("spr", "-e ocr.demand_data_rd.l3_hit.snoop_hitm");
    assert!(offcore.contains("config=0x12a ") && offcore.contains("=0x10003c0001 "), "{offcore}");
    assert!(attribute("skx", "-e cpu_clk_unhalted.ref_tsc").contains("config=0x300 "));
    let zen = attribute("amd64_fam19h_zen4", "-e ic_tag_hit_miss.ic_miss");
    assert!(zen.contains("config=0x10000188e "), "{zen}");
}

#[test]
fn libpfms_own_syntax_keeps_its_modifiers() {
    let flags = "--pfm-events spr::MEM_LOAD_RETIRED:L3_MISS:u:c=1:precise=2:period=777";
    let attribute = attribute("spr", flags);
    for field in ["config=0x10020d1 ", "exclude_kernel=1 ", "precise_ip=2 ", "=777 "] {
        assert!(attribute.contains(field), "{field} in {attribute}");
    }
    let scratch = Scratch::new();
    scratch.sh("prec -e cpu-clock --pfm-events '{page-faults:u,cs},minor-faults' true");
    let groups = scratch.sh("perf evlist -g | grep -v ^dummy");
    assert_eq!(groups, "cpu-clock\n{page-faults:u,cs}\nminor-faults\n");
    let top = scratch.sh("prec top --stdio --duration 0.1 -p $$ --pfm-events minor-faults:u");
    assert!(top.contains("minor-faults:u"), "{top}");
}

#[test]
fn a_wrong_name_gets_the_nearest_one() {
    let refused =
        |flags: &str, text| on_sapphire_rapids(&format!("stat {flags} true")).exits(2).says(text);
    let nearest = "did you mean `mem_load_retired.l3_miss`?";
    refused("-e mem_load_retired.l3_mis:u", nearest).says("`prec list mem_load_retired`");
    refused("-e cpu/mem_load_retried.l3_miss/", nearest);
    refused("-e MEM_LOAD_RETIRED:L3_MISS", nearest);
    // libpfm4 would take this for a modifier, which -e would then lose.
    refused("-e mem_load_retired.l3_miss.u", nearest);
    refused("-e mem_load_retired.l3_miss:x", "`x` is not an event modifier");
    refused("--pfm-events MEM_LOAD_RETIRED:L3_MIS", "`mem_load_retired:l3_miss`?");
    refused("--pfm-events INST_RETIRED:ANY_P:cpu=0", "use -C");
    refused(&format!("--pfm-events INST_RETIRED{}", ":ANY_P".repeat(100)), "too many parts");
    for list in ["''", "'{INST_RETIRED'", "'INST_RETIRED}'", "'{{INST_RETIRED}}'", "INST_RETIRED,"]
    {
        refused(&format!("--pfm-events {list}"), "write events such as");
    }
    let scratch = Scratch::new();
    let zen = on_processor(&scratch, "amd64_fam19h_zen4");
    let as_in_perf = format!("{zen} prec stat -e ic_tag_hit_miss.instruction_cache_miss true");
    scratch.run(&as_in_perf).exits(2).says("did you mean `ic_tag_hit_miss.ic_miss`?");
}

#[test]
fn what_is_listed_has_a_description_and_is_taken_by_name() {
    let list = on_sapphire_rapids("list --json vendor").success().stdout;
    let list: serde_json::Value = serde_json::from_str(&list).unwrap();
    let events = list["events"].as_array().unwrap();
    let miss = events.iter().find(|event| event["name"] == "mem_load_retired.l3_miss").unwrap();
    assert_eq!(miss["encoding"], "cpu/config=0x20d1/");
    assert!(miss["description"].as_str().unwrap().contains("L3"), "{miss}");
    let names: Vec<_> = events.iter().map(|event| event["name"].as_str().unwrap()).collect();
    let counts = on_sapphire_rapids(&format!("stat -x, -e {} true", names.join(","))).success();
    assert!(names.len() > 300 && csv(&counts.stderr).iter().map(|row| &row[2]).eq(&names));
    // The word is in descriptions only.
    let found = on_sapphire_rapids("list MISPREDICTED").success().stdout;
    assert!(
        found.contains("  br_misp_retired.all_branches ") && !found.contains("l3_miss"),
        "{found}"
    );
}

#[test]
fn a_name_goes_only_to_the_kind_of_core_that_has_it() {
    let scratch = Scratch::new();
    // Sapphire Rapids has the core of Alder Lake's `cpu_core`.
    let machine = format!("{} && export LIBPFM_FORCE_PMU=spr", mount_hybrid_sysfs(&scratch));
    let run = |arguments: &str| scratch.run(&unshared(&format!("{machine} && prec {arguments}")));
    let flags = "-e 'cpu/inst_retired.any/u,{cycles,mem_load_retired.l3_miss}' --pfm-events INST_RETIRED:ANY_P";
    let rows = csv(&run(&format!("stat -x, -a -A {flags} true")).success().stderr);
    let rows: Vec<_> = rows.iter().map(|row| format!("{} {}", row[0], row[3])).collect();
    assert_eq!(
        rows,
        [
            "CPU0 cpu_core/inst_retired.any/u",
            "CPU0 cpu_core/cycles/",
            "CPU0 cpu_core/mem_load_retired.l3_miss/",
            "CPU1 cpu_atom/cycles/",
            "CPU0 cpu_core/INST_RETIRED:ANY_P/",
        ]
    );
    run("stat -e cpu_atom/mem_load_retired.l3_miss/ true")
        .exits(2)
        .says("not an event of cpu_atom");
    assert!(
        run("list '*load_retired.l3_miss*'").stdout.starts_with("  cpu_core/mem_load_retired.")
    );
}

#[test]
fn the_library_is_loaded_only_for_its_own_names() {
    let loads = |events: &str| {
        let scratch = Scratch::new();
        let prefix = on_processor(&scratch, "spr");
        let line = format!("{prefix} env LD_DEBUG=files prec stat -e {events} true");
        scratch.run(&line).success().stderr.contains("libpfm")
    };
    assert!(!loads(
        "cycles:u,sched:sched_switch,r20d1,cpu/event=0xd1,inv/,duration_time,mem:0x1000"
    ));
    assert!(loads("mem_load_retired.l3_miss"));
}

#[test]
fn a_missing_or_older_library_is_named_as_the_cause() {
    let scratch = Scratch::new();
    let broken =
        format!("touch libpfm.so.4; LD_LIBRARY_PATH=. {} prec", on_processor(&scratch, "spr"));
    let run = |arguments| scratch.run(&format!("{broken} {arguments}"));
    run("stat -e inst_retired.any true")
        .exits(2)
        .says("cannot load libpfm4")
        .says("install libpfm4");
    run("stat --pfm-events INST_RETIRED true").exits(1).says("install libpfm4");
    run("list vendor").exits(1).says("install libpfm4");
    assert!(
        run("list").success().says("vendor events are not listed").stdout.contains("cpu-clock")
    );
    assert!(run("doctor").success().stdout.contains("no  vendor events     cannot load libpfm4"));
    let unknown =
        format!("{} prec stat -e inst_retired.any true", on_processor(&scratch, "future"));
    scratch.run(&unknown).exits(2).says("libpfm4 does not know this processor");
}
