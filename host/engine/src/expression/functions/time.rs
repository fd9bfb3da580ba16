//! Timestamps.

use std::borrow::Cow;
use std::fmt;
use std::sync::LazyLock;

use jiff::SignedDuration;
use jiff::civil::DateTime;
use jiff::fmt::StdIoWrite;
use jiff::fmt::strtime::{self, BrokenDownTime};
use jiff::fmt::temporal::{DateTimePrinter, Pieces};
use jiff::tz::{Offset, TimeZone};
use regex::bytes::Regex;
use unspool_sdk::Buffer;

use super::duration::{self, SECOND};
use super::{Call, zone};
use crate::expression::fault::{Fault, Result};
use crate::expression::value::Val;

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
const RANGE: &str = "a timestamp must lie in the years 1 to 9999";

/// The most that one byte of a format can become, as in `%255Y`.
const MAX_GROWTH: usize = 64;

/// An error says what was expected.
pub fn timestamp(utc: Option<DateTime>) -> Result<Val<'static>, &'static str> {
    utc.filter(|utc| utc.year() >= 1).map(Val::Timestamp).ok_or(RANGE)
}

fn in_range(call: Call, utc: Option<DateTime>) -> Result<Val<'static>> {
    timestamp(utc).map_err(|expected| call.error(0, expected))
}

fn argument(call: Call) -> Result<DateTime> {
    if let Val::Timestamp(utc) = call.args[0] { Ok(utc) } else { Err(call.mismatch()) }
}

pub fn unix_nanoseconds(utc: DateTime) -> i128 {
    utc.duration_since(EPOCH).as_nanos()
}

fn from_nanoseconds(nanoseconds: i128) -> Option<DateTime> {
    EPOCH.checked_add(SignedDuration::try_from_nanos_i128(nanoseconds)?).ok()
}

#[inline]
fn to_utc(local: DateTime, offset: Offset) -> Option<DateTime> {
    if offset == Offset::UTC { Some(local) } else { local.checked_sub(SignedDuration::from(offset)).ok() }
}

fn to_utc_in(local: DateTime, zone: &TimeZone) -> Option<DateTime> {
    Some(Offset::UTC.to_datetime(zone.to_timestamp(local).ok()?))
}

fn to_local(utc: DateTime, zone: &TimeZone) -> DateTime {
    utc.saturating_add(SignedDuration::from(zone::offset_at(zone, utc)))
}

/// `timestamp`, which needs a time and an offset.
pub fn strict<'a>(call: Call<'_, 'a>) -> Result<Val<'a>> {
    let utc = match call.decoded(0)? {
        Val::Timestamp(utc) => Some(utc),
        Val::Number(_) => from_nanoseconds(call.whole(0)? * i128::from(SECOND)),
        Val::Text(text) => {
            let whole =
                |pieces: &Pieces| Some((pieces.date().to_datetime(pieces.time()?), pieces.to_numeric_offset()?));
            let expected = "`timestamp` takes RFC 3339, such as \"2030-01-31T10:00:00Z\" (`parseTime` takes more)";
            let (local, offset) = read_iso(text).as_ref().and_then(whole).ok_or_else(|| call.error(0, expected))?;
            to_utc(local, offset)
        }
        _ => return Err(call.mismatch()),
    };
    in_range(call, utc)
}

#[inline]
fn read_iso(text: &[u8]) -> Option<Pieces<'_>> {
    Pieces::parse(text).ok().or_else(|| Pieces::parse(&normalised(text)?).ok().map(Pieces::into_owned))
}

/// Without what jiff does not take: digits past the nanosecond, a space before the offset, and names for UTC.
#[cold]
fn normalised(text: &[u8]) -> Option<Vec<u8>> {
    static FORM: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)^\s*([-\d]+[T ][:\d]+(?:[.,]\d{1,9})?)\d* ?(Z|UTC|GMT)?([-+][:\d]+)?\s*$")
            .expect("it is valid")
    });
    let parts = FORM.captures(text)?;
    let offset = parts.get(3).map(|offset| offset.as_bytes()).or(parts.get(2).map(|_| b"Z".as_slice()));
    Some([&parts[1], offset.unwrap_or_default()].concat())
}

