use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const FIELDS: &str = "name: example\nID: 7\nformat:
\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;
\tfield:short delta;\toffset:2;\tsize:2;\tsigned:1;
\tfield:__data_loc char[] path;\toffset:4;\tsize:4;\tsigned:0;
\tfield:void * site;\toffset:8;\tsize:8;\tsigned:0;
\tfield:__u8 host[4];\toffset:16;\tsize:4;\tsigned:0;
\tfield:__rel_loc char[] tail;\toffset:20;\tsize:4;\tsigned:0;\n";
const RAW: &[u8] = b"\x07\0\xfe\xff\x18\0\x04\0\x10\x10\0\0\0\0\0\0\x0a\0\0\x01\x01\0\x03\0/ab\0";
const PLAIN: &str = "delta=-2 path=/ab site=0x1010 host=[10,0,0,1] tail=ab";

struct OneFunction;

impl KernelSymbols for OneFunction {
    fn function(&mut self, address: u64) -> Option<(&str, u64)> {
        (address >= 0x1000).then_some(("tick", 0x1000))
    }
}

fn text(print: &str, raw: &[u8]) -> String {
    let formats = Formats {
        by_id: EventFormat::parse(&format!("{FIELDS}\nprint fmt: {print}\n"), 8)
            .into_iter()
            .collect(),
        strings: constant_string("0x1010 : \"idle\\n\"").into_iter().collect(),
        long_size: 8,
    };
    let mut out = Vec::new();
    formats.write(7, raw, &mut OneFunction, &mut out);
    String::from_utf8_lossy(&out).into_owned()
}

#[test]
fn a_field_is_printed_by_the_word_after_its_name() {
    let printed = |print: &str, name: &str| {
        let format = EventFormat::parse(&format!("{FIELDS}\nprint fmt: {print}\n"), 8);
        let formats = Formats { by_id: format.into_iter().collect(), ..Formats::default() };
        formats.fields(7).find(|it| it.name() == name).unwrap().printed(RAW, &mut OneFunction)
    };
    let two = r#""last_site=%p, site=%pS,delta=%d:%d [x]", 0, REC->site, REC->delta, -REC->delta"#;
    assert_eq!(printed(two, "site").unwrap(), "tick+0x10");
    assert_eq!(printed(two, "delta").unwrap(), "-2:2");
    for print in [r#""delta=%03u", REC->delta"#, r#""delta=%x", REC->site"#, r#""delta=""#] {
        assert_eq!(printed(print, "delta"), None, "{print}");
    }
}

#[test]
fn fields_have_values_unless_the_data_is_short() {
    let by_id = EventFormat::parse(FIELDS, 8).into_iter().collect();
    let formats = Formats { by_id, ..Formats::default() };
    let texts = |raw| Vec::from_iter(formats.fields(7).filter_map(|it| it.text(raw)));
    assert_eq!(texts(RAW), ["7", "-2", "/ab", "0x1010", "[10,0,0,1]", "ab"]);
    assert_eq!(texts(&RAW[..12]), ["7", "-2"]);
}

