use fearless_simd::{Level, Simd, dispatch};

use super::block::{BLOCK, Block, StringTracker, first, positions};
use crate::view::Span;

/// Splits the inside of a valid, compact array or object at its own commas.
#[derive(Clone)]
pub struct Parts<'a> {
    inside: Span<'a>,
    /// Where the next part starts.
    start: usize,
    /// Where the next block starts.
    scanned: usize,
    /// The commas of the last block that are still to be handed out.
    commas: u64,
    depth: u32,
    strings: StringTracker,
}

impl<'a> Parts<'a> {
    #[inline(always)]
    pub fn new(inside: Span<'a>) -> Self {
        Self { inside, start: 0, scanned: 0, commas: 0, depth: 0, strings: StringTracker::default() }
    }

    /// Scans on to the next block that has one of our commas, or to the end.
    #[inline(always)]
    fn find_commas<S: Simd>(&mut self, simd: S) {
        let (mut at, mut depth, mut strings, mut commas) = (self.scanned, self.depth, self.strings, 0);
        while commas == 0 && at < self.inside.len() {
            let block = Block::load(simd, &self.inside.onward()[at..]);
            let outside = !strings.advance(block).inside & first(self.inside.len() - at);
            let (open, close) = block.brackets();
            let (open, close) = (open & outside, close & outside);
            at += BLOCK;
            if depth > close.count_ones() {
                depth = depth + open.count_ones() - close.count_ones();
                continue;
            }
            let mut ours = u64::from(depth == 0).wrapping_neg();
            for position in positions(open | close) {
                depth = (depth + 2 * (open >> position & 1) as u32).wrapping_sub(1);
                let onward = !0 << position;
                ours = (ours & !onward) | (u64::from(depth == 0).wrapping_neg() & onward);
            }
            commas = block.equal(b',') & outside & ours;
        }
        (self.scanned, self.depth, self.strings, self.commas) = (at, depth, strings, commas);
    }

    #[inline(never)]
    fn refill(&mut self) {
        dispatch!(Level::new(), simd => self.find_commas(simd));
    }
}

impl<'a> Iterator for Parts<'a> {
    type Item = Span<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Span<'a>> {
        if self.start >= self.inside.len() {
            return None;
        }
        if self.commas == 0 && self.scanned < self.inside.len() {
            self.refill();
        }
        let end = match self.commas {
            0 => self.inside.len(),
            commas => self.scanned - BLOCK + commas.trailing_zeros() as usize,
        };
        self.commas &= self.commas.wrapping_sub(1);
        let part = self.inside.slice(self.start..end);
        self.start = end + 1;
        Some(part)
    }
}
