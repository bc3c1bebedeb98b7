//! The processes that have mapped a runtime, and the walker of each.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use crossbeam_channel::Sender;
use rustc_hash::FxHashMap;

use super::effects::Effects;
use super::hooks::{Attached, Runtime, Walker};
use super::process::{MappedFile, Process};
use crate::binary::finder::Finder;
use crate::binary::origin::Origin;
use crate::error::Result;
use crate::sys::poison::IgnorePoison;
use crate::sys::{procfs, scheduling};
use crate::unwind::Loading;

const THREADS: usize = 3;
/// The pause after a runtime has said that it is too early doubles from this, up to 512 times it.
const FIRST_PAUSE: Duration = Duration::from_millis(4);
const DOUBLINGS: u32 = 9;
/// A walker stays for this many checkpoints after its process, whose last samples need it.
const GRACE: u32 = 6;

pub(super) struct Attachments {
    pub runtimes: Vec<Arc<dyn Runtime>>,
    finder: Arc<Finder>,
    effects: Arc<Effects>,
    by_pid: Mutex<FxHashMap<u32, OfProcess>>,
    queue: Sender<Arc<Attachment>>,
}

#[derive(Default)]
struct OfProcess {
    attachments: Vec<Arc<Attachment>>,
    /// The checkpoints that have found it gone.
    absences: u32,
}

pub(super) struct Attachment {
    runtime: Arc<dyn Runtime>,
    pub process: Arc<Process>,
    outcome: OnceLock<Option<Arc<dyn Walker>>>,
    attempts: Mutex<Attempts>,
}

struct Attempts {
    count: u32,
    /// `None` while one is under way.
    next: Option<Instant>,
}

impl Attachment {
    pub fn known_walker(&self) -> Option<&Arc<dyn Walker>> {
        self.outcome.get()?.as_ref()
    }

    fn attempt(&self) {
        match self.runtime.attach(&self.process) {
            Attached::Walker(walker) => _ = self.outcome.set(Some(walker)),
            Attached::No => _ = self.outcome.set(None),
            Attached::Later => {
                let mut attempts = self.attempts.lock().ignore_poison();
                let pause = FIRST_PAUSE * (1 << attempts.count.min(DOUBLINGS));
                *attempts =
                    Attempts { count: attempts.count + 1, next: Some(Instant::now() + pause) };
            }
        }
    }
}

impl Attachments {
    /// Nobody joins the threads: one may be stuck in a file system.
    pub fn start(runtimes: Vec<Arc<dyn Runtime>>, effects: Arc<Effects>) -> Result<Self> {
        let (queue, jobs) = crossbeam_channel::unbounded::<Arc<Attachment>>();
        for jobs in std::iter::repeat_n(jobs, THREADS) {
            scheduling::spawn("prec-attach", move || jobs.iter().for_each(|it| it.attempt()))?;
        }
        let finder = Arc::new(Finder::new(Origin::this_host(), None, None, None));
        Ok(Self { runtimes, finder, effects, by_pid: Mutex::default(), queue })
    }

    pub fn recognises(&self, path: &[u8]) -> bool {
        self.runtimes.iter().any(|runtime| runtime.recognises(path))
    }

    /// One for each runtime that recognises a file. The first call for a file starts them.
    pub fn of_file(&self, pid: u32, file: &MappedFile) -> Vec<Arc<Attachment>> {
        let mut all = self.by_pid.lock().ignore_poison();
        let own = &mut all.entry(pid).or_default().attachments;
        let is_same = |it: &&Arc<Attachment>| it.process.file == *file;
        if !own.iter().any(|it| is_same(&it)) {
            let (finder, effects) = (Arc::clone(&self.finder), Arc::clone(&self.effects));
            let process = Arc::new(Process::new(pid, file.clone(), finder, effects));
            for runtime in self.runtimes.iter().filter(|it| it.recognises(&file.path)) {
                let attachment = Arc::new(Attachment {
                    runtime: Arc::clone(runtime),
                    process: Arc::clone(&process),
                    outcome: OnceLock::new(),
                    attempts: Mutex::new(Attempts { count: 0, next: None }),
                });
                own.push(Arc::clone(&attachment));
                _ = self.queue.send(attachment);
            }
        }
        own.iter().filter(is_same).cloned().collect()
    }

    /// Makes another attempt if one is due. Samples wait only for the early ones.
    pub fn has_walker(&self, attachment: &Arc<Attachment>) -> Result<bool, Loading> {
        if let Some(outcome) = attachment.outcome.get() {
            return Ok(outcome.is_some());
        }
        let mut attempts = attachment.attempts.lock().ignore_poison();
        if attempts.next.is_none() {
            return if attempts.count < DOUBLINGS { Err(Loading) } else { Ok(false) };
        }
        if attempts.next.take_if(|next| *next <= Instant::now()).is_some() {
            _ = self.queue.send(Arc::clone(attachment));
        }
        Ok(false)
    }

    pub fn walkers_of(&self, pid: u32) -> Vec<Arc<dyn Walker>> {
        let all = self.by_pid.lock().ignore_poison();
        let own = all.get(&pid).into_iter().flat_map(|it| &it.attachments);
        own.filter_map(|it| it.known_walker().cloned()).collect()
    }

    /// Starts on the files that a new process has from its parent.
    pub fn fork(&self, parent: u32, child: u32) {
        let files =
            |it: &OfProcess| it.attachments.iter().map(|it| it.process.file.clone()).collect();
        let files: Option<Vec<_>> = self.by_pid.lock().ignore_poison().get(&parent).map(files);
        files.iter().flatten().for_each(|file| _ = self.of_file(child, file));
    }

    pub fn knows(&self, pid: u32) -> bool {
        self.by_pid.lock().ignore_poison().contains_key(&pid)
    }

    /// For a process that runs another program now.
    pub fn forget(&self, pid: u32) {
        let _gone = self.by_pid.lock().ignore_poison().remove(&pid);
    }

    pub fn forget_exited(&self) {
        let is_over = |&pid: &u32, it: &mut OfProcess| {
            it.absences = if procfs::is_process_alive(pid) { 0 } else { it.absences + 1 };
            it.absences > GRACE
        };
        // A walker may have work to do when it is dropped, which must not hold the lock.
        let _gone: Vec<_> = self.by_pid.lock().ignore_poison().extract_if(is_over).collect();
        self.finder.notices.clear();
    }

    pub fn forget_all(&self) {
        let _gone = std::mem::take(&mut *self.by_pid.lock().ignore_poison());
    }
}
