//! Vendors' names in `-e`. They are tried last, so that no other name loads libpfm4.

use super::Resolver;
use crate::error::Result;
use crate::event::pmu::Pmu;
use crate::event::syntax::{Spec, Term};
use crate::event::vendor::tables::{self, VendorTable};
use crate::event::{Event, terms};

impl Resolver<'_> {
    /// `NAME` or `NAME/TERMS/`, on each PMU that has it.
    pub(super) fn of_vendor(&self, spec: &Spec, name: &str) -> Result<Option<Vec<Event>>> {
        let terms = spec.terms.as_deref().unwrap_or_default();
        let qualify = |pmu: &Pmu| format!("{}/{}/", pmu.name, spec.text);
        self.on_tables(spec, name, terms, |_| true, qualify)
    }

    /// `PMU/NAME,TERMS/`.
    pub(super) fn of_vendor_on(&self, spec: &Spec, pattern: &str) -> Result<Option<Vec<Event>>> {
        let is_meant = |pmu: &Pmu| {
            pmu.is_one_of(pattern) || pmu.is_core() && pattern.eq_ignore_ascii_case("cpu")
        };
        let pmus = || self.lookup.pmus().iter().filter(|pmu| is_meant(pmu));
        let mut terms = spec.terms.clone().unwrap_or_default();
        let is_name = |term: &Term| {
            let lacks = |pmu: &Pmu| pmu.field(term.key).is_none() && pmu.alias(term.key).is_none();
            term.value.is_none() && pmus().any(lacks)
        };
        let Some(index) = terms.iter().position(is_name) else { return Ok(None) };
        let name = terms.remove(index).key;
        let qualify = |pmu: &Pmu| format!("{}{}", pmu.name, &spec.text[pattern.len()..]);
        match self.on_tables(spec, name, &terms, |it| it.pmu.is_some_and(is_meant), qualify)? {
            // No term has a dot in it.
            None if name.contains('.') => {
                let noun = format!("an event of {pattern}");
                let known = self.vendor_names(|table| table.pmu.is_some_and(is_meant));
                Err(self.argument.unknown(name, &noun, known, &tables::advice(name)))
            }
            events => Ok(events),
        }
    }

    /// For suggestions.
    pub(super) fn vendor_names(&self, is_wanted: impl Fn(&VendorTable) -> bool) -> Vec<String> {
        let mut tables = tables::tables(self.lookup).unwrap_or_default();
        tables.retain(is_wanted);
        tables::events(&tables).into_iter().map(|(_, event)| event.name).collect()
    }

    /// With several kinds of core, `qualify` gives the name on each.
    fn on_tables(
        &self,
        spec: &Spec,
        name: &str,
        terms: &[Term],
        is_wanted: impl Fn(&VendorTable) -> bool,
        qualify: impl Fn(&Pmu) -> String,
    ) -> Result<Option<Vec<Event>>> {
        let is_hybrid = !self.lookup.hybrid_pmus().is_empty();
        let mut events = Vec::<Event>::new();
        // The error for an unknown name says if the library is missing.
        for table in tables::tables(self.lookup).iter().flatten().filter(|it| is_wanted(it)) {
            let Some(attr) = table.find(name) else { continue };
            let shown = table.pmu.filter(|pmu| is_hybrid && pmu.is_core()).map(&qualify);
            let mut event = table.event(attr, shown.as_deref().unwrap_or(spec.text));
            if events.iter().all(|other| other.attr.event_type != event.attr.event_type) {
                log::info!("{name} is config {:#x} of libpfm4's {}", attr.config, table.model.name);
                terms::apply(&mut event, terms, table.pmu, self.argument)?;
                events.push(event);
            }
        }
        Ok(Some(events).filter(|events| !events.is_empty()))
    }
}
