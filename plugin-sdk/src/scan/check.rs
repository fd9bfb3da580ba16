//! Validates JSON without visiting its tokens. Only brackets, escapes and scalars other than plain
//! integers are looked at one by one; which token may follow which is decided on whole masks.

use fearless_simd::{Level, Simd, dispatch};

use super::block::{BLOCK, Block, StringTracker, first, positions};
use super::tokens::{is_escape, is_scalar};
use crate::Buffer;
use crate::view::Span;

/// How deep arrays and objects may nest.
pub const MAX_DEPTH: usize = 1024;

const LEVELS_PER_WORD: usize = 32;

/// A block is final once the digits of a `\u` escape at its very end can be seen.
const LOOKAHEAD: usize = 4;

/// What a [`Checker`] found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The text starts with a valid value of this length.
    Valid(usize),
    /// It is valid so far, but the value has not ended.
    Unfinished,
    /// It stops being JSON at this offset, or in the token that ends there.
    Invalid(usize),
    /// The bracket at this offset passes [`MAX_DEPTH`].
    TooDeep(usize),
}

/// Checks one JSON value: its grammar and its UTF-8. The text may arrive in pieces.
#[derive(Clone, Default)]
pub struct Checker {
    progress: Progress,
    /// The words of `objects` that deeper nesting has pushed out.
    outer_objects: [u32; MAX_DEPTH / LEVELS_PER_WORD],
    utf8_checked: usize,
}

/// What one block hands to the next.
#[derive(Clone, Copy, Default)]
struct Progress {
    offset: usize,
    depth: usize,
    /// A bit for each open bracket, innermost lowest: set for an object.
    objects: u64,
    scalar_start: usize,
    strings: StringTracker,
    has_spaces: bool,
    has_non_ascii: bool,
    /// Set once the first block is done.
    started: Carry,
    after_open: Carry,
    after_separator: Carry,
    after_colon: Carry,
    after_key: Carry,
    in_key: Carry,
    in_scalar: Carry,
    after_zero: Carry,
    in_odd_scalar: Carry,
}

/// The bit that a mask operation pushes out of one block and into the next.
#[derive(Clone, Copy, Default)]
struct Carry(u64);

impl Carry {
    /// Moves each mark on by one byte.
    #[inline(always)]
    fn shift(&mut self, marks: u64) -> u64 {
        (marks << 1) | std::mem::replace(&mut self.0, marks >> 63)
    }

