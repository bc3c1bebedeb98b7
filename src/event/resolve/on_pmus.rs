//! Events that belong to a PMU, and the copies of an event for each PMU that has it.

use prec_kernel_abi::attr::Attr;
use prec_kernel_abi::attr::event_type::{BREAKPOINT, HARDWARE, HW_CACHE, RAW};

use super::{Member, Resolver};
use crate::error::Result;
use crate::event::lookup::opens;
use crate::event::pmu::Pmu;
use crate::event::syntax::{Spec, Term};
use crate::event::{Event, generic, terms};

impl<'a> Resolver<'a> {
    /// `name` as one or several PMUs, or else as an alias on every PMU that has it.
    pub(super) fn of_pmus(&self, spec: &Spec, name: &str) -> Result<Vec<Event>> {
        let pmus = self.lookup.pmus();
        let mut terms = spec.terms.clone().unwrap_or_default();
        let select = |wanted: &dyn Fn(&Pmu) -> bool| -> Vec<&Pmu> {
            pmus.iter().filter(|pmu| wanted(pmu)).collect()
        };
        let mut chosen = Vec::new();
        if spec.terms.is_some() {
            chosen = select(&|pmu| pmu.name.eq_ignore_ascii_case(name));
            if chosen.is_empty() {
                chosen = select(&|pmu| pmu.is_one_of(name));
            }
            if chosen.is_empty() && name.eq_ignore_ascii_case("cpu") {
                chosen = self.lookup.hybrid_pmus();
            }
        }
        if chosen.is_empty() {
            chosen = select(&|pmu| pmu.alias(name).is_some());
            terms.insert(0, Term { key: name, value: None });
        }
        let several = chosen.len() > 1;
        let attempts = chosen.into_iter().map(|pmu| {
            let mut event = self.of_pmu(pmu, &terms)?;
            if event.name.is_empty() {
                event.name = match spec.text.split_once('/') {
                    _ if !several || !pmu.is_core() => spec.text.to_owned(),
                    Some((_, rest)) if pmu.alias(name).is_none() => format!("{}/{rest}", pmu.name),
                    _ => format!("{}/{}/", pmu.name, spec.text),
                };
            }
            Ok(event)
        });
        // A pattern may also match PMUs that lack the event.
        let (good, bad): (Vec<Result<Event>>, Vec<_>) = attempts.partition(Result::is_ok);
        if good.is_empty() { bad } else { good }.into_iter().collect()
    }

    fn of_pmu(&self, pmu: &Pmu, terms: &[Term]) -> Result<Event> {
        let mut event = Event { attr: Attr::new(pmu.event_type, 0), ..Event::default() };
        let mut terms = terms.to_vec();
        // A core PMU also takes the generic names, as in cpu_core/cycles/.
        let hardware = terms.iter().enumerate().find_map(|(index, term)| {
            let (_, attr) = generic::find(term.key)?;
            let fits = pmu.is_core()
                && term.value.is_none()
                && matches!(attr.event_type, HARDWARE | HW_CACHE);
            (fits && pmu.alias(term.key).is_none()).then_some((index, attr))
        });
        if let Some((index, attr)) = hardware {
            terms.remove(index);
            event.attr = attr;
        }
        terms::apply(&mut event, &terms, Some(pmu).filter(|_| hardware.is_none()), self.argument)?;
        if self.lookup.hybrid_pmus().is_empty() {
            pmu.confine(&mut event);
        } else {
            pmu.adopt(&mut event);
        }
        Ok(event)
    }

    /// The kernel would open a trace, but its data goes to a second ring, which prec does not map.
    pub(super) fn refuse_trace(&self, spec: &Spec, event: &Event) -> Result<()> {
        let event_type = event.attr.event_type;
        // The fixed types are no traces, and need no look at sysfs.
        let pmus = if event_type > BREAKPOINT { self.lookup.pmus() } else { &[] };
        let Some(pmu) = pmus.iter().find(|pmu| pmu.event_type == event_type && pmu.is_trace())
        else {
            return Ok(());
        };
        let cause = format!("{} is a hardware trace, which prec does not record", pmu.name);
        let error = self.argument.error(spec.text, cause);
        Err(error.remedy("record it with perf, or sample the latest branches with -b"))
    }

    /// The event, or on a hybrid processor one for each kind of core.
    pub(super) fn on_each_core(&self, spec: &Spec, attr: Attr, name: &str) -> Result<Vec<Event>> {
        let event = self.event(spec, attr, name)?;
        let on_core = matches!(attr.event_type, HARDWARE | HW_CACHE | RAW);
        let pmus = if on_core { self.lookup.hybrid_pmus() } else { Vec::new() };
        let copy = |pmu: &&Pmu| {
            let mut copy = Event { name: format!("{}/{}/", pmu.name, event.name), ..event.clone() };
            pmu.adopt(&mut copy);
            copy
        };
        let mut copies: Vec<_> = pmus.iter().map(copy).collect();
        // Some cache events exist on only one kind of core.
        if attr.event_type == HW_CACHE && copies.iter().any(opens) {
            copies.retain(opens);
        }
        Ok(if copies.is_empty() { vec![event] } else { copies })
    }

    /// The kernel takes no group that spans PMUs. Members that work anywhere join each part.
    pub(super) fn split_by_pmu(&self, members: Vec<Member<'a>>) -> Vec<Vec<Member<'a>>> {
        if members.iter().all(|(event, _)| event.pmu.is_none()) {
            return vec![members];
        }
        let owns = |pmu: &Pmu, event: &Event| event.pmu.as_ref() == Some(&pmu.name);
        let pmus = self.lookup.pmus().iter();
        let pmus: Vec<_> =
            pmus.filter(|pmu| members.iter().any(|member| owns(pmu, &member.0))).collect();
        let part = |pmu: &&Pmu| {
            let mut part = members.clone();
            part.retain(|(event, _)| event.pmu.is_none() || owns(pmu, event));
            for (event, _) in part.iter_mut().filter(|member| member.0.pmu.is_none()) {
                pmu.confine(event);
                if pmus.len() > 1 {
                    event.name = format!("{}/{}/", pmu.name, event.name);
                }
            }
            part
        };
        pmus.iter().map(part).collect()
    }
}
