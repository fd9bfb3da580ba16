use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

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

impl FromStr for Path {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let segments = match written.strip_prefix('/') {
            Some(pointer) => Ok(pointer.split('/').map(pointer_segment).collect()),
            None => dotted_segments(written),
        };
        match segments {
            Ok(segments) => Ok(Self { written: written.to_owned(), segments }),
            Err(cause) => Err(format!("`{written}` is not a path: {cause}")),
        }
    }
}

fn pointer_segment(token: &str) -> Segment {
    let index = token.parse().ok().filter(|index: &usize| index.to_string() == token);
    Segment { index, ..Segment::of_key(&token.replace("~1", "/").replace("~0", "~")) }
}

fn dotted_segments(written: &str) -> Result<Vec<Segment>, &'static str> {
    let mut segments = Vec::new();
    let mut rest = if written == "." { "" } else { written.strip_prefix('.').unwrap_or(written) };
    if written.is_empty() {
        return Err("it is empty; write `.` for the record itself");
    }
    while !rest.is_empty() {
        let segment;
        (segment, rest) = match rest.strip_prefix('[') {
            Some(inside) => bracketed(inside)?,
            None if segments.is_empty() => key(rest)?,
            None => key(rest.strip_prefix('.').ok_or("a dot or a bracket is missing between two of its parts")?)?,
        };
        segments.push(segment);
    }
    Ok(segments)
}

fn key(text: &str) -> Result<(Segment, &str), &'static str> {
    if text.starts_with('"') {
        let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
        let key = strings.next().and_then(Result::ok).ok_or("a quoted key must be a whole JSON string")?;
        return Ok((Segment::of_key(&key), &text[strings.byte_offset()..]));
    }
    match text.split_at(text.find(['.', '[']).unwrap_or(text.len())) {
        ("", _) => Err("a key is missing after a dot"),
        (key, rest) => Ok((Segment::of_key(key), rest)),
    }
}

fn bracketed(inside: &str) -> Result<(Segment, &str), &'static str> {
    const EXPECTED: &str = "brackets take one position, such as `[0]`; for every item, unroll the array first";
    let (segment, rest) = if inside.starts_with('"') {
        key(inside)?
    } else {
        let (digits, rest) = inside.split_at(inside.find(']').ok_or("a `[` is not closed")?);
        (Segment::of_index(digits.parse().map_err(|_| EXPECTED)?), rest)
    };
    Ok((segment, rest.strip_prefix(']').ok_or(EXPECTED)?))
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