#[test]
fn conversions_and_expressions_follow_c() {
    for (print, expected) in [
        (
            r#""%d %u %hhx %ld%%", REC->delta, REC->delta, REC->delta, REC->delta"#,
            "-2 4294967294 fe -2%",
        ),
        (r#""%05d|%-4d|%#6x|%#o|%+d|%.3X", -42, 7, 255, 8, 1, 10"#, "-0042|7   |  0xff|010|+1|00A"),
        (
            r#""%5s|%-*s|%.*s|%c", __get_str(path), 3, "a" "b", 1, __get_rel_str(tail), 'x'"#,
            "  /ab|ab |a|x",
        ),
        (r#""%d %d %d", 1 + 2 * 3 << 1, 7 - 2 - 1, -7 / 2"#, "14 4 -3"),
        (r#""%s %s", REC->delta < 0 ? "down" : "up", REC->delta < 0U ? "down" : "up""#, "down up"),
        (
            r#""%d %d %d", (u8)REC->delta, (unsigned short)-1, (some_t)(REC)->host[0]"#,
            "254 65535 10",
        ),
        (r#""%d %zu", !REC->host[1] || 1 / REC->host[1], sizeof(u32)"#, "1 4"),
        (
            r#""%s", __print_flags(REC->host[0] | 1, "|", {1 << 1, "B"}, {4, "C"}, {8, "D"})"#,
            "B|D|0x1",
        ),
        (
            r#""%s %s", __print_symbolic(1, {TIMER_SOFTIRQ, "T"}), __print_symbolic(0, {X, "X"}, { })"#,
            "T 0x0",
        ),
        (
            r#""%pS %ps %ps %p %s", REC->site, REC->site, 16, (void *)0, REC->site"#,
            "tick+0x10 tick 0x10 (nil) idle",
        ),
        (
            r#""%pI4 %s/%s", REC->host, __print_hex(REC->host, 2), __print_array(REC->host, 2, 2)"#,
            "10.0.0.1 0a 00/10 256",
        ),
        (r#""%s %d", __get_bitmask(path), __get_dynamic_array_len(path)"#, "0062612f 4"),
    ] {
        assert_eq!(text(print, RAW), expected, "{print}");
    }
}

#[test]
fn what_cannot_be_interpreted_shows_each_field() {
    let nested = format!("\"%d\", {}1{}", "(".repeat(100_000), ")".repeat(100_000));
    let chained = format!("\"%d\", REC->delta{}", " + 1".repeat(100_000));
    let broken = [r#""%d", helper(1)"#, r#""%d""#, r#""%d", REC->gone"#, r#""%d", 1 / 0"#, "\"%d"];
    for print in broken.into_iter().chain([nested.as_str(), chained.as_str()]) {
        assert_eq!(text(print, RAW), PLAIN);
    }
    assert_eq!(text(r#""%s", __get_str(path)"#, &RAW[..8]), "delta=-2 path=? site=? host=? tail=?");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_format_and_data_give_bounded_text(
        conversion in r"%[-0#]?(\*|[0-9]{0,12})(\.\*)?l{0,2}(d|x|s|c|p|pS|pI6c|pISpc|pU)",
        words in prop::collection::vec(prop::sample::select(vec![
            "REC->delta", "REC->host[REC->delta]", "REC->site", "__get_str(tail)", "-1", "1 << 63",
            "(u8)", "(", ")", ",", "?", ":", "/", "%", "<<", "-", "*", "__print_hex(", "\"é\"",
        ]), 1..6),
        raw in prop::collection::vec(any::<u8>(), 0..40),
    ) {
        let print = format!("\"{conversion}\", {}, 99999, REC->site", words.join(" "));
        prop_assert!(text(&print, &raw).len() < 1000);
    }

    #[test]
    fn any_field_reads_only_its_sample(
        declaration in r"(__data_loc |__rel_loc )?(char|u16|unsigned long|void \*|é)(\[\])? x(\[[0-9]{0,20}\]?)?",
        [offset, size] in ["[0-9]{1,2}|[0-9]{19}", "[0-9]{1,2}|[0-9]{19}"],
        raw in prop::collection::vec(prop_oneof![0..9u8, any::<u8>()], 0..60),
    ) {
        let line = format!("\tfield:{declaration};\toffset:{offset};\tsize:{size};\tsigned:1;");
        let mut out = Vec::new();
        RawField::parse(&line, 8).into_iter().for_each(|field| field.write(&raw, &mut out));
        prop_assert!(out.len() <= 40 + 5 * raw.len());
    }

    #[test]
    fn a_cut_or_damaged_feature_keeps_the_formats_before_the_fault(
        at: prop::sample::Index,
        damage in prop::collection::vec(any::<u8>(), 0..12),
    ) {
        let file = |text: &str| [&(text.len() as u64).to_le_bytes(), text.as_bytes()].concat();
        let head = b"\x17\x08\x44tracing0.6\0\0\x08\0\x10\0\0";
        let headers = [&b"header_page\0"[..], &file(""), b"header_event\0", &file("")].concat();
        let first = [&head[..], &headers, &1u32.to_le_bytes(), &file(FIELDS)].concat();
        let second = file(&FIELDS.replace("ID: 7", "ID: 8"));
        let whole = [&first[..], b"\x01\0\0\0sched\0\x01\0\0\0", &second].concat();
        prop_assert!(Formats::parse(&whole).has(8));
        let kept = at.index(whole.len());
        let formats = Formats::parse(&[&whole[..kept], &damage].concat());
        let mut out = Vec::new();
        formats.write(7, RAW, &mut OneFunction, &mut out);
        prop_assert!(kept < first.len() || out == PLAIN.as_bytes());
    }
}
