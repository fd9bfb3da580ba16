//! Reads every token of some records in order. That is quicker than views for work that looks at all of each.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::block::{BLOCK, Block};
use super::integers::{any_integer, short_integer};
use super::strings::string_end;
use super::value_end::value_len;
use crate::span::Span;
use crate::{Kind, Records, Value};

/// The bytes of some text at which a value may end, found in one sweep, so that a [`Cursor`] need not search. Keep one and
/// reuse it.
#[derive(Default)]
pub struct TokenIndex {
    /// A bit for each byte: whether it is a quote, a backslash or the special byte.
    string_stops: Vec<[u8; 8]>,
    /// The same for commas, closing brackets and newlines, and for the end of the text.
    scalar_stops: Vec<[u8; 8]>,
}

/// A position in valid, compact JSON. Pass it by reference: a copy just after a move stalls the processor.
#[derive(Clone)]
pub struct Cursor<'a> {
    text: &'a [u8],
    at: usize,
    string_stops: &'a [u8],
    scalar_stops: &'a [u8],
}

impl TokenIndex {
    /// A cursor at the start of each record. Strings that have the byte `special` are not plain.
    #[inline]
    pub fn cursors<'a>(&'a mut self, records: Records<'a>, special: u8) -> impl Iterator<Item = Cursor<'a>> {
        let first = self.first_cursor(records, special);
        (0..records.len()).map(move |record| first.at(records.start(record)))
    }

    /// The first of those.
    pub fn first_cursor<'a>(&'a mut self, records: Records<'a>, special: u8) -> Cursor<'a> {
        self.build(Span::new(records.data, records.start(records.len())), special)
    }

    /// The same for one value.
    pub fn cursor<'a>(&'a mut self, value: Value<'a>, special: u8) -> Cursor<'a> {
        self.build(value.0, special)
    }

    #[inline(never)]
    fn build<'a>(&'a mut self, span: Span<'a>, special: u8) -> Cursor<'a> {
        let (Self { string_stops, scalar_stops }, text, len) = (self, span.onward(), span.len());
        // With room to read a word from any byte.
        string_stops.resize(len / BLOCK + 2, [0; 8]);
        scalar_stops.resize(len / BLOCK + 2, [0; 8]);
        let stops = string_stops.iter_mut().zip(scalar_stops.iter_mut());
        dispatch!(Level::new(), simd => for (at, (strings, scalars)) in (0..len).step_by(BLOCK).zip(stops) {
            let block = Block::load(simd, &text[at..]);
            *strings = (block.equal(b'"') | block.equal(b'\\') | block.equal(special)).to_le_bytes();
            *scalars = (block.equal(b',') | block.brackets().1 | block.equal(b'\n')).to_le_bytes();
        });
        scalar_stops.as_flattened_mut()[len / 8] |= 1 << (len % 8);
        Cursor { text, at: 0, string_stops: string_stops.as_flattened(), scalar_stops: scalar_stops.as_flattened() }
    }
}

/// The first of `stops` from `at` on. There must be one.
#[inline(always)]
fn next_stop(stops: &[u8], mut at: usize) -> usize {
    loop {
        let word: [u8; 8] = stops[at / 8..at / 8 + 8].try_into().expect("it has eight bytes");
        match u64::from_le_bytes(word) >> (at % 8) {
            0 => at += 56,
            found => return at + found.trailing_zeros() as usize,
        }
    }
}

/// A key as it is spelt, with its quotes and colon, ready to be compared with what is at a cursor.
#[derive(Clone)]
pub struct Label {
    text: Box<[u8]>,
    /// Its first bytes, and ones for as many as there are.
    head: [u64; 2],
    mask: [u64; 2],
}

