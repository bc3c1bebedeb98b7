//! One field of a tracepoint's raw data.

use prec_kernel_abi::until_nul;

use super::Digits;
use super::integer::{Integer, Type};

#[derive(Debug)]
pub(super) struct RawField {
    pub name: String,
    pub offset: usize,
    size: usize,
    shape: FieldShape,
    /// The type of the field, or of each element of an array.
    pub element: Type,
    pub is_text: bool,
    pub is_pointer: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum FieldShape {
    Scalar,
    /// One of size zero goes on to the end of the data.
    Array,
    /// `__data_loc`: the field holds the offset and the length of an array.
    Located,
    /// `__rel_loc`: the same, with an offset from the field's end.
    Relative,
}

impl RawField {
    /// Reads a line such as `field:char comm[16]; offset:8; size:16; signed:0;`.
    pub fn parse(line: &str, long_size: usize) -> Option<Self> {
        let mut parts = line.trim().strip_prefix("field")?.split(';').map(|it| it.split_once(':'));
        let declaration = parts.next()??.1.trim();
        let mut number = || parts.next()??.1.trim().parse::<u16>().ok().map(usize::from);
        let (offset, size, is_signed) = (number()?, number()?, number() == Some(1));

        let array = declaration.strip_suffix(']').and_then(|it| it.split_once('['));
        let declared = array.map_or(declaration, |(before, _)| before);
        let mut words: Vec<_> = declared.split([' ', '*', '[', ']']).collect();
        words.retain(|word| !word.is_empty());
        let name = words.pop()?.to_owned();
        let shape = match words.first().copied() {
            Some("__data_loc") => FieldShape::Located,
            Some("__rel_loc") => FieldShape::Relative,
            _ if array.is_some() || !matches!(size, 1 | 2 | 4 | 8) => FieldShape::Array,
            _ => FieldShape::Scalar,
        };
        let is_pointer = declared.contains('*');
        let named = Type::named(&words, long_size).map(|it| it.size);
        let counted = array.and_then(|(_, count)| size.checked_div(count.parse().ok()?));
        let element_size = match shape {
            FieldShape::Scalar => size,
            _ if is_pointer => long_size,
            _ => counted.or(named).filter(|size| (1..=8).contains(size)).unwrap_or(1),
        };
        let is_text = shape != FieldShape::Scalar
            && element_size == 1
            && words.contains(&"char")
            && !words.contains(&"unsigned");
        let element = Type { size: element_size, is_signed };
        Some(Self { name, offset, size, shape, element, is_text, is_pointer })
    }

    pub fn is_array(&self) -> bool {
        self.shape != FieldShape::Scalar
    }

    /// Gives `None` if the field is not all inside `raw`.
    #[inline]
    pub fn bytes<'a>(&self, raw: &'a [u8]) -> Option<&'a [u8]> {
        let rest = raw.get(self.offset..)?;
        let base = match self.shape {
            FieldShape::Array if self.size == 0 => return Some(rest),
            FieldShape::Scalar | FieldShape::Array => return rest.get(..self.size),
            FieldShape::Located => 0,
            FieldShape::Relative => self.offset + self.size,
        };
        let place = u32::from_le_bytes(*rest.first_chunk()?) as usize;
        raw.get(base + (place & 0xffff)..)?.get(..place >> 16)
    }

    #[inline]
    pub fn integer(&self, raw: &[u8], index: usize) -> Option<Integer> {
        self.element.read(self.bytes(raw)?.get(index.checked_mul(self.element.size)?..)?)
    }

    /// Appends `name=value`.
    pub fn write(&self, raw: &[u8], out: &mut Vec<u8>) {
        out.extend_from_slice(self.name.as_bytes());
        out.push(b'=');
        self.write_value(raw, out);
    }

    pub fn write_value(&self, raw: &[u8], out: &mut Vec<u8>) {
        let Some(bytes) = self.bytes(raw) else { return out.push(b'?') };
        if self.is_text {
            return out.extend_from_slice(until_nul(bytes));
        }
        out.extend(self.is_array().then_some(b'['));
        let values = bytes.chunks(self.element.size).filter_map(|it| self.element.read(it));
        write_list(values, b",", out, |value, out| {
            if self.is_pointer {
                write_hex(value.bits, out);
            } else {
                out.extend_from_slice(&value.digits());
            }
        });
        out.extend(self.is_array().then_some(b']'));
    }
}

pub(super) fn write_hex(value: u64, out: &mut Vec<u8>) {
    out.extend_from_slice(b"0x");
    out.extend_from_slice(&Digits::hex(value));
}

/// Appends two hex digits for each byte.
pub(super) fn write_bytes(bytes: &[u8], separator: &[u8], out: &mut Vec<u8>) {
    write_list(bytes, separator, out, |&byte, out| {
        out.extend_from_slice(&Digits::hex(byte.into()).zero_padded(2));
    });
}

pub(super) fn write_list<T>(
    items: impl IntoIterator<Item = T>,
    separator: &[u8],
    out: &mut Vec<u8>,
    mut write: impl FnMut(T, &mut Vec<u8>),
) {
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.extend_from_slice(separator);
        }
        write(item, out);
    }
}
