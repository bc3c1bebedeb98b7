//! The manual's links lead somewhere, and the README leads to every page.

use std::fs;
use std::path::Path;

use crate::pages::{self, ROOT};

fn targets(text: &str) -> impl Iterator<Item = &str> {
    let all = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
    all.filter(|target| !target.contains("://"))
}

/// The name by which GitHub links to a line, if that is a heading.
fn anchor(line: &str) -> Option<String> {
    let title = line.strip_prefix('#')?.trim_start_matches('#').trim().to_lowercase();
    Some(title.replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && c != '-', ""))
}

#[test]
fn every_link_has_its_file_and_its_heading() {
    let manual = pages::manual();
    let readme = &manual.iter().find(|page| page.name == "README.md").unwrap().text;
    for page in &manual {
        let own = Path::new(ROOT).join(&page.name);
        for target in targets(&page.text) {
            let (file, heading) = target.split_once('#').unwrap_or((target, ""));
            let path = if file.is_empty() { own.clone() } else { own.with_file_name(file) };
            let text = fs::read_to_string(path).unwrap_or_default();
            let is_there = text.lines().filter_map(anchor).any(|it| it == heading);
            assert!(
                !text.is_empty() && (heading.is_empty() || is_there),
                "{}: {target}",
                page.name
            );
        }
        let is_listed = targets(readme).any(|target| target == page.name);
        assert!(is_listed || page.name == "README.md", "the README lacks {}", page.name);
    }
}
