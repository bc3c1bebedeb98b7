//! Annotated functions as JSON.

use serde_json::{Value, json};

use crate::analysis::annotation::{Annotation, Instruction, Line};
use crate::profile::Weight;

pub(crate) fn json(annotations: &[Annotation]) -> Value {
    json!({ "functions": Vec::from_iter(annotations.iter().map(function)) })
}

fn function(it: &Annotation) -> Value {
    let all = &it.listing.instructions;
    let instructions =
        all.iter().zip(&it.weights).map(|(it, &weight)| instruction(it, weight, all));
    json!({
        "name": it.name,
        "dso": it.object.as_ref().map(|object| &*object.path),
        "event": it.event,
        "samples": it.weight.samples,
        "period": it.weight.period,
        "percent": it.percent,
        "lines": Vec::from_iter(it.lines.iter().map(|(it, weight)| line(it, *weight))),
        "instructions": Vec::from_iter(instructions),
    })
}

fn line(it: &Line, weight: Weight) -> Value {
    json!({
        "file": it.file,
        "line": it.number,
        "text": it.text,
        "stale": it.is_stale,
        "samples": weight.samples,
        "period": weight.period,
    })
}

fn instruction(it: &Instruction, weight: Weight, all: &[Instruction]) -> Value {
    let line = it.line.as_deref();
    let calls = line.into_iter().flat_map(|line| &line.inlined);
    let calls =
        calls.map(|call| json!({ "name": call.name, "file": call.file, "line": call.line }));
    json!({
        "address": it.address,
        "text": it.text,
        "samples": weight.samples,
        "period": weight.period,
        "label": it.label_name(),
        "jump": it.jump.map(|index| all[index].address),
        "file": line.map(|line| &line.file),
        "line": line.map(|line| line.number),
        "inlined": Vec::from_iter(calls),
    })
}
