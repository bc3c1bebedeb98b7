//! Interpreters whose frames prec cannot read. The user is told why there are only native ones.

use std::sync::Arc;

use super::hooks::{Attached, Runtime};
use super::launch::is_named;
use super::process::Process;

/// The names of its files, its own, and what it offers.
const INTERPRETERS: [(&[&str], &str, &str); 4] = [
    (&["ruby", "libruby"], "Ruby", "; from 3.3 on, `ruby --yjit-perf` names compiled methods"),
    (
        &["php", "php-fpm", "php-cgi", "libphp"],
        "PHP",
        "; with its JIT on, `-d opcache.jit_debug=16` names compiled functions",
    ),
    (&["perl", "libperl"], "Perl", ""),
    (&["lua", "liblua", "luajit", "libluajit"], "Lua", ""),
];

pub(super) struct Others;

fn interpreter(path: &[u8]) -> Option<(&'static str, &'static str)> {
    let found = INTERPRETERS.iter().find(|(files, ..)| files.iter().any(|it| is_named(path, it)));
    found.map(|&(_, name, offer)| (name, offer))
}

impl Runtime for Others {
    fn recognises(&self, path: &[u8]) -> bool {
        interpreter(path).is_some()
    }

    fn attach(&self, process: &Arc<Process>) -> Attached {
        if let Some((name, offer)) = interpreter(&process.file.path) {
            process.notice(format!(
                "{name} has only native stacks, since prec cannot read its interpreter's frames{offer}"
            ));
        }
        Attached::No
    }
}
