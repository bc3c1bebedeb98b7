//! The names that a recording carries, in forms that stock perf reads.

use std::collections::BTreeMap;
use std::path::PathBuf;

use prec_kernel_abi::feature::bit;
use prec_kernel_abi::record::misc;
use prec_kernel_abi::sample::SampleId;
use prec_kernel_abi::side_band::{FileId, Mmap, SideBand};

use super::symbol_file::symbol_file;
use crate::binary::paths::as_path;
use crate::data::read::Recording;
use crate::error::Result;
use crate::process::{Language, Object, ObjectKind};
use crate::sample::{Machine, Pass, Sample, Visitor};
use crate::unwind::Isa;

#[derive(Default)]
pub(super) struct NamesForPerf {
    /// Mappings of each language's made-up addresses, in the processes that have its frames.
    pub records: Vec<u8>,
    /// By the paths that the recording has for them.
    pub files: BTreeMap<PathBuf, Vec<u8>>,
}

/// The first sample with a language's frame in each address space, by its process and version.
#[derive(Default)]
struct FirstUses(BTreeMap<(i32, u64, Language), SampleId>);

impl<'m> Visitor<'m> for FirstUses {
    fn visit(&mut self, sample: &Sample<'_, 'm>) {
        let identity = sample.fields.identity;
        for language in sample.chain.iter().filter_map(|word| Language::at(word.get())) {
            let key = (identity.pid, sample.task.user.version(), language);
            let first = self.0.entry(key).or_insert(identity);
            first.time = first.time.min(identity.time);
        }
    }
}

impl NamesForPerf {
    pub fn of(recording: &Recording, machine: &Machine) -> Result<Self> {
        let (mut this, names) = (Self::default(), &machine.processes.names);
        let tracking = recording.events().last().filter(|_| !names.is_empty());
        let Some(tracking) = tracking else { return Ok(this) };
        let isa = recording.features().string(bit::ARCH).and_then(|name| Isa::named(&name));
        let elf_machine = if isa == Some(Isa::Aarch64) { 183 } else { 62 };
        let pass = Pass { callers: true, ..Pass::new(machine) };
        let visited = pass.in_parallel(recording, FirstUses::default, |_| ())?;
        let mut uses: Vec<_> = visited.visitors.into_iter().flat_map(|it| it.0).collect();
        uses.sort_by_key(|(key, first)| (*key, first.time));
        uses.dedup_by_key(|(key, _)| *key);
        for ((pid, _, language), first) in uses {
            let (range, path) = (language.addresses(), format!("/prec/{}", language.name()));
            let mmap = Mmap {
                cpu_mode: misc::USER,
                executable: true,
                pid,
                tid: first.tid,
                start: range.start,
                length: range.end - range.start,
                file_offset: 0,
                file: FileId::None,
                protection: 0,
                flags: 0,
                path: path.as_bytes(),
            };
            let id = tracking.ids.first().copied().unwrap_or(0);
            let identity = SampleId { id, time: first.time.saturating_sub(1), ..first };
            SideBand::Mmap(mmap).encode(&identity, tracking.attr.sample_type, &mut this.records);
            this.files.entry(path.into()).or_insert_with(|| {
                let own = names.frames().filter(|(address, _)| range.contains(address));
                let mut symbols: Vec<_> =
                    own.map(|(address, it)| (address - range.start, 1, &*it.function)).collect();
                symbols.sort_unstable();
                symbol_file(&symbols, None, elf_machine)
            });
        }
        for object in machine.processes.objects().filter(|it| names.covers(it)) {
            let symbols = functions(machine, object);
            let bytes = if object.kind == ObjectKind::Anonymous {
                let line = |(start, size, name): &(u64, u64, &str)| {
                    format!("{start:x} {size:x} {}\n", name.replace(['\n', '\r'], " "))
                };
                symbols.iter().map(line).collect::<String>().into_bytes()
            } else {
                symbol_file(&symbols, machine.build_id(&object.path, object.file), elf_machine)
            };
            this.files.insert(as_path(&object.path).to_owned(), bytes);
        }
        Ok(this)
    }
}

/// Each reaches from its start to the last byte that was sampled in it.
fn functions<'m>(machine: &'m Machine, object: &Object) -> Vec<(u64, u64, &'m str)> {
    let (names, mut ends) = (&machine.processes.names, BTreeMap::new());
    for offset in names.offsets(object) {
        if let Some((name, start)) = names.at(object, offset, u64::MAX) {
            let end = ends.entry((start, &*name.function)).or_insert(offset);
            *end = offset.max(*end);
        }
    }
    let size = |start, end: u64| end.saturating_sub(start).saturating_add(1);
    ends.into_iter().map(|((start, name), end)| (start, size(start, end), name)).collect()
}
