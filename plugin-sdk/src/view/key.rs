use std::borrow::Cow;
use std::fmt;

use super::{Kind, Text, Value};
use crate::scan::{has_byte, string_end};
use crate::span::Span;
use crate::{Buffer, Json};

/// The key of a member, or a value that is to become one. It writes itself as a string, spelt as it came.
#[derive(Clone, Copy)]
pub struct Key<'a> {
    /// Without quotes.
    raw: Span<'a>,
    has_escapes: bool,
}

impl<'a> Value<'a> {
    /// A string as a key, or a number or a boolean as it is spelt.
    #[inline(always)]
    pub fn as_key(self) -> Option<Key<'a>> {
        match self.kind() {
            Kind::String => Some(Key::starting(self.0)),
            Kind::Number | Kind::Bool => Some(Key { raw: self.0, has_escapes: false }),
            Kind::Null | Kind::Array | Kind::Object => None,
        }
    }
}

impl<'a> Key<'a> {
    /// The string that `text` starts with.
    #[inline(always)]
    pub(crate) fn starting(text: Span<'a>) -> Self {
        let (quote, has_escapes) = string_end(text.onward());
        Self { raw: text.slice(1..quote), has_escapes }
    }

    /// Its length as `"key":`.
    #[inline(always)]
    pub(crate) fn label_len(self) -> usize {
        self.raw.len() + r#""":"#.len()
    }

    /// Its text as [`Text::exact_bytes`] gives it: for comparing keys.
    #[inline(always)]
    pub fn bytes(self) -> Cow<'a, [u8]> {
        if self.has_escapes { self.unescaped().into() } else { self.raw.bytes().into() }
    }

    #[inline(never)]
    fn unescaped(self) -> Vec<u8> {
        Text::new(self.raw).exact_bytes().into_owned()
    }

    /// Whether its text has this byte.
    #[inline(always)]
    pub fn contains(self, byte: u8) -> bool {
        if self.has_escapes { self.unescaped().contains(&byte) } else { has_byte(self.raw, byte) }
    }

    /// Appends it, escaped but without quotes.
    #[inline(always)]
    pub fn write_unquoted(self, out: &mut Buffer) {
        out.copy(self.raw);
    }

    /// Appends the rest of a member whose key has been opened: this key's text, and its own `value`.
    ///
    /// # Panics
    /// If `value` does not follow it in a record.
    #[inline(always)]
    pub fn finish_member(self, value: Value, out: &mut Buffer) {
        let between = self.raw.len() + r#"":"#.len();
        assert!(self.raw.onward().as_ptr().wrapping_add(between) == value.0.onward().as_ptr(), "it is another's value");
        out.copy(self.raw.slice(0..between + value.0.len()));
    }
}

impl Json for Key<'_> {
    #[inline(always)]
    fn write_to(self, out: &mut Buffer) {
        out.push(b'"');
        self.write_unquoted(out);
        out.push(b'"');
    }
}

impl fmt::Display for Key<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "\"{}\"", String::from_utf8_lossy(self.raw.bytes()))
    }
}