impl Label {
    /// `key` is a JSON string.
    pub fn new(key: Value) -> Self {
        let text: Box<[u8]> = [key.bytes(), b":"].concat().into();
        let (mut head, len) = ([0; 16], text.len().min(16));
        head[..len].copy_from_slice(&text[..len]);
        Self { text, head: words(&head), mask: words(&(u128::MAX >> (128 - 8 * len)).to_le_bytes()) }
    }

    /// How many bytes it takes.
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.text.len()
    }
}

#[inline(always)]
fn words(bytes: &[u8; 16]) -> [u64; 2] {
    let halves = bytes.as_chunks().0;
    [u64::from_le_bytes(halves[0]), u64::from_le_bytes(halves[1])]
}

impl<'a> Cursor<'a> {
    /// The kind of the value that starts here.
    #[inline(always)]
    pub fn kind(&self) -> Kind {
        Value(Span::new(&self.text[self.at..], 0)).kind()
    }

    /// Whether a string starts here.
    #[inline(always)]
    pub fn is_string(&self) -> bool {
        self.text[self.at] == b'"'
    }

    /// Whether the array or object that starts here has nothing in it.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        matches!(self.text[self.at + 1], b']' | b'}')
    }

    /// Its offset in the text, for [`since`](Self::since).
    #[inline(always)]
    pub fn offset(&self) -> usize {
        self.at
    }

    /// A cursor at another offset in the same text.
    #[inline(always)]
    pub fn at(&self, offset: usize) -> Self {
        Self { at: offset, ..*self }
    }

    /// Moves each of `offsets` as `pass` does a cursor there, until that returns false. Returns how many it moved.
    #[inline(always)]
    pub fn pass_each(&self, offsets: &mut [usize], mut pass: impl FnMut(&mut Self) -> bool) -> usize {
        for (count, offset) in offsets.iter_mut().enumerate() {
            let mut cursor = self.at(*offset);
            if !pass(&mut cursor) {
                return count;
            }
            *offset = cursor.at;
        }
        offsets.len()
    }

    /// Goes into the array or object that starts here, and says whether it has anything. If not, it is passed.
    #[inline(always)]
    pub fn enter(&mut self) -> bool {
        let is_empty = self.is_empty();
        self.at += 1;
        if is_empty {
            self.has_next();
        }
        !is_empty
    }

    /// After an item or a member's value: goes to the next and says so, or else out of the container.
    #[inline(always)]
    pub fn has_next(&mut self) -> bool {
        self.at += 1;
        self.text[self.at - 1] == b','
    }

    /// Passes the key here if it is spelt as `label` is.
    #[inline(always)]
    pub fn pass_label(&mut self, label: &Label) -> bool {
        let onward = &self.text[self.at..];
        let is_here = match onward.first_chunk() {
            Some(head)
                if let [low, high] = words(head)
                    && (low & label.mask[0] != label.head[0] || high & label.mask[1] != label.head[1]) =>
            {
                false
            }
            Some(_) if label.text.len() <= 16 => true,
            _ => onward.starts_with(&label.text),
        };
        self.at += if is_here { label.text.len() } else { 0 };
        is_here
    }

    /// Passes the key here, and returns it as a JSON string.
    #[inline]
    pub fn key(&mut self) -> Value<'a> {
        let (onward, len) = (&self.text[self.at..], string_end(&self.text[self.at..]).0 + 1);
        self.at += len + 1;
        Value(Span::new(onward, len))
    }

    /// Passes the value here.
    #[inline(always)]
    pub fn value(&mut self) -> Value<'a> {
        match self.text[self.at] {
            b'[' | b'{' => self.pass_until(self.at + value_len(&self.text[self.at..])),
            b'"' => self.string().0,
            _ => self.scalar(),
        }
    }

    /// The same for a number, a boolean or null.
    #[inline(always)]
    pub fn scalar(&mut self) -> Value<'a> {
        self.pass_until(next_stop(self.scalar_stops, self.at))
    }

    /// Passes the value here if it is an `i64` that is spelt as it prints: not `1.0`, `1e3` or `-0`.
    #[inline(always)]
    pub fn integer(&mut self) -> Option<i64> {
        let onward = &self.text[self.at..];
        let (integer, len) = onward.first_chunk().and_then(short_integer).or_else(|| any_integer(onward))?;
        self.at += len;
        Some(integer)
    }

    /// Passes the value here if it is a [plain](Self::string) string.
    #[inline(always)]
    pub fn plain_string(&mut self) -> Option<Value<'a>> {
        let stop = self.is_string().then(|| next_stop(self.string_stops, self.at + 1))?;
        (self.text[stop] == b'"').then(|| self.pass_until(stop + 1))
    }

    #[inline(always)]
    fn pass_until(&mut self, end: usize) -> Value<'a> {
        let start = std::mem::replace(&mut self.at, end);
        self.since(start)
    }

    /// The value that has been passed since `start`.
    #[inline(always)]
    pub fn since(&self, start: usize) -> Value<'a> {
        Value(Span::new(&self.text[start..], self.at - start))
    }

    /// Passes the string here, and says whether it is plain: without escapes, and without the index's special byte.
    #[inline(always)]
    pub fn string(&mut self) -> (Value<'a>, bool) {
        let (mut stop, mut is_plain) = (next_stop(self.string_stops, self.at + 1), true);
        while self.text[stop] != b'"' {
            let passed = stop + 1 + usize::from(self.text[stop] == b'\\');
            (stop, is_plain) = (next_stop(self.string_stops, passed), false);
        }
        (self.pass_until(stop + 1), is_plain)
    }
}

