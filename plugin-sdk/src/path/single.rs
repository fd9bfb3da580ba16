use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use super::{Segment, Selector, syntax};

/// A place in a record: `a.b`, `a[0].b`, `a."x.y"`, a JSON Pointer such as `/a/b`, or `.` for the
/// record itself. As the type of an option, it is parsed when the manifest loads.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Path {
    pub(super) written: String,
    pub(super) segments: Vec<Segment>,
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

impl PartialEq for Path {
    fn eq(&self, other: &Self) -> bool {
        self.segments == other.segments
    }
}

impl From<Segment> for Path {
    fn from(segment: Segment) -> Self {
        let written =
            segment.key().map(str::to_owned).or(segment.index.map(|index| format!("[{index}]"))).unwrap_or_default();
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
