//! The value of an expression in one sample. It is `None` if the data is too short for it.

use rustc_hash::FxHashMap;

use prec_kernel_abi::until_nul;

use super::Digits;
use super::expression::Expression;
use super::field::{RawField, write_bytes, write_hex, write_list};
use super::integer::{Integer, Operator, Type};

#[derive(Clone, Copy)]
pub(super) struct SampleScope<'a> {
    pub raw: &'a [u8],
    pub fields: &'a [RawField],
    pub strings: &'a FxHashMap<u64, Vec<u8>>,
}

impl<'a> SampleScope<'a> {
    pub fn integer(&self, expression: &Expression) -> Option<Integer> {
        match expression {
            Expression::Number(number) => Some(*number),
            // As in perf: `vmemmap_base + pfn` shows the page's number.
            Expression::Unknown => Some(Integer::signed(0)),
            Expression::Field(field) => self.fields[*field].integer(self.raw, 0),
            Expression::Element(field, index) => {
                self.fields[*field].integer(self.raw, self.size(index)?)
            }
            Expression::Length(field) => {
                Some(Integer::signed(self.fields[*field].bytes(self.raw)?.len() as i64))
            }
            Expression::Cast(target, value) => Some(target.convert(self.integer(value)?.bits)),
            Expression::Binary(operator, left, right) => match (operator, self.integer(left)?) {
                (Operator::And, Integer { bits: 0, .. }) => Some(Integer::signed(0)),
                (Operator::Or, Integer { bits: 1.., .. }) => Some(Integer::signed(1)),
                (_, left) => operator.apply(left, self.integer(right)?),
            },
            Expression::Choice(condition, yes, no) => {
                self.integer(self.choose(condition, yes, no)?)
            }
            _ => None,
        }
    }

    /// What an expression points to.
    pub fn bytes(&self, expression: &Expression) -> Option<&'a [u8]> {
        match expression {
            Expression::Field(field) => self.fields[*field].bytes(self.raw),
            Expression::Cast(_, inner) => self.bytes(inner),
            Expression::Choice(condition, yes, no) => self.bytes(self.choose(condition, yes, no)?),
            _ => None,
        }
    }

    /// Appends what `%s` shows.
    pub fn write_text(&self, expression: &Expression, out: &mut Vec<u8>) -> Option<()> {
        match expression {
            Expression::Text(text) => out.extend_from_slice(text),
            Expression::Field(field) if self.fields[*field].is_array() => {
                out.extend_from_slice(until_nul(self.bytes(expression)?));
            }
            Expression::Choice(condition, yes, no) => {
                self.write_text(self.choose(condition, yes, no)?, out)?;
            }
            Expression::Flags { value, separator, names } => {
                write_flags(self.integer(value)?.bits, separator, names, out);
            }
            Expression::Symbolic { value, names } => {
                let value = self.integer(value)?.bits;
                match names.iter().find(|(known, _)| *known == value) {
                    Some((_, name)) => out.extend_from_slice(name),
                    None => write_hex(value, out),
                }
            }
            Expression::Hex { bytes, length, separator } => {
                write_bytes(self.bytes(bytes)?.get(..self.size(length)?)?, separator, out);
            }
            Expression::Array { bytes, count, size } => {
                let size = self.size(size).filter(|size| (1..=8).contains(size))?;
                let count = count.as_ref().map_or(Some(usize::MAX), |count| self.size(count))?;
                let read = |bytes| Type { size, is_signed: false }.read(bytes);
                let values = self.bytes(bytes)?.chunks(size).take(count).filter_map(read);
                write_list(values, b" ", out, |value, out| out.extend_from_slice(&value.digits()));
            }
            Expression::Bitmask(field) => {
                let words = self.fields[*field].bytes(self.raw)?.as_chunks().0.iter().rev();
                write_list(words, b",", out, |&word, out| {
                    let word = u32::from_le_bytes(word).into();
                    out.extend_from_slice(&Digits::hex(word).zero_padded(8));
                });
            }
            _ => {
                let address = self.integer(expression)?.bits;
                let digits = Digits::hex(address);
                out.extend_from_slice(self.strings.get(&address).map_or(&*digits, Vec::as_slice));
            }
        }
        Some(())
    }

    fn size(&self, expression: &Expression) -> Option<usize> {
        self.integer(expression)?.bits.try_into().ok()
    }

    fn choose<'e>(
        &self,
        condition: &Expression,
        yes: &'e Expression,
        no: &'e Expression,
    ) -> Option<&'e Expression> {
        Some(if self.integer(condition)?.bits == 0 { no } else { yes })
    }
}

/// The names of the masks that are set, in turn, and then the bits that none of them took.
fn write_flags(value: u64, separator: &[u8], names: &[(u64, Vec<u8>)], out: &mut Vec<u8>) {
    let mut left = value;
    let take = |&&(mask, _): &&(u64, _)| {
        let is_set = mask != 0 && left & mask == mask;
        left &= if is_set { !mask } else { u64::MAX };
        is_set
    };
    write_list(names.iter().filter(take), separator, out, |it, out| out.extend_from_slice(&it.1));
    if left != 0 {
        out.extend_from_slice(if left == value { &[] } else { separator });
        write_hex(left, out);
    }
}
