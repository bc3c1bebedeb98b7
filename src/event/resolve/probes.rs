//! From a probe's syntax to its event. Its binary is read only when it is set.

use prec_kernel_abi::attr::Attr;

use super::Resolver;
use crate::error::{Error, ErrorKind, Result};
use crate::event::probe::{Probe, ProbeKind};
use crate::event::syntax::{Spec, Term};
use crate::event::{Event, Rate};

impl Resolver<'_> {
    /// Its attribute is what a recording stores: the PMU, and whether it probes a return.
    pub(super) fn probe(
        &self,
        spec: &Spec,
        kind: ProbeKind,
        binary: &str,
        point: &str,
    ) -> Result<Event> {
        if !spec.modifiers.is_empty() {
            let error = self.argument.error(spec.modifiers, "a probe takes no modifiers");
            return Err(error.remedy("leave this out; a name in C++ or Rust has `::`"));
        }
        let name = kind.pmu();
        let pmu = self.lookup.pmus().iter().find(|pmu| pmu.name == name).ok_or_else(|| {
            Error::new(ErrorKind::Unsupported, format!("this kernel has no {name} PMU"))
                .remedy(format!("use one built with CONFIG_{}_EVENTS", name.to_uppercase()))
        })?;
        let attr = Attr { sample_period: 1, ..Attr::new(pmu.event_type, kind.is_return().into()) };
        let mut terms = spec.terms.clone().unwrap_or_default();
        let vouches = |it: &mut Term| (it.key, it.value) == ("throws", Some("no"));
        let never_throws = kind == ProbeKind::Return && terms.extract_if(.., vouches).count() > 0;
        let event = self.event(&Spec { terms: Some(terms), ..*spec }, attr, spec.text)?;
        if event.attr != attr || matches!(event.rate, Some(Rate::Frequency(_))) {
            let error = self.argument.error(spec.text, "a probe takes no frequency and no config");
            return Err(error.remedy("use the terms name, period and call-graph"));
        }
        let probe = Probe {
            kind,
            binary: binary.to_owned(),
            point: point.to_owned(),
            never_throws,
            locator: None,
        };
        Ok(Event { probe: Some(probe), ..event })
    }
}
