//! A report as JSON.

use serde_json::{Value, json};

use super::graph::Branch;
use super::{Section, View};
use crate::cli::analyse::keys;
use crate::cli::analyse::rows::{Row, percent};
use crate::profile::Profile;

pub(super) fn report<'a>(
    view: &View,
    profile: &Profile,
    sections: impl Iterator<Item = Section<'a>>,
) -> Value {
    let event = |Section { event, whole, rows, graphs }: Section| {
        let rows =
            rows.iter().enumerate().map(|(index, it)| row(view, it, graphs.get(index), whole));
        let mut fields =
            json!({ "name": event.name(), "samples": event.samples(), "period": event.period() });
        fields["rows"] = rows.collect();
        fields
    };
    let mut fields =
        json!({ "complete": profile.is_complete(), "lost_samples": profile.lost_samples() });
    fields["events"] = sections.map(event).collect();
    fields
}

fn row(view: &View, row: &Row, chains: Option<&Vec<Branch>>, whole: u64) -> Value {
    let mut fields = Value::Object(keys::to_json(&view.args.sort, &row.cells));
    fields["samples"] = row.own.samples.into();
    fields["period"] = row.own.period.into();
    fields["percent"] = percent(row.own.period, whole).into();
    if view.children {
        fields["children_samples"] = row.total.samples.into();
        fields["children_period"] = row.total.period.into();
        fields["children_percent"] = percent(row.total.period, whole).into();
    }
    if let Some(chains) = chains {
        let chain = |Branch { functions, weight, .. }: &Branch| {
            let frames: Vec<_> = functions.iter().map(ToString::to_string).collect();
            json!({ "frames": frames, "samples": weight.samples, "period": weight.period })
        };
        fields["chains"] = chains.iter().map(chain).collect();
    }
    fields
}
