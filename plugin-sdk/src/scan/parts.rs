use fearless_simd::{Level, Simd, dispatch};

use super::block::{BLOCK, Block, StringTracker, bytes_at, positions, running_parity};
use crate::span::Span;

/// Finds, block by block, the commas of a valid, compact array or object itself, and its closing bracket.
#[derive(Clone, Copy, Default)]
pub(super) struct Separators {
    /// How deep inside its items the scan is; -1 past its end.
    depth: i32,
    strings: StringTracker,
}

impl Separators {
    /// Takes the next block of the container's inside.
    #[inline(always)]
    pub fn advance<S: Simd>(&mut self, simd: S, bytes: &[u8; BLOCK]) -> u64 {
        let block = Block::new(simd, bytes);
        let outside = !self.strings.advance(block).inside;
        let (brackets, opening) = block.likely_brackets();
        let (open, close) = (brackets & outside & opening, brackets & outside & !opening);
        if self.depth > close.count_ones() as i32 {
            self.depth += open.count_ones() as i32 - close.count_ones() as i32;
            return 0;
        }
        let commas = block.equal(b',') & outside;
        let mut nested = u64::from(self.depth != 0).wrapping_neg();
        // While no item has brackets within brackets, they open and close in turn, and need no visit.
        let in_item = running_parity(open | close) ^ nested;
        let out_of_turn = (open & !in_item) | (close & in_item);
        let first = out_of_turn & out_of_turn.wrapping_neg();
        if self.depth <= 1 && first & open == 0 {
            self.depth = if first == 0 { (in_item >> 63) as i32 } else { -1 };
            return (commas & !in_item & first.wrapping_sub(1)) | first;
        }
        for position in positions(open | close) {
            let was_outermost = self.depth == 0;
            self.depth += 2 * (open >> position & 1) as i32 - 1;
            nested ^= u64::from(was_outermost | (self.depth == 0)).wrapping_neg() << position;
            if self.has_ended() {
                return (commas & !nested) | 1 << position;
            }
        }
        commas & !nested
    }

    #[inline(always)]
    pub fn has_ended(&self) -> bool {
        self.depth < 0
    }
}

/// Splits the inside of a valid, compact array or object at its own commas.
#[derive(Clone)]
pub struct Parts<'a> {
    inside: Span<'a>,
    /// Where the next part starts.
    start: usize,
    /// Where the next block starts.
    scanned: usize,
    /// The separators of the last block that are still to be handed out.
    pending: u64,
    separators: Separators,
}

impl<'a> Parts<'a> {
    #[inline(always)]
    pub fn new(inside: Span<'a>) -> Self {
        Self { inside, start: 0, scanned: 0, pending: 0, separators: Separators::default() }
    }

    /// Scans on to the next block that has a separator.
    #[inline(never)]
    fn refill(&mut self) {
        let (text, mut at, mut separators) = (self.inside.onward(), self.scanned, self.separators);
        self.pending = dispatch!(Level::new(), simd => loop {
            let found = separators.advance(simd, bytes_at(text, at, &mut None));
            at += BLOCK;
            if found != 0 {
                break found;
            }
        });
        (self.scanned, self.separators) = (at, separators);
    }
}

impl<'a> Iterator for Parts<'a> {
    type Item = Span<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Span<'a>> {
        if self.start >= self.inside.len() {
            return None;
        }
        if self.pending == 0 {
            self.refill();
        }
        let end = self.scanned - BLOCK + self.pending.trailing_zeros() as usize;
        self.pending &= self.pending - 1;
        let part = self.inside.slice(self.start..end);
        self.start = end + 1;
        Some(part)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_are_the_same_wherever_the_blocks_fall() {
        let items = [r#""a,\"]\\""#, "[[1,2],{}]", r#"{"}":[",",{"b":[]}]}"#, "0"];
        for padding in 0..2 * BLOCK {
            let first = format!("\"{}\"", "x".repeat(padding));
            let expected = [&[first.as_str()][..], &items, &items].concat();
            let text = format!("{}],[9,9]", expected.join(","));
            let parts = Parts::new(Span::new(text.as_bytes(), text.len() - "],[9,9]".len()));
            assert_eq!(Vec::from_iter(parts.map(|part| str::from_utf8(part.bytes()).unwrap())), expected);
        }
    }
}
