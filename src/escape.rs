//! Names from a profiled program, made safe to show.

use std::borrow::Cow;
use std::fmt::Write;
use std::path::Path;

/// A name with `\xNN` for each byte of an unsafe character or of broken UTF-8.
pub(crate) fn printable(name: &(impl AsRef<[u8]> + ?Sized)) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(name.as_ref())
        && !text.contains(is_unsafe)
    {
        return Cow::Borrowed(text);
    }
    let escape = |bytes: &[u8], text: &mut String| {
        bytes.iter().for_each(|byte| _ = write!(text, "\\x{byte:02x}"));
    };
    let mut text = String::new();
    for chunk in name.as_ref().utf8_chunks() {
        for c in chunk.valid().chars() {
            if is_unsafe(c) {
                escape(c.encode_utf8(&mut [0; 4]).as_bytes(), &mut text);
            } else {
                text.push(c);
            }
        }
        escape(chunk.invalid(), &mut text);
    }
    Cow::Owned(text)
}

pub(crate) fn printable_path(path: &Path) -> Cow<'_, str> {
    printable(path.as_os_str().as_encoded_bytes())
}

/// Like [`printable`], for a message whose line breaks must stay.
pub(crate) fn printable_lines(text: impl ToString) -> String {
    text.to_string().lines().map(printable).collect::<Vec<_>>().join("\n")
}

/// JSON text with `\uNNNN` for the unsafe characters that JSON allows in its strings.
pub(crate) fn printable_json(json: &str) -> Cow<'_, str> {
    // Those below the space are escaped already, or are the layout.
    let is_left_raw = |c| c > ' ' && is_unsafe(c);
    if !json.contains(is_left_raw) {
        return Cow::Borrowed(json);
    }
    let mut text = String::new();
    for c in json.chars() {
        if is_left_raw(c) { _ = write!(text, "\\u{:04x}", u32::from(c)) } else { text.push(c) }
    }
    Cow::Owned(text)
}

/// Control codes, line separators, marks that reverse text, and the two that XML forbids.
fn is_unsafe(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}
