use fearless_simd::{Level, Simd, dispatch};

use super::block::{BLOCK, Block, StringTracker, first, positions};
use crate::Buffer;
use crate::view::Span;

/// Appends the valid JSON in `text[..len]` without the whitespace between its tokens.
/// Whatever follows it in `text` only lets the scan load whole blocks.
pub fn compact(text: &[u8], len: usize, out: &mut Buffer) {
    dispatch!(Level::new(), simd => copy_tokens(simd, Span::new(text, len), out));
}

#[inline(always)]
fn copy_tokens<S: Simd>(simd: S, text: Span, out: &mut Buffer) {
    let mut strings = StringTracker::default();
    for at in (0..text.len()).step_by(BLOCK) {
        let block = Block::load(simd, &text.onward()[at..]);
        let kept = (!block.at_most(b' ') | strings.advance(block).inside) & first(text.len() - at);
        let (starts, lasts) = (kept & !(kept << 1), kept & !(kept >> 1));
        for (start, last) in positions(starts).zip(positions(lasts)) {
            out.copy(text.slice(at + start..at + last + 1));
        }
    }
}