pub fn parse<'a>(call: Call<'_, 'a>) -> Result<Val<'a>> {
    let text = call.text(0)?;
    let Some(format) = call.optional(1, Call::text)? else {
        let unreadable =
            || call.error(0, "`parseTime` takes ISO 8601, such as \"2030-01-31 10:00\", or a format as well");
        let pieces = read_iso(text).ok_or_else(unreadable)?;
        let local = pieces.date().to_datetime(pieces.time().unwrap_or_default());
        return in_range(
            call,
            match pieces.to_numeric_offset() {
                Some(offset) => to_utc(local, offset),
                None => {
                    pieces.to_time_zone().map_err(|_| unreadable())?.map_or(Some(local), |zone| to_utc_in(local, &zone))
                }
            },
        );
    };
    let zone = zone::argument(call, 2)?;
    let read = |fields: BrokenDownTime| match (fields.timestamp(), fields.offset(), fields.iana_time_zone(), zone) {
        (Some(_), ..) => fields.to_timestamp().map(|moment| Some(Offset::UTC.to_datetime(moment))),
        (_, Some(offset), ..) => Ok(to_utc(fields.to_datetime()?, offset)),
        (_, _, Some(name), _) => Ok(to_utc_in(fields.to_datetime()?, &TimeZone::get(name)?)),
        (.., Some(zone)) => Ok(to_utc_in(fields.to_datetime()?, &zone)),
        _ => fields.to_datetime().map(Some),
    };
    let utc = strtime::parse(format, text).and_then(read);
    in_range(call, utc.map_err(|cause| with_cause("a time must match its format", &call.args[..2], &cause))?)
}

pub fn format<'a>(call: Call<'_, 'a>) -> Result<Val<'a>> {
    let (utc, format, zone) = (argument(call)?, call.text(1)?, zone::argument(call, 2)?);
    let zone = &*zone.unwrap_or(Cow::Owned(TimeZone::UTC));
    let fields = match Offset::UTC.to_timestamp(utc) {
        Ok(moment) => BrokenDownTime::from(&moment.to_zoned_datetime(zone.clone())),
        // The last day of 9999 is beyond jiff's timestamps.
        Err(_) => {
            let mut fields = BrokenDownTime::from(to_local(utc, zone));
            fields.set_offset(Some(zone::offset_at(zone, utc)));
            fields
        }
    };
    call.scope.text(|out| {
        let written = out.reserving(format.len() * MAX_GROWTH, |bytes| fields.format(format, bytes))?;
        written.map_err(|cause| with_cause("a format must be one of strftime's", &call.args[1..2], &cause))
    })
}

fn with_cause(expected: &str, found: &[Val], cause: &jiff::Error) -> Fault {
    match Fault::new(expected, found) {
        Fault::Error(message) => Fault::Error(message.with_detail(cause).into()),
        other => other,
    }
}

fn unit(call: Call) -> Result<i64> {
    let known = str::from_utf8(call.text(1)?).ok().and_then(duration::unit).filter(|&unit| unit <= SECOND);
    known.ok_or_else(|| call.error(1, "a unit is \"s\", \"ms\", \"us\" or \"ns\""))
}

pub fn from_unix<'a>(call: Call<'_, 'a>) -> Result<Val<'a>> {
    let unit = unit(call)?;
    // By its digits, since a double would turn 1700000000.123 into ...122999906.
    let by_digits = |digits: &[u8]| duration::scaled(str::from_utf8(digits).ok()?, unit);
    let nanoseconds = match (call.decoded(0)?, call.args[0]) {
        (Val::Number(number), _) if let Some(whole) = number.whole() => Some(whole * i128::from(unit)),
        (Val::Number(_), Val::Json(json)) if let Some(exact) = by_digits(json.bytes()) => Some(exact),
        (Val::Number(number), _) => by_digits(number.to_string().as_bytes()),
        (Val::Text(digits), _) => Some(by_digits(digits).ok_or_else(|| call.mismatch())?),
        (Val::Json(big), _) => Some(by_digits(big.bytes()).ok_or_else(|| call.mismatch())?),
        _ => return Err(call.mismatch()),
    };
    in_range(call, nanoseconds.and_then(from_nanoseconds))
}

pub fn to_unix<'a>(call: Call<'_, 'a>) -> Result<Val<'a>> {
    let count = unix_nanoseconds(argument(call)?).div_euclid(unit(call)?.into());
    i64::try_from(count)
        .map(Val::int)
        .map_err(|_| call.error(0, "in nanoseconds, only the years 1678 to 2261 fit in 64 bits"))
}

#[inline(always)]
pub fn part<'a>(call: Call<'_, 'a>, part: impl FnOnce(DateTime) -> i16) -> Result<Val<'a>> {
    let utc = argument(call)?;
    Ok(Val::int(part(zone::argument(call, 1)?.map_or(utc, |zone| to_local(utc, &zone)))))
}

/// The same, or how many of `unit` there are in a duration.
#[inline(always)]
pub fn part_or_count<'a>(call: Call<'_, 'a>, unit: i64, of_time: impl FnOnce(DateTime) -> i16) -> Result<Val<'a>> {
    if let [Val::Duration(nanoseconds)] = call.args { Ok(Val::int(nanoseconds / unit)) } else { part(call, of_time) }
}

/// A time in UTC, displayed with a `Z`.
pub struct Rfc3339(pub DateTime);

impl Rfc3339 {
    /// Quicker than by `Display`.
    pub fn write_to(&self, out: &mut Buffer) {
        DateTimePrinter::new().print_datetime(&self.0, StdIoWrite(&mut *out)).expect("a buffer takes every write");
        out.push(b'Z');
    }
}

impl fmt::Display for Rfc3339 {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}Z", self.0)
    }
}
