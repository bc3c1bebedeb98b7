//! Source files that are missing, newer, or saved in other ways.

use crate::*;

#[test]
fn source_stays_text_however_it_is_saved() {
    let scratch = recorded();
    let clean = scratch.run("prec annotate hot").success();
    assert_eq!(clean.stderr, "");
    scratch.sh("cp named.c clean");
    let after = |change: &str| {
        scratch
            .run(&format!("({change}) < clean > named.c; touch -r app named.c; prec annotate hot"))
    };
    for change in
        [r"sed 's/$/\r/'", r"tr '\n' '\r'", r"printf '\xef\xbb\xbf'; cat", "iconv -t UTF-16"]
    {
        let ended = after(change).success();
        assert_eq!((&ended.stdout, &*ended.stderr), (&clean.stdout, ""), "{change}");
    }
    let odd = after(r"sed 's/The hot line/caf\xe9\t\x1b[2J/'").success().says("is not UTF-8");
    assert!(odd.stdout.contains("// caf\u{fffd} \\x1b[2J."), "{}", odd.stdout);
}

#[test]
fn newer_source_is_flagged_and_missing_source_is_not_needed() {
    let scratch = recorded();
    let before = annotated(&scratch, "hot");
    assert_eq!(hottest_line(&before)["stale"], false);
    scratch.sh("mkdir old && cp -p named.c old && touch -r app -d '+1 second' named.c");
    let text = scratch.run("prec annotate hot").success().says("named.c is newer than the binary");
    assert!(text.stdout.contains("named.c:12 (changed)"), "{}", text.stdout);
    assert_eq!(hottest_line(&annotated(&scratch, "hot"))["stale"], true);
    assert_eq!(annotated(&scratch, "hot --source-dir old"), before);
    assert_eq!(hottest_line(&annotated(&scratch, "hot --no-source"))["text"], Value::Null);

    scratch.sh("rm named.c");
    let text = scratch.run("prec annotate hot").success().says("no source for ");
    assert!(text.stdout.contains("named.c:12\n"), "{}", text.stdout);
    scratch.sh("mkfifo named.c");
    scratch.run("prec annotate hot").success().says("not a regular file");
    scratch.sh("strip -g app && rm -rf .debug");
    let plain = annotated(&scratch, "hot");
    assert_eq!((counts(&plain), list(&plain, "lines").len()), (counts(&before), 0));
}

#[test]
fn an_interpreters_function_is_shown_by_line() {
    let scratch = Scratch::new();
    let program = "import time
def inner():
    x = 0
    while time.process_time() < 0.3:
        for i in range(20000): x += i * i
def outer():
    inner()
outer()
";
    std::fs::write(scratch.path("app.py"), program).unwrap();
    scratch.sh(&format!("{RECORD} --stacks -- python3 app.py"));
    for (name, line) in [("inner", 5), ("outer", 7)] {
        let function = annotated(&scratch, name);
        let hottest = hottest_line(&function);
        assert_eq!(hottest["line"], line, "{function}");
        assert_eq!(hottest["text"], program.lines().nth(line - 1).unwrap());
        assert!(hottest["samples"].as_u64() >= Some(MANY), "{function}");
        assert_eq!(counts(&function).len(), 0);
    }
    let text = scratch.sh("prec annotate");
    assert!(text.contains("Line, with what it calls") && text.contains("app.py:5"), "{text}");
}
