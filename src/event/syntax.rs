//! The grammar of `-e`. It knows no names, and every piece it gives is a slice of the argument.
//!
//! ```text
//! list   = item {"," item}
//! item   = event | [NAME] "{" event {"," event} "}" [":" MODIFIERS]
//! event  = (NAME [":" NAME] | watch | probe) [terms] [[":"] MODIFIERS]
//! watch  = "mem:" ADDRESS ["/" LENGTH] [":" ACCESS]
//! probe  = KIND ":" [BINARY ":"] [PROVIDER ":"] FUNCTION
//! terms  = "/" [KEY ["=" VALUE] {"," KEY ["=" VALUE]}] "/"
//! ```

use super::argument::Argument;
use super::probe::ProbeKind;
use crate::error::{Error, Result};

/// A group, or a lone event.
#[derive(Debug, Default)]
pub(super) struct Item<'a> {
    pub name: &'a str,
    pub braced: bool,
    pub members: Vec<Spec<'a>>,
    pub modifiers: &'a str,
}

/// An event as it was typed.
#[derive(Debug)]
pub(super) struct Spec<'a> {
    pub text: &'a str,
    pub head: Head<'a>,
    pub terms: Option<Vec<Term<'a>>>,
    pub modifiers: &'a str,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Head<'a> {
    Name(&'a str),
    /// A tracepoint, a type and a config, or a name and its modifiers: only the names can tell.
    Pair {
        whole: &'a str,
        first: &'a str,
        second: &'a str,
    },
    Breakpoint {
        address: &'a str,
        length: Option<&'a str>,
        access: Option<&'a str>,
    },
    Probe {
        kind: ProbeKind,
        binary: &'a str,
        point: &'a str,
    },
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Term<'a> {
    pub key: &'a str,
    pub value: Option<&'a str>,
}

/// A decimal number, or a hexadecimal one after `0x`.
pub(super) fn number(text: &str) -> Option<u64> {
    match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}

pub(super) fn items(argument: Argument<'_>) -> Result<Vec<Item<'_>>> {
    let mut parser = Parser { argument, rest: argument.0 };
    let items = parser.list(Parser::item)?;
    if parser.rest.is_empty() { Ok(items) } else { Err(parser.expected("`,` or the end")) }
}

struct Parser<'a> {
    argument: Argument<'a>,
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn list<T>(&mut self, element: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut elements = Vec::new();
        loop {
            self.rest = self.rest.trim_start();
            elements.push(element(self)?);
            self.rest = self.rest.trim_start();
            if !self.take(",") {
                return Ok(elements);
            }
        }
    }

    fn item(&mut self) -> Result<Item<'a>> {
        let start = self.rest;
        let name = self.word();
        if !self.take("{") {
            self.rest = start;
            return Ok(Item { members: vec![self.event()?], ..Item::default() });
        }
        let members = self.list(Self::event)?;
        if !self.take("}") {
            return Err(self.expected("`,` or `}`"));
        }
        self.take(":");
        Ok(Item { name, braced: true, members, modifiers: self.word() })
    }

    fn event(&mut self) -> Result<Spec<'a>> {
        let start = self.rest;
        let first = self.required_word("an event")?;
        let head = if !self.take(":") {
            Head::Name(first)
        } else if first.eq_ignore_ascii_case("mem") {
            self.breakpoint()?
        } else if let Some(kind) = ProbeKind::of(first) {
            self.probe(kind)?
        } else {
            let second = self.word();
            Head::Pair { whole: self.since(start), first, second }
        };
        let terms = if self.take("/") { Some(self.terms()?) } else { None };
        self.take(":");
        let modifiers = self.word();
        Ok(Spec { text: self.since(start), head, terms, modifiers })
    }

    fn breakpoint(&mut self) -> Result<Head<'a>> {
        let address = self.required_word("an address")?;
        let length = self.word_after("/", |word| word.starts_with(|c: char| c.is_ascii_digit()));
        let access = self.word_after(":", |word| word.starts_with(['r', 'w', 'x']));
        Ok(Head::Breakpoint { address, length, access })
    }

    fn probe(&mut self, kind: ProbeKind) -> Result<Head<'a>> {
        let mut part = |is_needed: bool| {
            let text =
                if is_needed { self.take_while(|c| c != ':' && !c.is_control()) } else { "" };
            (!is_needed || !text.is_empty() && self.take(":")).then_some((text, self.rest))
        };
        let binary = part(!kind.is_in_kernel());
        let has_provider = binary.is_some() && part(kind == ProbeKind::Usdt).is_some();
        let name = &self.rest[..function_length(self.rest)];
        let Some((binary, start)) = binary.filter(|_| has_provider && !name.trim().is_empty())
        else {
            return Err(self.argument.error(&self.rest[..0], "the probe is not complete").remedy(
                "write uprobe:BINARY:FUNCTION, usdt:BINARY:PROVIDER:NAME or kprobe:FUNCTION; see `prec list BINARY`",
            ));
        };
        self.rest = &self.rest[name.trim_end().len()..];
        let point = if kind.is_in_kernel() { name } else { self.since(start) };
        Ok(Head::Probe { kind, binary, point: point.trim() })
    }

    fn terms(&mut self) -> Result<Vec<Term<'a>>> {
        if self.take("/") {
            return Ok(Vec::new());
        }
        let terms = self.list(Self::term)?;
        if self.take("/") { Ok(terms) } else { Err(self.expected("`,` or the closing `/`")) }
    }

    fn term(&mut self) -> Result<Term<'a>> {
        let key = self.required_word("a term")?;
        self.rest = self.rest.trim_start();
        if !self.take("=") {
            return Ok(Term { key, value: None });
        }
        self.rest = self.rest.trim_start();
        let quoted = self.take("'");
        let value = if quoted {
            self.take_while(|c| c != '\'' && !c.is_control())
        } else {
            self.take_while(|c| is_word_character(c) || c == ':')
        };
        if value.is_empty() {
            return Err(self.expected("a value"));
        }
        if quoted && !self.take("'") {
            return Err(self.expected("the closing `'`"));
        }
        Ok(Term { key, value: Some(value) })
    }

    /// Takes `separator` and the next word if that is `wanted`, and otherwise nothing.
    fn word_after(&mut self, separator: &str, wanted: fn(&str) -> bool) -> Option<&'a str> {
        let start = self.rest;
        let word = self.take(separator).then(|| self.word()).filter(|word| wanted(word));
        if word.is_none() {
            self.rest = start;
        }
        word
    }

    fn required_word(&mut self, what: &str) -> Result<&'a str> {
        Some(self.word()).filter(|word| !word.is_empty()).ok_or_else(|| self.expected(what))
    }

    fn word(&mut self) -> &'a str {
        self.take_while(is_word_character)
    }

    fn take_while(&mut self, wanted: fn(char) -> bool) -> &'a str {
        let (taken, rest) =
            self.rest.split_at(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn take(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn since(&self, start: &'a str) -> &'a str {
        &start[..start.len() - self.rest.len()]
    }

    fn expected(&self, what: &str) -> Error {
        self.argument
            .error(&self.rest[..0], format!("expected {what}"))
            .remedy("write events such as cycles:u, cpu/event=0x3c/k or '{cycles,instructions}:S'")
    }
}

/// A function's name has commas in its brackets and `::` in C++ and Rust, and slashes in Go.
fn function_length(text: &str) -> usize {
    let (mut depth, mut resume) = (0_usize, 0);
    for (at, next) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + next.len_utf8()..]);
        let starts_terms = || after.trim_start_matches(is_word_character).starts_with('=');
        match next {
            _ if at < resume => {}
            _ if next.is_control() => return at,
            _ if before.ends_with("operator") && "<>,/-".contains(next) => {
                resume = text.len() - after.trim_start_matches(['<', '>', '=']).len()
            }
            ':' if after.starts_with(':') => resume = at + 2,
            '>' if before.ends_with('-') => {}
            '(' | '<' | '[' | '{' => depth += 1,
            ')' | '>' | ']' | '}' if depth > 0 => depth -= 1,
            ',' | ':' | '}' if depth == 0 => return at,
            '/' if depth == 0 && starts_terms() => return at,
            _ => {}
        }
    }
    text.len()
}

fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || "_-.*?[]!".contains(c)
}
