use std::fmt;

use serde::Deserialize;

use crate::scan::{Checker, Parts, Verdict, is_space};
use crate::span::Span;
use crate::{Buffer, Result, bail};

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

/// With room behind them for a copy to overshoot into.
static CONSTANTS: &[u8] = b"{}null                                                                ";

impl<'a> Value<'a> {
    /// `{}`.
    #[inline(always)]
    pub fn empty_object() -> Self {
        Self(Span::new(CONSTANTS, 2))
    }

    /// `null`.
    #[inline(always)]
    pub fn null() -> Self {
        Self(Span::new(&CONSTANTS[2..], 4))
    }

    /// Checks that `text` is one JSON value, and views a compact copy of it in `buffer`.
    pub fn from_text(text: &str, buffer: &'a mut Buffer) -> Result<Self> {
        Self::from_bytes(text.as_bytes(), buffer)
    }

    pub(crate) fn from_bytes(text: &[u8], buffer: &'a mut Buffer) -> Result<Self> {
        let start = text.iter().take_while(|&&byte| is_space(byte)).count();
        let text = &text[start..];
        let mut checker = Checker::default();
        match checker.check(text, true) {
            Verdict::Valid(len) if text[len..].iter().all(|&byte| is_space(byte)) => {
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

    /// The items of an array. Any other value has none.
    #[inline(always)]
    pub fn items(self) -> Items<'a> {
        Items(self.parts(Kind::Array))
    }

    #[inline(always)]
    pub(crate) fn parts(self, kind: Kind) -> Parts<'a> {
        Parts::new(if self.kind() == kind { self.0.inside() } else { Span::default() })
    }

    /// Decodes it with serde, into a type of your own or a `serde_json::Value`.
    pub fn parse<T: Deserialize<'a>>(self) -> Result<T> {
        Ok(serde_json::from_slice(self.bytes())?)
    }
}

impl Buffer {
    /// Views the contents, which must be one compact JSON value.
    #[inline]
    pub fn value(&self) -> Value<'_> {
        Value(self.span())
    }
}

/// The items of an array.
#[derive(Clone)]
pub struct Items<'a>(Parts<'a>);

impl<'a> Iterator for Items<'a> {
    type Item = Value<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Value<'a>> {
        self.0.next().map(Value)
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
