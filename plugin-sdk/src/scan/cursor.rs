//! Reads every token of some records in order. That is quicker than views for work that looks at all of each.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::block::{BLOCK, Block, StringTracker, first, positions};
use super::strings::string_end;
use super::value_end::value_len;
use crate::span::Span;
use crate::{Kind, Records, Value};

/// Where the values of some text end, found in one sweep, so that a [`Cursor`] never searches. Keep one and reuse it.
#[derive(Default)]
pub struct TokenIndex {
    /// Each comma, closing bracket and newline outside strings, and then the end of the text.
    ends: Vec<u32>,
    /// Each byte that keeps a string from being plain, and then `u32::MAX`.
    specials: Vec<u32>,
}

/// A position in valid, compact JSON. Pass it by reference: a copy just after a move stalls the processor.
#[derive(Clone)]
pub struct Cursor<'a> {
    text: &'a [u8],
    at: usize,
    /// Those of the index from `at` on. Specials may lag behind.
    ends: &'a [u32],
    specials: &'a [u32],
}

impl TokenIndex {
    /// A cursor at the start of each record. Strings that have the byte `special` are not plain.
    #[inline]
    pub fn cursors<'a>(&'a mut self, records: Records<'a>, special: u8) -> impl Iterator<Item = Cursor<'a>> {
        let firsts = self.build(records.data, records.start(records.len()), special, true);
        let Self { ends, specials } = &*self;
        let mut specials = &specials[..];
        firsts.into_iter().take(records.len()).enumerate().map(move |(record, first)| {
            let at = records.start(record);
            skip_before(&mut specials, at);
            Cursor { text: records.data, at, ends: &ends[first as usize..], specials }
        })
    }

    /// The same for one value.
    pub fn cursor<'a>(&'a mut self, value: Value<'a>, special: u8) -> Cursor<'a> {
        self.build(value.0.onward(), value.0.len(), special, false);
        Cursor { text: value.0.onward(), at: 0, ends: &self.ends, specials: &self.specials }
    }

    /// With `has_lines`, returns for each line how many ends come before it.
    #[inline(never)]
    fn build(&mut self, text: &[u8], len: usize, special: u8, has_lines: bool) -> Vec<u32> {
        let (mut ends, mut strings, mut firsts) =
            (std::mem::take(&mut self.ends), StringTracker::default(), Vec::new());
        ends.clear();
        self.specials.clear();
        firsts.extend(has_lines.then_some(0));
        dispatch!(Level::new(), simd => for at in (0..len).step_by(BLOCK) {
            let (block, real) = (Block::load(simd, &text[at..]), first(len - at));
            let (inside, newlines) = (strings.advance(block).inside, block.equal(b'\n') & real);
            let mut found = (block.equal(b',') | block.brackets().1) & !inside & real | newlines;
            for newline in positions(newlines) {
                firsts.push(ends.len() as u32 + (found & first(newline + 1)).count_ones());
            }
            // Eight at a time whether or not there are so many, which spares a branch on each.
            let count = ends.len() + found.count_ones() as usize;
            while ends.len() < count {
                ends.extend_from_slice(&std::array::from_fn::<_, 8, _>(|_| {
                    let end = at as u32 + found.trailing_zeros();
                    found &= found.wrapping_sub(1);
                    end
                }));
            }
            ends.truncate(count);
            for position in positions((block.equal(b'\\') | block.equal(special)) & inside & real) {
                self.specials.push((at + position) as u32);
            }
        });
        ends.push(len as u32);
        self.specials.push(u32::MAX);
        self.ends = ends;
        firsts
    }
}

#[inline(always)]
fn skip_before(offsets: &mut &[u32], at: usize) {
    while (offsets[0] as usize) < at {
        *offsets = &offsets[1..];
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
        (self.at, self.ends) = (self.at + 1, &self.ends[1..]);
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
        let start = self.at;
        if matches!(self.text[self.at], b'[' | b'{') {
            self.at += value_len(&self.text[self.at..]);
            skip_before(&mut self.ends, self.at);
            return self.since(start);
        }
        self.scalar()
    }

    /// The same for one that is known not to be an array or object.
    #[inline(always)]
    pub fn scalar(&mut self) -> Value<'a> {
        let start = std::mem::replace(&mut self.at, self.ends[0] as usize);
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
        skip_before(&mut self.specials, self.at);
        (self.scalar(), self.specials[0] as usize >= self.at)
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
