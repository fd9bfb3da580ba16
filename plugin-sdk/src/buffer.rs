use std::io;

use crate::view::Span;
use crate::{Json, Value};

/// Most spans are short, and one fixed-size move of this many bytes beats a call to `memcpy`.
pub(crate) const STRIDE: usize = 64;

/// A growing run of bytes that JSON is written to.
#[derive(Clone, Default)]
pub struct Buffer {
    /// Initialised past `len`, so that a copy may overshoot.
    room: Vec<u8>,
    len: usize,
}

impl Buffer {
    /// Appends a value.
    #[inline(always)]
    pub fn write(&mut self, value: impl Json) {
        value.write_to(self);
    }

    /// Appends one byte as it is.
    #[inline(always)]
    pub fn push(&mut self, byte: u8) {
        *self.stride().first_mut().expect("a stride is not empty") = byte;
        self.len += 1;
    }

    /// Appends bytes as they are.
    #[inline]
    pub fn extend(&mut self, bytes: &[u8]) {
        let end = self.len + bytes.len();
        if end > self.room.len() {
            self.grow(end);
        }
        self.room[self.len..end].copy_from_slice(bytes);
        self.len = end;
    }

    #[inline(always)]
    pub(crate) fn copy(&mut self, span: Span) {
        match span.onward().first_chunk() {
            Some(stride) if span.len() <= STRIDE => {
                *self.stride() = *stride;
                self.len += span.len();
            }
            _ => self.extend(span.bytes()),
        }
    }

    /// Replaces the contents with `value`, and views it.
    #[inline(always)]
    pub fn load(&mut self, value: impl Json) -> Value<'_> {
        self.clear();
        self.write(value);
        self.value()
    }

    /// Views the contents, which must be one compact JSON value.
    #[inline]
    pub fn value(&self) -> Value<'_> {
        Value(self.span())
    }

    #[inline]
    pub(crate) fn span(&self) -> Span<'_> {
        Span::new(&self.room, self.len)
    }

    /// The contents.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.room[..self.len]
    }

    /// The number of bytes written.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether nothing is written.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Forgets all but the first `len` bytes.
    #[inline]
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// Forgets the contents and keeps the memory.
    #[inline]
    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Ends a list whose elements were each followed by a comma.
    #[inline]
    pub fn close(&mut self, bracket: u8) {
        self.len -= usize::from(self.bytes().ends_with(b","));
        self.push(bracket);
    }

    #[inline(always)]
    fn stride(&mut self) -> &mut [u8; STRIDE] {
        if self.len + STRIDE > self.room.len() {
            self.grow(self.len);
        }
        self.room[self.len..].first_chunk_mut().expect("there is room for a stride")
    }

    #[cold]
    fn grow(&mut self, needed: usize) {
        let size = needed + needed / 4 + 4 * STRIDE;
        self.room.reserve_exact(size - self.room.len());
        self.room.resize(size, 0);
    }
}

impl io::Write for Buffer {
    #[inline]
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.extend(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
