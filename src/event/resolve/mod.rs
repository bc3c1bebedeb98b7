//! From parsed syntax to events, by looking names up on a machine.

mod on_pmus;
mod probes;
mod vendor_names;

use prec_kernel_abi::attr::event_type::{BREAKPOINT, HW_CACHE, RAW, TRACEPOINT};
use prec_kernel_abi::attr::{Attr, SampleType};

use super::argument::Argument;
use super::definition::Mention;
use super::lookup::Lookup;
use super::pmu::Pmu;
use super::syntax::{self, Head, Item, Spec};
use super::terms::{self, parse_number};
use super::tracefs::{Tracefs, Tracepoint};
use super::vendor::tables;
use super::{Event, Group, Purpose, generic, modifiers};
use crate::error::{Error, Result};

pub(super) fn groups(text: &str, lookup: &Lookup, purpose: Purpose) -> Result<Vec<Group>> {
    let resolver = Resolver { argument: Argument(text), lookup, purpose };
    let mut groups = Vec::new();
    for item in syntax::items(resolver.argument)? {
        groups.extend(resolver.item(&item)?);
    }
    Ok(groups)
}

/// Events that are ready as one group, or as one for each PMU that they span.
pub(super) fn group_on_each_pmu(events: Vec<Event>, lookup: &Lookup) -> Vec<Group> {
    let resolver = Resolver { argument: Argument(""), lookup, purpose: Purpose::Counting };
    let parts = resolver.split_by_pmu(events.into_iter().map(|event| (event, "")).collect());
    let group =
        |part: Vec<Member>| Group { name: None, events: part.into_iter().map(|it| it.0).collect() };
    parts.into_iter().map(group).collect()
}

struct Resolver<'a> {
    argument: Argument<'a>,
    lookup: &'a Lookup,
    purpose: Purpose,
}

/// An event whose modifiers are still to be applied.
type Member<'a> = (Event, &'a str);

impl<'a> Resolver<'a> {
    fn item(&self, item: &Item<'a>) -> Result<Vec<Group>> {
        let mut members = Vec::new();
        for spec in &item.members {
            let (events, modifiers) = self.spec(spec)?;
            events.iter().try_for_each(|event| self.refuse_trace(spec, event))?;
            let mention = Mention::default();
            members.extend(events.into_iter().map(|event| (Event { mention, ..event }, modifiers)));
        }
        let sets = if item.braced {
            self.split_by_pmu(members)
        } else {
            members.into_iter().map(|member| vec![member]).collect()
        };
        let finish = |(index, (mut event, own)): (usize, Member)| {
            modifiers::apply(
                &mut event,
                [own, item.modifiers],
                index == 0,
                self.purpose,
                self.argument,
            )?;
            Ok(event)
        };
        let name = (!item.name.is_empty()).then(|| item.name.to_owned());
        let group = |set: Vec<Member>| {
            let events = set.into_iter().enumerate().map(finish).collect::<Result<_>>()?;
            Ok(Group { name: name.clone(), events })
        };
        sets.into_iter().map(group).collect()
    }

    /// The events that `spec` stands for, and their modifiers.
    fn spec(&self, spec: &Spec<'a>) -> Result<(Vec<Event>, &'a str)> {
        let events = match spec.head {
            Head::Breakpoint { address, length, access } => {
                vec![self.breakpoint(spec, address, length, access)?]
            }
            Head::Probe { kind, binary, point } => vec![self.probe(spec, kind, binary, point)?],
            Head::Name(name) => match self.named(spec, name) {
                Ok(Some(events)) => events,
                Ok(None) => self.of_vendor(spec, name)?.ok_or_else(|| self.unknown(spec, name))?,
                Err(error) => self.of_vendor_on(spec, name)?.ok_or(error)?,
            },
            Head::Pair { whole, first, second } => {
                if let Some(event_type) = syntax::number(first).and_then(|n| u32::try_from(n).ok())
                {
                    let attr = Attr::new(event_type, parse_number(second, self.argument)?);
                    return Ok((self.on_each_core(spec, attr, spec.text)?, spec.modifiers));
                }
                let is_last = spec.terms.is_none() && spec.modifiers.is_empty();
                if is_last && let Some(events) = self.named(spec, first)? {
                    return Ok((events, second));
                }
                let has_modifiers = modifiers::are_modifiers(second)
                    && self.lookup.known_tracepoints(first, second).is_empty();
                // A vendor's name often has a dot, and a tracepoint's subsystem never has.
                if is_last
                    && (has_modifiers || first.contains('.'))
                    && let Some(events) = self.of_vendor(spec, first)?
                {
                    return Ok((events, second));
                }
                if has_modifiers {
                    return Err(
                        if is_last
                            || generic::find(first).is_none()
                                && !matches!(self.of_vendor(spec, first), Ok(Some(_)))
                        {
                            self.unknown(spec, first)
                        } else {
                            let error = self.argument.error(second, "the modifiers must come last");
                            error.remedy(
                                "write them together at the end, as in cycles/period=1000/up",
                            )
                        },
                    );
                }
                self.tracepoints(spec, whole, first, second)?
            }
        };
        Ok((events, spec.modifiers))
    }

