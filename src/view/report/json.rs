//! A report as JSON.

use serde_json::{Value, json};

use crate::analysis::call_tree::CallBranch;
use crate::analysis::keys::FunctionName;
use crate::analysis::neighbours::Neighbours;
use crate::analysis::report::{Report, ReportOptions, Section};
use crate::analysis::rows::{Row, percent};
use crate::profile::Weight;
use crate::view::table::json_row;
use crate::view::threads;

pub(crate) fn json(report @ Report { profile, options, .. }: &Report) -> Value {
    let event = |section: Section| {
        let Section { whole, ref rows, ref trees, ref focus, .. } = section;
        let Section { event, weight, .. } =
            section.sides().find(|it| !it.event.is_latency).unwrap_or(&section);
        let rows =
            rows.iter().enumerate().map(|(index, it)| row(options, it, trees.get(index), &section));
        let mut fields =
            json!({ "name": event.name(), "samples": weight.samples, "period": weight.period });
        if let Some(field) = &event.weight_field {
            fields["weight"] = field.as_str().into();
        }
        fields["rows"] = rows.collect();
        if !options.focus.is_empty() {
            fields["focus"] = focus.iter().map(|it| neighbours(it, whole)).collect();
        }
        fields
    };
    let mut fields =
        json!({ "complete": profile.is_complete(), "lost_samples": profile.lost_samples() });
    if let Some(threads) = &profile.threads {
        fields["threads"] = threads::json(threads);
    }
    fields["events"] = report.sections().map(event).collect();
    fields
}

fn neighbours(it: &Neighbours, whole: u64) -> Value {
    let function = |&(function, Weight { samples, period }): &(FunctionName, Weight)| {
        let (name, percent) = (function.to_string(), percent(period, whole));
        json!({ "sym": name, "samples": samples, "period": period, "percent": percent })
    };
    let mut fields = function(&(it.function, it.total));
    fields["callers"] = it.callers.iter().map(function).collect();
    fields["callees"] = it.callees.iter().map(function).collect();
    fields
}

fn row(
    options: &ReportOptions,
    row: &Row,
    chains: Option<&Vec<CallBranch>>,
    section: &Section,
) -> Value {
    let mut fields = json_row(&options.keys, &row.cells);
    for ([own, total], Section { event, whole, .. }) in row.weights().zip(section.sides()) {
        let kind = if event.is_latency { "latency_" } else { "" };
        let parts = [("", own), ("children_", total)];
        for (part, weight) in parts.into_iter().take(1 + usize::from(options.children)) {
            fields[format!("{part}samples")] = weight.samples.into();
            fields[format!("{part}{kind}period")] = weight.period.into();
            fields[format!("{part}{kind}percent")] = percent(weight.period, *whole).into();
        }
    }
    if let Some(chains) = chains {
        let chain = |CallBranch { functions, weight, .. }: &CallBranch| {
            let frames: Vec<_> = functions.iter().map(ToString::to_string).collect();
            json!({ "frames": frames, "samples": weight.samples, "period": weight.period })
        };
        fields["chains"] = chains.iter().map(chain).collect();
    }
    fields
}
