use std::borrow::Cow;

use super::{Span, Text, Value, name_bytes};
use crate::Segment;

/// One `"key":value` of an object.
#[derive(Clone, Copy)]
pub struct Member<'a>(pub(crate) Span<'a>);

impl<'a> Member<'a> {
    /// The key, as a JSON string, and the value.
    #[inline]
    pub fn split(self) -> (Value<'a>, Value<'a>) {
        let bytes = self.0.bytes();
        let mut quote = 1;
        while bytes[quote] != b'"' {
            quote += 1 + usize::from(bytes[quote] == b'\\');
        }
        (Value(self.0.slice(0..quote + 1)), Value(self.0.slice(quote + 2..bytes.len())))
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

    /// The value, if the key is the one that `segment` names.
    #[inline(always)]
    pub(crate) fn value_if(self, segment: &Segment) -> Option<Value<'a>> {
        let key = segment.key()?.as_bytes();
        // Most keys differ in their first letter, unless that is an escape.
        let first = self.0.onward()[1];
        let may_match = first == b'\\' || key.first().is_none_or(|&wanted| wanted == first);
        (may_match && *name_bytes(self) == *key).then(|| self.value())
    }
}
