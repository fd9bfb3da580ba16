use fearless_simd::{Level, Simd, dispatch};

use super::block::{BLOCK, Block, StringTracker, first};
use crate::Buffer;
use crate::span::Span;

/// Appends the valid JSON in `text[..len]` without the whitespace between its tokens.
/// Whatever follows it in `text` only lets the scan load whole blocks.
pub fn compact(text: &[u8], len: usize, out: &mut Buffer) {
    dispatch!(Level::new(), simd => copy_tokens(simd, Span::new(text, len), out));
}

#[inline(always)]
fn copy_tokens<S: Simd>(simd: S, text: Span, out: &mut Buffer) {
    let (mut strings, mut written) = (StringTracker::default(), out.len());
    let room = out.make_room(text.len());
    for at in (0..text.len()).step_by(BLOCK) {
        let block = Block::load(simd, &text.onward()[at..]);
        let kept = (!block.at_most(b' ') | strings.advance(block).inside) & first(text.len() - at);
        block.store(kept, &mut room[written..]);
        written += kept.count_ones() as usize;
    }
    out.set_len(written);
}
