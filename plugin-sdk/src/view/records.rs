use super::Value;
use crate::span::Span;

/// Records as they cross the plugin boundary: compact JSON Lines, and the offset past each line.
#[derive(Clone, Copy, Default)]
pub struct Records<'a> {
    /// The lines, each ending in `\n`.
    pub data: &'a [u8],
    /// For each record, the offset just past its `\n`.
    pub ends: &'a [u32],
}

impl<'a> Records<'a> {
    /// How many there are.
    #[inline]
    pub fn len(self) -> usize {
        self.ends.len()
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.ends.is_empty()
    }

    /// The offset at which record `index` starts, or for `len()` the end of the last.
    #[inline(always)]
    pub fn start(self, index: usize) -> usize {
        index.checked_sub(1).map_or(0, |previous| self.ends[previous] as usize)
    }

    /// Record `index`.
    #[inline(always)]
    pub fn get(self, index: usize) -> Value<'a> {
        let start = self.start(index);
        Value(Span::new(&self.data[start..], self.ends[index] as usize - 1 - start))
    }

    /// Each record in turn.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Value<'a>> {
        (0..self.len()).map(move |index| self.get(index))
    }
}
