use fearless_simd::{Level, dispatch};

use super::block::{BLOCK, Block, StringTracker, bytes_at, first, positions};
use crate::span::Span;

/// A bracket or a comma of a container.
#[derive(Clone, Copy, Default)]
pub struct Mark {
    pub offset: u32,
    /// How many marks later the same container's next one is; 0 at its closing bracket.
    pub next: u32,
}

/// Writes the marks of valid, compact `text` at the start of `marks`, which never shrinks.
#[inline(never)]
pub fn find_marks(text: Span, marks: &mut Vec<Mark>) {
    let (mut strings, mut count, mut latest) = (StringTracker::default(), 0, 0);
    dispatch!(Level::new(), simd => for at in (0..text.len()).step_by(BLOCK) {
        let block = Block::new(simd, bytes_at(text.onward(), at, &mut None));
        let outside = !strings.advance(block).inside & first(text.len() - at);
        let ((brackets, opening), commas) = (block.likely_brackets(), block.equal(b','));
        if marks.len() < count + BLOCK {
            marks.resize(count + BLOCK, Mark::default());
        }
        let marks = marks.as_mut_slice();
        // While a container is open, `next` of its latest mark holds the latest mark of the one around it.
        for position in positions((brackets | commas) & outside) {
            let (is_comma, is_opening) = (commas >> position & 1 == 1, opening >> position & 1 == 1);
            let outer = if is_opening { latest } else { std::mem::replace(&mut marks[latest].next, (count - latest) as u32) as usize };
            let is_closing = !is_comma && !is_opening;
            marks[count] = Mark { offset: (at + position) as u32, next: if is_closing { 0 } else { outer as u32 } };
            latest = if is_closing { outer } else { count };
            count += 1;
        }
    });
}