    fn named(&self, spec: &Spec, name: &str) -> Result<Option<Vec<Event>>> {
        if let Some((proper, attr)) = generic::find(name) {
            // perf leaves terms and modifiers out of a cache event's name.
            let suffix = if attr.event_type == HW_CACHE { "" } else { &spec.text[name.len()..] };
            return self.on_each_core(spec, attr, &(proper + suffix)).map(Some);
        }
        if let Some(&(proper, timer)) =
            generic::TIMERS.iter().find(|t| t.0.eq_ignore_ascii_case(name))
        {
            if self.purpose == Purpose::Sampling {
                let error = self.argument.error(name, format!("{proper} cannot be sampled"));
                return Err(error.remedy("count it with `prec stat`, or sample cpu-clock"));
            }
            let event = self.event(spec, Attr::dummy(), proper)?;
            return Ok(Some(vec![Event { timer: Some(timer), ..event }]));
        }
        let events = self.of_pmus(spec, name)?;
        match generic::raw_config(name) {
            _ if !events.is_empty() => Ok(Some(events)),
            Some(config) => self.on_each_core(spec, Attr::new(RAW, config), spec.text).map(Some),
            None => Ok(None),
        }
    }

    fn tracepoints(
        &self,
        spec: &Spec,
        whole: &str,
        system: &str,
        name: &str,
    ) -> Result<Vec<Event>> {
        let tracefs = self.lookup.tracefs.clone().map_or_else(Tracefs::open, Ok)?;
        let points = tracefs.find(system, name);
        if points.is_empty() {
            let known = tracefs.find("*", "*").into_iter().map(|point| point.full_name());
            // It may as well be a mistyped event with mistyped modifiers.
            let known = known.chain(generic::names()).chain(self.vendor_names(|_| true));
            return Err(self.argument.unknown(
                whole,
                "a tracepoint",
                known,
                "see `prec list tracepoint`",
            ));
        }
        let sample_type = SampleType::RAW | SampleType::TIME | SampleType::CPU | SampleType::PERIOD;
        let event = |point: &Tracepoint| {
            let attr = Attr { sample_type, sample_period: 1, ..Attr::new(TRACEPOINT, point.id) };
            self.event(spec, attr, &point.full_name())
        };
        points.iter().map(event).collect()
    }

    fn breakpoint(
        &self,
        spec: &Spec,
        address: &str,
        length: Option<&str>,
        access: Option<&str>,
    ) -> Result<Event> {
        const EXECUTE: u32 = 4;
        let letters = access.unwrap_or("rw");
        let bp_type: u32 =
            (0..).zip("rwx".chars()).map(|(bit, c)| u32::from(letters.contains(c)) << bit).sum();
        if bp_type.count_ones() as usize != letters.len() || bp_type > EXECUTE {
            let error =
                self.argument.error(letters, format!("`{letters}` is not a kind of access"));
            return Err(error.remedy("use r, w, rw or x, and put modifiers after another `:`"));
        }
        let config2 = match length.map(|text| (text, syntax::number(text))) {
            None if bp_type == EXECUTE => size_of::<usize>() as u64,
            None => 4,
            Some((_, Some(length @ 1..))) => length,
            Some((text, _)) => {
                let error =
                    self.argument.error(text, format!("`{text}` is not a breakpoint's length"));
                return Err(error.remedy("use 1, 2, 4 or 8"));
            }
        };
        let config1 = parse_number(address, self.argument)?;
        let attr = Attr { bp_type, config1, config2, sample_period: 1, ..Attr::new(BREAKPOINT, 0) };
        // perf's name for it ends at the first slash.
        self.event(spec, attr, spec.text.split('/').next().unwrap_or_default())
    }

    /// An event with the terms of `spec`, called `name` unless they say otherwise.
    fn event(&self, spec: &Spec, attr: Attr, name: &str) -> Result<Event> {
        let mut event = Event { name: name.to_owned(), attr, ..Event::default() };
        terms::apply(&mut event, spec.terms.as_deref().unwrap_or_default(), None, self.argument)?;
        Ok(event)
    }

    fn unknown(&self, spec: &Spec, name: &str) -> Error {
        let pmus = self.lookup.pmus();
        let mut known: Vec<_> =
            generic::names().chain(pmus.iter().flat_map(Pmu::alias_names)).collect();
        known.extend(self.lookup.known_tracepoints("*", name).iter().map(Tracepoint::full_name));
        known.extend(self.vendor_names(|_| true));
        let mut noun = "an event";
        if spec.terms.is_some() {
            known.extend(pmus.iter().map(|pmu| pmu.name.clone()));
            noun = "an event or a PMU of this machine";
        }
        self.argument.unknown(name, noun, known, &tables::advice(name))
    }
}
