//! Reading one integer of many samples, with no search for its field.

use super::integer::Type;

#[derive(Clone, Copy, Debug)]
pub(crate) struct IntegerField {
    pub(super) offset: usize,
    pub(super) element: Type,
}

impl IntegerField {
    #[inline]
    pub fn read(self, raw: &[u8]) -> Option<i64> {
        Some(self.element.read(raw.get(self.offset..)?)?.bits as i64)
    }
}
