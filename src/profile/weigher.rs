//! Weighing samples by something else than their periods.

use std::sync::atomic::{AtomicU64, Ordering};

use prec_kernel_abi::attr::{Flags, SampleType};

use super::event::Event;
use super::field_choice::Tracepoints;
use crate::data::read::Events;
use crate::error::{Error, Result};
use crate::escape::printable;
use crate::tracepoint::{FieldKind, TraceField};

/// Weighs each sample of a tracepoint by one of its fields.
pub(super) struct FieldWeigher<'f> {
    typed: &'f str,
    events: &'f Events,
    /// By event.
    fields: Vec<Option<TraceField<'f>>>,
    /// The samples whose field is negative or missing.
    weightless: AtomicU64,
}

impl<'f> FieldWeigher<'f> {
    pub fn new(typed: &'f str, events: &'f Events, among: &Tracepoints<'f>) -> Result<Self> {
        let mut fields = among.choose(typed)?.fields;
        for field in &mut fields {
            field.take_if(|it| !matches!(it.kind(), FieldKind::Number(_)));
        }
        if fields.iter().all(Option::is_none) {
            return Err(Error::usage(format!("the field `{}` is not a number", printable(typed)))
                .remedy("weigh by one that is, or give this one to `prec report --sort`"));
        }
        Ok(Self { typed, events, fields, weightless: AtomicU64::new(0) })
    }

    /// Gives `None` for an event that lacks the field.
    #[inline]
    pub fn weigh(&self, event: usize, period: u64, raw: &[u8]) -> Option<u64> {
        let value = self.fields[event]?.number(raw).and_then(|it| u64::try_from(it).ok());
        let value = value.unwrap_or_else(|| {
            // Relaxed: it is only a count, and is read after the threads are done.
            self.weightless.fetch_add(1, Ordering::Relaxed);
            0
        });
        // The kernel takes every hit if samples have a period and there is no frequency. That
        // period is no number of hits: for `sched_stat_runtime`, it is the time itself.
        let attr = &self.events[event].attr;
        let is_one_hit =
            attr.sample_type.contains(SampleType::PERIOD) && !attr.flags.contains(Flags::FREQ);
        Some(if is_one_hit { value } else { value.saturating_mul(period) })
    }

    /// Says what each of all events is weighed by, and gives what the user should know.
    pub fn mark(&self, events: &mut [Event]) -> Vec<String> {
        let (typed, mut lacking) = (printable(self.typed), Vec::new());
        for (index, (event, field)) in events.iter_mut().zip(&self.fields).enumerate() {
            event.weight_field = field.map(|it| it.name().to_owned());
            if field.is_none() && !self.events.is_tracking(index) {
                lacking.push(printable(&event.name).into_owned());
            }
        }
        let weightless = self.weightless.load(Ordering::Relaxed);
        let warnings = [
            (!lacking.is_empty()).then(|| {
                format!("events with no number `{typed}` are left out: {}", lacking.join(", "))
            }),
            (weightless > 0).then(|| {
                format!("samples whose `{typed}` is negative or missing weigh 0: {weightless}")
            }),
        ];
        warnings.into_iter().flatten().collect()
    }
}
