//! Time zones, from the database inside the program, so that a result is the same on every machine.

use std::borrow::Cow;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone};

use super::Call;
use crate::expression::constant::Constant;
use crate::expression::fault::Result;
use crate::expression::value::Val;
use crate::spelling::parsed;

const EXPECTED: &str = "a zone is a name such as \"Europe/Paris\", or an offset such as \"+02:00\"";

pub fn prepare(name: &[u8]) -> Result<Constant, String> {
    named(name).map(Constant::Zone).ok_or_else(|| EXPECTED.to_owned())
}

/// The zone that argument `at` gives, if the call has that many.
pub fn argument<'a>(call: Call<'_, 'a>, at: usize) -> Result<Option<Cow<'a, TimeZone>>> {
    Ok(match call.args.get(at) {
        None => None,
        Some(&Val::Zone(zone)) => Some(Cow::Borrowed(zone)),
        Some(_) => Some(Cow::Owned(named(call.text(at)?).ok_or_else(|| call.error(at, EXPECTED))?)),
    })
}

fn named(name: &[u8]) -> Option<TimeZone> {
    let Some(colon) = memchr::memchr(b':', name) else { return TimeZone::get(str::from_utf8(name).ok()?).ok() };
    let (hours, minutes) =
        (parsed::<i8>(&name[..colon])?, parsed::<u8>(&name[colon + 1..]).filter(|&minutes| minutes < 60)?);
    let seconds = i32::from(hours.unsigned_abs()) * 3600 + i32::from(minutes) * 60;
    Offset::from_seconds(if name.starts_with(b"-") { -seconds } else { seconds }).ok().map(TimeZone::fixed)
}

/// The offset of `zone` at `utc`.
pub fn offset_at(zone: &TimeZone, utc: DateTime) -> Offset {
    zone.to_offset(Offset::UTC.to_timestamp(utc).unwrap_or(Timestamp::MAX))
}
