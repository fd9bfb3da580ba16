use unspool_sdk::scan::{Checker, is_space};

/// A position in the parser's text, and its line.
#[derive(Clone, Copy, Default)]
pub struct Cursor {
    pub at: usize,
    pub line: u64,
}

impl Cursor {
    /// Moves on to `to`, counting the lines on the way.
    pub fn advance(&mut self, text: &[u8], to: usize) {
        self.line += memchr::memchr_iter(b'\n', &text[self.at..to]).count() as u64;
        self.at = to;
    }

    /// Moves past the `len` bytes that `checker` has just passed. Without spaces they hold no newline.
    #[inline(always)]
    pub fn pass_value(&mut self, text: &[u8], len: usize, checker: &Checker) {
        if checker.has_spaces() { self.advance(text, self.at + len) } else { self.at += len }
    }

    /// Moves past whitespace, and returns the byte it stops at.
    #[inline]
    pub fn skip_space(&mut self, text: &[u8]) -> Option<u8> {
        loop {
            let byte = *text.get(self.at)?;
            if !is_space(byte) {
                return Some(byte);
            }
            self.line += u64::from(byte == b'\n');
            self.at += 1;
        }
    }

    /// The same, but stops at the end of the line.
    #[inline]
    pub fn skip_blanks(&mut self, text: &[u8]) -> Option<u8> {
        while matches!(text.get(self.at)?, b' ' | b'\t' | b'\r') {
            self.at += 1;
        }
        Some(text[self.at])
    }
}
