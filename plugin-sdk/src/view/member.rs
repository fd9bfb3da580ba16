use std::borrow::Cow;

use super::{Span, Text, Value};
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
        let label = segment.label()?;
        let agreed = common_prefix(self.0.onward(), label.onward()).min(label.len());
        if agreed == label.len() {
            return Some(Value(self.0.slice(agreed..self.0.len())));
        }
        // Two spellings of one key part ways at an escape, or inside one.
        if self.0.onward()[agreed] != b'\\' && !segment.is_escaped() {
            return None;
        }
        self.value_if_decoded(segment)
    }

    #[cold]
    fn value_if_decoded(self, segment: &Segment) -> Option<Value<'a>> {
        (segment.key() == Some(&self.name())).then(|| self.value())
    }
}

#[inline(always)]
fn common_prefix(left: &[u8], right: &[u8]) -> usize {
    let mut at = 0;
    while let (Some(a), Some(b)) = (left[at..].first_chunk(), right[at..].first_chunk()) {
        match u64::from_le_bytes(*a) ^ u64::from_le_bytes(*b) {
            0 => at += 8,
            difference => return at + difference.trailing_zeros() as usize / 8,
        }
    }
    at + left[at..].iter().zip(&right[at..]).take_while(|(a, b)| a == b).count()
}
