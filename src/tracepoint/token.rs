//! The words of a `print fmt`.

use super::integer::Integer;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Token<'a> {
    Name(&'a str),
    Number(Integer),
    Text(Vec<u8>),
    Symbol(&'a str),
}

const PAIRS: [&str; 9] = ["->", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||"];

/// Adjacent string literals become one.
pub(super) fn split(mut text: &str) -> Option<Vec<Token<'_>>> {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let mut tokens = Vec::new();
    loop {
        text = text.trim_start();
        let Some(first) = text.chars().next() else { return Some(tokens) };
        let token;
        (token, text) = if first == '"' || first == '\'' {
            let (bytes, rest) = quoted(&text[1..], first as u8)?;
            let character = || Some(Token::Number(Integer::signed((*bytes.first()?).into())));
            (if first == '"' { Token::Text(bytes) } else { character()? }, rest)
        } else if is_word(first) {
            let (word, rest) = text.split_at(text.find(|c| !is_word(c)).unwrap_or(text.len()));
            (if first.is_ascii_digit() { number(word)? } else { Token::Name(word) }, rest)
        } else {
            let is_pair = PAIRS.iter().any(|pair| text.starts_with(pair));
            let (symbol, rest) = text.split_at_checked(1 + usize::from(is_pair))?;
            (Token::Symbol(symbol), rest)
        };
        match (tokens.last_mut(), token) {
            (Some(Token::Text(before)), Token::Text(more)) => before.extend(more),
            (_, token) => tokens.push(token),
        }
    }
}

fn number(word: &str) -> Option<Token<'static>> {
    let digits = word.trim_end_matches(['u', 'U', 'l', 'L']);
    let bits = match digits.strip_prefix("0x").or_else(|| digits.strip_prefix("0X")) {
        Some(hex) => u64::from_str_radix(hex, 16),
        None => u64::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    let bits = bits.ok()?;
    Some(Token::Number(Integer { bits, is_signed: !word.contains(['u', 'U']) && bits >> 63 == 0 }))
}

/// The bytes up to the closing quote, and what follows it.
fn quoted(text: &str, quote: u8) -> Option<(Vec<u8>, &str)> {
    let (mut bytes, mut source) = (Vec::new(), text.bytes());
    loop {
        bytes.push(match source.next()? {
            byte if byte == quote => return Some((bytes, &text[text.len() - source.len()..])),
            b'\\' => match source.next()? {
                b'n' => b'\n',
                b't' => b'\t',
                b'r' => b'\r',
                b'0' => 0,
                other => other,
            },
            byte => byte,
        });
    }
}
