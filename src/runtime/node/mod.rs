//! Node.js. V8 keeps frame pointers, and names its code in a perf map if it is told to at launch.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::{env, fs};

use super::frame::Frame;
use super::hooks::{Attached, Entry, Runtime, Walker};
use super::launch::{is_named, is_started, texts, variable};
use super::process::Process;
use crate::binary::paths::under;
use crate::process::{Language, ObjectKind};
use crate::unwind::Sampled;

const VARIABLE: &str = "NODE_OPTIONS";
const MAP_FLAG: &str = "--perf-basic-prof";
/// It gives each interpreted function an address of its own.
const INTERPRETER_FLAG: &str = "--interpreted-frames-native-stack";

pub(super) struct Node;

/// Whether options have V8 write a perf map or a jitdump.
fn names_code(options: &str) -> bool {
    let options = options.replace('_', "-");
    options.contains(MAP_FLAG) || options.contains("--perf-prof")
}

impl Runtime for Node {
    fn recognises(&self, path: &[u8]) -> bool {
        ["node", "nodejs", "libnode"].iter().any(|name| is_named(path, name))
    }

    fn environment(&self) -> Vec<(&'static str, OsString)> {
        let mut options = env::var_os(VARIABLE).unwrap_or_default();
        let has_names = names_code(&options.to_string_lossy());
        for flag in [MAP_FLAG, INTERPRETER_FLAG].into_iter().skip(has_names.into()) {
            options.push(if options.is_empty() { "" } else { " " });
            options.push(flag);
        }
        vec![(VARIABLE, options)]
    }

    fn attach(&self, process: &Arc<Process>) -> Attached {
        let pid = process.pid;
        let (arguments, environment) = (texts(pid, "cmdline"), texts(pid, "environ"));
        let options = variable(&environment, VARIABLE).unwrap_or_default();
        let by_argument = arguments.iter().any(|it| names_code(it));
        let directory = fs::read_link(format!("/proc/{pid}/cwd")).ok();
        // Inside `execve`, a process has no arguments or variables yet.
        if arguments.is_empty() && directory.is_some() {
            return Attached::Later;
        } else if !names_code(options) && !by_argument && directory.is_some() {
            process.notice(format!(
                "Node.js names its functions only if told to at launch; restart it with \
                 {VARIABLE}='{MAP_FLAG} {INTERPRETER_FLAG}', or under `prec --stacks`"
            ));
        }
        let by_user = by_argument || env::var(VARIABLE).is_ok_and(|it| names_code(&it));
        let added = format!("{MAP_FLAG} {INTERPRETER_FLAG}");
        let is_caused = is_started(&environment) && !by_user && options.contains(&added);
        if is_caused && let Some(rights) = process.rights() {
            process.remove_at_end(format!("/tmp/perf-{}.map", rights.own_pid));
        }
        let logs = directory.filter(|_| is_caused);
        Attached::Walker(Arc::new(NodeProcess { process: Arc::clone(process), logs }))
    }
}

struct NodeProcess {
    process: Arc<Process>,
    /// Where V8 starts a log for each of its threads, as a side effect of prec's flags.
    logs: Option<PathBuf>,
}

impl Walker for NodeProcess {
    /// Bytecode handlers and many built-ins make no frame, so the frame pointer skips their caller.
    fn merge(&self, sample: &Sampled, _captured: &[u8], stack: &mut Vec<Entry>) {
        if cfg!(target_arch = "x86_64")
            && let Some(caller) = skipped_caller(sample, stack)
        {
            stack.insert(1, caller);
        }
    }

    fn describe(&self, name: &str, place: Option<(&str, u32)>) -> Option<Frame> {
        let (function, start) = parse(name)?;
        let (file, line) = place.unwrap_or(start);
        Some(Frame::new(Language::JavaScript, function, file, line))
    }
}

fn skipped_caller(sample: &Sampled, stack: &[Entry]) -> Option<Entry> {
    let &[
        Entry::Native { stack_pointer: top, .. },
        Entry::Native { stack_pointer: above_record, .. },
        ..,
    ] = stack
    else {
        return None;
    };
    let word = |address: u64| {
        let bytes = sample.fields.user_stack.get(address.checked_sub(top)? as usize..)?;
        Some(u64::from_le_bytes(*bytes.first_chunk()?))
    };
    // A JavaScript frame starts with its context and its function, which are tagged pointers.
    let is_tagged = |depth| {
        let pointer = above_record.checked_sub(depth).and_then(word);
        pointer.is_some_and(|it| it & 7 == 1)
    };
    let address = word(top)?.checked_sub(1)?;
    let mapping = sample.space.find(address)?;
    let is_generated = mapping.executable && mapping.object.kind == ObjectKind::Anonymous;
    let caller =
        Entry::Native { address, stack_pointer: top.checked_add(8)?, follows_marker: false };
    (is_generated && is_tagged(24) && is_tagged(32)).then_some(caller)
}

/// The function, file and first line in a name such as `JS:*run /app/main.js:4:18`.
fn parse(name: &str) -> Option<(&str, (&str, u32))> {
    const TIERS: [char; 4] = ['~', '^', '+', '*'];
    let (kind, rest) = name.split_once(':')?;
    ["JS", "Eval", "Script", "Function", "LazyCompile"].contains(&kind).then_some(())?;
    // `o` marks code that is entered in a loop, and `'` code that is made for one closure.
    let marked = rest.strip_prefix('o').unwrap_or(rest).strip_prefix(TIERS);
    let rest = marked.map_or(rest, |it| it.strip_prefix('\'').unwrap_or(it));
    let (rest, line) = rest.rsplit_once(':')?.0.rsplit_once(':')?;
    // Both a function's name and a path can have spaces.
    let space = [" /", " file:", " node:"].iter().filter_map(|it| rest.find(it)).min();
    let (function, file) = rest.split_at(space.or_else(|| rest.rfind(' '))?);
    let file = file[1..].strip_prefix("file://").unwrap_or(&file[1..]);
    Some((if function.is_empty() { "(anonymous)" } else { function }, (file, line.parse().ok()?)))
}

impl Drop for NodeProcess {
    fn drop(&mut self) {
        let Some((directory, rights)) = self.logs.as_ref().zip(self.process.rights()) else {
            return;
        };
        let ending = format!("-{}-v8.log", rights.own_pid);
        let is_log = |name: &str| name.starts_with("isolate-0x") && name.ends_with(&ending);
        let removal = rights.act(|root| {
            let files = fs::read_dir(under(root, directory))?.flatten();
            let mut logs = files.filter(|it| it.file_name().to_str().is_some_and(is_log));
            logs.try_for_each(|log| fs::remove_file(log.path()))
        });
        if let Some(error) = removal.err().filter(|it| it.kind() != std::io::ErrorKind::NotFound) {
            self.process.notice(format!("V8's isolate-*{ending} could not be removed: {error}"));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn every_tier_has_the_same_name() {
        for tier in ["", "~", "^", "+", "*", "o*", "+'"] {
            let name = format!("JS:{tier}open it /my app/a.js:4:18");
            assert_eq!(parse(&name), Some(("open it", ("/my app/a.js", 4))));
        }
        assert_eq!(parse("Eval:~ file:///a.mjs:1:1"), Some(("(anonymous)", ("/a.mjs", 1))));
        assert_eq!(parse("Builtin:ArrayMap"), None);
    }
}
