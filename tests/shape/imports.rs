//! Which file uses the items of which. A re-export is followed to the file that defines the item.

use std::collections::{BTreeMap, BTreeSet};

/// Such as `["cli", "report"]`; the crate's root is empty.
pub type Module = Vec<String>;
type ItemPath = Vec<String>;
pub type Graph = BTreeMap<Module, BTreeSet<Module>>;

#[derive(Default)]
struct File {
    /// What each name from a `use` stands for.
    imports: BTreeMap<String, ItemPath>,
    /// The paths in its code and in its private `use` items.
    mentions: Vec<ItemPath>,
}

pub fn graph<'a>(sources: impl IntoIterator<Item = (Module, &'a str)>) -> Graph {
    let files: BTreeMap<_, _> = sources.into_iter().map(|(name, it)| (name, parse(it))).collect();
    let used_by = |(module, file): (&Module, &File)| {
        let homes = file.mentions.iter().map(|path| home(&files, module.clone(), path));
        (module.clone(), homes.filter(|home| home != module).collect())
    };
    files.iter().map(used_by).collect()
}

/// The shortest circle through each file that is in one.
pub fn circles(graph: &Graph) -> BTreeSet<String> {
    let circle_through = |start: &Module| {
        let (mut ways, mut seen) =
            (std::collections::VecDeque::from([vec![start]]), BTreeSet::new());
        while let Some(way) = ways.pop_front() {
            for next in &graph[way[way.len() - 1]] {
                if next == start {
                    let mut names: Vec<_> = way.iter().map(|module| module.join("::")).collect();
                    let first = (0..names.len()).min_by_key(|&at| &names[at])?;
                    names.rotate_left(first);
                    return Some(names.join(" -> "));
                } else if seen.insert(next) {
                    ways.push_back([&way[..], &[next]].concat());
                }
            }
        }
        None
    };
    graph.keys().filter_map(circle_through).collect()
}

/// The module that defines what `path` names in `module`.
fn home(files: &BTreeMap<Module, File>, mut module: Module, path: &[String]) -> Module {
    for (at, name) in path.iter().enumerate() {
        let child = [&module[..], std::slice::from_ref(name)].concat();
        match name.as_str() {
            "crate" => module.clear(),
            "super" => _ = module.pop(),
            "self" => {}
            _ if files.contains_key(&child) => module = child,
            _ => {
                // In `use log::log`, the first name is a crate's.
                let import = files[&module].imports.get(name).filter(|it| it[0] != *name);
                let Some(import) = import else { break };
                return home(files, module, &[import, &path[at + 1..]].concat());
            }
        }
    }
    module
}

fn parse(code: &str) -> File {
    let (tokens, mut file) = (tokens(code), File::default());
    let mut rest = &tokens[..];
    while let [token, after @ ..] = rest {
        let before = &tokens[..tokens.len() - rest.len()];
        if *token == "use" && after[0] != "<" {
            let (tree, later) = after.split_at(after.iter().position(|it| *it == ";").unwrap());
            for (name, path) in leaves(tree) {
                if !matches!(before.last(), Some(&("pub" | ")"))) {
                    file.mentions.push(path.clone());
                }
                file.imports.insert(name, path);
            }
            rest = later;
            continue;
        }
        let mut path = vec![token.to_string()];
        rest = after;
        while let ["::", name, later @ ..] = rest {
            path.push(name.to_string());
            rest = later;
        }
        // A lone word in lower case is a variable or a field, unless it is called.
        let is_item = path.len() > 1 || token.starts_with(char::is_uppercase);
        let is_call = rest.first() == Some(&"(") && file.imports.contains_key(*token);
        if (is_item || is_call) && !matches!(before, [.., "." | "fn"] | [.., "(", "in"]) {
            file.mentions.push(path);
        }
    }
    file
}

/// The names that a `use` brings in, with their paths.
fn leaves(tree: &[&str]) -> Vec<(String, ItemPath)> {
    let (mut all, mut path, mut depths, mut alias) = (Vec::new(), ItemPath::new(), vec![0], None);
    let mut tokens = tree.iter().chain(&[","]);
    while let Some(&token) = tokens.next() {
        match token {
            "::" => {}
            "{" => depths.push(path.len()),
            "as" => alias = tokens.next().map(ToString::to_string),
            "," | "}" => {
                if path.len() > depths[depths.len() - 1] {
                    let name = path.iter().rfind(|it| *it != "self").unwrap().clone();
                    all.push((alias.take().unwrap_or(name), path.clone()));
                }
                depths.truncate(depths.len() - usize::from(token == "}"));
                path.truncate(depths[depths.len() - 1]);
            }
            name => path.push(name.to_owned()),
        }
    }
    all
}

/// Words, `::` and single marks, without comments and literals.
fn tokens(mut code: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut all = Vec::new();
    while let Some(first) = code.chars().next() {
        let past = |from: usize, end: &str| from + code[from..].find(end).unwrap() + end.len();
        let (length, is_token) = match code.as_bytes() {
            [b'/', b'/', ..] => (code.find('\n').unwrap_or(code.len()), false),
            [b'r', b'#', b'"', ..] | [b'b', b'r', b'#', b'"', ..] => (past(4, "\"#"), false),
            [b'r', b'"', ..] => (past(2, "\""), false),
            [b'\'', b'\\', ..] => (past(3, "'"), false),
            [b'\'', _, b'\'', ..] => (3, false),
            [b'"', text @ ..] => {
                let mut at = 0;
                while text[at] != b'"' {
                    at += if text[at] == b'\\' { 2 } else { 1 };
                }
                (at + 2, false)
            }
            [b':', b':', ..] => (2, true),
            _ if is_word(first) => (code.find(|c| !is_word(c)).unwrap_or(code.len()), true),
            _ => (first.len_utf8(), !first.is_whitespace()),
        };
        all.extend(is_token.then_some(&code[..length]));
        code = &code[length..];
    }
    all
}
