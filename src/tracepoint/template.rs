//! A `print fmt`: literal text, and `printf` conversions with their arguments.

use std::iter::repeat_n;

use super::evaluate::SampleScope;
use super::expression::{Expression, ExpressionParser};
use super::field::RawField;
use super::integer::{Integer, Type};
use super::pointer::Pointer;
use super::{Digits, KernelSymbols, token};

/// No format pads further, and a damaged one must not fill the memory.
const MAX_WIDTH: usize = 256;

#[derive(Debug)]
pub(super) struct Template(Vec<TemplatePart>);

/// Some parts of a template, in a row.
#[derive(Clone, Copy)]
pub(super) struct Excerpt<'a>(&'a [TemplatePart]);

#[derive(Debug)]
enum TemplatePart {
    Literal(Vec<u8>),
    Conversion(Conversion),
}

#[derive(Debug)]
struct Conversion {
    /// Some of `-+ #0`.
    flags: Vec<u8>,
    width: Option<Expression>,
    precision: Option<Expression>,
    style: Style,
    argument: Expression,
}

#[derive(Debug)]
enum Style {
    /// With one of the letters `diuxXo`.
    Integer(Type, u8),
    Character,
    Text,
    Pointer(Pointer),
}

impl Template {
    /// Gives `None` if any part of it is not understood.
    pub fn parse(source: &str, fields: &[RawField], long_size: usize) -> Option<Self> {
        let mut arguments =
            ExpressionParser::list(&token::split(source)?, fields, long_size)?.into_iter();
        let Expression::Text(text) = arguments.next()? else { return None };
        let (mut text, mut pieces) = (text.strip_suffix(b"\n").unwrap_or(&text), Vec::new());
        while !text.is_empty() {
            pieces.push(if let Some(rest) = text.strip_prefix(b"%%") {
                text = rest;
                TemplatePart::Literal(b"%".into())
            } else if let Some(rest) = text.strip_prefix(b"%") {
                text = rest;
                TemplatePart::Conversion(Conversion::parse(&mut text, &mut arguments, long_size)?)
            } else {
                TemplatePart::Literal(take(&mut text, |&byte| byte != b'%').into())
            });
        }
        Some(Self(pieces))
    }

    /// The word after `name=`, if it shows the field at `index` alone, and not just in decimal.
    pub fn excerpt(&self, name: &str, index: usize) -> Option<Excerpt<'_>> {
        let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        let is_prefix = |text: &[u8]| {
            let before = text.strip_suffix(b"=").and_then(|it| it.strip_suffix(name.as_bytes()));
            before.is_some_and(|it| !it.last().is_some_and(is_in_name))
        };
        let start = (self.0.iter())
            .position(|it| matches!(it, TemplatePart::Literal(text) if is_prefix(text)))?;
        let ends_word = |part: &TemplatePart| matches!(part, TemplatePart::Literal(text) if text.iter().any(|it| b" \t\n=".contains(it)));
        let word = self.0[start + 1..].split(ends_word).next()?;
        let word = &word[..=word.iter().rposition(|it| it.conversion().is_some())?];
        let is_decimal = matches!(word, [TemplatePart::Conversion(it)] if it.is_decimal());
        let mut operands = word
            .iter()
            .filter_map(TemplatePart::conversion)
            .flat_map(|it| it.width.iter().chain(&it.precision).chain([&it.argument]));
        (!is_decimal && operands.all(|it| it.reads_only(index))).then_some(Excerpt(word))
    }

    /// Gives `None`, after some output, if the sample's data does not fit.
    pub fn write(
        &self,
        scope: &SampleScope,
        symbols: &mut dyn KernelSymbols,
        out: &mut Vec<u8>,
    ) -> Option<()> {
        Excerpt(&self.0).write(scope, symbols, out)
    }
}

impl TemplatePart {
    fn conversion(&self) -> Option<&Conversion> {
        if let Self::Conversion(conversion) = self { Some(conversion) } else { None }
    }
}

impl Excerpt<'_> {
    pub fn write(
        self,
        scope: &SampleScope,
        symbols: &mut dyn KernelSymbols,
        out: &mut Vec<u8>,
    ) -> Option<()> {
        for piece in self.0 {
            match piece {
                TemplatePart::Literal(text) => out.extend_from_slice(text),
                TemplatePart::Conversion(conversion) => conversion.write(scope, symbols, out)?,
            }
        }
        Some(())
    }
}

impl Conversion {
    fn is_decimal(&self) -> bool {
        matches!(self.style, Style::Integer(_, b'd' | b'i' | b'u'))
    }

