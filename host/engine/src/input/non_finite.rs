//! Turns `NaN`, `Infinity` and `-Infinity`, as Python writes them, into JSON before the reader sees them.

use std::io::{self, Read};

use super::settings::NonFinite;

const WORDS: [&[u8]; 3] = [b"-Infinity", b"Infinity", b"NaN"];

/// Rewrites text that comes in pieces.
pub struct Rewriter {
    reading: NonFinite,
    is_in_string: bool,
    is_escaped: bool,
    /// The last byte that is not blank.
    previous: u8,
}

impl Rewriter {
    pub fn new(reading: NonFinite) -> Self {
        Self { reading, is_in_string: false, is_escaped: false, previous: b'\n' }
    }

    /// Appends the rewritten text. Returns how much it took: unless that `is_all`, an end that may be a word must come again.
    pub fn rewrite(&mut self, text: &[u8], is_all: bool, out: &mut Vec<u8>) -> usize {
        let may_start_word = |&at: &usize| WORDS.iter().any(|word| word.starts_with(&text[at..]));
        let end = (text.len().saturating_sub(WORDS[0].len())..text.len())
            .find(may_start_word)
            .filter(|_| !is_all)
            .unwrap_or(text.len());
        let mut done = 0;
        for at in memchr::memchr2_iter(b'N', b'I', &text[..end]) {
            let start = at - usize::from(at > done && text[at - 1] == b'-');
            let Some(word) = WORDS.iter().find(|word| start >= done && text[start..end].starts_with(word)) else {
                continue;
            };
            self.pass(&text[done..start], out);
            done = start;
            if self.is_value(text.get(start + word.len())) {
                match self.reading {
                    NonFinite::Null => self.pass(b"null", out),
                    NonFinite::String => self.pass(&[b"\"", *word, b"\""].concat(), out),
                }
                done += word.len();
            }
        }
        self.pass(&text[done..end], out);
        end
    }

    /// Whether a word here stands where a value does, so that lines of a log are left as they are.
    fn is_value(&self, next: Option<&u8>) -> bool {
        let is_after_punctuation = matches!(self.previous, b'[' | b',' | b':');
        !self.is_in_string
            && match next {
                None | Some(b',' | b']' | b'}' | b'\r' | b'\n') => is_after_punctuation || self.previous == b'\n',
                Some(b' ' | b'\t') => is_after_punctuation,
                Some(_) => false,
            }
    }

    fn pass(&mut self, text: &[u8], out: &mut Vec<u8>) {
        out.extend_from_slice(text);
        self.previous = text.iter().rfind(|byte| !b" \t".contains(byte)).copied().unwrap_or(self.previous);
        // No string goes on past a newline, so only the last line matters.
        let line = memchr::memrchr(b'\n', text).map_or(text, |newline| {
            (self.is_in_string, self.is_escaped) = (false, false);
            &text[newline..]
        });
        let mut escaped_at = self.is_escaped.then_some(0);
        for at in memchr::memchr2_iter(b'"', b'\\', line) {
            match line[at] {
                _ if escaped_at == Some(at) => {}
                b'"' => self.is_in_string = !self.is_in_string,
                _ => escaped_at = Some(at + 1),
            }
        }
        self.is_escaped = escaped_at == Some(line.len());
    }
}

pub struct Rewritten<R> {
    source: R,
    rewriter: Rewriter,
    /// Read, and not yet rewritten.
    pending: Vec<u8>,
    ready: io::Cursor<Vec<u8>>,
}

impl<R> Rewritten<R> {
    pub fn new(source: R, reading: NonFinite) -> Self {
        Self { source, rewriter: Rewriter::new(reading), pending: Vec::new(), ready: io::Cursor::default() }
    }
}

impl<R: Read> Read for Rewritten<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.ready.position() == self.ready.get_ref().len() as u64 {
            let count = self.source.read(buffer)?;
            self.pending.extend_from_slice(&buffer[..count]);
            self.ready.set_position(0);
            self.ready.get_mut().clear();
            let taken = self.rewriter.rewrite(&self.pending, count == 0, self.ready.get_mut());
            self.pending.drain(..taken);
            if count == 0 {
                break;
            }
        }
        self.ready.read(buffer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_values_are_rewritten_wherever_reads_end() {
        let text = "{\"a\\\":NaN,\\\\\":NaN , \"b\":[-Infinity,Infinity]}\nNaN seen: \"NaN\n[NaNa,\n  NaN\n]\nNaN";
        let expected = "{\"a\\\":NaN,\\\\\":\"NaN\" , \"b\":[\"-Infinity\",\"Infinity\"]}\nNaN seen: \"NaN\n[NaNa,\n  \"NaN\"\n]\n\"NaN\"";
        for cut in 0..text.len() {
            let (head, tail) = text.as_bytes().split_at(cut);
            assert_eq!(
                io::read_to_string(Rewritten::new(head.chain(tail), NonFinite::String)).unwrap(),
                expected,
                "{cut}"
            );
        }
    }
}
