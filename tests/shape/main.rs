//! The rules of the code's shape, from docs/architecture.md.

mod imports;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use imports::{Graph, Module, circles};

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn files_under(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| files_under(entry.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}

/// The code of each module of the library in `directory`, without its tests.
fn sources(directory: &str) -> BTreeMap<Module, String> {
    let root = in_project(directory);
    let read = |path: PathBuf| {
        let name = path.strip_prefix(&root).unwrap().to_str()?.strip_suffix(".rs")?;
        let parts = name.split('/').filter(|part| !["mod", "lib"].contains(part));
        let module: Module = parts.map(str::to_owned).collect();
        let text = fs::read_to_string(&path).unwrap();
        let code = text.split("\nmod tests {").next()?.to_owned();
        (name != "main" && !module.contains(&"tests".into())).then_some((module, code))
    };
    files_under(root.clone()).into_iter().filter_map(read).collect()
}

fn graph_of(directory: &str) -> Graph {
    imports::graph(sources(directory).iter().map(|(module, code)| (module.clone(), &**code)))
}

/// In the order of lib.rs.
fn top_modules() -> Vec<String> {
    let root = fs::read_to_string(in_project("src/lib.rs")).unwrap();
    let names = root.lines().filter_map(|it| it.trim_start_matches("pub ").strip_prefix("mod "));
    names.map(|name| name.trim_end_matches(';').to_owned()).collect()
}

#[test]
fn modules_import_only_from_those_above_them() {
    let order = top_modules();
    let rank = |name: &str| order.iter().position(|it| it == name).expect(name);
    let layers =
        ["sys", "record", "symbols", "sample", "profile", "analysis", "doctor", "view", "cli"];
    assert!(layers.map(rank).is_sorted(), "{order:?}");
    for (module, used) in graph_of("src").iter().filter(|(module, _)| !module.is_empty()) {
        for other in used.iter().filter(|other| !other.is_empty()) {
            assert!(rank(&other[0]) <= rank(&module[0]), "{module:?} uses {other:?}");
        }
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    for directory in ["src", "kernel-abi/src"] {
        let graph = graph_of(directory);
        assert!(graph.values().flatten().count() > graph.len(), "imports were missed");
        let circles = circles(&graph);
        assert!(circles.is_empty(), "in {directory}: {circles:#?}");
    }
}

#[test]
fn a_circle_is_found_however_it_is_spelt() {
    let found = |code: &str| {
        let files = [
            (vec![], "mod a; mod c;"),
            (vec!["a"], "mod b; pub(crate) use self::b::{B, make};"),
            (vec!["a", "b"], "use crate::c::C; pub struct B(C);"),
            (vec!["c"], code),
        ];
        let named = files.map(|(path, it)| (path.into_iter().map(str::to_owned).collect(), it));
        Vec::from_iter(circles(&imports::graph(named)))
    };
    for code in [
        "use crate::a::b::B;",
        "use crate::a::B as Other;",
        "use super::{a::{self, make}, x};",
        "use crate::a; fn f() { a::make('\"') }",
        "fn f<'a>(b: &'a crate::a::B) {}",
    ] {
        assert_eq!(found(code), ["a::b -> c"], "{code}");
    }
    for code in ["// crate::a::B", r#"const A: &str = "\" crate::a::B";"#, "pub use crate::a::B;"] {
        assert_eq!(found(code), [""; 0], "{code}");
    }
}

#[test]
fn only_the_command_prints_or_exits() {
    for (module, code) in sources("src") {
        let forbidden: &[_] = match module.first().map(String::as_str) {
            // `scale` is built only for tests.
            Some("cli" | "scale") => &[],
            Some("analysis") => &["println!", "print!", "process::exit", "io::"],
            _ => &["println!", "print!", "process::exit"],
        };
        for line in code.lines().filter(|line| !line.trim_start().starts_with("//")) {
            assert!(!forbidden.iter().any(|it| line.contains(it)), "{module:?} has {line}");
        }
    }
}
