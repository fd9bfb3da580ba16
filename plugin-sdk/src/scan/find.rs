use fearless_simd::{Level, dispatch};

use super::block::{BLOCK, Block, first, positions};
use crate::view::Span;

/// Calls `visit` with the offset of each `byte` in `text`. Unlike `memchr`, it may look past the end
/// of a span, so short ones are as quick as long.
#[inline(always)]
pub fn find_each(text: Span, byte: u8, mut visit: impl FnMut(usize)) {
    dispatch!(Level::new(), simd => {
        let mut at = 0;
        while at < text.len() {
            for position in positions(Block::load(simd, &text.onward()[at..]).equal(byte) & first(text.len() - at)) {
                visit(at + position);
            }
            at += BLOCK;
        }
    });
}
