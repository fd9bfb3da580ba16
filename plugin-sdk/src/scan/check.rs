//! Validates JSON without visiting its tokens. Only brackets, escapes and scalars other than plain
//! integers are looked at one by one; which token may follow which is decided on whole masks.

use fearless_simd::{Level, Simd, dispatch};

use super::block::{BLOCK, Block, StringTracker, first, positions};
use crate::Buffer;

/// How deep arrays and objects may nest.
pub const MAX_DEPTH: usize = 1024;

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
#[derive(Clone)]
pub struct Checker {
    progress: Progress,
    /// The open brackets, from index 1.
    brackets: [u8; MAX_DEPTH + 2],
}

/// What one block hands to the next.
#[derive(Clone, Copy, Default)]
struct Progress {
    offset: usize,
    depth: usize,
    scalar_start: usize,
    utf8_checked: usize,
    strings: StringTracker,
    started: bool,
    has_spaces: bool,
    has_non_ascii: bool,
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
struct Carry(bool);

impl Carry {
    /// Moves each mark on by one byte.
    #[inline(always)]
    fn shift(&mut self, marks: u64) -> u64 {
        let shifted = (marks << 1) | u64::from(self.0);
        self.0 = marks >> 63 != 0;
        shifted
    }

    /// Moves each mark to the first byte past the run that it is in: an addition's carry does that.
    #[inline(always)]
    fn past(&mut self, marks: u64, runs: u64) -> u64 {
        let sum;
        (sum, self.0) = runs.carrying_add(marks, self.0);
        sum & !runs
    }

    /// Moves each mark to the next token.
    #[inline(always)]
    fn next_token(&mut self, marks: u64, spaces: u64) -> u64 {
        let (sum, overflow) = spaces.overflowing_add(self.shift(marks));
        self.0 |= overflow;
        sum & !spaces
    }
}

impl Default for Checker {
    fn default() -> Self {
        Self { progress: Progress::default(), brackets: [0; MAX_DEPTH + 2] }
    }
}

impl Checker {
    /// Gets ready for another value.
    #[inline]
    pub fn reset(&mut self) {
        self.progress = Progress::default();
    }

