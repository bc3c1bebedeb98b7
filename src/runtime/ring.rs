//! The walkers' part in the unwinding of one ring.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use prec_kernel_abi::sample::context;
use rustc_hash::{FxHashMap, FxHashSet};
use zerocopy::little_endian::U64;

use super::attachments::Attachment;
use super::frame::Frame;
use super::hooks::{Entry, Walker};
use super::process::MappedFile;
use super::table::Key;
use super::workspace::{Hit, Workspace};
use crate::process::{Language, Mapping, ObjectKind, encode_folded, object_key};
use crate::sys::poison::IgnorePoison;
use crate::unwind::{Assistant, Loading, Registers, Sampled, ShortStack, Stepped};

/// With the markers and a kernel's chain, a record has room for no more.
const MAX_ENTRIES: usize = 4096;

pub(super) struct RingAssistant {
    workspace: Arc<Workspace>,
    /// The caches hold for one round, which bounds them.
    round: u64,
    /// By pid and the version of its address space.
    attachments: FxHashMap<(i32, u64), Arc<[Arc<Attachment>]>>,
    /// By object id.
    recognised: FxHashMap<u64, bool>,
    /// The addresses that have been reported, with the versions of their address spaces.
    reported: FxHashSet<(u64, u64)>,
    /// The walkers of the sample that is being unwound.
    walkers: Vec<Arc<dyn Walker>>,
    /// The frames of this sample's steps, by address.
    stepped: FxHashMap<u64, Frame>,
    frames: Vec<Frame>,
    entries: Vec<Entry>,
}

impl RingAssistant {
    pub fn new(workspace: Arc<Workspace>) -> Self {
        let (attachments, recognised, reported, walkers) = Default::default();
        let (round, stepped, frames, entries) = Default::default();
        Self {
            workspace,
            round,
            attachments,
            recognised,
            reported,
            walkers,
            stepped,
            frames,
            entries,
        }
    }

    fn attachments(&mut self, Sampled { fields, space, .. }: Sampled) -> Arc<[Arc<Attachment>]> {
        let Self { workspace, attachments, recognised, .. } = self;
        if std::mem::replace(&mut self.round, workspace.names.round()) != self.round {
            attachments.clear();
            recognised.clear();
            self.reported.clear();
        }
        let pid = fields.identity.pid;
        let find = || {
            let is_runtime = |it: &&Mapping| {
                let ask = || workspace.attachments.recognises(&it.object.path);
                it.executable
                    && it.object.kind == ObjectKind::File
                    && *recognised.entry(it.object.id).or_insert_with(ask)
            };
            let mut mappings: Vec<_> = space.mappings().filter(is_runtime).collect();
            mappings.sort_by_key(|it| (it.object.id, it.start));
            mappings.dedup_by_key(|it| it.object.id);
            let attach = |it: &Mapping| {
                let (path, id, range) = (it.object.path.clone(), it.object.file, it.start..it.end);
                let file = MappedFile { path, id, range, file_offset: it.file_offset };
                workspace.attachments.of_file(pid as u32, &file)
            };
            mappings.into_iter().flat_map(attach).collect()
        };
        Arc::clone(attachments.entry((pid, space.version())).or_insert_with(find))
    }

