//! CPython 3.9 to 3.14.
//!
//! Its frames are on the heap, so a `snapshot` of them must be taken with each sample: by the BPF
//! `program` that `probe` loads, or else by `walk` just afterwards. `merge` places them in the
//! native stack, and `names` reads their `code`.

mod code;
mod interpreter;
mod layout;
mod lines;
mod memory;
mod merge;
mod names;
mod probe;
mod program;
mod reader;
mod snapshot;
#[cfg(test)]
mod tests;
mod walk;

use std::io;
use std::os::fd::AsFd;
use std::sync::{Arc, OnceLock};

use prec_kernel_abi::attr::Attr;

use self::interpreter::Interpreter;
use self::probe::Probe;
use self::reader::Reader;
use super::hooks::{Attached, Runtime};
use super::process::Process;
use crate::binary::elf::Elf;
use crate::sys::perf_event::PerfEvent;
use crate::unwind::has_monotonic_clock;

#[derive(Default)]
pub(super) struct Python {
    probe: OnceLock<io::Result<Arc<Probe>>>,
    /// Why some event has no program, although that was loaded.
    obstacle: OnceLock<&'static str>,
}

impl Python {
    fn probe(&self) -> Result<&Arc<Probe>, &io::Error> {
        self.probe.get_or_init(Probe::load).as_ref()
    }

    /// An error is what the user should know of the way that the process is read instead.
    fn watch(&self, reader: &Arc<Reader>, elf: &Elf) -> Result<(), String> {
        let probe = self.probe().map_err(|error| {
            format!(
                "Python frames are read just after each sample, so very short calls can be \
                 misplaced or [unsure]: no BPF program could be loaded ({error}); for exact frames, \
                 run as root on Linux 5.17 or later"
            )
        })?;
        let marked = |cause: &str| format!("Python frames will be [unsure] {cause}");
        let (pid, Interpreter { runtime, layout, .. }) = (reader.process.pid, &reader.interpreter);
        let watch = probe.watch(pid, *runtime, layout, Arc::downgrade(reader) as _);
        // Only now is it certain that this cannot hide the watch of a program that came later.
        if !is_still_mapped(&reader.process, elf) {
            return Ok(());
        }
        _ = reader.watch.set(watch.map_err(|error| marked(&format!("in process {pid}: {error}")))?);
        self.obstacle.get().map_or(Ok(()), |obstacle| Err(marked(obstacle)))
    }
}

impl Runtime for Python {
    fn recognises(&self, path: &[u8]) -> bool {
        let name = path.rsplit(|&byte| byte == b'/').next().unwrap_or(path);
        ["python", "libpython", "platform-python", "uwsgi"]
            .iter()
            .any(|it| name.starts_with(it.as_bytes()))
    }

    fn attach(&self, process: &Arc<Process>) -> Attached {
        let (path, code) = (String::from_utf8_lossy(&process.file.path), &process.file.range);
        let refuse = |cause: String| {
            process.notice(format!("{path} has only native stacks: {cause}"));
            Attached::No
        };
        let Some((elf, bias)) = process.binary() else { return Attached::No };
        let interpreter = match Interpreter::of(&elf, bias, code.clone()) {
            None => return Attached::No,
            Some(Ok(interpreter)) => interpreter,
            Some(Err(kind)) => {
                return refuse(format!(
                    "it is {kind}, and prec reads ordinary builds of 3.9 to 3.14"
                ));
            }
        };
        if let Err(error) = process.read(code.start, &mut [0])
            && error.kind() == io::ErrorKind::PermissionDenied
        {
            return refuse(
                "prec may not read its memory; run as root, or start it under prec".into(),
            );
        }
        let reader = Arc::new(Reader::new(Arc::clone(process), interpreter));
        self.watch(&reader, &elf).unwrap_or_else(|notice| process.notice(notice));
        Attached::Walker(reader)
    }

    fn wants_every_sample(&self) -> bool {
        self.probe().is_err()
    }

    fn add_event(&self, attr: &Attr, event: &PerfEvent) {
        let Ok(probe) = self.probe() else { return };
        if !has_monotonic_clock(attr) {
            _ = self.obstacle.set("with this clock; leave out -k");
        } else if probe.program.attach(event.as_fd()).is_err() {
            _ = self.obstacle.set("for events that take no BPF program, such as tracepoints");
        }
    }
}

/// The process may have ended since it mapped the file, or have started another program.
fn is_still_mapped(process: &Process, elf: &Elf) -> bool {
    let mut start = [0; 64];
    let in_file = elf.bytes.get(process.file.file_offset as usize..).unwrap_or_default();
    process.read(process.file.range.start, &mut start).is_ok() && in_file.starts_with(&start)
}
