//! The stage of a recording that unwinds with the runtimes' help, and stores names.

use std::ffi::OsString;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use crossbeam_channel::Sender;
use prec_kernel_abi::attr::Attr;
use prec_kernel_abi::record::{Records, misc};
use prec_kernel_abi::side_band::{Mmap, SideBand};

use super::attachments::Attachments;
use super::code_namer::{CodeNamer, Job};
use super::effects::Effects;
use super::hooks::Runtime;
use super::process::MappedFile;
use super::ring::RingAssistant;
use super::workspace::Workspace;
use crate::binary::paths::as_path;
use crate::error::Result;
use crate::process::{ObjectKind, is_jitdump, kind_of};
use crate::record::options::Capture;
use crate::record::stage::{Rewriter, Stage};
use crate::record::target::Tasks;
use crate::symbols::KeptFiles;
use crate::sys::perf_event::PerfEvent;
use crate::unwind::{Unwinding, needs_unwinding};

/// How long the end of a piece waits for its names.
const PATIENCE: Duration = Duration::from_secs(10);

pub(crate) struct Stacks {
    unwinding: Arc<Unwinding>,
    workspace: Arc<Workspace>,
    namer: Sender<Job>,
    /// Takes side-band records, and holds their binaries open.
    binaries: Option<Sender<Vec<u8>>>,
    /// Every tracked process is a target. Otherwise none is touched before it has been sampled.
    is_eager: bool,
}

impl Stacks {
    pub(super) fn start(
        runtimes: Vec<Arc<dyn Runtime>>,
        capture: &Capture,
        is_stored: bool,
    ) -> Result<Self> {
        let effects = Arc::<Effects>::default();
        let attachments = Attachments::start(runtimes, Arc::clone(&effects))?;
        let has_monotonic_clock = capture.clock == Some(libc::CLOCK_MONOTONIC);
        let (names, hits, unsure_stacks) = Default::default();
        let workspace = Arc::new(Workspace {
            attachments,
            effects,
            names,
            has_monotonic_clock,
            hits,
            unsure_stacks,
        });
        let (kept, binaries) = is_stored.then(KeptFiles::start).transpose()?.unzip();
        Ok(Self {
            unwinding: Unwinding::new(capture.user_registers),
            namer: CodeNamer::start(Arc::clone(&workspace), kept)?,
            workspace,
            binaries,
            is_eager: capture.target.tasks != Tasks::All,
        })
    }

    /// The variables to set for the command, which a notice names.
    pub fn environment(&self) -> Vec<(&'static str, OsString)> {
        let mut all: Vec<_> = self.runtimes().flat_map(|runtime| runtime.environment()).collect();
        all.push(super::launch::marker());
        let texts: Vec<_> =
            all.iter().map(|(name, value)| format!("{name}='{}'", value.display())).collect();
        self.workspace.effects.notice(format!("--stacks sets {} for the command", texts.join(" ")));
        all
    }

    fn runtimes(&self) -> impl Iterator<Item = &Arc<dyn Runtime>> {
        self.workspace.attachments.runtimes.iter()
    }

    fn note_mapping(&self, mmap: &Mmap) {
        let (pid, attachments) = (mmap.pid as u32, &self.workspace.attachments);
        match kind_of(mmap) {
            _ if is_jitdump(mmap.path) => {
                _ = self.namer.send(Job::Dump(pid, as_path(mmap.path).to_owned()));
            }
            Some(ObjectKind::Anonymous) if self.is_eager => {
                _ = self.namer.send(Job::Generates(pid))
            }
            Some(ObjectKind::File) if self.is_eager && attachments.recognises(mmap.path) => {
                let range = mmap.start..mmap.start.saturating_add(mmap.length);
                let (path, id, file_offset) = (mmap.path.into(), mmap.file, mmap.file_offset);
                attachments.of_file(pid, &MappedFile { path, id, range, file_offset });
            }
            _ => {}
        }
    }

    fn clean_up(&self) {
        self.workspace.attachments.forget_all();
        self.workspace.effects.remove_files(|_| true);
    }
}

impl Stage for Stacks {
    fn stored(&self, attr: &Attr) -> Attr {
        self.unwinding.stored(attr)
    }

    fn is_prompt(&self) -> bool {
        self.runtimes().any(|runtime| runtime.wants_every_sample())
    }

    fn start(&self, attrs: Vec<Attr>) -> Result<()> {
        self.unwinding.start(attrs)
    }

    fn add_id(&self, event: usize, id: u64) {
        self.unwinding.add_id(event, id);
    }

    fn add_event(&self, attr: &Attr, event: &PerfEvent) {
        if needs_unwinding(attr) {
            self.runtimes().for_each(|runtime| runtime.add_event(attr, event));
        }
    }

    fn observe(&self, side_band: &[u8]) {
        self.unwinding.observe(side_band);
        if let Some(binaries) = self.binaries.as_ref().filter(|_| !side_band.is_empty()) {
            _ = binaries.try_send(side_band.to_vec());
        }
        for record in Records::new(side_band) {
            match SideBand::decode(record) {
                Ok(Some(SideBand::Mmap(it))) if it.executable && it.cpu_mode != misc::KERNEL => {
                    self.note_mapping(&it);
                }
                Ok(Some(SideBand::Comm(it))) if it.exec => {
                    self.workspace.attachments.forget(it.pid as u32)
                }
                Ok(Some(SideBand::Fork { task, synthetic: false }))
                    if self.is_eager && task.pid == task.tid =>
                {
                    self.workspace.attachments.fork(task.parent_pid as u32, task.pid as u32);
                }
                _ => {}
            }
        }
    }

    fn advance(&self, time: u64) {
        self.unwinding.advance(time);
    }

    fn checkpoint(&self, lost_side_band: u64) {
        self.unwinding.checkpoint(lost_side_band);
        self.workspace.names.end_round();
        _ = self.namer.send(Job::Round);
    }

    fn take_records(&self) -> Vec<u8> {
        self.workspace.names.take_unwritten()
    }

    fn context(&self) -> Vec<u8> {
        self.workspace.names.all()
    }

    fn settle(&self, is_last: bool) {
        let (done, waiting) = crossbeam_channel::bounded(0);
        _ = self.namer.send(Job::Settle(done));
        if waiting.recv_timeout(PATIENCE).is_err_and(|it| it.is_timeout()) {
            let text = "some names were not stored, since their files took too long to read";
            self.workspace.effects.notice(text.to_owned());
        }
        if is_last {
            self.clean_up();
        }
    }

    fn take_notices(&self) -> Vec<String> {
        self.workspace.effects.take_notices()
    }

    fn warning(&self) -> Option<String> {
        let count = self.workspace.unsure_stacks.load(Ordering::Relaxed);
        let unsure = (count > 0).then(|| {
            format!("{count} stacks have frames that are [unsure], since they changed or could not be checked")
        });
        self.unwinding.warning().into_iter().chain(unsure).reduce(|a, b| format!("{a}; {b}"))
    }

    fn rewriter(self: Arc<Self>) -> Box<dyn Rewriter> {
        self.unwinding.assisted(Some(Box::new(RingAssistant::new(Arc::clone(&self.workspace)))))
    }
}

/// A recording that fails leaves no files either.
impl Drop for Stacks {
    fn drop(&mut self) {
        self.clean_up();
    }
}

// A panic on any of its threads ends the recording.
impl std::panic::RefUnwindSafe for Stacks {}

impl fmt::Debug for Stacks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stacks").field("unwinding", &self.unwinding).finish_non_exhaustive()
    }
}
