//! What a process was started as: the name of its program, and its variables.

use std::ffi::OsString;
use std::fs;

use crate::binary::paths::undeleted;

/// Whether a file is called `name`, with or without a version and `.so` after it.
pub(super) fn is_named(path: &[u8], name: &str) -> bool {
    let file = undeleted(path).rsplit(|&byte| byte == b'/').next().unwrap_or_default();
    file.strip_prefix(name.as_bytes()).is_some_and(|rest| {
        let mut parts = rest.split(|byte| b".-".contains(byte));
        parts.all(|part| part == b"so" || part.iter().all(u8::is_ascii_digit))
    })
}

/// The texts in `cmdline` or `environ` of /proc. There are none once the process has ended.
pub(super) fn texts(pid: u32, file: &str) -> Vec<String> {
    let bytes = fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default();
    String::from_utf8_lossy(&bytes).split_terminator('\0').map(str::to_owned).collect()
}

pub(super) fn variable<'a>(environment: &'a [String], name: &str) -> Option<&'a str> {
    environment.iter().find_map(|it| it.strip_prefix(name)?.strip_prefix('='))
}

/// The variable that tells the descendants of prec's command from processes that it attached to.
pub(super) fn marker() -> (&'static str, OsString) {
    ("PREC_PID", std::process::id().to_string().into())
}

/// Whether a process has its variables from this prec.
pub(super) fn is_started(environment: &[String]) -> bool {
    let (name, value) = marker();
    variable(environment, name).is_some_and(|it| value == it)
}
