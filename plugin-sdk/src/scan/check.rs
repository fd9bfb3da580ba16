//! Validates one JSON value, of any size.

use fearless_simd::{Level, Simd, dispatch};

use super::block::{BLOCK, Block, first, positions};
use super::grammar::{Grammar, LOOKAHEAD, OpenBrackets};
use crate::Buffer;
use crate::span::Span;

/// What a [`Checker`] found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The text starts with a valid value of this length.
    Valid(usize),
    /// It is valid so far, but the value has not ended.
    Unfinished,
    /// It stops being JSON at this offset, or in the token that ends there.
    Invalid(usize),
    /// The bracket at this offset passes [`MAX_DEPTH`](super::MAX_DEPTH).
    TooDeep(usize),
}

/// Checks one JSON value: its grammar and its UTF-8. The text may arrive in pieces.
#[derive(Clone, Default)]
pub struct Checker {
    grammar: Grammar,
    pub(super) brackets: OpenBrackets,
    utf8_checked: usize,
}

impl Checker {
    /// Gets ready for another value.
    #[inline]
    pub fn reset(&mut self) {
        (self.grammar, self.utf8_checked) = (Grammar::default(), 0);
    }

    /// Checks the value that starts at the first byte of `text`. After [`Verdict::Unfinished`], call
    /// again with the same text and more behind it. `is_all` says that no more will come.
    pub fn check(&mut self, text: &[u8], is_all: bool) -> Verdict {
        let verdict = dispatch!(Level::new(), simd => self.check_grammar(simd, text, is_all));
        if self.grammar.has_non_ascii { self.check_utf8(text, verdict) } else { verdict }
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
        self.grammar.has_spaces
    }

    /// Lets go of the start of an unfinished value, so that one of any size can be skipped.
    /// Returns how many bytes to leave off the text from now on.
    pub fn forget(&mut self) -> usize {
        let grammar = &mut self.grammar;
        if !grammar.has_non_ascii {
            self.utf8_checked = grammar.offset;
        }
        let forgotten = grammar.scalar_start.min(self.utf8_checked);
        grammar.offset -= forgotten;
        grammar.scalar_start -= forgotten;
        self.utf8_checked -= forgotten;
        forgotten
    }

    #[inline(always)]
    fn check_grammar<S: Simd>(&mut self, simd: S, text: &[u8], is_all: bool) -> Verdict {
        let mut grammar = self.grammar;
        while let Some(bytes) = text[grammar.offset..].first_chunk::<{ BLOCK + LOOKAHEAD }>() {
            if let Some(verdict) = check_block(Block::load(simd, bytes), &mut grammar, &mut self.brackets, text, !0) {
                self.note(&grammar);
                return verdict;
            }
        }
        self.grammar = grammar;
        self.check_end(text, is_all)
    }

    /// Blocks at the end of the text are judged on trial, and again when more has come.
    #[inline(never)]
    fn check_end(&mut self, text: &[u8], is_all: bool) -> Verdict {
        let (mut grammar, mut verdict) = (self.grammar, None);
        let brackets = if is_all { &mut self.brackets } else { &mut self.brackets.clone() };
        // At the very end, one byte of padding counts: it ends a scalar.
        let end = text.len()
            + usize::from(is_all && text.last().is_some_and(|&last| !b"\"{}[],:".contains(&last) && last > b' '));
        dispatch!(Level::new(), simd => while verdict.is_none() && grammar.offset < end {
            let (block, real) = (Block::load(simd, &text[grammar.offset..]), first(end - grammar.offset));
            verdict = check_block(block, &mut grammar, brackets, text, real);
        });
        self.note(&grammar);
        verdict.unwrap_or(Verdict::Unfinished)
    }

    /// Keeps what was learnt of the value, but not the position.
    #[inline(always)]
    fn note(&mut self, seen: &Grammar) {
        (self.grammar.has_spaces, self.grammar.has_non_ascii) = (seen.has_spaces, seen.has_non_ascii);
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

/// `real` covers the bytes of `block` that are no padding.
#[inline(always)]
fn check_block<S: Simd>(
    block: Block<S>,
    grammar: &mut Grammar,
    brackets: &mut OpenBrackets,
    text: &[u8],
    real: u64,
) -> Option<Verdict> {
    let (offset, is_outermost, is_first) = (grammar.offset, grammar.depth == 0, !grammar.has_started);
    let mut tokens = grammar.tokens(block, brackets);
    let is_bare = is_outermost && !(is_first && tokens.open & 1 == 1);
    let last_quotes = tokens.strings.quotes & !tokens.strings.inside;
    let ends = if is_bare { last_quotes | tokens.scalar_ends } else { tokens.extremes };

    // Find where the value ends, if it does, and judge nothing beyond.
    let (mut judged, mut outcome) = (real, None);
    tokens.scalar_ends &= real;
    if let Some(position) = positions(ends & real).next() {
        let len = position + usize::from(!is_bare || last_quotes >> position & 1 == 1);
        let is_too_deep = !is_bare && tokens.open >> position & 1 == 1;
        outcome = Some(if is_too_deep { Verdict::TooDeep(offset + position) } else { Verdict::Valid(offset + len) });
        judged = first(len);
        tokens.scalar_ends &= first(position + 1);
    }
    match grammar.faults(tokens, text, judged, 0) {
        0 => outcome,
        faults => Some(Verdict::Invalid(offset + faults.trailing_zeros() as usize)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_verdict_does_not_depend_on_where_the_text_paused() {
        let valid = format!(r#"{{"{}":[-1.5e3, true,"é\u00e9\\"],"b":{{}}}}"#, "k".repeat(50));
        for (text, is_valid) in
            [(valid.clone(), true), (valid.replace("true", "tru"), false), (valid.replace("u00", "u0g"), false)]
        {
            for pause in 1..text.len() {
                let mut checker = Checker::default();
                let verdict = match checker.check(&text.as_bytes()[..pause], false) {
                    Verdict::Unfinished => checker.check(text.as_bytes(), true),
                    early => early,
                };
                assert_eq!(verdict == Verdict::Valid(text.len()), is_valid, "{text} at {pause}");
            }
        }
    }
}
