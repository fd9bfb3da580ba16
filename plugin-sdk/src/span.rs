use std::ops::Range;

/// A run of bytes that can see what lies behind it, so that scans and copies may overshoot.
#[derive(Clone, Copy, Default)]
pub struct Span<'a> {
    onward: &'a [u8],
    len: usize,
}

impl<'a> Span<'a> {
    #[inline(always)]
    pub fn new(onward: &'a [u8], len: usize) -> Self {
        Self { onward, len }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn bytes(self) -> &'a [u8] {
        &self.onward[..self.len]
    }

    /// The span's bytes and all that follow them.
    #[inline(always)]
    pub fn onward(self) -> &'a [u8] {
        self.onward
    }

    #[inline(always)]
    pub fn slice(self, range: Range<usize>) -> Self {
        Self { onward: &self.onward[range.start..], len: range.end - range.start }
    }

    /// Without its first and last byte: the brackets or the quotes.
    #[inline(always)]
    pub fn inside(self) -> Self {
        self.slice(1..self.len - 1)
    }

    /// Where `part` lies in this span.
    #[inline(always)]
    pub fn range_of(self, part: Span) -> Range<usize> {
        let start = part.onward.as_ptr().addr().wrapping_sub(self.onward.as_ptr().addr());
        assert!(start <= self.len && part.len <= self.len - start, "the value is not part of this record");
        start..start + part.len
    }
}