    /// Moves each mark to the first byte past the run that it is in: an addition's carry does that.
    #[inline(always)]
    fn past(&mut self, marks: u64, runs: u64) -> u64 {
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
struct Tokens {
    open: u64,
    close: u64,
    commas: u64,
    colons: u64,
    opening_quotes: u64,
    scalar_starts: u64,
    in_strings: u64,
    /// Bytes whose innermost bracket is an object's.
    in_object: u64,
}

impl Progress {
    /// A key or value must start exactly where one is due, and a colon stand exactly behind each key.
    #[inline(always)]
    fn misplaced(&mut self, tokens: Tokens, spaces: u64) -> u64 {
        let after_open = self.after_open.next_token(tokens.open, spaces);
        let after_separator = self.after_separator.next_token(tokens.commas | tokens.colons, spaces);
        let due = (after_open & !tokens.close) | after_separator | (self.started.0 ^ 1);
        let keys_due = due & tokens.in_object & !self.after_colon.next_token(tokens.colons, spaces);
        let key_ends = self.in_key.past(keys_due & tokens.opening_quotes, tokens.in_strings);
        (due ^ (tokens.open | tokens.opening_quotes | tokens.scalar_starts))
            | (keys_due & !tokens.opening_quotes)
            | (tokens.colons ^ self.after_key.next_token(key_ends, spaces))
    }
}

impl Checker {
    /// Gets ready for another value.
    #[inline]
    pub fn reset(&mut self) {
        (self.progress, self.utf8_checked) = (Progress::default(), 0);
    }

    /// Checks the value that starts at the first byte of `text`. After [`Verdict::Unfinished`], call
    /// again with the same text and more behind it. `is_all` says that no more will come.
    pub fn check(&mut self, text: &[u8], is_all: bool) -> Verdict {
        let verdict = dispatch!(Level::new(), simd => self.check_grammar(simd, text, is_all));
        if self.progress.has_non_ascii { self.check_utf8(text, verdict) } else { verdict }
    }

    /// Appends the value just found valid, `text[..len]`, without whitespace between its tokens.
    #[inline]
    pub fn copy_compact(&self, text: &[u8], len: usize, out: &mut Buffer) {
        if self.has_spaces() {
            super::compact(text, len, out);
        } else {
            out.copy(Span::new(text, len));
        }
    }

    /// Whether the value has whitespace between its tokens.
    #[inline]
    pub fn has_spaces(&self) -> bool {
        self.progress.has_spaces
    }

    /// Lets go of the start of an unfinished value, so that one of any size can be skipped.
    /// Returns how many bytes to leave off the text from now on.
    pub fn forget(&mut self) -> usize {
        let progress = &mut self.progress;
        if !progress.has_non_ascii {
            self.utf8_checked = progress.offset;
        }
        let forgotten = progress.scalar_start.min(self.utf8_checked);
        progress.offset -= forgotten;
        progress.scalar_start -= forgotten;
        self.utf8_checked -= forgotten;
        forgotten
    }

    #[inline(always)]
    fn check_grammar<S: Simd>(&mut self, simd: S, text: &[u8], is_all: bool) -> Verdict {
        let mut progress = self.progress;
        while let Some(bytes) = text[progress.offset..].first_chunk::<{ BLOCK + LOOKAHEAD }>() {
            if let Some(verdict) = self.check_block(simd, &mut progress, text, &bytes[..BLOCK], !0) {
                (self.progress.has_spaces, self.progress.has_non_ascii) = (progress.has_spaces, progress.has_non_ascii);
                return verdict;
            }
        }
        self.progress = progress;
        self.check_end(text, is_all)
    }

    /// Blocks at the end of the text are judged on trial, and again when more has come.
    #[inline(never)]
    fn check_end(&mut self, text: &[u8], is_all: bool) -> Verdict {
        let (mut trial, mut progress, mut verdict) = (self.clone(), self.progress, None);
        // At the very end, one byte of padding counts: it ends a scalar.
        let end = text.len()
            + usize::from(is_all && text.last().is_some_and(|&last| !b"\"{}[],:".contains(&last) && last > b' '));
        dispatch!(Level::new(), simd => while verdict.is_none() && progress.offset < end {
            let (rest, real) = (&text[progress.offset..], first(end - progress.offset));
            verdict = trial.check_block(simd, &mut progress, text, rest, real);
        });
        (self.progress.has_spaces, self.progress.has_non_ascii) = (progress.has_spaces, progress.has_non_ascii);
        verdict.unwrap_or(Verdict::Unfinished)
    }

    /// `bytes` start the block, and `judged` covers those that are no padding.
    #[inline(always)]
    fn check_block<S: Simd>(
        &mut self,
        simd: S,
        p: &mut Progress,
        text: &[u8],
        bytes: &[u8],
        mut judged: u64,
    ) -> Option<Verdict> {
        let block = Block::load(simd, bytes);
        let strings = p.strings.advance(block);
        let outside = !(strings.inside | strings.quotes);
        let (open, close) = block.brackets();
        let (open, close) = (open & outside, close & outside);
        let (commas, colons) = (block.equal(b',') & outside, block.equal(b':') & outside);
        let spaces = block.at_most(b' ') & outside;
        let scalars = outside & !(open | close | commas | colons | spaces);
        let after_scalar = p.in_scalar.shift(scalars);
        let (scalar_starts, opening_quotes) = (scalars & !after_scalar, strings.quotes & strings.inside);

        // Find where the value ends, if it does, and judge nothing beyond.
        let (mut outcome, mut errors, mut scalar_ends_judged) = (None, 0, judged);
        let mut in_object = (p.objects & 1).wrapping_neg();
        if p.depth == 0 && (open & !p.started.0 & 1) == 0 {
            let (last_quote, past_scalar) = (strings.quotes & !strings.inside, after_scalar & !scalars);
            if let Some(position) = positions((last_quote | past_scalar) & judged).next() {
                let len = position + (last_quote >> position & 1) as usize;
                (judged, scalar_ends_judged, outcome) =
                    (first(len), first(position + 1), Some(Verdict::Valid(p.offset + len)));
            }
        } else {
            let curly = block.having_bit(5);
            for position in positions(open | close) {
                let (opens, is_curly, beyond) = (open >> position & 1, curly >> position & 1, !1 << position);
                errors |= ((p.objects ^ is_curly) & !opens & 1) << position;
                p.objects = std::hint::select_unpredictable(opens == 1, p.objects << 1 | is_curly, p.objects >> 1);
                p.depth = p.depth + 2 * opens as usize - 1;
                if (p.depth - opens as usize).is_multiple_of(LEVELS_PER_WORD) && p.depth != opens as usize {
                    if p.depth > MAX_DEPTH {
                        (judged, scalar_ends_judged, outcome) =
                            (!beyond, !beyond, Some(Verdict::TooDeep(p.offset + position)));
                        break;
                    }
                    self.page_objects(p, opens == 1);
                }
                in_object = (in_object & !beyond) | ((p.objects & 1).wrapping_neg() & beyond);
                if p.depth == 0 {
                    (judged, scalar_ends_judged, outcome) =
                        (!beyond, !beyond, Some(Verdict::Valid(p.offset + position + 1)));
                    break;
                }
            }
        }

        let tokens = Tokens {
            open,
            close,
            commas,
            colons,
            opening_quotes,
            scalar_starts,
            in_strings: strings.inside,
            in_object,
        };
        // The same either way, but knowing that there are no spaces halves the work.
        if spaces & judged == 0 {
            errors |= p.misplaced(tokens, 0);
        } else {
            errors |= p.misplaced(tokens, spaces);
            p.has_spaces = true;
        }
        if block.unusual() & judged != 0 {
            let line_ends_and_tabs = block.equal(b'\n') | block.equal(b'\r') | block.equal(b'\t');
            errors |= block.at_most(0x1f) & !(outside & line_ends_and_tabs);
            p.has_non_ascii |= block.having_bit(7) & judged != 0;
        }
        for position in positions(strings.escaped & judged) {
            errors |= u64::from(!is_escape(&text[text.len().min(p.offset + position)..])) << position;
        }
        errors &= judged;

        let leading_zeros = p.after_zero.shift(scalar_starts & block.equal(b'0'));
        let odd_ends = p.in_odd_scalar.past(scalars & (!block.digits() | leading_zeros), scalars);
        let scalar_start = |breaks: u64| match breaks {
            0 => p.scalar_start,
            _ => p.offset + BLOCK - breaks.leading_zeros() as usize,
        };
        for end in positions(odd_ends & scalar_ends_judged) {
            errors |= u64::from(!is_scalar(&text[scalar_start(!scalars & first(end))..p.offset + end])) << end;
        }
        if errors != 0 {
            return Some(Verdict::Invalid(p.offset + errors.trailing_zeros() as usize));
        }
        (p.scalar_start, p.offset, p.started) = (scalar_start(!scalars), p.offset + BLOCK, Carry(1));
        outcome
    }

    /// Saves a word of `objects` on the way into the next one, and brings it back on the way out.
    #[inline(always)]
    fn page_objects(&mut self, p: &mut Progress, is_entering: bool) {
        let saved = &mut self.outer_objects[p.depth / LEVELS_PER_WORD - 1];
        if is_entering {
            *saved = (p.objects >> 1) as u32;
        } else {
            p.objects = u64::from(*saved);
        }
    }

    fn check_utf8(&mut self, text: &[u8], verdict: Verdict) -> Verdict {
        let end = match verdict {
            Verdict::Valid(end) | Verdict::Invalid(end) | Verdict::TooDeep(end) => end,
            Verdict::Unfinished => text.len(),
        };
        let start = self.utf8_checked.min(end);
        let Err(error) = simdutf8::compat::from_utf8(&text[start..end]) else {
            self.utf8_checked = end;
            return verdict;
        };
        self.utf8_checked = start + error.valid_up_to();
        match (verdict, error.error_len()) {
            (Verdict::Unfinished, None) => verdict,
            _ => Verdict::Invalid(self.utf8_checked),
        }
    }
}
