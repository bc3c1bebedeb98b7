//! C++ and Rust names without their template arguments.

use std::borrow::Cow;

/// The operators that look like brackets, the longer first.
const OPERATORS: [&str; 12] =
    ["<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "()", "<", ">"];
/// The maps of Python and Java have paths with such brackets, which hold no arguments.
const OTHER_LANGUAGES: [&str; 3] = ["py::", "<init>", "<clinit>"];

/// `std::vector<int>::push_back` gives `std::vector::push_back`, and `<a::List<T> as b::Walk>::next`
/// gives `a::List::next`. A name of any other form stays as it is.
pub(crate) fn short_name(name: &str) -> Cow<'_, str> {
    let [python, java @ ..] = OTHER_LANGUAGES;
    let has_arguments =
        name.contains('<') && !name.starts_with(python) && !java.iter().any(|it| name.contains(it));
    has_arguments.then(|| without_arguments(name)).flatten().map_or(name.into(), Cow::Owned)
}

/// The parts of the short name between its `::`, without parameters.
pub(crate) fn name_parts(name: &str) -> Vec<String> {
    let short = short_name(name);
    let (mut parts, mut part, mut rest) = (Vec::new(), String::new(), &*short);
    let mut depth = 0_usize;
    while let Some((token, after)) = next_token(rest) {
        rest = after;
        match token {
            "(" => depth += 1,
            ")" if depth > 0 => depth -= 1,
            _ if depth > 0 => {}
            // The type that an operator converts to has a path of its own.
            "::" if !part.starts_with("operator ") => parts.push(std::mem::take(&mut part)),
            _ => part.push_str(token),
        }
    }
    let qualifiers = [" &&", " &", " volatile", " const"];
    let last = qualifiers.iter().fold(&*part, |it, end| it.strip_suffix(end).unwrap_or(it));
    parts.push(last.to_owned());
    parts.retain(|part| !part.is_empty());
    if short.contains("::") && !parts.is_empty() { parts } else { vec![unscoped(&short)] }
}

/// A name with no path may be any language's, and loses only what is surely a list of parameters.
fn unscoped(name: &str) -> String {
    let is_identifier = |it: &str| !it.is_empty() && it.chars().all(is_in_word);
    let function = name.split_once('(').filter(|it| is_identifier(it.0) && it.1.ends_with(')'));
    function.map_or(name, |it| it.0).to_owned()
}

fn without_arguments(name: &str) -> Option<String> {
    let (mut short, mut rest) = (String::new(), name);
    // How many `<` are open that hold the type which a Rust function belongs to.
    let mut owners = 0_usize;
    let mut has_operator = false;
    while let Some((token, after)) = next_token(rest) {
        rest = after;
        has_operator |= token.starts_with("operator");
        let starts_type = short.is_empty() || owners > 0 && short.ends_with(['&', ' ', '(', '[']);
        match token {
            "<" if starts_type => owners += 1,
            "<" => {
                // A space parts an operator from its arguments, and `::` a Rust function.
                let bare = short.strip_suffix("::").or_else(|| short.strip_suffix(' '));
                // Other languages have such names as `outer.<locals>.inner` and `Set#<=>`.
                if !has_operator && !short.ends_with(|c| is_in_word(c) || ":]}".contains(c)) {
                    return None;
                }
                short.truncate(bare.map_or(short.len(), str::len));
                rest = after_brackets(rest)?;
            }
            ">" | " " if owners > 0 && (token == ">" || rest.starts_with("as ")) => {
                rest = if token == ">" { rest } else { after_brackets(rest)? };
                rest.starts_with("::").then(|| owners -= 1)?;
            }
            _ => short.push_str(token),
        }
    }
    (owners == 0).then_some(short)
}

/// What follows the `>` that closes a bracket which was opened just before `rest`.
fn after_brackets(mut rest: &str) -> Option<&str> {
    let (mut brackets, mut parentheses) = (1_usize, 0_usize);
    while brackets > 0 {
        let token;
        (token, rest) = next_token(rest)?;
        match token {
            "(" => parentheses += 1,
            ")" => parentheses = parentheses.checked_sub(1)?,
            // Inside parentheses, these may be comparisons.
            "<" if parentheses == 0 => brackets += 1,
            ">" if parentheses == 0 => brackets -= 1,
            _ => {}
        }
    }
    Some(rest)
}

/// A word, an operator's whole name, `::`, `->` or else one character; and what follows.
fn next_token(text: &str) -> Option<(&str, &str)> {
    let first = text.chars().next()?;
    let rest = text.trim_start_matches(is_in_word);
    let length = match &text[..text.len() - rest.len()] {
        "" if text.starts_with("::") || text.starts_with("->") => 2,
        "" => first.len_utf8(),
        word @ "operator" => {
            word.len() + OPERATORS.iter().find(|it| rest.starts_with(**it)).map_or(0, |it| it.len())
        }
        word => word.len(),
    };
    Some(text.split_at(length))
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_go_and_operators_stay() {
        for (name, expected) in [
            ("std::vector<int, a::b<int> >::push_back", "std::vector::push_back"),
            ("max<int>", "max"),
            ("Box<int>::operator<", "Box::operator<"),
            ("Box<int>::operator<=>", "Box::operator<=>"),
            ("Box<int>::operator->", "Box::operator->"),
            ("Box<int>::operator>>=", "Box::operator>>="),
            ("Box<int>::operator()<long>", "Box::operator()"),
            ("std::operator<< <std::char_traits<char> >", "std::operator<<"),
            ("std::operator< <int>(A<int> const&)", "std::operator<(A const&)"),
            ("std::operator><int>", "std::operator>"),
            ("my_operator<int>", "my_operator"),
            ("call<&Box::operator<, 1>", "call"),
            ("pick<((1)>(2))>::get", "pick::get"),
            ("<alloc::vec::Vec<fn() -> u8> as core::ops::Drop>::drop", "alloc::vec::Vec::drop"),
            ("<<a::A as b::B>::C as d::D<u8>>::f", "a::A::C::f"),
            ("<[T]>::sort::<b::C>::{closure#0}", "[T]::sort::{closure#0}"),
            ("core::ptr::<impl *mut T>::is_null", "core::ptr::is_null"),
        ] {
            assert_eq!(short_name(name), expected);
        }
        for name in [
            "py::<module>:/a.py",
            "Object::<init>",
            "f.<locals>.g",
            "Set#<=>",
            "JS:*f <anon>",
            "<module>",
            "a<b",
            "",
        ] {
            assert_eq!(short_name(name), name);
        }
    }

    #[test]
    fn parts_have_no_parameters() {
        assert_eq!(name_parts("a::B<int>::f(c::D) const &"), ["a", "B", "f"]);
        assert_eq!(
            name_parts("run(int)::{lambda()#1}::operator()"),
            ["run", "{lambda#1}", "operator()"]
        );
        assert_eq!(name_parts("A::operator std::string"), ["A", "operator std::string"]);
        assert_eq!(name_parts("step(int)"), ["step"]);
        assert_eq!(name_parts("main.(*T).Run"), ["main.(*T).Run"]);
    }
}
