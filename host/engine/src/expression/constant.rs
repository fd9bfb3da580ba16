//! A value that is known when an expression is compiled.

use jiff::tz::TimeZone;
use memchr::memmem::Finder;
use regex::bytes::Regex;
use unspool_sdk::Buffer;

use super::value::Val;

pub enum Constant {
    Plain(Val<'static>),
    Text(Box<[u8]>),
    Bytes(Box<[u8]>),
    Json(Buffer),
    Pattern(Regex),
    Substring(Box<Finder<'static>>),
    Zone(TimeZone),
}

impl Constant {
    #[inline(always)]
    pub fn value(&self) -> Val<'_> {
        match self {
            Self::Plain(value) => *value,
            Self::Text(text) => Val::Text(text),
            Self::Bytes(bytes) => Val::Bytes(bytes),
            Self::Json(json) => Val::Json(json.value()),
            Self::Pattern(pattern) => Val::Pattern(pattern),
            Self::Substring(finder) => Val::Substring(finder),
            Self::Zone(zone) => Val::Zone(zone),
        }
    }
}
