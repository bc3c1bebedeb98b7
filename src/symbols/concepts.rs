//! C++ names with their constraints taken out, for a demangler that lacks rules for them.
//!
//! Clang writes `Tk CONCEPT` before the argument of a constrained parameter. It is never shown,
//! but later parts of the name refer to earlier ones by number, and its parts count. So each of
//! those is kept as `Tn TYPE`, which is not shown either.

/// More than any real name has. Each costs a parse of the rest of the name.
const MAX_CONSTRAINTS: usize = 64;

/// Simpler manglings of the function's name, to be tried in turn. Each is right if all of it parses.
pub(super) fn simplified(name: &str) -> impl Iterator<Item = String> {
    let plain = without_constraints(name);
    // `Q` starts a requires-clause, which ends the signature or the last template arguments.
    let clauses = plain.match_indices('Q').take(MAX_CONSTRAINTS);
    let ends: Vec<_> = clauses.flat_map(|(at, _)| ["", "Ev", "EEv"].map(|end| (at, end))).collect();
    let whole = (plain != name).then_some((plain.len(), ""));
    whole.into_iter().chain(ends).map(move |(at, end)| [&plain[..at], end].concat())
}

pub(super) fn without_constraints(name: &str) -> String {
    let mut plain = name.to_owned();
    // From the right, so that a constraint's own arguments have none left.
    for (at, _) in name.rmatch_indices("Tk").take(MAX_CONSTRAINTS) {
        if let Some((parts, rest)) = constraint(&plain[at + 2..]) {
            let before = &plain[..at];
            plain = [before.strip_suffix("Tp").unwrap_or(before), &parts, rest].concat();
        }
    }
    // A lambda declares even its unconstrained template parameters.
    while let Some(at) = ["UlTy", "UlTpTy"].iter().find_map(|it| Some((plain.find(it)?, it.len())))
    {
        plain.replace_range(at.0..at.0 + at.1, "Ul");
    }
    plain
}

/// What stands in for the constraint that starts `text`, and what follows it.
fn constraint(text: &str) -> Option<(String, &str)> {
    let is_nested = text.starts_with('N');
    let name = &text[usize::from(is_nested)..];
    let after_reference = after_reference(name).unwrap_or(name);
    let (mut before_last, mut rest) = (after_reference, after_reference);
    while let Some(after) = after_identifier(rest).filter(|_| is_nested || rest == after_reference)
    {
        (before_last, rest) = (rest, after);
    }
    let has_arguments = rest.starts_with('I');
    if rest == name || (rest == after_reference && !has_arguments) {
        return None;
    }
    // Each namespace gets a number. The concept itself gets one only as a template.
    let numbered = &name[..name.len() - if has_arguments { rest } else { before_last }.len()];
    let mut parts = match numbered.len() > name.len() - after_reference.len() {
        true if is_nested => format!("TnN{numbered}E"),
        true => format!("Tn{numbered}"),
        false => String::new(),
    };
    if has_arguments {
        rest = arguments(&rest[1..], &mut parts)?;
    }
    Some((parts, if is_nested { rest.strip_prefix('E')? } else { rest }))
}

/// Adds the types among template arguments to `parts`, and gives what follows their end.
fn arguments<'a>(mut rest: &'a str, parts: &mut String) -> Option<&'a str> {
    let mut depth = 1;
    while depth > 0 {
        rest = match rest.bytes().next()? {
            pack @ (b'J' | b'E') => {
                depth += if pack == b'J' { 1 } else { -1 };
                &rest[1..]
            }
            b'L' if rest[1..].starts_with(char::is_lowercase) => rest.split_once('E')?.1,
            _ => {
                let after = after_type(rest)?;
                parts.extend(["Tn", &rest[..rest.len() - after.len()]]);
                after
            }
        };
    }
    Some(rest)
}

/// The demangler finds the end of a type, as the last part of the name of a construction vtable.
/// The part before only makes types for it to refer to.
fn after_type(text: &str) -> Option<&str> {
    let vtable = format!("_ZTCFv{}E0_{text}", "Pi".repeat(200));
    let (_, tail) = cpp_demangle::Symbol::with_tail(&vtable).ok()?;
    text.get(text.len().checked_sub(tail.len())?..).filter(|after| after.len() < text.len())
}

/// `St` for `std`, or `S_`, `S0_` and so on for an earlier part.
fn after_reference(text: &str) -> Option<&str> {
    let rest = text.strip_prefix('S')?;
    let is_digit = |it: char| it.is_ascii_digit() || it.is_ascii_uppercase();
    rest.strip_prefix('t').or_else(|| rest.trim_start_matches(is_digit).strip_prefix('_'))
}

/// A length, and that many bytes.
fn after_identifier(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches(|it: char| it.is_ascii_digit());
    rest.get(text[..text.len() - rest.len()].parse().ok()?..)
}