    /// Lets the walkers edit the user part of a chain, which starts at `first`.
    fn merge(
        &mut self,
        sample: Sampled,
        captured: &[u8],
        chain: &mut Vec<U64>,
        first: usize,
        stack_pointers: &[u64],
    ) {
        let Self { workspace, walkers, stepped, entries, .. } = self;
        let mut after_marker = false;
        entries.clear();
        for (index, word) in chain.iter().enumerate().skip(first) {
            let address = word.get();
            let follows_marker = std::mem::replace(&mut after_marker, address == context::USER);
            entries.push(match (ShortStack::of(address), stepped.get(&address)) {
                _ if after_marker => continue,
                (Some(end), _) => Entry::End(end),
                (_, Some(frame)) => Entry::Named(frame.clone()),
                _ => {
                    let stack_pointer = stack_pointers.get(index).copied().unwrap_or(0);
                    Entry::Native { address, stack_pointer, follows_marker }
                }
            });
        }
        walkers.iter().for_each(|walker| walker.merge(&sample, captured, entries));
        if entries.len() > MAX_ENTRIES {
            entries.truncate(MAX_ENTRIES);
            entries.push(Entry::End(ShortStack::CutAtLimit));
        }
        chain.truncate(first);
        let (mut is_unsure, ip) = (false, chain.len());
        for entry in entries.drain(..) {
            match entry {
                Entry::Native { address, follows_marker, .. } => {
                    // The sampled address is no return address, even behind a walker's frames.
                    let is_leaf = address == sample.fields.ip && chain.len() > ip;
                    chain.extend((follows_marker || is_leaf).then_some(U64::new(context::USER)));
                    chain.push(address.into());
                }
                Entry::Named(frame) => {
                    is_unsure |= frame.is_unsure();
                    chain.push(workspace.names.address_of(&frame).into());
                }
                Entry::End(end) => chain.push((end as u64).into()),
            }
        }
        if is_unsure {
            workspace.unsure_stacks.fetch_add(1, Ordering::Relaxed);
        }
    }

    fn note_interpreters(&mut self, sample: Sampled) {
        if self.reported.insert((sample.space.version(), 0)) {
            let attachments = self.attachments(sample);
            let is_folded =
                |it: &&Arc<Attachment>| it.known_walker().is_some_and(|it| it.is_folded());
            for file in attachments.iter().filter(is_folded).map(|it| &it.process.file) {
                let key = object_key(&file.path, file.id);
                self.workspace.names.note(Key::Folded(key), 0, |out| encode_folded(key, out));
            }
        }
    }

    /// Tells the namer of the addresses that readers will look up.
    fn report(&mut self, Sampled { fields, space, .. }: Sampled, user_chain: &[U64]) {
        for address in user_chain.iter().map(|word| word.get()) {
            if Language::at(address).is_none()
                && self.reported.insert((space.version(), address))
                && let Some(mapping) = space.find(address).filter(|it| it.executable)
            {
                let (object, offset) = (Arc::clone(&mapping.object), mapping.offset_of(address));
                let hit = Hit {
                    object,
                    offset,
                    pid: fields.identity.pid as u32,
                    time: fields.identity.time,
                };
                self.workspace.hits.lock().ignore_poison().push(hit);
            }
        }
    }
}

impl Assistant for RingAssistant {
    fn capture(&mut self, sample: Sampled) -> Vec<u8> {
        let mut captured = Vec::new();
        for walker in self.attachments(sample).iter().filter_map(|it| it.known_walker()) {
            walker.capture(&sample, &mut captured);
        }
        captured
    }

    fn guides(&mut self, sample: Sampled) -> Result<bool, Loading> {
        self.walkers.clear();
        self.stepped.clear();
        let mut is_loading = false;
        for attachment in self.attachments(sample).iter() {
            is_loading |= self.workspace.attachments.has_walker(attachment).is_err();
            self.walkers.extend(attachment.known_walker().cloned());
        }
        if is_loading {
            self.walkers.clear();
            return Err(Loading);
        }
        Ok(!self.walkers.is_empty())
    }

    fn step(&mut self, sample: Sampled, at: &Registers, chain: &mut Vec<U64>) -> Stepped {
        let mut steps = self.walkers.iter().map(|it| it.step(&sample, at, &mut self.frames));
        let step = steps.find(|step| *step != Stepped::Unknown).unwrap_or(Stepped::Unknown);
        for frame in self.frames.drain(..) {
            chain.push(frame.address().into());
            self.stepped.insert(frame.address(), frame);
        }
        step
    }

    fn complete(
        &mut self,
        sample: Sampled,
        captured: &[u8],
        chain: &mut Vec<U64>,
        stack_pointers: &[u64],
    ) {
        let marker = chain.iter().position(|word| word.get() == context::USER);
        let first = marker.map_or(chain.len(), |marker| marker + 1);
        if chain.len() > first {
            if !self.walkers.is_empty() {
                self.note_interpreters(sample);
                self.merge(sample, captured, chain, first, stack_pointers);
                self.walkers.clear();
            }
            self.report(sample, &chain[first..]);
        }
    }
}
