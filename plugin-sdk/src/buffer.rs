use std::io;

use crate::span::Span;

/// Most spans are short, and one fixed-size move of this many bytes beats a call to `memcpy`.
const STRIDE: usize = 64;
const LONG_STRIDE: usize = 4 * STRIDE;

/// A growing run of bytes that JSON is written to.
#[derive(Clone, Default)]
pub struct Buffer {
    /// Initialised past `len`, so that a copy may overshoot.
    room: Vec<u8>,
    len: usize,
}

impl Buffer {
    pub(crate) fn with_capacity(bytes: usize) -> Self {
        Self { room: vec![0; bytes + LONG_STRIDE], len: 0 }
    }

    /// Appends one byte as it is.
    #[inline(always)]
    pub fn push(&mut self, byte: u8) {
        // Read before the store, which might alias it, so that a run of writes keeps it in a register.
        let len = self.len;
        match self.room.get_mut(len) {
            Some(place) => *place = byte,
            None => self.push_into_new_room(byte),
        }
        self.len = len + 1;
    }

    #[cold]
    #[inline(never)]
    fn push_into_new_room(&mut self, byte: u8) {
        self.extend(&[byte]);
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

    /// All of its memory, with room for `more` bytes and an overshoot. What is written there counts once
    /// [`set_len`](Self::set_len) covers it.
    #[inline(always)]
    pub(crate) fn make_room(&mut self, more: usize) -> &mut [u8] {
        if self.len + more + LONG_STRIDE > self.room.len() {
            self.grow(self.len + more);
        }
        &mut self.room
    }

    #[inline(always)]
    pub(crate) fn set_len(&mut self, len: usize) {
        self.len = len;
    }

    /// Appends the contents of `other` as they are.
    #[inline(always)]
    pub fn append(&mut self, other: &Self) {
        self.copy(other.span());
    }

    #[inline(always)]
    pub(crate) fn copy(&mut self, span: Span) {
        const HALF: usize = STRIDE / 2;
        let len = self.len;
        let place = self.room.get_mut(len..).and_then(<[u8]>::first_chunk_mut::<STRIDE>);
        match (place, span.onward().first_chunk::<STRIDE>()) {
            (Some(place), Some(stride)) if span.len() <= STRIDE => {
                place[..HALF].copy_from_slice(&stride[..HALF]);
                if span.len() > HALF {
                    place[HALF..].copy_from_slice(&stride[HALF..]);
                }
            }
            _ => self.copy_long(span.onward(), span.len()),
        }
        self.len = len + span.len();
    }

    #[inline(never)]
    fn copy_long(&mut self, onward: &[u8], len: usize) {
        let place = self.room.get_mut(self.len..).and_then(<[u8]>::first_chunk_mut::<LONG_STRIDE>);
        match (place, onward.first_chunk::<LONG_STRIDE>()) {
            (Some(place), Some(strides)) if len <= LONG_STRIDE => {
                // Piece by piece, or the compiler makes it a call after all.
                let (place, strides) = (place.as_chunks_mut::<STRIDE>().0, strides.as_chunks().0);
                place[0] = strides[0];
                place[1] = strides[1];
                if len > 2 * STRIDE {
                    place[2] = strides[2];
                    place[3] = strides[3];
                }
            }
            _ => self.extend(&onward[..len]),
        }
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
    #[inline(always)]
    pub fn close(&mut self, bracket: u8) {
        self.len -= usize::from(self.room.get(self.len.wrapping_sub(1)) == Some(&b','));
        self.push(bracket);
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, needed: usize) {
        let size = needed + needed / 4 + LONG_STRIDE;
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_that_overshoots_shows_only_its_own_bytes() {
        let source: Vec<u8> = (0..600).map(|at| (at % 251) as u8).collect();
        for (len, behind, room) in (0..300).flat_map(|len| [(len, 0, 0), (len, 300, 0), (len, 1, 700), (len, 300, 700)])
        {
            let mut buffer = Buffer::with_capacity(room);
            buffer.push(b'<');
            buffer.copy(Span::new(&source[..len + behind], len));
            buffer.push(b'>');
            assert_eq!(buffer.bytes(), [b"<", &source[..len], b">"].concat());
        }
    }
}
