use std::borrow::Cow;

use super::{Key, Kind, Text, Value};
use crate::Segment;
use crate::scan::{HEAD, string_end};
use crate::span::Span;

/// One `"key":value` of an object.
#[derive(Clone, Copy)]
pub struct Member<'a>(pub(crate) Span<'a>);

impl<'a> Value<'a> {
    /// The members of an object as written, duplicate keys included. Any other value has none.
    #[inline(always)]
    pub fn members(self) -> impl Iterator<Item = Member<'a>> + Clone {
        self.parts(Kind::Object).map(Member)
    }
}

impl<'a> Member<'a> {
    /// The key, as a JSON string, and the value.
    #[inline(always)]
    pub fn split(self) -> (Value<'a>, Value<'a>) {
        let (quote, _) = string_end(self.0.onward());
        (Value(self.0.slice(0..quote + 1)), Value(self.0.slice(quote + 2..self.0.len())))
    }

    /// The key, without its quotes and escapes.
    pub fn name(self) -> Cow<'a, str> {
        Text::new(self.split().0.0.inside()).into_str()
    }

    /// The value.
    #[inline]
    pub fn value(self) -> Value<'a> {
        self.split().1
    }

    /// The key as [`Text::exact_bytes`] gives it: for comparing keys.
    #[inline(always)]
    pub fn name_bytes(self) -> Cow<'a, [u8]> {
        self.key().bytes()
    }

    /// The key.
    #[inline(always)]
    pub fn key(self) -> Key<'a> {
        Key::starting(self.0)
    }

    /// Whether the key is the one that `segment` names.
    #[inline(always)]
    pub(crate) fn is_named(self, segment: &Segment) -> bool {
        let label = segment.plain_label();
        match label.and_then(|_| segment.needle().starts(self.0.onward())) {
            Some(false) => false,
            Some(true) if label.is_some_and(|label| label.len() <= HEAD) => true,
            _ => segment.key().is_some_and(|key| *self.name_bytes() == *key.as_bytes()),
        }
    }
}
