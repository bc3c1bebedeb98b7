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
