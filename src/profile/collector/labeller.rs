//! Giving samples their labels. Each distinct set of them is made once.

use rustc_hash::FxHashMap;

use crate::profile::field_choice::FieldChoice;
use crate::profile::label::{Label, Labels};
use crate::profile::latency::PARALLELISM;
use crate::profile::wall_labels::{WallLabels, WallTag};
use crate::sample::{Machine, Symbols};
use crate::tracepoint::FieldKind;

/// A sample's labels, and a number that stands for them in one thread. 0 is for none.
#[derive(Clone, Default)]
pub(in crate::profile) struct Tag {
    pub number: u32,
    pub labels: Labels,
}

pub(super) struct Labeller<'m> {
    choices: &'m [(&'static str, FieldChoice<'m>)],
    machine: &'m Machine,
    symbols: Symbols<'m>,
    /// The event, the parallelism, a wait, and the length and the bytes of each field.
    key: Vec<u8>,
    known: FxHashMap<Box<[u8]>, Tag>,
}

impl<'m> Labeller<'m> {
    pub fn new(choices: &'m [(&'static str, FieldChoice<'m>)], machine: &'m Machine) -> Self {
        let (key, known) = Default::default();
        Self { choices, machine, symbols: Symbols::new(machine), key, known }
    }

    pub fn tag(
        &mut self,
        event: usize,
        raw: &[u8],
        parallelism: Option<u32>,
        wall: Option<(&WallLabels, WallTag)>,
    ) -> Tag {
        if self.choices.is_empty() && parallelism.is_none() && wall.is_none() {
            return Tag::default();
        }
        self.key.clear();
        self.key.extend(event.to_le_bytes());
        self.key.extend(parallelism.unwrap_or(0).to_le_bytes());
        if let Some((_, (state, waker))) = wall {
            self.key.push(state as u8);
            self.key.extend(waker.unwrap_or(u32::MAX).to_le_bytes());
        }
        for field in self.choices.iter().filter_map(|it| it.1.fields[event]) {
            let bytes = field.bytes(raw);
            self.key.extend(bytes.map_or(u32::MAX, |it| it.len() as u32).to_le_bytes());
            self.key.extend_from_slice(bytes.unwrap_or_default());
        }
        if let Some(tag) = self.known.get(&self.key[..]) {
            return tag.clone();
        }
        let labels = (self.choices.iter())
            .filter_map(|(name, choice)| Some((*name, self.label(choice, event, raw)?)))
            .chain(parallelism.map(|it| (PARALLELISM, Label::Signed(it.into()))))
            .chain(wall.into_iter().flat_map(|(labels, tag)| labels.labels(tag)))
            .collect();
        let tag = Tag { number: self.known.len() as u32 + 1, labels };
        self.known.insert(self.key[..].into(), tag.clone());
        tag
    }

    fn label(&mut self, choice: &FieldChoice, event: usize, raw: &[u8]) -> Option<Label> {
        let field = choice.fields[event]?;
        let kernel = self.machine.processes.at(0, 0, u64::MAX).kernel;
        let printed =
            (!choice.is_raw).then(|| field.printed(raw, &mut self.symbols.in_kernel(kernel)));
        Some(match (printed.flatten(), field.kind()) {
            (Some(text), _) => Label::Text(text.into()),
            (None, FieldKind::Number(_)) if choice.is_raw || !field.is_pointer() => {
                Label::number(field.number(raw)?)
            }
            (None, _) => Label::Text(field.text(raw)?.into()),
        })
    }

    pub fn free_caches(&mut self) {
        self.known = FxHashMap::default();
    }
}
