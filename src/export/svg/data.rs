//! The trees as JSON, for the script.

use super::graph::Graph;
use super::labels::short;
use crate::export::json::Json;
use crate::export::tree::{BASELINE, CURRENT};
use crate::profile::Interner;

pub(super) fn of(graphs: &[Graph]) -> String {
    let (mut names, mut colours) = (Interner::default(), Interner::default());
    let mut json = Json::default();
    json.object(|json| {
        json.column("graphs", graphs, |json, graph| {
            let nodes = &graph.tree.nodes;
            json.object(|json| {
                json.key("heading").string(&graph.heading);
                json.key("isTime").value(&graph.is_time.into());
                graph.unit.as_ref().inspect(|unit| _ = json.key("unit").string(unit));
                json.key("isPruned").value(&graph.is_pruned.into());
                json.column("name", nodes, |json, it| json.integer(names.id(graph.tree.name(it))))
                    .column("colour", nodes, |json, it| json.integer(colours.id(graph.colour(it))))
                    .column("depth", nodes, |json, it| json.integer(it.depth))
                    .column("inlined", nodes, |json, it| json.integer(u8::from(it.is_inlined)))
                    .column("total", nodes, |json, it| json.integer(it.total[CURRENT].period))
                    .column("self", nodes, |json, it| json.integer(it.own[CURRENT].period))
                    .column("samples", nodes, |json, it| json.integer(it.total[CURRENT].samples))
                    .column("selfSamples", nodes, |json, it| json.integer(it.own[CURRENT].samples));
                if graph.full_change.is_some() {
                    json.column("before", nodes, |json, it| {
                        json.integer(it.total[BASELINE].period)
                    });
                }
            })
        });
        let names = names.into_values();
        json.column("names", &names, |json, name| json.string(name));
        json.column("shortNames", &names, |json, &name| match short(name) {
            [_, last] if last == name => json.raw("0"),
            both => json.value(&Vec::from(both).into()),
        });
        json.column("colours", colours.into_values(), |json, it| json.string(&it.to_string()));
    });
    String::from_utf8_lossy(&json.0).into_owned()
}