    /// Takes what follows a `%`.
    fn parse(
        text: &mut &[u8],
        arguments: &mut impl Iterator<Item = Expression>,
        long_size: usize,
    ) -> Option<Self> {
        let flags = take(text, |byte| b"-+ #0".contains(byte)).into();
        let mut amount =
            |text: &mut &[u8]| match take(text, |&it| it == b'*' || it.is_ascii_digit()) {
                b"*" => arguments.next(),
                digits => Some(Expression::Number(Integer::signed(
                    str::from_utf8(digits).ok()?.parse().ok()?,
                ))),
            };
        let width = amount(text);
        let has_precision = !take(text, |&byte| byte == b'.').is_empty();
        let precision =
            has_precision.then(|| amount(text).unwrap_or(Expression::Number(Integer::signed(0))));
        let size = match take(text, |byte| b"hlLqjzZt".contains(byte)) {
            b"hh" => 1,
            b"h" => 2,
            b"" => 4,
            b"l" | b"z" | b"Z" | b"t" => long_size,
            _ => 8,
        };
        let style = match *text.split_off_first()? {
            letter @ (b'd' | b'i' | b'u' | b'x' | b'X' | b'o') => {
                Style::Integer(Type { size, is_signed: matches!(letter, b'd' | b'i') }, letter)
            }
            b'c' => Style::Character,
            b's' => Style::Text,
            b'p' => Style::Pointer(Pointer::parse(take(text, u8::is_ascii_alphanumeric))?),
            _ => return None,
        };
        Some(Self { flags, width, precision, style, argument: arguments.next()? })
    }

    fn write(
        &self,
        scope: &SampleScope,
        symbols: &mut dyn KernelSymbols,
        out: &mut Vec<u8>,
    ) -> Option<()> {
        let amount = |it: &Option<Expression>| Some(scope.integer(it.as_ref()?)?.bits as i32);
        let width = amount(&self.width).unwrap_or(0);
        let is_left = width < 0 || self.flags.contains(&b'-');
        let width = MAX_WIDTH.min(width.unsigned_abs() as usize);
        let precision = amount(&self.precision).and_then(|it| usize::try_from(it).ok());
        let start = out.len();
        match self.style {
            Style::Integer(target, letter) => {
                let value = target.convert(scope.integer(&self.argument)?.bits).bits;
                let zeros_to = if self.flags.contains(&b'0') && !is_left { width } else { 0 };
                self.write_integer(value, letter, precision, zeros_to, out);
            }
            Style::Character => {
                out.extend(Some(scope.integer(&self.argument)?.bits as u8).filter(|&it| it != 0));
            }
            Style::Text => {
                scope.write_text(&self.argument, out)?;
                out.truncate(start.saturating_add(precision.unwrap_or(usize::MAX)));
            }
            Style::Pointer(pointer) => pointer.write(&self.argument, scope, symbols, out)?,
        }
        if let padding @ 1.. = (start + width).saturating_sub(out.len()) {
            out.extend(repeat_n(b' ', padding));
            out[start..].rotate_right(if is_left { 0 } else { padding });
        }
        Some(())
    }

    fn write_integer(
        &self,
        value: u64,
        letter: u8,
        precision: Option<usize>,
        zeros_to: usize,
        out: &mut Vec<u8>,
    ) {
        let has = |flag| self.flags.contains(&flag);
        let marked = |mark| if has(b'#') && value != 0 { mark } else { "" };
        let (prefix, digits) = match letter {
            b'x' | b'X' => (marked("0x"), Digits::hex(value)),
            b'o' => (marked("0"), Digits::octal(value)),
            b'u' => ("", Digits::decimal(value)),
            _ if (value as i64) < 0 => ("-", Digits::decimal(value.wrapping_neg())),
            _ if has(b'+') => ("+", Digits::decimal(value)),
            _ => (if has(b' ') { " " } else { "" }, Digits::decimal(value)),
        };
        let least = precision.unwrap_or(zeros_to.saturating_sub(prefix.len())).min(MAX_WIDTH);
        let start = out.len();
        out.extend_from_slice(prefix.as_bytes());
        out.extend(repeat_n(b'0', least.saturating_sub(digits.len())));
        out.extend_from_slice(&digits);
        if letter == b'X' {
            out[start..].make_ascii_uppercase();
        }
    }
}

fn take<'a>(text: &mut &'a [u8], wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
    let taken;
    (taken, *text) = text.split_at(text.iter().take_while(|byte| wanted(byte)).count());
    taken
}
