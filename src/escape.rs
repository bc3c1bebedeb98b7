//! Names from a profiled program, made safe to show.

use std::borrow::Cow;

/// A name from a recording, with `\xNN` for each byte of a control code, of a mark that reverses
/// the direction of text, or of broken UTF-8.
pub(crate) fn printable(name: &(impl AsRef<[u8]> + ?Sized)) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(name.as_ref())
        && !text.contains(is_unsafe)
    {
        return Cow::Borrowed(text);
    }
    let escaped =
        |bytes: &[u8]| bytes.iter().map(|byte| format!("\\x{byte:02x}")).collect::<String>();
    let mut text = String::new();
    for chunk in name.as_ref().utf8_chunks() {
        for c in chunk.valid().chars() {
            if is_unsafe(c) {
                text += &escaped(c.encode_utf8(&mut [0; 4]).as_bytes());
            } else {
                text.push(c);
            }
        }
        text += &escaped(chunk.invalid());
    }
    Cow::Owned(text)
}

pub(crate) fn is_unsafe(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
