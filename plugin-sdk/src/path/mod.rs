//! Places in a record: one, as a [`Path`], or any number, as a [`Pattern`].

mod pattern;
mod syntax;

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

pub use pattern::{Pattern, Selector};

use crate::Buffer;
use crate::scan::Needle;
use crate::span::Span;

/// A place in a record: `a.b`, `a[0].b`, `a."x.y"`, a JSON Pointer such as `/a/b`, or `.` for the
/// record itself. As the type of an option, it is parsed when the manifest loads.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Path {
    written: String,
    segments: Vec<Segment>,
}

/// One step of a [`Path`]: a key, an index, or, for a number in a JSON Pointer, either.
#[derive(Clone)]
pub struct Segment {
    key: Option<String>,
    index: Option<usize>,
    /// `,"key":`
    label: Buffer,
    needle: Needle,
}

impl Path {
    /// The record itself.
    pub fn root() -> Self {
        Self { written: ".".to_owned(), segments: Vec::new() }
    }

    /// Whether it is the record itself.
    pub fn is_root(&self) -> bool {
        self.segments.is_empty()
    }

    /// Its steps, outermost first.
    #[inline]
    pub fn segments(&self) -> &[Segment] {
        &self.segments
    }

    /// Its last key or, if it has none, the path as written.
    pub fn name(&self) -> &str {
        self.segments.iter().rev().find_map(Segment::key).unwrap_or(&self.written)
    }

    /// The path as it was written.
    pub fn as_str(&self) -> &str {
        &self.written
    }

    /// Whether `other` is this place or lies inside it.
    pub fn contains(&self, other: &Self) -> bool {
        other.segments.starts_with(&self.segments)
    }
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

impl PartialEq for Path {
    fn eq(&self, other: &Self) -> bool {
        self.segments == other.segments
    }
}

impl From<Segment> for Path {
    fn from(segment: Segment) -> Self {
        let written = segment.key.clone().or(segment.index.map(|index| format!("[{index}]"))).unwrap_or_default();
        Self { written, segments: vec![segment] }
    }
}

impl FromIterator<Segment> for Path {
    fn from_iter<I: IntoIterator<Item = Segment>>(segments: I) -> Self {
        let segments: Vec<_> = segments.into_iter().collect();
        Self { written: syntax::spell(&Vec::from_iter(segments.iter().cloned().map(Selector::One))), segments }
    }
}

impl FromStr for Path {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let segments =
            syntax::parse(written)?.iter().map(|selector| selector.segment().cloned()).collect::<Option<_>>();
        let segments = segments.ok_or_else(|| {
            format!(
                "`{written}` has a wildcard, and one place is needed here; unroll the array first, or write `\"*\"` for a key of that name"
            )
        })?;
        Ok(Self { written: written.to_owned(), segments })
    }
}

impl TryFrom<String> for Path {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        written.parse()
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.written)
    }
}

impl fmt::Debug for Path {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.written.fmt(f)
    }
}

impl JsonSchema for Path {
    fn schema_name() -> Cow<'static, str> {
        "Path".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "format": "path" })
    }
}
