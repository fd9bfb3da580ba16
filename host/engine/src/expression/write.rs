//! Values as JSON.

use std::fmt;

use base64::prelude::*;
use unspool_sdk::{Buffer, Value};

use super::budget::Budget;
use super::fault::{Fault, Result};
use super::fields::FieldId;
use super::functions::{Rfc3339, Seconds};
use super::number::Number;
use super::value::{DURATION_TYPE, TIMESTAMP_TYPE, Val};

/// How much of a value a message shows.
const EXCERPT: usize = 60;

/// Returns a field of the record for whose absence it wrote null, if there is one.
#[inline]
pub fn write(value: Val, budget: &Budget, out: &mut Buffer) -> Result<Option<FieldId>> {
    let mut writer = Writer { end: out.len() + budget.room_for_result(), out, absent: None };
    match writer.value(value) {
        Ok(()) => Ok(writer.absent),
        Err(Unwritten::TooLarge) => Err(budget.result_too_large()),
        Err(Unwritten::NotJson(expected, found)) => Err(Fault::new(expected, &[found])),
    }
}

/// The start of the value's JSON, for a message.
pub fn excerpt(value: Val) -> String {
    let mut start = Buffer::default();
    match value {
        Val::Number(number @ Number::Double(double)) if !double.is_finite() => return number.to_string(),
        Val::Json(json) => start.extend(&json.bytes()[..json.bytes().len().min(EXCERPT + 1)]),
        Val::Text(text) => write_text(&text[..text.len().min(EXCERPT)], &mut start),
        _ if (Writer { out: &mut start, end: EXCERPT, absent: None }).value(value).is_err() => start.extend(b"..."),
        _ => {}
    }
    let shown = String::from_utf8_lossy(&start.bytes()[..start.len().min(EXCERPT)]);
    format!("{}{}", shown.trim_end_matches(char::REPLACEMENT_CHARACTER), if start.len() > EXCERPT { "..." } else { "" })
}

/// As a message names it: `the string "abc"`.
impl fmt::Display for Val<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let kind = match self.type_name() {
            "null_type" | "bool" => return f.write_str(&excerpt(*self)),
            "int" | "uint" | "double" => "number",
            TIMESTAMP_TYPE => "timestamp",
            DURATION_TYPE => "duration",
            other => other,
        };
        write!(f, "the {kind} {}", excerpt(*self))
    }
}

struct Writer<'o> {
    out: &'o mut Buffer,
    /// The length that `out` must not pass. Lists can share their items, so a small value can be vast as text.
    end: usize,
    absent: Option<FieldId>,
}

enum Unwritten<'a> {
    TooLarge,
    NotJson(&'static str, Val<'a>),
}

impl Writer<'_> {
    fn value<'a>(&mut self, value: Val<'a>) -> Result<(), Unwritten<'a>> {
        let out = &mut *self.out;
        match value {
            Val::Json(_) | Val::Text(_) | Val::Bytes(_) if out.len() + value.weight() > self.end => {
                return Err(Unwritten::TooLarge);
            }
            Val::Json(json) => out.write(json),
            Val::Null => out.write(Value::null()),
            Val::Absent(field) => {
                self.absent = self.absent.or(field);
                out.write(Value::null());
            }
            Val::Bool(truth) => out.write(truth),
            Val::Number(Number::Int(whole)) => out.write(whole),
            Val::Number(number) => match number.whole() {
                Some(whole @ 0..) => out.write(whole as u64),
                Some(whole) => out.write(whole as i64),
                None if number.to_f64().is_finite() => out.write(number.to_f64()),
                None => return Err(Unwritten::NotJson("JSON cannot hold a number that is not finite", value)),
            },
            Val::Text(text) => write_text(text, out),
            Val::Bytes(bytes) => out.write(&BASE64_STANDARD.encode(bytes)),
            Val::Timestamp(time) => {
                out.push(b'"');
                Rfc3339(time).write_to(out);
                out.push(b'"');
            }
            Val::Duration(nanoseconds) => out.write(&Seconds(nanoseconds).to_string()),
            Val::Type(name) => out.write(name),
            Val::Pattern(pattern) => out.write(pattern.as_str()),
            Val::Substring(finder) => write_text(finder.needle(), out),
            Val::Zone(zone) => out.write(zone.iana_name().unwrap_or("an offset")),
            Val::List(items) => self.list(items)?,
            Val::Map(entries) => self.map(entries)?,
        }
        if self.out.len() > self.end { Err(Unwritten::TooLarge) } else { Ok(()) }
    }

    fn list<'a>(&mut self, items: &[Val<'a>]) -> Result<(), Unwritten<'a>> {
        self.out.push(b'[');
        for &item in items {
            self.value(item)?;
            self.out.push(b',');
        }
        self.out.close(b']');
        Ok(())
    }

    fn map<'a>(&mut self, entries: &[(Val<'a>, Val<'a>)]) -> Result<(), Unwritten<'a>> {
        self.out.push(b'{');
        for &(key, value) in entries {
            if is_string(key) {
                self.value(key)?;
            } else {
                let name = spelling(key);
                if entries.iter().any(|&(other, _)| is_string(other) && spelling(other) == name) {
                    return Err(Unwritten::NotJson("the keys of a map must differ as strings too", key));
                }
                self.out.write(&*String::from_utf8_lossy(&name));
            }
            self.out.push(b':');
            self.value(value)?;
            self.out.push(b',');
        }
        self.out.close(b'}');
        Ok(())
    }
}

fn is_string(key: Val) -> bool {
    key.type_name() == "string"
}

/// What a map's key is as a string.
fn spelling(key: Val) -> Vec<u8> {
    match key {
        Val::Text(text) => text.to_vec(),
        Val::Json(json) if let Some(text) = json.text() => text.exact_bytes().into_owned(),
        Val::Json(json) => {
            Number::parse(json.bytes()).map_or(json.bytes().to_vec(), |number| number.to_string().into())
        }
        other => excerpt(other).into(),
    }
}

#[inline]
fn write_text(text: &[u8], out: &mut Buffer) {
    match simdutf8::basic::from_utf8(text) {
        Ok(text) => out.write(text),
        Err(_) => write_with_surrogates(text, out),
    }
}

/// Writes each half of a surrogate pair as the escape that it came from.
#[cold]
fn write_with_surrogates(mut text: &[u8], out: &mut Buffer) {
    out.push(b'"');
    while let Some(chunk) = text.utf8_chunks().next() {
        let quoted = Buffer::of(chunk.valid());
        out.extend(&quoted.bytes()[1..quoted.len() - 1]);
        let [0xed, high, low, ref rest @ ..] = text[chunk.valid().len()..] else { break };
        out.extend(format!("\\u{:04x}", 0xd000 | u16::from(high & 0x3f) << 6 | u16::from(low & 0x3f)).as_bytes());
        text = rest;
    }
    out.push(b'"');
}
