use std::borrow::Cow;
use std::ops::{Deref, Range};

use super::{Kind, Value};
use crate::scan::find_each;
use crate::span::Span;
use crate::{Buffer, Json, Path, Result, bail};

/// The contents of a JSON string. It reads as a `str`, at the cost of a UTF-8 check each time, and
/// its slices keep their original escapes.
pub struct Text<'a> {
    raw: Span<'a>,
    /// Only for a string that has escapes.
    unescaped: Option<Box<Unescaped>>,
}

struct Unescaped {
    text: Buffer,
    /// For each escape, where it ends in `text` and in the raw string.
    escapes: Vec<(u32, u32)>,
    /// Half a surrogate pair is valid JSON but no character, so `text` has U+FFFD. Where each is, and which it was.
    lone_surrogates: Vec<(usize, u16)>,
}

impl Unescaped {
    #[inline(never)]
    fn new(raw: Span) -> Box<Self> {
        let (text, escapes) = (Buffer::with_capacity(raw.len()), Vec::with_capacity(raw.len() / 8));
        let (mut this, mut done) = (Self { text, escapes, lone_surrogates: Vec::new() }, 0);
        find_each(
            raw,
            b'\\',
            #[inline(always)]
            |at| {
                if at < done {
                    return;
                }
                this.text.copy(raw.slice(done..at));
                done = at
                    + match raw.onward()[at + 1] {
                        itself @ (b'"' | b'\\' | b'/') => {
                            this.text.push(itself);
                            2
                        }
                        _ => this.push_escaped(&raw.bytes()[at..]),
                    };
                this.escapes.push((this.text.len() as u32, done as u32));
            },
        );
        this.text.copy(raw.slice(done..raw.len()));
        Box::new(this)
    }

    /// Adds the character that `escape` starts with, and returns the length of its spelling.
    #[inline(never)]
    fn push_escaped(&mut self, escape: &[u8]) -> usize {
        if let Some(which) = b"btnfr".iter().position(|&letter| letter == escape[1]) {
            self.text.push(b"\x08\t\n\x0c\r"[which]);
            return 2;
        }
        let unit = |at: usize| {
            let digits = escape.get(at..at + 6)?.strip_prefix(b"\\u")?;
            digits.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16))
        };
        let character = char::decode_utf16([0, 6].into_iter().map_while(unit)).next().and_then(Result::ok);
        self.lone_surrogates.extend(unit(0).filter(|_| character.is_none()).map(|half| (self.text.len(), half)));
        character
            .unwrap_or(char::REPLACEMENT_CHARACTER)
            .encode_utf8(&mut [0; 4])
            .bytes()
            .for_each(|byte| self.text.push(byte));
        6 * character.map_or(1, char::len_utf16)
    }

    #[inline(never)]
    fn raw_offset(&self, offset: usize) -> usize {
        let passed = self.escapes.partition_point(|&(end, _)| end as usize <= offset);
        self.escapes[..passed].last().map_or(offset, |&(end, raw_end)| offset - end as usize + raw_end as usize)
    }
}

fn utf8(span: Span<'_>) -> &str {
    simdutf8::basic::from_utf8(span.bytes()).expect("records are UTF-8")
}

impl<'a> Value<'a> {
    /// The contents of a string.
    #[inline(always)]
    pub fn text(self) -> Option<Text<'a>> {
        if self.kind() == Kind::String { Some(Text::new(self.0.inside())) } else { None }
    }
}

impl<'a> Text<'a> {
    #[inline(always)]
    pub(crate) fn new(raw: Span<'a>) -> Self {
        let mut has_escapes = false;
        find_each(raw, b'\\', |_| has_escapes = true);
        Self { raw, unescaped: has_escapes.then(|| Unescaped::new(raw)) }
    }

    /// The decoded string.
    pub fn into_str(self) -> Cow<'a, str> {
        self.unescaped.map_or_else(|| utf8(self.raw).into(), |unescaped| utf8(unescaped.text.span()).to_owned().into())
    }

    /// The bytes of the decoded string. Cheaper than reading it as a `str`, which checks its UTF-8.
    #[inline(always)]
    pub fn as_bytes(&self) -> &[u8] {
        self.decoded().bytes()
    }

    /// The same, except that half a surrogate pair is encoded as if it were a character (WTF-8), and not as
    /// U+FFFD. So two strings are equal exactly if these are. Offsets are the same in both.
    #[inline]
    pub fn exact_bytes(&self) -> Cow<'_, [u8]> {
        let mut bytes = Cow::Borrowed(self.as_bytes());
        for &(at, half) in self.unescaped.iter().flat_map(|unescaped| &unescaped.lone_surrogates) {
            bytes.to_mut()[at..at + 3].copy_from_slice(&[
                0xed,
                0x80 | (half >> 6) as u8 & 0x3f,
                0x80 | half as u8 & 0x3f,
            ]);
        }
        bytes
    }

    #[inline(always)]
    fn decoded(&self) -> Span<'_> {
        self.unescaped.as_ref().map_or(self.raw, |unescaped| unescaped.text.span())
    }

    /// Puts in `pieces` the byte range of each piece between occurrences of `separator`, empty ones too.
    ///
    /// # Panics
    /// If `separator` is empty.
    #[inline(always)]
    pub fn split_into(&self, separator: &str, pieces: &mut Vec<Range<usize>>) {
        let (text, separator, mut start) = (self.decoded(), separator.as_bytes(), 0);
        pieces.clear();
        find_each(text, separator[0], |at| {
            if separator.len() == 1 || at >= start && text.bytes()[at..].starts_with(separator) {
                pieces.push(start..at);
                start = at + separator.len();
            }
        });
        pieces.push(start..text.len());
    }

    /// A byte range of the decoded string, as a JSON string.
    #[inline(always)]
    pub fn slice(&self, range: Range<usize>) -> impl Json {
        Quoted(self.raw_slice(range))
    }

    /// The same for `part`, a slice of this text such as `split` returns.
    #[inline(always)]
    pub fn substring(&self, part: &str) -> impl Json {
        let range = self.decoded().range_of(Span::new(part.as_bytes(), part.len()));
        self.slice(range)
    }

    /// Appends a byte range of the decoded string, escaped but without quotes.
    pub fn write_unquoted(&self, range: Range<usize>, out: &mut Buffer) {
        out.copy(self.raw_slice(range));
    }

    #[inline(always)]
    fn raw_slice(&self, range: Range<usize>) -> Span<'a> {
        self.raw.slice(match &self.unescaped {
            None => range,
            Some(unescaped) => unescaped.raw_offset(range.start)..unescaped.raw_offset(range.end),
        })
    }

    /// Reads the string as JSON, and views a compact copy of that in `buffer`. An error names `field`.
    pub fn parse_json<'b>(&self, field: &Path, buffer: &'b mut Buffer) -> Result<Value<'b>> {
        if self.unescaped.as_ref().is_some_and(|unescaped| !unescaped.lone_surrogates.is_empty()) {
            bail!("the string in `{field}` is not JSON: it holds half a surrogate pair");
        }
        Value::from_bytes(self.as_bytes(), buffer)
            .or_else(|error| bail!("the string in `{field}` is not JSON: {}", error.message))
    }
}

impl Deref for Text<'_> {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        utf8(self.decoded())
    }
}

struct Quoted<'a>(Span<'a>);

impl Json for Quoted<'_> {
    #[inline(always)]
    fn write_to(self, out: &mut Buffer) {
        out.push(b'"');
        out.copy(self.0);
        out.push(b'"');
    }
}
