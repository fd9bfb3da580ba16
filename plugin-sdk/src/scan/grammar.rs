//! JSON's grammar, a block at a time. Only brackets, escapes and scalars other than plain integers are
//! looked at one by one; which token may follow which is decided on whole masks.

use fearless_simd::Simd;

use super::block::{BLOCK, Block, StringTracker, Strings, first, positions};
use super::tokens::{is_escape, is_scalar};

/// How deep arrays and objects may nest.
pub const MAX_DEPTH: usize = 1024;

/// A block is final once the digits of a `\u` escape at its very end can be seen.
pub const LOOKAHEAD: usize = 4;

/// What one block hands to the next.
#[derive(Clone, Copy, Default)]
pub struct Grammar {
    /// Where the block at hand starts.
    pub offset: usize,
    /// Where the last scalar began, if the block before ended in one.
    pub scalar_start: usize,
    pub depth: usize,
    pub has_started: bool,
    pub has_spaces: bool,
    pub has_non_ascii: bool,
    strings: StringTracker,
    after_open: Carry,
    after_separator: Carry,
    after_colon: Carry,
    after_key: Carry,
    in_key: Carry,
    in_scalar: Carry,
    after_zero: Carry,
    in_odd_scalar: Carry,
}

/// At each depth, 1 if the open bracket is an object's. A whole block is followed before any of it is
/// judged, so there is a block's worth of room beyond either end.
#[derive(Clone)]
pub struct OpenBrackets([u8; BLOCK + MAX_DEPTH + BLOCK + 1]);

impl Default for OpenBrackets {
    fn default() -> Self {
        Self([0; _])
    }
}

/// The bit that a mask operation pushes out of one block and into the next.
#[derive(Clone, Copy, Default)]
pub struct Carry(u64);

impl Carry {
    /// 1 if a mark is on its way into the next block.
    #[inline(always)]
    pub fn pending(self) -> u64 {
        self.0
    }

    /// Moves each mark on by one byte.
    #[inline(always)]
    pub fn shift(&mut self, marks: u64) -> u64 {
        (marks << 1) | std::mem::replace(&mut self.0, marks >> 63)
    }

    /// Moves each mark to the first byte past the run that it is in: an addition's carry does that.
    #[inline(always)]
    pub fn past(&mut self, marks: u64, runs: u64) -> u64 {
        let (sum, overflow) = runs.overflowing_add(marks | self.0);
        self.0 = u64::from(overflow);
        sum & !runs
    }

    /// Moves each mark to the next token.
    #[inline(always)]
    fn next_token(&mut self, marks: u64, spaces: u64) -> u64 {
        let (sum, overflow) = spaces.overflowing_add(self.shift(marks));
        self.0 |= u64::from(overflow);
        sum & !spaces
    }
}

/// One block's tokens, a bit for each byte.
#[derive(Clone, Copy)]
pub struct Tokens<S: Simd> {
    pub block: Block<S>,
    pub strings: Strings,
    pub open: u64,
    pub close: u64,
    /// Of the brackets, the curly ones.
    pub curly: u64,
    pub spaces: u64,
    /// The byte behind each scalar.
    pub scalar_ends: u64,
    /// Brackets that close the outermost container, or open one too many.
    pub extremes: u64,
    commas: u64,
    colons: u64,
    scalars: u64,
    scalar_starts: u64,
    /// Bytes for which the innermost bracket before them is an object's.
    in_object: u64,
}

