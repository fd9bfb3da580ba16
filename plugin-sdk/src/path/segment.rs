//! The steps that paths and patterns are made of.

use crate::Buffer;
use crate::scan::Needle;
use crate::span::Span;

/// One step of a [`Path`](crate::Path): a key, an index, or, for a number in a JSON Pointer, either.
#[derive(Clone)]
pub struct Segment {
    key: Option<String>,
    pub(super) index: Option<usize>,
    /// `,"key":`
    label: Buffer,
    needle: Needle,
}

impl Segment {
    /// The member called `key`.
    pub fn of_key(key: &str) -> Self {
        let mut label = Buffer::default();
        label.push(b',');
        label.write(key);
        label.push(b':');
        Self { key: Some(key.to_owned()), index: None, needle: Needle::new(&label.bytes()[1..]), label }
    }

    /// The item at `index`.
    pub fn of_index(index: usize) -> Self {
        Self { key: None, index: Some(index), label: Buffer::default(), needle: Needle::NONE }
    }

    /// The key it names in an object.
    #[inline]
    pub fn key(&self) -> Option<&str> {
        self.key.as_deref()
    }

    /// The position it names in an array.
    #[inline]
    pub fn index(&self) -> Option<usize> {
        self.index
    }

    /// `"key":`, if it names a key.
    #[inline(always)]
    pub(crate) fn label(&self, after_comma: bool) -> Span<'_> {
        self.label.span().slice(usize::from(!after_comma)..self.label.len())
    }

    /// The label, if the key needs no escapes.
    #[inline(always)]
    pub(crate) fn plain_label(&self) -> Option<&[u8]> {
        self.key
            .as_ref()
            .filter(|key| key.len() + r#","":"#.len() == self.label.len())
            .map(|_| self.label(false).bytes())
    }

    #[inline(always)]
    pub(crate) fn needle(&self) -> &Needle {
        &self.needle
    }
}

impl PartialEq for Segment {
    fn eq(&self, other: &Self) -> bool {
        (self.key.is_some() && self.key == other.key) || (self.index.is_some() && self.index == other.index)
    }
}

/// One step of a [`Pattern`](crate::Pattern).
#[derive(Clone, PartialEq)]
pub enum Selector {
    /// A key or an index.
    One(Segment),
    /// `[*]`
    EveryItem,
    /// `*`
    EveryMember,
}

impl Selector {
    /// The key or index, unless it is a wildcard.
    pub fn segment(&self) -> Option<&Segment> {
        match self {
            Self::One(segment) => Some(segment),
            Self::EveryItem | Self::EveryMember => None,
        }
    }
}
