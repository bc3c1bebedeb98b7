//! Stripped binaries: the warning about them, and whether their offsets can be compared.

use std::collections::{BTreeMap, BTreeSet};

use prec_kernel_abi::side_band::FileId;
use rustc_hash::FxHashSet;

use super::frame::Frame;
use super::model::Profile;
use crate::binary::notices::list_briefly;
use crate::error::advice;
use crate::escape::printable;
use crate::process::ObjectKind;
use crate::sample::Machine;

/// Nearly every recording has a few samples in some stripped library, and those mislead nobody.
const MIN_SHARE: f64 = 0.05;
const MIN_SAMPLES: f64 = 20.0;

/// The names of the binaries that differ between some profiles. An offset in one of them means
/// other code in each.
pub(crate) struct Rebuilt<'a>(BTreeSet<&'a str>);

impl<'a> Rebuilt<'a> {
    pub fn among(profiles: impl IntoIterator<Item = &'a Profile>) -> Self {
        let builds_in = |profile: &'a Profile| {
            let mut builds = BTreeMap::<_, FxHashSet<_>>::new();
            let nameless = profile.frames().iter().filter(|frame| frame.start.is_some());
            for object in nameless.filter_map(|frame| frame.object.as_deref()) {
                let build = object.build_id.map_or(object.file, FileId::BuildId);
                builds.entry(&*object.short).or_default().insert(build);
            }
            builds
        };
        let (mut first, mut rebuilt) = (BTreeMap::new(), BTreeSet::new());
        for (name, builds) in profiles.into_iter().flat_map(builds_in) {
            if *first.entry(name).or_insert_with(|| builds.clone()) != builds {
                rebuilt.insert(name);
            }
        }
        Self(rebuilt)
    }

    pub fn holds(&self, frame: &Frame) -> bool {
        frame.object.as_ref().is_some_and(|object| self.0.contains(&*object.short))
    }
}

/// `sampled` has the innermost frame of each stack, with its number of samples.
pub(crate) fn stripped_warning<'a>(
    sampled: impl Iterator<Item = (&'a Frame, f64)>,
    machine: &Machine,
) -> Option<String> {
    let (mut nameless, mut total) = (BTreeMap::new(), 0.0);
    for (frame, samples) in sampled {
        total += samples;
        if let Some(object) = frame.object.as_deref().filter(|_| frame.function.is_none()) {
            nameless.entry(object.id).or_insert((object, 0.0)).1 += samples;
        }
    }
    let is_stripped = |id| machine.table_of(id).is_some_and(|table| table.is_stripped());
    let names: BTreeSet<_> = (nameless.into_values())
        .filter(|&(_, samples)| samples >= MIN_SAMPLES.max(total * MIN_SHARE))
        .filter(|(object, _)| object.kind == ObjectKind::File && is_stripped(object.id))
        .map(|(object, _)| printable(&*object.path).into_owned())
        .collect();
    let verb = if names.len() == 1 { "is" } else { "are" };
    let cause =
        format!("{} {verb} stripped, so functions go by their offsets", list_briefly(&names));
    let remedy = "install the debug symbols (a -dbgsym or -debuginfo package), or add --debuginfod";
    (!names.is_empty()).then(|| advice(cause, remedy))
}
