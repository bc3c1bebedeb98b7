//! A report as JSON.

use serde_json::{Value, json};

use crate::analysis::call_tree::CallBranch;
use crate::analysis::keys::FunctionName;
use crate::analysis::neighbours::Neighbours;
use crate::analysis::report::{Report, ReportOptions, Section};
use crate::analysis::rows::{Row, percent};
use crate::profile::Weight;
use crate::view::table::json_row;

pub(crate) fn json(report @ Report { profile, options, .. }: &Report) -> Value {
    let event = |Section { event, weight, whole, rows, trees, focus, .. }: Section| {
        let rows =
            rows.iter().enumerate().map(|(index, it)| row(options, it, trees.get(index), whole));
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

fn row(options: &ReportOptions, row: &Row, chains: Option<&Vec<CallBranch>>, whole: u64) -> Value {
    let mut fields = json_row(&options.keys, &row.cells);
    fields["samples"] = row.own.samples.into();
    fields["period"] = row.own.period.into();
    fields["percent"] = percent(row.own.period, whole).into();
    if options.children {
        fields["children_samples"] = row.total.samples.into();
        fields["children_period"] = row.total.period.into();
        fields["children_percent"] = percent(row.total.period, whole).into();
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
