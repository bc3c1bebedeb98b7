//! .NET. Its compiled methods keep frame pointers, and it names them in a perf map on request.

mod diagnostics;
mod replaced;

use std::env;
use std::ffi::OsString;
use std::sync::Arc;

use self::diagnostics::Socket;
use self::replaced::ReplacedCode;
use super::frame::Frame;
use super::hooks::{Attached, Runtime, Walker};
use super::launch::{is_named, is_started, texts, variable};
use super::process::Process;
use crate::process::Language;
use crate::unwind::{Registers, Sampled, Stepped};

/// The second is the older spelling.
const VARIABLES: [&str; 2] = ["DOTNET_PerfMapEnabled", "COMPlus_PerfMapEnabled"];
/// A perf map, and no jitdump.
const MAP_ONLY: u32 = 3;

pub(super) struct DotNet;

fn is_set_by_user() -> bool {
    VARIABLES.iter().any(|name| env::var_os(name).is_some())
}

impl Runtime for DotNet {
    fn recognises(&self, path: &[u8]) -> bool {
        is_named(path, "libcoreclr")
    }

    fn environment(&self) -> Vec<(&'static str, OsString)> {
        if is_set_by_user() {
            Vec::new()
        } else {
            vec![(VARIABLES[0], MAP_ONLY.to_string().into())]
        }
    }

    fn attach(&self, process: &Arc<Process>) -> Attached {
        let environment = texts(process.pid, "environ");
        let setting = VARIABLES.iter().find_map(|name| variable(&environment, name));
        let Some(rights) = process.rights() else { return Attached::No };
        let files = ["perf", "perfinfo"].map(|it| format!("/tmp/{it}-{}.map", rights.own_pid));
        let mut socket = None;
        if setting.is_none_or(|it| it == "0") {
            let Some(found) = Socket::of(process.pid, rights, &environment) else {
                return Attached::Later;
            };
            // Somebody else may have had it start a map, which is then theirs to stop and remove.
            if !has_open(process.pid, &files[0]) {
                if let Err(error) = found.enable_perf_map(MAP_ONLY) {
                    process.notice(format!(
                        "the methods of .NET process {} have no names, since its diagnostics \
                         socket failed ({error}); restart it with {}={MAP_ONLY}",
                        process.pid, VARIABLES[0]
                    ));
                    return Attached::No;
                }
                process.notice("--stacks has .NET write a perf map until the recording ends");
                socket = Some(found);
            }
        }
        let by_variable = is_started(&environment) && !is_set_by_user() && setting == Some("3");
        if by_variable || socket.is_some() {
            files.iter().for_each(|file| process.remove_at_end(file));
        }
        Attached::Walker(Arc::new(DotNetProcess { socket, replaced: ReplacedCode::new(process) }))
    }
}

fn has_open(pid: u32, path: &str) -> bool {
    let mut descriptors =
        std::fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    descriptors.any(|it| it.path().read_link().is_ok_and(|target| target.as_os_str() == path))
}

struct DotNetProcess {
    /// Only if it was used to start the map.
    socket: Option<Socket>,
    replaced: ReplacedCode,
}

impl Walker for DotNetProcess {
    fn step(&self, sample: &Sampled, at: &Registers, _frames: &mut Vec<Frame>) -> Stepped {
        self.replaced.step(sample, at)
    }

    fn describe(&self, name: &str, place: Option<(&str, u32)>) -> Option<Frame> {
        let (file, line) = place.unwrap_or_default();
        Some(Frame::new(Language::DotNet, &method(name)?, file, line))
    }
}

impl Drop for DotNetProcess {
    fn drop(&mut self) {
        // It fails if the process has ended.
        self.socket.iter().for_each(|socket| _ = socket.disable_perf_map());
    }
}

/// `Type.Method`, from a name such as `void [Assembly] Type::Method(int32)[Tier]`.
fn method(name: &str) -> Option<String> {
    let (before, after) = name.split_once("::")?;
    let (owner, method) = (before.rsplit_once("] ")?.1, after.split_once('(')?.0);
    Some(format!("{owner}.{method}"))
}
