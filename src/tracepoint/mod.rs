//! The fields of tracepoint samples, from the formats that a recording carries.
//!
//! A format lists the fields of a sample's raw data, and has a `print fmt`: a `printf` template
//! with C expressions for its arguments. One that cannot be interpreted gives `field=value` text.

mod digits;
mod evaluate;
mod expression;
mod field;
mod integer;
mod integer_field;
mod pointer;
mod template;
#[cfg(test)]
mod tests;
mod token;
mod value;

use prec_kernel_abi::feature::bit;
use prec_kernel_abi::{Cursor, Truncated, until_nul};
use rustc_hash::FxHashMap;

pub(crate) use self::digits::Digits;
use self::field::RawField;
pub(crate) use self::integer_field::IntegerField;
pub(crate) use self::pointer::KernelSymbols;
use self::template::Template;
pub(crate) use self::value::{FieldKind, Range, TraceField};
use crate::data::read::Recording;

/// The formats of a recording's tracepoints.
#[derive(Debug, Default)]
pub(crate) struct Formats {
    by_id: FxHashMap<u64, EventFormat>,
    /// Constant strings in the kernel, by their address.
    strings: FxHashMap<u64, Vec<u8>>,
    long_size: usize,
}

#[derive(Debug)]
struct EventFormat {
    fields: Vec<RawField>,
    template: Option<Template>,
}

impl Formats {
    pub fn of(recording: &Recording) -> Self {
        Self::parse(recording.features().raw(bit::TRACING_DATA).unwrap_or_default())
    }

    /// Reads the body of the `TRACING_DATA` feature, as far as it is whole.
    pub fn parse(body: &[u8]) -> Self {
        let mut this = Self::default();
        let _ = this.read(&mut Cursor::new(body));
        this
    }

    /// Whether the tracepoint with this id, which is its attribute's `config`, has a format.
    pub fn has(&self, id: u64) -> bool {
        self.by_id.contains_key(&id)
    }

    /// The fields of the tracepoint with this id, if it has a format.
    pub fn fields(&self, id: u64) -> impl Iterator<Item = TraceField<'_>> {
        self.by_id.get(&id).into_iter().flat_map(move |EventFormat { fields, template }| {
            let scope = evaluate::SampleScope { raw: &[], fields, strings: &self.strings };
            fields.iter().enumerate().map(move |(index, layout)| {
                let template = template.as_ref().filter(|_| !layout.is_text);
                let excerpt = template.and_then(|it| it.excerpt(&layout.name, index));
                TraceField { layout, scope, excerpt }
            })
        })
    }

    /// Appends a sample's raw data as text, which may hold any byte.
    pub fn write(&self, id: u64, raw: &[u8], symbols: &mut dyn KernelSymbols, out: &mut Vec<u8>) {
        let Some(format) = self.by_id.get(&id) else { return };
        let start = out.len();
        let scope = evaluate::SampleScope { raw, fields: &format.fields, strings: &self.strings };
        if format.template.as_ref().and_then(|it| it.write(&scope, symbols, out)).is_some() {
            return;
        }
        out.truncate(start);
        for field in format.fields.iter().filter(|field| !field.name.starts_with("common_")) {
            if out.len() > start {
                out.push(b' ');
            }
            field.write(raw, out);
        }
    }

    /// Gives `None` if the tracepoint has no such field, or it is an array.
    pub fn integer_field(&self, id: u64, name: &str) -> Option<IntegerField> {
        let field = self.by_id.get(&id)?.fields.iter().find(|it| it.name == name)?;
        (!field.is_array()).then_some(IntegerField { offset: field.offset, element: field.element })
    }

    fn read(&mut self, body: &mut Cursor) -> Result<(), Truncated> {
        let magic = body.bytes(10)?;
        let _version = name(body)?;
        let [is_big_endian, long_size]: [u8; 2] = body.read()?;
        if magic != b"\x17\x08\x44tracing" || is_big_endian != 0 {
            return Ok(());
        }
        self.long_size = if long_size == 4 { 4 } else { 8 };
        let _page_size: u32 = body.read()?;
        for _ring_header in 0..2 {
            name(body)?;
            file::<u64>(body)?;
        }
        // The first system is ftrace, and has no name.
        self.read_system(body)?;
        for _ in 0..body.read::<u32>()? {
            name(body)?;
            self.read_system(body)?;
        }
        let _kallsyms = file::<u32>(body)?;
        let strings = String::from_utf8_lossy(file::<u32>(body)?);
        self.strings.extend(strings.lines().filter_map(constant_string));
        Ok(())
    }

    fn read_system(&mut self, body: &mut Cursor) -> Result<(), Truncated> {
        for _ in 0..body.read::<u32>()? {
            let text = String::from_utf8_lossy(file::<u64>(body)?);
            self.by_id.extend(EventFormat::parse(&text, self.long_size));
        }
        Ok(())
    }
}

impl EventFormat {
    fn parse(text: &str, long_size: usize) -> Option<(u64, Self)> {
        let (head, print) = text.split_once("\nprint fmt:").unwrap_or((text, ""));
        let id = head.lines().find_map(|line| line.strip_prefix("ID:"))?.trim().parse().ok()?;
        let fields: Vec<_> =
            head.lines().filter_map(|line| RawField::parse(line, long_size)).collect();
        Some((id, Self { template: Template::parse(print, &fields, long_size), fields }))
    }
}

fn name<'a>(body: &mut Cursor<'a>) -> Result<&'a [u8], Truncated> {
    body.bytes(until_nul(body.rest()).len() as u64 + 1)
}

fn file<'a, Size: zerocopy::FromBytes + Into<u64>>(
    body: &mut Cursor<'a>,
) -> Result<&'a [u8], Truncated> {
    let size: Size = body.read()?;
    body.bytes(size.into())
}

/// Reads a line such as `0xffffffff830f0800 : "rcu_preempt"`.
fn constant_string(line: &str) -> Option<(u64, Vec<u8>)> {
    let (address, text) = line.strip_prefix("0x")?.split_once(" : \"")?;
    let text = text.strip_suffix('"')?;
    Some((u64::from_str_radix(address, 16).ok()?, text.trim_end_matches("\\n").into()))
}
