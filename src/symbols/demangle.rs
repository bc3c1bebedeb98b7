//! Names as their programmers wrote them.

use std::borrow::Cow;
use std::fmt::{self, Write};

use cpp_demangle::{DemangleOptions, Symbol};

use super::concepts::{simplified, without_constraints};
use super::short::short_name;

/// A short name can repeat its own parts until it fills memory. Past this, it stays mangled.
const MAX_LENGTH: usize = 64 << 10;

#[derive(Default)]
struct BoundedText(String);

impl Write for BoundedText {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        (self.0.len() + text.len() <= MAX_LENGTH).then(|| self.0.push_str(text)).ok_or(fmt::Error)
    }
}

/// How Rust and C++ names are spelt. By default they are as perf has them: with template
/// arguments, but without hashes, parameters or return types.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Naming {
    /// As the symbol table has them. It overrules the others.
    pub is_mangled: bool,
    /// With what tells namesakes apart: parameters in C++, and hashes in Rust's older mangling.
    pub has_signatures: bool,
    pub is_short: bool,
}

impl Naming {
    /// Names of other languages pass through.
    pub(crate) fn spell(self, raw: &[u8]) -> Cow<'_, str> {
        let name = String::from_utf8_lossy(raw);
        if self.is_mangled {
            return name;
        }
        let signature = || self.has_signatures.then(|| cpp(&name, true))?;
        match rust(&name, self.has_signatures).or_else(signature).or_else(|| cpp(&name, false)) {
            Some(text) if self.is_short => short_name(&text).into_owned().into(),
            Some(text) => text.into(),
            None => name,
        }
    }
}

#[cfg(test)]
pub(super) fn demangle(raw: &[u8]) -> Cow<'_, str> {
    Naming::default().spell(raw)
}

fn rust(name: &str, keeps_hash: bool) -> Option<String> {
    // Rust's older mangling is also valid C++. Only its hash tells them apart.
    let has_hash = || {
        let hash =
            name.rmatch_indices("17h").filter_map(|(at, _)| name.as_bytes().get(at + 3..at + 20));
        hash.into_iter()
            .any(|hash| hash[16] == b'E' && hash[..16].iter().all(u8::is_ascii_hexdigit))
    };
    let is_rust = name.starts_with("_R") || (name.starts_with("_ZN") && has_hash());
    let (symbol, mut text) =
        (rustc_demangle::try_demangle(is_rust.then_some(name)?), BoundedText::default());
    let symbol = symbol.ok()?;
    let has_hash = keeps_hash && name.starts_with("_ZN");
    let written = if has_hash { write!(text, "{symbol}") } else { write!(text, "{symbol:#}") };
    written.ok().map(|()| text.0)
}

fn cpp(name: &str, has_parameters: bool) -> Option<String> {
    // Without the prefix, a C function called `f` would be read as the type `float`.
    let encoding = name.strip_prefix("_Z")?;
    // Like the parameters, suffixes such as `.cold` and `@@GLIBCXX_3.4` are left out.
    let name = name.split(['.', '@']).next()?;
    // A thunk is named after the whole signature of its target.
    let is_thunk = encoding.starts_with(['T', 'G']);
    let options = DemangleOptions::new();
    let options = if is_thunk { options } else { options.no_return_type() };
    let is_whole = is_thunk || has_parameters;
    let options = if is_whole { options } else { options.no_params() };
    let spell = |name: &str, must_be_whole: bool| {
        let ((symbol, tail), mut text) = (Symbol::with_tail(name).ok()?, BoundedText::default());
        (tail.is_empty() || !must_be_whole).then_some(())?;
        symbol.structured_demangle(&mut text, &options).ok().map(|()| text.0)
    };
    let text = spell(name, true).or_else(|| {
        // The other ways make up parameters, or leave some out.
        if has_parameters {
            return spell(&without_constraints(name), true);
        }
        (simplified(name).find_map(|name| spell(&name, true)))
            // A signature that does not parse is left over as the tail, and the name is still good.
            .or_else(|| spell(&without_constraints(name), false))
            .or_else(|| spell(name, false))
    })?;
    let qualifiers = [" &&", " &", " volatile", " const"].iter().filter(|_| !is_whole);
    let text = qualifiers.fold(&*text, |text, last| text.strip_suffix(last).unwrap_or(text));
    let text = space_function_types(&text.replace(", >", ">").replace(", , ", ", "));
    let text = text.replace("std::nullptr_t", "decltype(nullptr)");
    Some(respell_literals(respell_class(text, encoding)))
}