    /// Checks the value that starts at the first byte of `text`. After [`Verdict::Unfinished`], call
    /// again with the same text and more behind it. `is_all` says that no more will come.
    #[inline]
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
            out.copy(crate::view::Span::new(text, len));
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
            progress.utf8_checked = progress.offset;
        }
        let forgotten = progress.scalar_start.min(progress.utf8_checked);
        progress.offset -= forgotten;
        progress.scalar_start -= forgotten;
        progress.utf8_checked -= forgotten;
        forgotten
    }

    #[inline(always)]
    fn check_grammar<S: Simd>(&mut self, simd: S, text: &[u8], is_all: bool) -> Verdict {
        let mut progress = self.progress;
        // Blocks at the end of the text are judged on trial, and again when more has come.
        let mut before_trial = None;
        let verdict = loop {
            if progress.offset > text.len() {
                break Verdict::Unfinished;
            }
            if text.len() - progress.offset < BLOCK + LOOKAHEAD && !is_all && before_trial.is_none() {
                before_trial = Some(Box::new(Self { progress, brackets: self.brackets }));
            }
            if let Some(verdict) = self.check_block(simd, &mut progress, text, is_all) {
                break verdict;
            }
        };
        self.progress = progress;
        if let (Verdict::Unfinished, Some(before)) = (verdict, before_trial) {
            *self = *before;
            self.progress.has_non_ascii = progress.has_non_ascii;
        }
        verdict
    }

    #[inline(always)]
    fn check_block<S: Simd>(&mut self, simd: S, p: &mut Progress, text: &[u8], is_all: bool) -> Option<Verdict> {
        let rest = &text[p.offset..];
        let block = Block::load(simd, rest);
        let strings = p.strings.advance(block);
        let outside = !(strings.inside | strings.quotes);
        let (open, close) = block.brackets();
        let (open, close) = (open & outside, close & outside);
        let (commas, colons) = (block.equal(b',') & outside, block.equal(b':') & outside);
        let spaces = block.at_most(b' ') & outside;
        let scalars = outside & !(open | close | commas | colons | spaces);
        let after_scalar = p.in_scalar.shift(scalars);
        let scalar_starts = scalars & !after_scalar;
        let opening_quotes = strings.quotes & strings.inside;

        // `judged` covers the bytes that belong to this value; the byte that ends a scalar is one.
        let mut judged = first(rest.len() + usize::from(is_all && after_scalar >> (rest.len() % BLOCK) & 1 != 0));
        let mut outcome = None;
        let mut errors = 0;
        let mut in_object = u64::from(self.brackets[p.depth] == b'{').wrapping_neg();
        let mut is_bare = false;
        if p.depth == 0 && (p.started || open & 1 == 0) {
            let (last_quote, past_scalar) = (strings.quotes & !strings.inside, after_scalar & !scalars);
            errors |= u64::from(!p.started) & !(scalars | opening_quotes);
            if let Some(position) = positions((last_quote | past_scalar) & judged).next() {
                is_bare = past_scalar >> position & 1 != 0;
                judged = first(position + usize::from(!is_bare));
                outcome = Some(Verdict::Valid(p.offset + position + usize::from(!is_bare)));
            }
        } else {
            for position in positions(open | close) {
                let (byte, opens) = (rest[position], (open >> position & 1) as usize);
                // A closing bracket's code is two more than its opening one's.
                errors |= u64::from((opens == 0) & (self.brackets[p.depth] + 2 != byte)) << position;
                self.brackets[p.depth + 1] = byte;
                p.depth = p.depth + 2 * opens - 1;
                let beyond = !1 << position;
                in_object = (in_object & !beyond) | (u64::from(self.brackets[p.depth] == b'{').wrapping_neg() & beyond);
                if p.depth.wrapping_sub(1) >= MAX_DEPTH {
                    judged = !beyond;
                    let at = p.offset + position;
                    outcome = Some(if p.depth == 0 { Verdict::Valid(at + 1) } else { Verdict::TooDeep(at) });
                    break;
                }
            }
        }

        // A key or value starts exactly where one is due; a colon stands exactly behind each key.
        let after_open = p.after_open.next_token(open, spaces);
        let after_separator = p.after_separator.next_token(commas | colons, spaces);
        let due = (after_open & !close) | after_separator | u64::from(!p.started);
        let keys_due = due & in_object & !p.after_colon.next_token(colons, spaces);
        let key_ends = p.in_key.past(keys_due & opening_quotes, strings.inside);
        errors |= due ^ (open | opening_quotes | scalar_starts);
        errors |= keys_due & !opening_quotes;
        errors |= colons ^ p.after_key.next_token(key_ends, spaces);

        let controls = block.at_most(0x1f) & judged;
        if controls != 0 {
            errors |= controls & !(outside & (block.equal(b'\n') | block.equal(b'\r') | block.equal(b'\t')));
        }
        for position in positions(strings.escaped & judged) {
            errors |= u64::from(!is_escape(&rest[position.min(rest.len())..])) << position;
        }
        errors &= judged;

        let leading_zeros = p.after_zero.shift(scalar_starts & block.equal(b'0'));
        let odd_ends = p.in_odd_scalar.past(scalars & (!block.digits() | leading_zeros), scalars);
        let scalar_start = |breaks: u64| match breaks {
            0 => p.scalar_start,
            _ => p.offset + BLOCK - breaks.leading_zeros() as usize,
        };
        for end in positions(odd_ends & if is_bare { judged << 1 | 1 } else { judged }) {
            let token = &text[scalar_start(!scalars & first(end))..p.offset + end];
            errors |= u64::from(!is_scalar(token)) << end;
        }

        p.scalar_start = scalar_start(!scalars);
        p.has_spaces |= spaces & judged != 0;
        p.has_non_ascii |= !block.at_most(0x7f) & judged != 0;
        p.started = true;
        if errors != 0 {
            return Some(Verdict::Invalid(p.offset + errors.trailing_zeros() as usize));
        }
        p.offset += BLOCK;
        outcome
    }

    fn check_utf8(&mut self, text: &[u8], verdict: Verdict) -> Verdict {
        let end = match verdict {
            Verdict::Valid(end) | Verdict::Invalid(end) | Verdict::TooDeep(end) => end,
            Verdict::Unfinished => text.len(),
        };
        let start = self.progress.utf8_checked.min(end);
        let Err(error) = simdutf8::compat::from_utf8(&text[start..end]) else {
            self.progress.utf8_checked = end;
            return verdict;
        };
        self.progress.utf8_checked = start + error.valid_up_to();
        match (verdict, error.error_len()) {
            (Verdict::Unfinished, None) => verdict,
            _ => Verdict::Invalid(self.progress.utf8_checked),
        }
    }
}

/// Whether `text`, which follows a backslash, is an escape as far as it goes.
#[inline(always)]
fn is_escape(text: &[u8]) -> bool {
    match text {
        [b'u', digits @ ..] => digits.iter().take(4).all(u8::is_ascii_hexdigit),
        [letter, ..] => matches!(letter, b'/' | b'b' | b'f' | b'n' | b'r' | b't'),
        [] => true,
    }
}

#[inline]
fn is_scalar(token: &[u8]) -> bool {
    matches!(token, b"true" | b"false" | b"null") || after_number(token).is_some_and(<[u8]>::is_empty)
}

#[inline(always)]
fn after_number(text: &[u8]) -> Option<&[u8]> {
    let unsigned = text.strip_prefix(b"-").unwrap_or(text);
    let mut rest = unsigned.strip_prefix(b"0").or_else(|| after_digits(unsigned))?;
    if let [b'.', fraction @ ..] = rest {
        rest = after_digits(fraction)?;
    }
    match rest {
        [b'e' | b'E', b'+' | b'-', exponent @ ..] | [b'e' | b'E', exponent @ ..] => after_digits(exponent),
        _ => Some(rest),
    }
}

#[inline(always)]
fn after_digits(text: &[u8]) -> Option<&[u8]> {
    let count = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    (count > 0).then(|| &text[count..])
}
