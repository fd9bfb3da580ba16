use std::borrow::Cow;
use std::ops::{Deref, Range};

use super::{Span, Value};
use crate::{Buffer, Json, Path, Result, bail, json};

/// The contents of a JSON string. It reads as a `str`, and its slices keep their original escapes.
pub struct Text<'a> {
    raw: Span<'a>,
    decoded: Cow<'a, str>,
    /// For each escape, where it ends in `decoded` and in `raw`.
    escapes: Vec<(u32, u32)>,
    /// Half a surrogate pair is valid JSON but no character; it reads as U+FFFD.
    has_lone_surrogate: bool,
}

impl<'a> Text<'a> {
    #[inline]
    pub(crate) fn new(raw: Span<'a>) -> Self {
        let source = simdutf8::basic::from_utf8(raw.bytes()).expect("records are UTF-8");
        let mut text = Self { raw, decoded: source.into(), escapes: Vec::new(), has_lone_surrogate: false };
        if memchr::memchr(b'\\', raw.bytes()).is_some() {
            text.unescape(source);
        }
        text
    }

    fn unescape(&mut self, source: &str) {
        let mut decoded = String::with_capacity(source.len());
        let mut done = 0;
        while let Some(found) = memchr::memchr(b'\\', &source.as_bytes()[done..]) {
            decoded.push_str(&source[done..done + found]);
            let (character, len) = read_escape(&source[done + found..]);
            self.has_lone_surrogate |= character.is_none();
            decoded.push(character.unwrap_or(char::REPLACEMENT_CHARACTER));
            done += found + len;
            self.escapes.push((decoded.len() as u32, done as u32));
        }
        decoded.push_str(&source[done..]);
        self.decoded = decoded.into();
    }

    /// The decoded string.
    pub fn into_str(self) -> Cow<'a, str> {
        self.decoded
    }

    /// A byte range of the decoded string, as a JSON string.
    #[inline(always)]
    pub fn slice(&self, range: Range<usize>) -> impl Json {
        json::from_fn(move |out| {
            out.push(b'"');
            self.write_unquoted(range, out);
            out.push(b'"');
        })
    }

    /// The same for `part`, a slice of this text such as `split` returns.
    #[inline(always)]
    pub fn substring(&self, part: &str) -> impl Json {
        let start = part.as_ptr().addr().wrapping_sub(self.decoded.as_ptr().addr());
        assert!(start <= self.decoded.len(), "the substring is not part of this text");
        self.slice(start..start + part.len())
    }

    /// Appends a byte range of the decoded string, escaped but without quotes.
    #[inline(always)]
    pub fn write_unquoted(&self, range: Range<usize>, out: &mut Buffer) {
        out.copy(self.raw.slice(self.raw_offset(range.start)..self.raw_offset(range.end)));
    }

    #[inline(always)]
    fn raw_offset(&self, offset: usize) -> usize {
        let passed = self.escapes.partition_point(|&(end, _)| end as usize <= offset);
        self.escapes[..passed].last().map_or(offset, |&(end, raw_end)| offset - end as usize + raw_end as usize)
    }

    /// Reads the string as JSON, and views a compact copy of that in `buffer`. An error names `field`.
    pub fn parse_json<'b>(&self, field: &Path, buffer: &'b mut Buffer) -> Result<Value<'b>> {
        if self.has_lone_surrogate {
            bail!("the string in `{field}` is not JSON: it holds half a surrogate pair");
        }
        Value::from_text(self, buffer).or_else(|error| bail!("the string in `{field}` is not JSON: {}", error.message))
    }
}

impl Deref for Text<'_> {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        &self.decoded
    }
}

/// The character that `escape` starts with, and the length of its spelling.
fn read_escape(escape: &str) -> (Option<char>, usize) {
    let character = match escape.as_bytes()[1] {
        b'b' => '\x08',
        b'f' => '\x0c',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'u' => {
            let unit = |at: usize| u16::from_str_radix(escape.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
            let character = char::decode_utf16([0, 6].into_iter().map_while(unit)).next().and_then(Result::ok);
            return (character, 6 * character.map_or(1, char::len_utf16));
        }
        literal => char::from(literal),
    };
    (Some(character), 2)
}
