//! Checks and copies many records in one sweep. A scan that starts afresh for each would spend more on
//! starting than on a short record.

use fearless_simd::{Level, Simd, dispatch};

use super::Checker;
use super::block::{BLOCK, Block, first, positions};
use super::grammar::{Carry, Grammar, LOOKAHEAD};
use crate::Buffer;

/// How far [`Checker::copy_objects`] has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Passed {
    /// Bytes of the text.
    pub bytes: usize,
    /// The newlines among them.
    pub lines: u64,
}

impl Checker {
    /// Appends the objects at the start of `text` as compact lines, for as long as each is valid and
    /// whitespace and another `{` follow it. `copied` hears of each: the length of `out` with it, and how
    /// many lines came before it. Whatever stops the sweep is for [`check`](Self::check) to judge, after
    /// a [`reset`](Self::reset).
    #[inline(always)]
    pub fn copy_objects(&mut self, text: &str, out: &mut Buffer, copied: impl FnMut(usize, u64)) -> Passed {
        if !text.starts_with('{') {
            return Passed::default();
        }
        dispatch!(Level::new(), simd => self.sweep(simd, text.as_bytes(), out, copied))
    }

    #[inline(always)]
    fn sweep<S: Simd>(&mut self, simd: S, text: &[u8], out: &mut Buffer, mut copied: impl FnMut(usize, u64)) -> Passed {
        let (mut grammar, mut after_end, mut between) = (Grammar::default(), Carry::default(), Carry::default());
        let (mut passed, mut lines) = (Passed::default(), 0);
        let (mut written, mut complete) = (out.len(), out.len());
        let room = out.make_room(text.len());
        while let Some(bytes) = text[grammar.offset..].first_chunk::<{ BLOCK + LOOKAHEAD }>() {
            let (offset, block) = (grammar.offset, Block::load(simd, bytes));
            let tokens = grammar.tokens(block, &mut self.brackets);
            // Most blocks of a compact record are only copied.
            if tokens.spaces | tokens.extremes | after_end.pending() | between.pending() == 0 {
                if grammar.faults(tokens, text, !0, 0) != 0 {
                    break;
                }
                block.store(!0, &mut room[written..]);
                written += BLOCK;
                continue;
            }
            let ends = tokens.extremes & tokens.close;
            // The first space behind an object is kept, to become its newline.
            let terminators = after_end.shift(ends);
            let starts = between.past(terminators, tokens.spaces);
            let stops = grammar.faults(tokens, text, !0, ends)
                | (tokens.extremes & tokens.open)
                | (terminators & !tokens.spaces)
                | (starts & !(tokens.open & tokens.curly));

            let (kept, newlines) = (!tokens.spaces | terminators, block.equal(b'\n'));
            block.store(kept, &mut room[written..]);
            for position in positions(starts & first(stops.trailing_zeros() as usize)) {
                let count_before = |marks: u64| (marks & first(position)).count_ones();
                complete = written + count_before(kept) as usize;
                room[complete - 1] = b'\n';
                copied(complete, passed.lines);
                passed = Passed { bytes: offset + position, lines: lines + u64::from(count_before(newlines)) };
            }
            if stops != 0 {
                break;
            }
            written += kept.count_ones() as usize;
            lines += u64::from(newlines.count_ones());
        }
        out.set_len(complete);
        passed
    }
}
