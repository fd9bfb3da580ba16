//! Reads every token of some records in order. That is quicker than views for work that looks at all of each.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*, u8x16};

use super::block::{BLOCK, bytes_at};
use super::parts::Separators;
use crate::span::Span;
use crate::{Kind, Value};

/// A position in valid, compact JSON.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    text: &'a [u8],
    at: usize,
}

/// A key as it is spelt, with its quotes and colon, ready to be compared with what is at a cursor.
#[derive(Clone)]
pub struct Label {
    text: Box<[u8]>,
    /// Its first bytes, and ones for as many as there are.
    head: u128,
    mask: u128,
}

impl Label {
    /// `key` is a JSON string.
    pub fn new(key: Value) -> Self {
        let text: Box<[u8]> = [key.bytes(), b":"].concat().into();
        let (mut head, len) = ([0; 16], text.len().min(16));
        head[..len].copy_from_slice(&text[..len]);
        Self { text, head: u128::from_le_bytes(head), mask: u128::MAX >> (128 - 8 * len) }
    }
}

impl<'a> Cursor<'a> {
    /// At the start of `value`.
    #[inline(always)]
    pub fn new(value: Value<'a>) -> Self {
        Self { text: value.0.onward(), at: 0 }
    }

    /// The kind of the value that starts here.
    #[inline(always)]
    pub fn kind(&self) -> Kind {
        Value(Span::new(&self.text[self.at..], 0)).kind()
    }

    /// Goes into the array or object that starts here, and says whether it has anything. If not, it is passed.
    #[inline(always)]
    pub fn enter(&mut self) -> bool {
        let is_empty = matches!(self.text[self.at + 1], b']' | b'}');
        self.at += 1 + usize::from(is_empty);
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
            Some(&head) if u128::from_le_bytes(head) & label.mask != label.head => false,
            Some(_) if label.text.len() <= 16 => true,
            _ => onward.starts_with(&label.text),
        };
        self.at += if is_here { label.text.len() } else { 0 };
        is_here
    }

    /// Passes the key here, and returns it as a JSON string.
    #[inline]
    pub fn key(&mut self) -> Value<'a> {
        let key = self.value();
        self.at += 1;
        key
    }

    /// Passes the value here.
    #[inline(always)]
    pub fn value(&mut self) -> Value<'a> {
        let start = *self;
        match self.text[self.at] {
            b'"' => _ = self.string(b'\\'),
            b'[' | b'{' => self.pass_container(),
            _ => self.at = self.find(self.at, [b',', b']', b'}', b'\n']),
        }
        self.since(start)
    }

    /// The value that has been passed since `start`.
    #[inline(always)]
    pub fn since(&self, start: Self) -> Value<'a> {
        Value(Span::new(&self.text[start.at..], self.at - start.at))
    }

    /// Passes the string here, and says whether it is plain: without escapes, and without the byte `special`.
    #[inline(always)]
    pub fn string(&mut self, special: u8) -> (Value<'a>, bool) {
        let (start, mut end) = (*self, self.find(self.at + 1, [b'"', b'\\', special, special]));
        let is_plain = self.text[end] == b'"';
        while self.text[end] != b'"' {
            end = self.find(end + 1 + usize::from(self.text[end] == b'\\'), [b'"', b'\\', b'"', b'"']);
        }
        self.at = end + 1;
        (self.since(start), is_plain)
    }

    /// The first of `bytes` from `at` on, or the end.
    #[inline(always)]
    fn find(&self, mut at: usize, [a, b, c, d]: [u8; 4]) -> usize {
        dispatch!(Level::baseline(), simd => while let Some(bytes) = self.text[at..].first_chunk::<16>() {
            let bytes = u8x16::from_slice(simd, bytes);
            let found = (bytes.simd_eq(a) | bytes.simd_eq(b) | bytes.simd_eq(c) | bytes.simd_eq(d)).to_bitmask();
            if found != 0 {
                at += found.trailing_zeros() as usize;
                break;
            }
            at += 16;
        });
        while self.text.get(at).is_some_and(|&byte| byte != a && byte != b && byte != c && byte != d) {
            at += 1;
        }
        at
    }

    #[inline(never)]
    fn pass_container(&mut self) {
        let (mut at, mut separators) = (self.at + 1, Separators::default());
        self.at = dispatch!(Level::new(), simd => loop {
            let found = separators.advance(simd, bytes_at(self.text, at, &mut None));
            if separators.has_ended() {
                break at + BLOCK - found.leading_zeros() as usize;
            }
            at += BLOCK;
        });
    }
}

impl Value<'_> {
    /// Appends part of its text. A short one is copied in one move.
    #[inline(always)]
    pub fn append_to(self, part: Range<usize>, out: &mut Vec<u8>) {
        let end = out.len() + part.len();
        match self.0.onward()[part.start..].first_chunk::<32>() {
            Some(stride) if part.len() <= 32 => {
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
    use crate::Records;

    #[test]
    fn each_value_is_passed_exactly_wherever_the_text_ends() {
        let long = format!("[{}]", [r#"{"a]":[1,"\\"]}"#; 9].join(","));
        for value in ["-1.5e3", "true", r#""a,\"\\""#, "[]", "{}", "[1,[2,3],4]", &long] {
            for padding in 0..70 {
                let text = format!("{{\"{0}\":{value},\"\":{value}}}\n{0}", "k".repeat(padding));
                let ends = [(text.len() - padding) as u32];
                let mut cursor = Cursor::new(Records { data: text.as_bytes(), ends: &ends }.get(0));
                assert!(cursor.enter());
                let label = Label::new(cursor.clone().key());
                assert!(cursor.pass_label(&label) && cursor.value().json() == value && cursor.has_next());
                assert_eq!(cursor.clone().pass_label(&label), padding == 0);
                assert!(cursor.key().is_empty() && cursor.value().json() == value && !cursor.has_next());
            }
        }
    }
}