impl Grammar {
    #[inline(always)]
    pub fn tokens<S: Simd>(&mut self, block: Block<S>, brackets: &mut OpenBrackets) -> Tokens<S> {
        let strings = self.strings.advance(block);
        let outside = !(strings.inside | strings.quotes);
        let (open, close) = block.brackets();
        let (open, close, curly) = (open & outside, close & outside, block.having_bit(5));
        let (commas, colons) = (block.equal(b',') & outside, block.equal(b':') & outside);
        let spaces = block.at_most(b' ') & outside;
        let scalars = outside & !(open | close | commas | colons | spaces);
        let after_scalar = self.in_scalar.shift(scalars);
        let (scalar_starts, scalar_ends) = (scalars & !after_scalar, after_scalar & !scalars);

        let (brackets, mut level) = (&mut brackets.0, BLOCK + self.depth);
        // Stray brackets behind an earlier value may have reached it.
        brackets[BLOCK] = 0;
        let mut innermost = brackets[level];
        let (mut in_object, mut extremes) = (u64::from(innermost).wrapping_neg(), 0);
        for position in positions(open | close) {
            // Harmless for a closing bracket, which spares a branch that could not be predicted.
            brackets[level + 1] = (curly >> position & 1) as u8;
            level = level + 2 * (open >> position & 1) as usize - 1;
            let change = brackets[level] ^ std::mem::replace(&mut innermost, brackets[level]);
            in_object ^= (u64::from(change) * !1) << position;
            extremes |= u64::from(level.wrapping_sub(BLOCK + 1) >= MAX_DEPTH) << position;
        }
        self.depth = level.wrapping_sub(BLOCK);
        Tokens {
            block,
            strings,
            open,
            close,
            curly,
            spaces,
            scalar_ends,
            extremes,
            commas,
            colons,
            scalars,
            scalar_starts,
            in_object,
        }
    }

    /// Marks where `text` goes wrong among the `judged` bytes of the block, or in a scalar that ends at one
    /// of the tokens' `scalar_ends`. A value is due behind each of `value_ends`. Then moves on to the next block.
    #[inline(always)]
    pub fn faults<S: Simd>(&mut self, tokens: Tokens<S>, text: &[u8], judged: u64, value_ends: u64) -> u64 {
        let Tokens { block, strings, spaces, scalars, .. } = tokens;
        // The same either way, but knowing that there are no spaces halves the work.
        let mut faults = if spaces & judged == 0 {
            self.misplaced(tokens, value_ends, 0)
        } else {
            self.has_spaces = true;
            self.misplaced(tokens, value_ends, spaces)
        };
        if block.unusual() & judged != 0 {
            let line_ends_and_tabs = block.equal(b'\n') | block.equal(b'\r') | block.equal(b'\t');
            faults |= block.at_most(0x1f) & !(spaces & line_ends_and_tabs);
            self.has_non_ascii |= block.having_bit(7) & judged != 0;
        }
        for position in positions(strings.escaped & judged) {
            faults |= u64::from(!is_escape(&text[text.len().min(self.offset + position)..])) << position;
        }
        faults &= judged;

        let leading_zeros = self.after_zero.shift(tokens.scalar_starts & block.equal(b'0'));
        let odd_ends = self.in_odd_scalar.past(scalars & (!block.digits() | leading_zeros), scalars);
        let scalar_start = |breaks: u64| match breaks {
            0 => self.scalar_start,
            _ => self.offset + BLOCK - breaks.leading_zeros() as usize,
        };
        for end in positions(odd_ends & tokens.scalar_ends) {
            faults |= u64::from(!is_scalar(&text[scalar_start(!scalars & first(end))..self.offset + end])) << end;
        }
        (self.scalar_start, self.offset, self.has_started) = (scalar_start(!scalars), self.offset + BLOCK, true);
        faults
    }

    /// A key or value must start exactly where one is due, a colon stand exactly behind each key, and a
    /// bracket close one of its own kind.
    #[inline(always)]
    fn misplaced<S: Simd>(&mut self, tokens: Tokens<S>, value_ends: u64, spaces: u64) -> u64 {
        let Tokens { strings, open, close, commas, colons, in_object, .. } = tokens;
        let opening_quotes = strings.quotes & strings.inside;
        let after_open = self.after_open.next_token(open, spaces);
        let after_separator = self.after_separator.next_token(commas | colons | value_ends, spaces);
        let due = (after_open & !close) | after_separator | u64::from(!self.has_started);
        let keys_due = due & in_object & !self.after_colon.next_token(colons, spaces);
        let key_ends = self.in_key.past(keys_due & opening_quotes, strings.inside);
        (due ^ (open | opening_quotes | tokens.scalar_starts))
            | (keys_due & !opening_quotes)
            | (colons ^ self.after_key.next_token(key_ends, spaces))
            | (close & (tokens.curly ^ in_object))
    }
}
