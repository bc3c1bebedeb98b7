//! Reading one integer of many samples, with no search for its field.

use super::integer::Type;

#[derive(Clone, Copy, Debug)]
pub(crate) struct IntegerField {
    pub(super) offset: usize,
    pub(super) element: Type,
}

impl IntegerField {
    #[inline(always)]
    pub fn read(self, raw: &[u8]) -> Option<i64> {
        let bytes = raw.get(self.offset..)?;
        // Nearly all that is read this way is a thread's id.
        if self.element == (Type { size: 4, is_signed: true }) {
            return Some(i32::from_le_bytes(*bytes.first_chunk()?).into());
        }
        Some(self.element.read(bytes)?.bits as i64)
    }
}
