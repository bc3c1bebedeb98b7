//! The parser against a hybrid machine's sysfs and a tracefs, both made on disk.

use std::fs;
use std::sync::LazyLock;

use prec_kernel_abi::attr::Flags;
use proptest::prelude::*;

use super::definition::Mention;
use super::lookup::Lookup;
use super::tracefs::Tracefs;
use super::*;
use crate::error::ErrorKind;

const FILES: &[(&str, &str)] = &[
    ("pmus/cpu_core/type", "4"),
    ("pmus/cpu_core/cpus", "0-3"),
    ("pmus/cpu_core/format/event", "config:0-7,32-35"),
    ("pmus/cpu_core/format/umask", "config:8-15"),
    ("pmus/cpu_core/format/inv", "config:23"),
    ("pmus/cpu_core/format/ldlat", "config1:0-15"),
    ("pmus/cpu_core/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3"),
    ("pmus/cpu_core/events/asks", "event=0x1,umask=?,period=2003"),
    ("pmus/cpu_atom/type", "10"),
    ("pmus/cpu_atom/cpus", "4-7"),
    ("pmus/cpu_atom/format/event", "config:0-7"),
    ("pmus/cpu_atom/events/mem-loads", "event=0xd0"),
    ("pmus/uncore_imc_0/type", "20"),
    ("pmus/uncore_imc_0/cpumask", "0"),
    ("pmus/uncore_imc_0/events/reads", "config=0x304"),
    ("pmus/uncore_imc_0/events/reads.scale", "6.103515625e-5"),
    ("pmus/uncore_imc_0/events/reads.unit", "MiB"),
    ("pmus/uncore_imc_1/type", "21"),
    ("pmus/uncore_imc_1/cpumask", "0"),
    ("pmus/uncore_imc_1/events/reads", "config=0x304"),
    ("tracing/events/sched/sched_switch/id", "300"),
    ("tracing/events/sched/sched_waking/id", "301"),
    ("tracing/events/sched/enable", "0"),
    ("tracing/events/probe/up/id", "302"),
];

struct Fixture {
    lookup: Lookup,
    _root: tempfile::TempDir,
}

thread_local! {
    static FIXTURE: LazyLock<Fixture> = LazyLock::new(|| {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in FILES {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{text}\n")).unwrap();
        }
        let tracefs = Some(Tracefs { root: root.path().join("tracing") });
        Fixture { lookup: Lookup { sysfs: root.path().join("pmus"), tracefs, ..Lookup::this() }, _root: root }
    });
}

fn parse(text: &str) -> Result<Vec<Group>> {
    FIXTURE.with(|fixture| resolve::groups(text, &fixture.lookup, Purpose::Sampling))
}

/// For comparison. Each call of `parse` numbers its mentions anew.
fn without_mentions(text: &str) -> Vec<Group> {
    static ANY: LazyLock<Mention> = LazyLock::new(Mention::default);
    let mut groups = parse(text).unwrap_or_default();
    groups.iter_mut().flat_map(|it| &mut it.events).for_each(|event| event.mention = *ANY);
    groups
}

fn event(text: &str) -> Event {
    parse(text).unwrap().remove(0).events.remove(0)
}

/// Each group as `NAME TYPE:CONFIG@CPUS + …`.
fn outline(text: &str) -> Vec<String> {
    let describe = |Event { name, attr, cpus, .. }: &Event| {
        format!("{name} {}:{:x}@{}", attr.event_type, attr.config, cpus.clone().unwrap_or_default())
    };
    let group = |group: &Group| group.events.iter().map(describe).collect::<Vec<_>>().join(" + ");
    parse(text).unwrap().iter().map(group).collect()
}

