use std::fmt;

use serde::Deserialize;

use super::{Member, Span, Text};
use crate::scan::{Checker, Parts, Verdict};
use crate::{Buffer, Path, Result, Segment, bail};

/// One JSON value, seen in place. A record is one, and so is each of its parts.
#[derive(Clone, Copy)]
pub struct Value<'a>(pub(crate) Span<'a>);

/// The type of a [`Value`]. It displays as a message would name it: "an array".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "they are JSON's types")]
pub enum Kind {
    Null,
    Bool,
    Number,
    String,
    Array,
    Object,
}

impl<'a> Value<'a> {
    /// `{}`.
    pub fn empty_object() -> Self {
        const PADDED: &[u8] = b"{}                                                                  ";
        Self(Span::new(PADDED, 2))
    }

    /// Checks that `text` is one JSON value, and views a compact copy of it in `buffer`.
    pub fn from_text(text: &str, buffer: &'a mut Buffer) -> Result<Self> {
        let text = text.trim_matches([' ', '\t', '\n', '\r']).as_bytes();
        let mut checker = Checker::default();
        match checker.check(text, true) {
            Verdict::Valid(len) if len == text.len() => {
                buffer.clear();
                checker.copy_compact(text, len, buffer);
                Ok(buffer.value())
            }
            Verdict::Valid(at) => bail!("more text follows the value, at byte {at}"),
            Verdict::Unfinished => bail!("it ends too soon"),
            Verdict::Invalid(at) => bail!("it goes wrong by byte {at}"),
            Verdict::TooDeep(_) => bail!("it is nested over {} deep", crate::scan::MAX_DEPTH),
        }
    }

    /// Its type.
    #[inline(always)]
    pub fn kind(self) -> Kind {
        match self.0.onward()[0] {
            b'{' => Kind::Object,
            b'[' => Kind::Array,
            b'"' => Kind::String,
            b'n' => Kind::Null,
            b't' | b'f' => Kind::Bool,
            _ => Kind::Number,
        }
    }

    /// Whether it is `null`.
    #[inline]
    pub fn is_null(self) -> bool {
        self.kind() == Kind::Null
    }

    /// Whether it is `[]`, `{}` or `""`.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0.len() == 2 && self.kind() != Kind::Number
    }

    /// Its JSON text, exactly as it came.
    #[inline]
    pub fn bytes(self) -> &'a [u8] {
        self.0.bytes()
    }

    /// Its JSON text, as a string.
    pub fn json(self) -> &'a str {
        simdutf8::basic::from_utf8(self.bytes()).expect("records are UTF-8")
    }

    /// The value at `path`. A key matches however it is escaped; of duplicates the last counts.
    #[inline]
    pub fn get(self, path: &Path) -> Option<Self> {
        path.segments().iter().try_fold(self, Self::child)
    }

    /// The value at `path`, unless it is null.
    #[inline]
    pub fn get_non_null(self, path: &Path) -> Option<Self> {
        self.get(path).filter(|value| !value.is_null())
    }

    /// The member or item that one segment of a path names.
    pub fn child(self, segment: &Segment) -> Option<Self> {
        match self.kind() {
            Kind::Object => self.members().filter_map(|member| member.value_if(segment)).last(),
            Kind::Array => self.items().nth(segment.index()?),
            _ => None,
        }
    }

    /// The items of an array. Any other value has none.
    #[inline(always)]
    pub fn items(self) -> impl Iterator<Item = Value<'a>> + Clone {
        self.parts(Kind::Array).map(Value)
    }

    /// The members of an object as written, duplicate keys included. Any other value has none.
    #[inline(always)]
    pub fn members(self) -> impl Iterator<Item = Member<'a>> + Clone {
        self.parts(Kind::Object).map(Member)
    }

    #[inline(always)]
    pub(crate) fn parts(self, kind: Kind) -> Parts<'a> {
        Parts::new(if self.kind() == kind { self.0.inside() } else { Span::default() })
    }

    /// The contents of a string.
    #[inline]
    pub fn text(self) -> Option<Text<'a>> {
        (self.kind() == Kind::String).then(|| Text::new(self.0.inside()))
    }

    /// Decodes it with serde, into a type of your own or a `serde_json::Value`.
    pub fn parse<T: Deserialize<'a>>(self) -> Result<T> {
        Ok(serde_json::from_slice(self.bytes())?)
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.json())
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Null => "null",
            Self::Bool => "a boolean",
            Self::Number => "a number",
            Self::String => "a string",
            Self::Array => "an array",
            Self::Object => "an object",
        })
    }
}
