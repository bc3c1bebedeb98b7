//! What is mapped in one process, or in the kernel, at one time.

use std::sync::Arc;

use super::mapping::{Mapping, ObjectKind};
use super::spans::{Span, SpanRef, Spans};

const HUGE_PAGE: u64 = 2 << 20;

#[derive(Clone, Default)]
pub(crate) struct AddressSpace {
    spans: Spans,
    before_exec: Option<Arc<Spans>>,
    /// The first code that was mapped: the program, or the kernel's image.
    main: Option<Arc<Mapping>>,
    version: u64,
}

impl AddressSpace {
    /// Two address spaces of one version have the same mappings.
    pub fn version(&self) -> u64 {
        self.version
    }

    pub fn find(&self, address: u64) -> Option<&Arc<Mapping>> {
        // The kernel's record covers only its main text, but its symbols go on after that.
        let image = || self.kernel_image().filter(|image| address >= image.start);
        self.spans.find(address).map(|span| span.mapping).or_else(image)
    }

    pub fn kernel_image(&self) -> Option<&Arc<Mapping>> {
        self.main.as_ref().filter(|main| main.object.kind == ObjectKind::Kernel)
    }

    /// Looks in the previous program, which the registers of a task inside `execve` point to.
    pub fn find_before_exec(&self, address: u64) -> Option<&Arc<Mapping>> {
        self.before_exec.as_ref()?.find(address).map(|span| span.mapping)
    }

    pub fn mappings(&self) -> impl Iterator<Item = &Mapping> {
        self.spans.overlapping(0, u64::MAX).map(|span| &**span.mapping)
    }

    /// Whether mapping this would change nothing.
    pub(super) fn has(&self, new: &Mapping) -> bool {
        self.spans.find(new.start).is_some_and(|old| {
            old.end >= new.end
                && (old.mapping.object.id, old.mapping.executable)
                    == (new.object.id, new.executable)
                && old.mapping.offset_of(new.start) == new.offset_of(new.start)
        })
    }

    pub(super) fn forked(&self, version: u64) -> Self {
        Self { before_exec: None, version, ..self.clone() }
    }

    pub(super) fn exec(&mut self, version: u64) {
        // It is empty already if the record is a repeat.
        if !self.spans.is_empty() {
            let before_exec = Some(std::mem::take(&mut self.spans).into());
            *self = Self { before_exec, version, ..Self::default() };
        }
    }

    pub(super) fn map(&mut self, mapping: Mapping, version: u64) {
        self.version = version;
        let mapping = Arc::new(mapping);
        match mapping.object.kind {
            // It stays out of the tree, since old recordings make it cover the modules too.
            ObjectKind::Kernel => self.main = Some(mapping),
            ObjectKind::Anonymous if mapping.executable => self.map_anonymous_code(mapping),
            ObjectKind::File if mapping.executable => self.map_file_code(mapping),
            _ => self.cover(mapping.start, mapping.end, mapping),
        }
    }

    fn cover(&mut self, start: u64, end: u64, mapping: Arc<Mapping>) {
        self.spans.insert(Span { start, end, mapping });
    }

    fn map_file_code(&mut self, file: Arc<Mapping>) {
        self.main.get_or_insert_with(|| file.clone());
        // The front of this code may have moved onto huge pages before the recording began.
        let moved = self.span_ending_at(file.start).filter(|span| {
            span.mapping.is_code(ObjectKind::Anonymous)
                && fills_huge_pages(span.mapping)
                && span.end - span.start <= file.file_offset
        });
        self.cover(moved.map_or(file.start, |span| span.start), file.end, file);
    }

    /// Programs copy their code onto anonymous huge pages, in place, and it is still the file's
    /// code. But unmapping leaves no record, so this may also be a JIT reusing the addresses of
    /// a closed library. The program itself is never closed; for a library, the shape decides.
    fn map_anonymous_code(&mut self, new: Arc<Mapping>) {
        let is_file = |span: &SpanRef| span.mapping.is_code(ObjectKind::File);
        let huge = fills_huge_pages(&new);
        let moved = self.spans.overlapping(new.start, new.end).filter(is_file).filter(|old| {
            let within = old.start <= new.start && new.end <= old.end;
            (huge && within)
                || (old.start, old.end) == (new.start, new.end)
                || self.main.as_ref().is_some_and(|main| main.object.id == old.mapping.object.id)
        });
        let moved: Vec<Span> = moved.map(SpanRef::owned).collect();
        // A file's data follows its code, so only more of that code can start where it ends.
        let continued = self.span_ending_at(new.start).filter(is_file).filter(|_| huge);
        let owner = continued.map_or(&new, |span| span.mapping).clone();
        self.cover(new.start, new.end, owner);
        moved.into_iter().for_each(|span| self.spans.insert(span));
    }

    fn span_ending_at(&self, address: u64) -> Option<SpanRef<'_>> {
        self.spans.find(address.checked_sub(1)?).filter(|span| span.end == address)
    }
}

fn fills_huge_pages(mapping: &Mapping) -> bool {
    (mapping.start | mapping.end).is_multiple_of(HUGE_PAGE)
}
