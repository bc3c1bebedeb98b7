//! What stands between an event's slashes.

use super::argument::Argument;
use super::pmu::{Alias, Field, Pmu};
use super::syntax::{Term, number};
use super::{CallGraph, Event, Rate, generic};
use crate::error::{Error, ErrorKind, Result};

const COMMON: &[&str] = &["name", "period", "freq", "call-graph", "stack-size", "max-stack"];

/// perf's other terms, and what to use instead.
const REFUSED: &[(&[&str], &str)] = &[
    (&["branch_type"], "use -j, which applies to every event"),
    (&["inherit", "no-inherit"], "use --inherit or --no-inherit, which apply to every event"),
    (&["overwrite", "no-overwrite"], "use --overwrite, which applies to every event"),
    (&["time", "nr", "percore", "metric-id", "aux-output", "aux-sample-size"], "leave it out"),
];

/// Applies `terms` to `event`. `pmu` adds its own fields and aliases to those that are known.
pub(super) fn apply(
    event: &mut Event,
    terms: &[Term],
    pmu: Option<&Pmu>,
    argument: Argument,
) -> Result<()> {
    let mut settings = Vec::new();
    // Aliases go first, wherever they stand, so that other terms can change their fields.
    for term in terms {
        match pmu.filter(|_| term.value.is_none()).and_then(|pmu| Some((pmu, pmu.alias(term.key)?)))
        {
            Some((pmu, alias)) => expand(event, pmu, alias, terms)?,
            None => settings.push(*term),
        }
    }
    for &term in &settings {
        apply_one(event, term, pmu, argument)?;
    }
    // These refine the call graph, which may be named after them.
    for term in settings {
        let needs = |mode| {
            let cause = format!("`{}` needs the term call-graph={mode}", term.key);
            Err(argument.error(term.key, cause).remedy("add that term"))
        };
        let value = || value_of(term, argument);
        let graph = match (term.key.to_ascii_lowercase().as_str(), event.call_graph) {
            ("stack-size", Some(CallGraph::Dwarf { .. })) => {
                format!("dwarf,{}", integer(term, argument)?)
            }
            ("max-stack", None | Some(CallGraph::FramePointer { .. })) => {
                format!("fp,{}", value()?)
            }
            ("stack-size", _) => return needs("dwarf"),
            ("max-stack", _) => return needs("fp"),
            _ => continue,
        };
        event.call_graph = Some(graph.parse()?);
    }
    Ok(())
}

fn apply_one(event: &mut Event, term: Term, pmu: Option<&Pmu>, argument: Argument) -> Result<()> {
    let key = term.key.to_ascii_lowercase();
    let above_zero = || match (value_of(term, argument)?, integer(term, argument)?) {
        (value, 0 | 0x8000_0000_0000_0000..) => Err(argument
            .error(value, format!("`{key}` is out of range"))
            .remedy("give a number from 1 to 2^63 - 1")),
        (_, number) => Ok(number),
    };
    match key.as_str() {
        "name" => event.name = value_of(term, argument)?.to_owned(),
        "period" => event.rate = Some(Rate::Period(above_zero()?)),
        "freq" => event.rate = Some(Rate::Frequency(above_zero()?)),
        "call-graph" => {
            let mode = value_of(term, argument)?;
            let modes = ["fp", "dwarf", "lbr", "no"];
            let unknown =
                |_| argument.unknown(mode, "a call graph mode", modes, "use fp, dwarf, lbr or no");
            event.call_graph = Some(mode.parse().map_err(unknown)?);
        }
        "stack-size" | "max-stack" => {}
        _ => match (find_field(pmu, &key), generic::raw_config(&key)) {
            (Some(field), _) => {
                let value = integer(term, argument)?;
                if value > field.maximum() {
                    let place = term.value.unwrap_or(term.key);
                    return Err(argument
                        .error(place, format!("the value does not fit `{key}`"))
                        .remedy(format!("give at most {:#x}", field.maximum())));
                }
                field.set(&mut event.attr, value);
            }
            (None, Some(config)) if pmu.is_some() && term.value.is_none() => {
                event.attr.config = config
            }
            _ => return Err(unknown(term.key, pmu, argument)),
        },
    }
    Ok(())
}

/// Sets the fields that an alias defines. One that it leaves as `?` must be among `terms`.
fn expand(event: &mut Event, pmu: &Pmu, alias: Alias, terms: &[Term]) -> Result<()> {
    let full_name = format!("{}/{}", pmu.name, alias.name);
    for part in alias.definition.split(',').map(str::trim) {
        let (key, value) = part.split_once('=').unwrap_or((part, "1"));
        match (key, find_field(Some(pmu), key), number(value)) {
            _ if value == "?" && terms.iter().any(|term| term.key.eq_ignore_ascii_case(key)) => {}
            _ if value == "?" => {
                return Err(Error::usage(format!("{full_name}/ needs a value for `{key}`"))
                    .remedy(format!("write {full_name},{key}=NUMBER/")));
            }
            ("period", _, Some(period)) => event.attr.sample_period = period,
            (_, Some(field), Some(value)) => field.set(&mut event.attr, value),
            _ => {
                let cause =
                    format!("sysfs defines {full_name}/ with `{part}`, which is not a field");
                return Err(Error::new(ErrorKind::Unsupported, cause)
                    .remedy(format!("write the event as {}/config=NUMBER/", pmu.name)));
            }
        }
    }
    event.unit = alias.unit;
    Ok(())
}

fn find_field(pmu: Option<&Pmu>, key: &str) -> Option<Field> {
    Field::whole(key).or_else(|| pmu?.field(key))
}

fn value_of<'a>(term: Term<'a>, argument: Argument) -> Result<&'a str> {
    term.value.ok_or_else(|| {
        let error = argument.error(term.key, format!("`{}` needs a value", term.key));
        error.remedy(format!("write {}=VALUE", term.key))
    })
}

/// A term without a value is a flag, and stands for 1.
fn integer(term: Term, argument: Argument) -> Result<u64> {
    term.value.map_or(Ok(1), |value| parse_number(value, argument))
}

pub(super) fn parse_number(text: &str, argument: Argument) -> Result<u64> {
    number(text).ok_or_else(|| {
        let error = argument.error(text, format!("`{text}` is not a 64-bit number"));
        error.remedy("write it in decimal, or in hexadecimal after 0x")
    })
}

fn unknown(key: &str, pmu: Option<&Pmu>, argument: Argument) -> Error {
    let is_key = |known: &&str| known.eq_ignore_ascii_case(key);
    if let Some((_, remedy)) = REFUSED.iter().find(|(keys, _)| keys.iter().any(is_key)) {
        return argument
            .error(key, format!("prec does not have perf's term `{key}`"))
            .remedy(*remedy);
    }
    let mut known: Vec<_> = pmu.into_iter().flat_map(Pmu::field_names).collect();
    known.sort();
    known.extend(COMMON.iter().chain(&Field::WORDS[..3]).map(|&key| key.to_owned()));
    let advice = format!("use one of {}", known.join(", "));
    known.extend(pmu.into_iter().flat_map(Pmu::alias_names));
    let noun = pmu.map_or("a term".to_owned(), |pmu| format!("a term or an event of {}", pmu.name));
    argument.unknown(key, &noun, known, &advice)
}
