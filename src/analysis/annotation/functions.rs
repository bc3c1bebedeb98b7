//! The functions that have samples, and finding one by its name.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::keys::FunctionName;
use crate::binary::notices::list_briefly;
use crate::error::{Error, ErrorKind};
use crate::escape::printable;
use crate::profile::{Event, Frame, Profile, Weight};
use crate::symbols::name_parts;

/// The samples that were taken in the code of one name in one object.
#[derive(Default)]
pub(super) struct Function<'a> {
    pub weight: Weight,
    /// By offset.
    pub places: BTreeMap<u64, (&'a Frame, Weight)>,
}

/// An object's id, and a name.
pub(super) type Key<'a> = (Option<u64>, FunctionName<'a>);

pub(super) fn key_of(frame: &Frame) -> Key<'_> {
    (frame.object.as_ref().map(|object| object.id), FunctionName::of(frame))
}

/// The hottest comes first.
pub(super) fn sampled(event: &Event) -> Vec<(Key<'_>, Function<'_>)> {
    let mut functions = BTreeMap::<_, Function>::new();
    for (frame, weight) in
        event.stacks().iter().filter_map(|it| Some((it.frames().next()?, it.weight)))
    {
        let function = functions.entry(key_of(frame)).or_default();
        function.weight += weight;
        function.places.entry(frame.offset).or_insert((frame, Weight::default())).1 += weight;
    }
    let mut functions = Vec::from_iter(functions);
    functions.sort_by_key(|(_, function)| Reverse(function.weight));
    functions
}

/// The names that are `wanted`, or else those whose paths end as it does. Nameless code is found
/// by its offset, as reports or exports spell it.
pub(super) fn matching<'a>(
    wanted: &str,
    names: impl Iterator<Item = FunctionName<'a>>,
) -> BTreeSet<FunctionName<'a>> {
    let digits = wanted.trim_end_matches(']').rsplit_once("0x").map(|it| it.1);
    let offset = digits.and_then(|it| u64::from_str_radix(it, 16).ok());
    let (names, parts) = (BTreeSet::from_iter(names), name_parts(wanted));
    let those = |fits: &dyn Fn(&str) -> bool| {
        let fits = |it: &&FunctionName| it.name.map_or_else(|start| Some(start) == offset, fits);
        BTreeSet::from_iter(names.iter().filter(fits).copied())
    };
    let exact = those(&|name| name == wanted);
    if exact.is_empty() { those(&|name| name_parts(name).ends_with(&parts)) } else { exact }
}

/// Why no function called `wanted` has samples. `profile` has callers and inlined calls.
pub(super) fn why_unsampled(wanted: &str, profile: &Profile) -> Error {
    let (frames, name) = (profile.frames(), printable(wanted));
    let found = matching(wanted, frames.iter().map(FunctionName::of));
    let failure = |cause: String| Error::new(ErrorKind::NotFound, cause);
    let mut hosts = BTreeSet::new();
    for frames in frames.split_inclusive(|frame| !frame.inlined) {
        if let Some((outer, inlined)) = frames.split_last()
            && inlined.iter().any(|frame| found.contains(&FunctionName::of(frame)))
        {
            hosts.insert(printable(&*FunctionName::of(outer).bare_name()).into_owned());
        }
    }
    if !hosts.is_empty() {
        return failure(format!("`{name}` was inlined into {}", list_briefly(&hosts)))
            .remedy("annotate the function that it is in");
    }
    if !found.is_empty() {
        return failure(format!("`{name}` has no samples of its own"))
            .remedy("see what it calls with `prec report --children`");
    }
    let lower = wanted.to_lowercase();
    let distance = |other: &str| {
        let last = name_parts(other).pop().unwrap_or_default();
        let forms = [other, &last].into_iter().filter(|it| it.len().abs_diff(wanted.len()) < 8);
        forms.map(|it| strsim::osa_distance(&it.to_lowercase(), &lower)).min()
    };
    let names = BTreeSet::from_iter(frames.iter().filter_map(Frame::function));
    let nearest = names.into_iter().filter_map(|it| Some((distance(it)?, it))).min();
    let remedy = match nearest.filter(|it| it.0 <= 1 + wanted.len() / 6) {
        Some((_, other)) => format!("did you mean `{}`?", printable(other)),
        None => "`prec report --sort sym` lists those that have; name a recording with -i".into(),
    };
    failure(format!("no function called `{name}` has samples")).remedy(remedy)
}
