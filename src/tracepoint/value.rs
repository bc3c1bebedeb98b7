//! The value of one field, for those who sort, weigh or tabulate by it.

use std::borrow::Cow;

use prec_kernel_abi::until_nul;

use super::evaluate::SampleScope;
use super::field::RawField;
use super::pointer::KernelSymbols;
use super::template::Excerpt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FieldKind {
    Number(Range),
    Text,
    Array(Range),
}

/// The type that holds every value of an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Range {
    I64,
    U64,
}

/// A field of one tracepoint. Its methods give `None` for raw data that is too short to have it.
#[derive(Clone, Copy)]
pub(crate) struct TraceField<'f> {
    pub(super) layout: &'f RawField,
    pub(super) scope: SampleScope<'f>,
    /// What the `print fmt` has after `name=`, if that says more than the number does.
    pub(super) excerpt: Option<Excerpt<'f>>,
}

impl<'f> TraceField<'f> {
    pub fn name(&self) -> &'f str {
        &self.layout.name
    }

    /// Whether it is one of those that every tracepoint starts with.
    pub fn is_common(&self) -> bool {
        self.layout.name.starts_with("common_")
    }

    pub fn kind(&self) -> FieldKind {
        let element = self.layout.element;
        let range = if element.is_signed || element.size < 8 { Range::I64 } else { Range::U64 };
        match self.layout.is_array() {
            _ if self.layout.is_text => FieldKind::Text,
            true => FieldKind::Array(range),
            false => FieldKind::Number(range),
        }
    }

    pub fn is_pointer(&self) -> bool {
        self.layout.is_pointer
    }

    /// Equal values have equal bytes: those after the end of a text are left out.
    #[inline]
    pub fn bytes<'r>(&self, raw: &'r [u8]) -> Option<&'r [u8]> {
        let bytes = self.layout.bytes(raw).filter(|_| !raw.is_empty())?;
        Some(if self.layout.is_text { until_nul(bytes) } else { bytes })
    }

    #[inline]
    pub fn number(&self, raw: &[u8]) -> Option<i128> {
        self.numbers(raw)?.next()
    }

    /// The elements of an array.
    #[inline]
    pub fn numbers<'r>(&self, raw: &'r [u8]) -> Option<impl Iterator<Item = i128> + use<'r>> {
        let element = self.layout.element;
        let read = self.bytes(raw)?.chunks(element.size).filter_map(move |it| element.read(it));
        Some(read.map(|it| if it.is_signed { (it.bits as i64).into() } else { it.bits.into() }))
    }

    /// A text itself, a pointer in hexadecimal, or an array as `[1,2]`.
    pub fn text<'r>(&self, raw: &'r [u8]) -> Option<Cow<'r, str>> {
        let bytes = self.bytes(raw)?;
        if self.layout.is_text {
            return Some(String::from_utf8_lossy(bytes));
        }
        let mut text = Vec::new();
        self.layout.write_value(raw, &mut text);
        Some(String::from_utf8_lossy(&text).into_owned().into())
    }

    /// As the tracepoint prints it, such as `GFP_KERNEL`. It depends on [`Self::bytes`] alone,
    /// and is `None` for a field that is printed plainly or not by its name.
    pub fn printed(&self, raw: &[u8], symbols: &mut dyn KernelSymbols) -> Option<String> {
        let mut text = Vec::new();
        self.excerpt?.write(&SampleScope { raw, ..self.scope }, symbols, &mut text)?;
        Some(String::from_utf8_lossy(text.trim_ascii()).into_owned())
    }
}