/// `function<Box (int)>` for `function<Box(int)>`: such parameters end a template's argument.
fn space_function_types(text: &str) -> String {
    let (mut spaced, mut open) = (String::with_capacity(text.len()), Vec::new());
    for (at, next) in text.char_indices() {
        if next == '(' {
            open.push(spaced.len());
        } else if next == ')'
            && let Some(start) = open.pop()
            && text[at + 1..].starts_with(['>', ','])
            && !spaced[..start].ends_with([' ', ')', '<', '('])
        {
            spaced.insert(start, ' ');
        }
        spaced.push(next);
    }
    spaced
}

/// GNU tools, and so perf, spell out a class that the mangling abbreviates only in the names of
/// its constructors and destructors.
fn respell_class(text: String, encoding: &str) -> String {
    const CLASSES: [(&str, &str, &str); 4] = [
        ("Ss", "string", "basic_string<char, std::char_traits<char>, std::allocator<char> >"),
        ("Si", "istream", "basic_istream<char, std::char_traits<char> >"),
        ("So", "ostream", "basic_ostream<char, std::char_traits<char> >"),
        ("Sd", "iostream", "basic_iostream<char, std::char_traits<char> >"),
    ];
    let respelled = CLASSES.iter().find_map(|(code, short, long)| {
        let member = encoding.strip_prefix('N')?.trim_start_matches('K').strip_prefix(code)?;
        Some(if member.starts_with(['C', 'D']) {
            let member = text.strip_prefix(&format!("std::{short}::"))?;
            format!("std::{long}::{}", member.replacen(short, &format!("basic_{short}"), 1))
        } else {
            text.replacen(long, short, 1)
        })
    });
    respelled.unwrap_or(text)
}

/// `4u` for `(unsigned int)4`, as GNU tools have it.
fn respell_literals(mut text: String) -> String {
    const SUFFIXES: [(&str, &str); 5] = [
        ("(unsigned int)", "u"),
        ("(long)", "l"),
        ("(unsigned long)", "ul"),
        ("(long long)", "ll"),
        ("(unsigned long long)", "ull"),
    ];
    for (cast, suffix) in SUFFIXES {
        let mut parts = text.split(cast);
        let mut respelled = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let rest = part.trim_start_matches(|next: char| next == '-' || next.is_ascii_digit());
            match &part[..part.len() - rest.len()] {
                "" => respelled.extend([cast, rest]),
                number => respelled.extend([number, suffix, rest]),
            }
        }
        text = respelled;
    }
    text
}

#[cfg(test)]
mod tests {
    use super::demangle;

    #[test]
    fn names_are_spelled_as_perf_spells_them() {
        let cases = [
            ("f", "f"),
            ("helper.part.0", "helper.part.0"),
            ("_Z", "_Z"),
            ("_Z4stepid.cold", "step"),
            ("_ZN5shape3BoxILj4EE4areaEv", "shape::Box<4u>::area"),
            ("_ZN5shape3BoxIiJEE4areaEv", "shape::Box<int>::area"),
            ("_ZNKR3Box3strEv", "Box::str"),
            ("_ZThn16_N3BoxD0Ev", "non-virtual thunk to Box::~Box()"),
            ("_ZZ3runiENKUlvE_clEv", "run(int)::{lambda()#1}::operator()"),
            ("_ZNSt8functionIF3BoxiEE4swapERS2_", "std::function<Box (int)>::swap"),
            ("_ZNSi4peekEv", "std::istream::peek"),
            ("_ZNSoC2Ev", "std::basic_ostream<char, std::char_traits<char> >::basic_ostream"),
            ("_ZN3app4main17ha9b4e11d58c53373E", "app::main"),
            ("_ZN3app4main17ha9b4e11d58c53373E.llvm.123", "app::main"),
            ("_RNvNtCsjrHSEGnQ3l9_3std2rt7cleanup", "std::rt::cleanup"),
        ];
        for (raw, expected) in cases {
            assert_eq!(demangle(raw.as_bytes()), expected);
        }
    }

    #[test]
    fn a_name_that_doubles_at_each_step_stays_mangled_past_the_limit() {
        let name = |steps| {
            let step = |it| format!("S0_IS{0}_S{0}_E", char::from_digit(it, 36).unwrap());
            format!("_Z1fI1AIiiE{}Evv", (1..=steps).map(step).collect::<String>().to_uppercase())
        };
        assert!((30_000..=super::MAX_LENGTH).contains(&demangle(name(10).as_bytes()).len()));
        assert_eq!(demangle(name(35).as_bytes()), name(35));
    }
}
