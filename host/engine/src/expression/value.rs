//! The values of an expression.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use memchr::memmem::Finder;
use regex::bytes::Regex;
use unspool_sdk::{Kind, Value};

use super::fields::FieldId;
use super::number::Number;

/// With a tag of one byte, values are moved in odd pieces, and the processor stalls on reading them back.
#[derive(Clone, Copy)]
#[repr(C, u64)]
pub enum Val<'a> {
    /// A null where there is nothing at all, and which field of the record that is, if it is one.
    Absent(Option<FieldId>),
    Null,
    Bool(bool),
    Number(Number),
    /// UTF-8, except that half a surrogate pair is encoded like a character.
    Text(&'a [u8]),
    Bytes(&'a [u8]),
    /// In UTC. jiff's own timestamps end a day before CEL's, and 9999-12-31 is a common date.
    Timestamp(DateTime),
    /// In nanoseconds.
    Duration(i64),
    Type(&'static str),
    List(&'a [Val<'a>]),
    Map(&'a [(Val<'a>, Val<'a>)]),
    /// A number, string, array or object as it was spelt.
    Json(Value<'a>),
    /// A literal argument, made ready when the expression was compiled.
    Pattern(&'a Regex),
    Substring(&'a Finder<'static>),
    Zone(&'a TimeZone),
}

pub const TIMESTAMP_TYPE: &str = "google.protobuf.Timestamp";
pub const DURATION_TYPE: &str = "google.protobuf.Duration";
pub const TYPE_NAMES: [&str; 12] = [
    "bool",
    "bytes",
    "double",
    "int",
    "list",
    "map",
    "null_type",
    "string",
    "type",
    "uint",
    TIMESTAMP_TYPE,
    DURATION_TYPE,
];

impl<'a> From<Value<'a>> for Val<'a> {
    #[inline(always)]
    fn from(value: Value<'a>) -> Self {
        match value.kind() {
            Kind::Null => Self::Null,
            Kind::Bool => Self::Bool(value.bytes()[0] == b't'),
            _ => Self::Json(value),
        }
    }
}

impl<'a> Val<'a> {
    pub fn int(number: impl Into<i64>) -> Self {
        Self::Number(Number::Int(number.into()))
    }

    pub fn count(count: usize) -> Self {
        Self::int(count as i64)
    }

    #[inline(always)]
    pub fn is_null(self) -> bool {
        matches!(self, Self::Null | Self::Absent(_))
    }

    /// The same value, if it borrows nothing.
    pub fn owning(self) -> Option<Val<'static>> {
        Some(match self {
            Self::Null => Val::Null,
            Self::Bool(truth) => Val::Bool(truth),
            Self::Number(number) => Val::Number(number),
            Self::Timestamp(time) => Val::Timestamp(time),
            Self::Duration(nanoseconds) => Val::Duration(nanoseconds),
            Self::Type(name) => Val::Type(name),
            _ => return None,
        })
    }

    /// Its value if it is plainly an `int`. This and the next give what fits in registers, so they are tried first.
    #[inline(always)]
    pub fn as_int(&self) -> Option<i64> {
        match self {
            Self::Number(Number::Int(whole)) => Some(*whole),
            Self::Json(value) => Number::parse_short(value.bytes()),
            _ => None,
        }
    }

    /// Its text if it is a string that needs no decoding.
    #[inline(always)]
    pub fn as_text(&self) -> Option<&'a [u8]> {
        match self {
            Self::Text(text) => Some(text),
            Self::Json(value) => match value.bytes() {
                [b'"', inside @ .., _] if memchr::memchr(b'\\', inside).is_none() => Some(inside),
                _ => None,
            },
            _ => None,
        }
    }

    /// Roughly how many bytes an operation on all of it goes through.
    #[inline(always)]
    pub fn weight(self) -> usize {
        match self {
            Self::Json(value) => value.bytes().len(),
            Self::Text(bytes) | Self::Bytes(bytes) => bytes.len(),
            Self::List(items) => size_of_val(items),
            Self::Map(entries) => size_of_val(entries),
            _ => 0,
        }
    }

    pub fn type_name(self) -> &'static str {
        match self {
            Self::Absent(_) | Self::Null => "null_type",
            Self::Bool(_) => "bool",
            Self::Number(Number::Int(_)) => "int",
            Self::Number(Number::Uint(_)) => "uint",
            Self::Number(Number::Double(_)) => "double",
            Self::Text(_) | Self::Pattern(_) | Self::Substring(_) | Self::Zone(_) => "string",
            Self::Bytes(_) => "bytes",
            Self::Timestamp(_) => TIMESTAMP_TYPE,
            Self::Duration(_) => DURATION_TYPE,
            Self::Type(_) => "type",
            Self::List(_) => "list",
            Self::Map(_) => "map",
            Self::Json(value) => match value.kind() {
                Kind::String => "string",
                Kind::Array => "list",
                Kind::Object => "map",
                _ if matches!(Number::parse(value.bytes()), Some(Number::Double(_))) => "double",
                _ => "int",
            },
        }
    }
}