#[test]
fn generic_events_open_on_each_kind_of_core() {
    assert_eq!(
        outline("Instructions:u,r1a,cs,mem-loads"),
        [
            "cpu_core/instructions:u/ 0:400000001@0-3",
            "cpu_atom/instructions:u/ 0:a00000001@4-7",
            "cpu_core/r1a/ 4:1a@0-3",
            "cpu_atom/r1a/ 10:1a@4-7",
            "cs 1:3@",
            "cpu_core/mem-loads/ 4:1cd@0-3",
            "cpu_atom/mem-loads/ 10:d0@4-7",
        ]
    );
    assert_eq!(outline("cpu_atom/LLC-load-misses/"), ["cpu_atom/LLC-load-misses/ 3:a00010002@4-7"]);
    assert_eq!(
        outline("cpu/event=1/"),
        ["cpu_core/event=1/ 4:1@0-3", "cpu_atom/event=1/ 10:1@4-7"]
    );
}

#[test]
fn a_group_is_made_once_for_each_pmu() {
    assert_eq!(
        outline("{cycles,cs}"),
        [
            "cpu_core/cycles/ 0:400000000@0-3 + cpu_core/cs/ 1:3@0-3",
            "cpu_atom/cycles/ 0:a00000000@4-7 + cpu_atom/cs/ 1:3@4-7",
        ]
    );
    for group in parse("pair{cycles,instructions}:SD").unwrap() {
        assert_eq!(group.name.as_deref(), Some("pair"));
        let state = |event: &Event| (event.sample_read, event.attr.flags.contains(Flags::PINNED));
        assert_eq!(
            group.events.iter().map(state).collect::<Vec<_>>(),
            [(true, true), (true, false)]
        );
    }
}

#[test]
fn terms_fill_their_fields_and_override_an_alias() {
    assert_eq!(event("cpu_core/event=0x1c2,inv,UMASK=3/").attr.config, 0x1_0080_03c2);
    let changed = event("cpu_core/ldlat=30,mem-loads,name='a,b'/P");
    assert_eq!((changed.attr.config, changed.attr.config1), (0x1cd, 30));
    assert_eq!((changed.name.as_str(), changed.highest_precision), ("a,b", true));
    let asked = event("cpu_core/asks,umask=2/");
    assert_eq!((asked.attr.config, asked.attr.sample_period, asked.rate), (0x201, 2003, None));
    let own = event("cs/stack-size=0x101,freq=7,call-graph=dwarf/");
    assert_eq!(own.rate, Some(Rate::Frequency(7)));
    assert_eq!(own.call_graph, Some(CallGraph::Dwarf { stack_size: 264 }));
}

#[test]
fn an_uncore_name_stands_for_every_instance() {
    assert_eq!(outline("imc/reads/"), ["imc/reads/ 20:304@0", "imc/reads/ 21:304@0"]);
    let first = event("uncore_imc_0/reads/");
    assert!(first.uncore);
    assert_eq!(first.unit, Some(Unit { name: "MiB".into(), scale: 1.0 / 16384.0 }));
}

#[test]
fn tracepoints_match_patterns_and_any_case() {
    assert_eq!(outline("SCHED:*_Sw*:k,probe:up"), ["sched:sched_switch 2:12c@", "probe:up 2:12e@"]);
    assert_eq!(parse("sched:*").unwrap().len(), 2);
    assert_eq!(parse("{sched:*}").unwrap()[0].events.len(), 2);
}

#[test]
fn filters_add_up_and_need_tracepoints() {
    let mut groups = parse("sched:*").unwrap();
    set_filter(&mut groups, "a == 1").unwrap();
    set_filter(&mut groups, "b || c").unwrap();
    for group in groups {
        assert_eq!(group.events[0].filter.as_deref(), Some(c"(a == 1) && (b || c)"));
    }
    assert!(set_filter(&mut parse("cs,sched:*").unwrap(), "a").is_err());
    assert!(set_filter(&mut [], "a").is_err());
}