impl Value<'_> {
    /// Appends part of its text. A short one is copied in one move.
    #[inline(always)]
    pub fn append_to(self, part: Range<usize>, out: &mut Vec<u8>) {
        let end = out.len() + part.len();
        match self.0.onward()[part.start..].first_chunk::<64>() {
            Some(stride) if part.len() <= 64 => {
                out.extend_from_slice(stride);
                out.truncate(end);
            }
            _ => out.extend_from_slice(&self.bytes()[part]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_number_that_is_spelt_as_it_prints_is_passed_as_an_integer() {
        let read = |text: &str| {
            let (mut buffer, mut index) = (crate::Buffer::default(), TokenIndex::default());
            let mut cursor = index.cursor(Value::from_text(&format!("[{text},0]"), &mut buffer).unwrap(), b',').at(1);
            (cursor.integer(), cursor.offset() - 1)
        };
        for number in [0, 7, -7, 1_020_304, 99_999_999, 123_456_789, i64::MAX, i64::MIN] {
            assert_eq!(read(&number.to_string()), (Some(number), number.to_string().len()));
        }
        for text in ["-0", "1.0", "1e3", "1E3", "1234567.5", "9223372036854775808", "\"1\"", "true", "[1]"] {
            assert_eq!(read(text), (None, 0), "{text}");
        }
    }

    #[test]
    fn each_value_is_passed_exactly_wherever_the_text_ends() {
        let long = format!("[{}]", [r#"{"a]":[1,"\\"]}"#; 9].join(","));
        for value in ["-1.5e3", "true", r#""a,\"\\""#, "[]", "{}", "[1,[2,3],4]", &long] {
            for padding in 0..70 {
                let text = format!("{{\"{0}\":{value},\"\":{value}}}\n{0}", "k".repeat(padding));
                let ends = [(text.len() - padding) as u32];
                let mut index = TokenIndex::default();
                let mut cursor = index.cursors(Records { data: text.as_bytes(), ends: &ends }, b',').next().unwrap();
                assert!(cursor.enter());
                let label = Label::new(cursor.clone().key());
                assert!(cursor.pass_label(&label) && cursor.value().json() == value && cursor.has_next());
                assert_eq!(cursor.clone().pass_label(&label), padding == 0);
                assert!(cursor.key().is_empty() && cursor.value().json() == value && !cursor.has_next());
            }
        }
    }
}
