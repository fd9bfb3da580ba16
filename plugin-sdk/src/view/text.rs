use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::{Deref, Range};

use super::{Span, Value};
use crate::scan::find_each;
use crate::{Buffer, Json, Path, Result, bail};

/// The contents of a JSON string. It reads as a `str`, and its slices keep their original escapes.
pub struct Text<'a> {
    raw: Span<'a>,
    /// `raw` as a `str`, once that has been asked for.
    checked: OnceCell<&'a str>,
    /// Only for a string that has escapes.
    unescaped: Option<Box<Unescaped>>,
}

struct Unescaped {
    text: String,
    /// For each escape, where it ends in `text` and in the raw string.
    escapes: Vec<(u32, u32)>,
    /// Half a surrogate pair is valid JSON but no character; it reads as U+FFFD.
    has_lone_surrogate: bool,
}

impl Unescaped {
    #[inline(never)]
    fn new(raw: Span) -> Box<Self> {
        let source = utf8(raw);
        let mut this =
            Self { text: String::with_capacity(source.len()), escapes: Vec::new(), has_lone_surrogate: false };
        let mut done = 0;
        find_each(raw, b'\\', |at| {
            if at >= done {
                let (character, len) = read_escape(&source[at..]);
                this.text.push_str(&source[done..at]);
                this.text.push(character.unwrap_or(char::REPLACEMENT_CHARACTER));
                this.has_lone_surrogate |= character.is_none();
                done = at + len;
                this.escapes.push((this.text.len() as u32, done as u32));
            }
        });
        this.text.push_str(&source[done..]);
        Box::new(this)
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

impl<'a> Text<'a> {
    #[inline(always)]
    pub(crate) fn new(raw: Span<'a>) -> Self {
        let mut has_escapes = false;
        find_each(raw, b'\\', |_| has_escapes = true);
        Self { raw, checked: OnceCell::new(), unescaped: has_escapes.then(|| Unescaped::new(raw)) }
    }

    /// The decoded string.
    pub fn into_str(self) -> Cow<'a, str> {
        self.unescaped.map_or_else(|| utf8(self.raw).into(), |unescaped| unescaped.text.into())
    }

    /// The bytes of the decoded string. Cheaper than reading it as a `str`, which checks its UTF-8.
    #[inline(always)]
    pub fn as_bytes(&self) -> &[u8] {
        self.decoded().bytes()
    }

    #[inline(always)]
    fn decoded(&self) -> Span<'_> {
        self.unescaped.as_ref().map_or(self.raw, |unescaped| Span::new(unescaped.text.as_bytes(), unescaped.text.len()))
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
        if self.unescaped.as_ref().is_some_and(|unescaped| unescaped.has_lone_surrogate) {
            bail!("the string in `{field}` is not JSON: it holds half a surrogate pair");
        }
        Value::from_text(self, buffer).or_else(|error| bail!("the string in `{field}` is not JSON: {}", error.message))
    }
}

impl Deref for Text<'_> {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        self.unescaped
            .as_ref()
            .map_or_else(|| *self.checked.get_or_init(|| utf8(self.raw)), |unescaped| &unescaped.text)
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