#[test]
fn a_mistake_gets_its_column_and_advice() {
    for (text, column, advice) in [
        ("cs,cyclse:u", 4, "`cycles`"),
        ("L1-dcache-lods", 1, "`L1-dcache-loads`"),
        ("iTLB-stores", 1, "is not an event"),
        ("sched:sched_swich", 1, "`sched:sched_switch`"),
        ("sched_switch", 1, "`sched:sched_switch`"),
        ("cpu_cor/event=1/", 1, "`cpu_core`"),
        ("cpu_core/evnt=1/", 10, "`event`"),
        ("cpu_core/umask=256/", 16, "at most 0xff"),
        ("cs:uz", 5, "not an event modifier"),
        ("cs:uu", 5, "twice"),
        ("{cs:pp}:pp", 10, "at most ppp"),
        ("{cs,faults:D}", 12, "whole group"),
        ("cs:u/period=1/", 4, "come last"),
        ("cs/period=0/", 11, "out of range"),
        ("cs/period=1", 12, "closing `/`"),
        ("cs/call-graph=dwraf/", 15, "`dwarf`"),
        ("cs/stack-size=64/", 4, "call-graph=dwarf"),
        ("cs/nr=1/", 4, "perf's term"),
        ("{cs,faults", 11, "`}`"),
        ("cs,,faults", 4, "expected an event"),
        ("mem:0x10:wx", 10, "kind of access"),
        ("mem:main", 5, "number"),
        ("duration_time", 1, "prec stat"),
        ("", 1, "expected an event"),
    ] {
        let error = parse(text).unwrap_err();
        let message = error.to_string();
        assert_eq!(error.kind(), ErrorKind::Usage);
        assert!(message.contains(&format!("column {column}:")), "{message}");
        assert!(message.contains(advice), "{message}");
    }
    assert!(parse("cpu_core/asks/").unwrap_err().to_string().contains("umask=NUMBER"));
}

const PIECE: &str = "cs|cycles|cpu_core|imc|reads|mem|sched|event|name|period|LLC|-|r1a|0x|[0-9]{1,21}|\
                     [ukpPSDrwx]|[,:/={}' *?!\\[\\]]|[,:/]|\\PC";
const VALID: &str = "(cs|cycles|LLC-loads|r1f|mem-loads|sched:sched_switch|mem:0x10/8:w)\
                     (/period=[1-9][0-9]{0,5}/)?(:u?k?p{0,3}G?)?";

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_gives_events_or_a_usage_error(pieces in prop::collection::vec(PIECE, 0..10)) {
        match parse(&pieces.concat()) {
            Ok(groups) => prop_assert!(!groups.is_empty() && groups.iter().all(|group| !group.events.is_empty())),
            Err(error) => prop_assert_eq!(error.kind(), ErrorKind::Usage),
        }
    }

    #[test]
    fn damage_to_a_valid_event_never_panics(text in VALID, at: prop::sample::Index, piece in PIECE) {
        let mut text = text;
        text.insert_str(at.index(text.len() + 1), &piece);
        prop_assert!(parse(&text).err().is_none_or(|error| error.kind() == ErrorKind::Usage));
    }

    #[test]
    fn a_list_means_what_its_items_mean(items in prop::collection::vec(VALID, 1..5)) {
        let apart: Vec<_> = items.iter().flat_map(|item| without_mentions(item)).collect();
        prop_assert!(apart.len() >= items.len());
        prop_assert_eq!(without_mentions(&items.join(", ")), apart);
    }

    #[test]
    fn letter_case_does_not_matter(name in prop::sample::select(generic::names().collect::<Vec<_>>()), upper: u32) {
        let flip = |(index, c): (usize, char)| if upper >> index & 1 == 1 { c.to_ascii_uppercase() } else { c.to_ascii_lowercase() };
        prop_assert_eq!(without_mentions(&name.char_indices().map(flip).collect::<String>()), without_mentions(&name));
    }

    #[test]
    fn fields_hold_exactly_their_values(code in 0..0x1000u64, umask in 0..0x100u64) {
        let config = event(&format!("cpu_core/umask={umask},event={code:#x}/")).attr.config;
        prop_assert_eq!(config, code & 0xff | umask << 8 | code >> 8 << 32);
    }
}
