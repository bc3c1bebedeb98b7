//! A report as JSON.

use serde_json::{Value, json};

use crate::analysis::call_tree::CallBranch;
use crate::analysis::report::{Report, ReportOptions, Section};
use crate::analysis::rows::{Row, percent};
use crate::view::table::json_row;

pub(crate) fn json(report @ Report { profile, options, .. }: &Report) -> Value {
    let event = |Section { event, weight, whole, rows, trees }: Section| {
        let rows =
            rows.iter().enumerate().map(|(index, it)| row(options, it, trees.get(index), whole));
        let mut fields =
            json!({ "name": event.name(), "samples": weight.samples, "period": weight.period });
        fields["rows"] = rows.collect();
        fields
    };
    let mut fields =
        json!({ "complete": profile.is_complete(), "lost_samples": profile.lost_samples() });
    fields["events"] = report.sections().map(event).collect();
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
