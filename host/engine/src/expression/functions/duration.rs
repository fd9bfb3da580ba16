//! Durations: whole nanoseconds, within 64 bits.

use std::fmt;

use super::Call;
use crate::expression::fault::Result;
use crate::expression::value::Val;

pub const MILLISECOND: i64 = 1_000_000;
pub const SECOND: i64 = 1000 * MILLISECOND;
pub const MINUTE: i64 = 60 * SECOND;
pub const HOUR: i64 = 60 * MINUTE;

/// More digits after a point than this are far below a nanosecond.
const FRACTION_DIGITS: usize = 18;

pub fn unit(name: &str) -> Option<i64> {
    Some(match name {
        "ns" => 1,
        "us" | "µs" => 1000,
        "ms" => MILLISECOND,
        "s" => SECOND,
        "m" => MINUTE,
        "h" => HOUR,
        _ => return None,
    })
}

pub fn parse<'a>(call: Call<'_, 'a>) -> Result<Val<'a>> {
    match call.decoded(0)? {
        Val::Text(text) => (str::from_utf8(text).ok().and_then(nanoseconds).map(Val::Duration)).ok_or_else(|| {
            call.error(
                0,
                "a duration is written like \"1h30m\", with no spaces and no unit above hours, and is under 292 years",
            )
        }),
        duration @ Val::Duration(_) => Ok(duration),
        _ => Err(call.mismatch()),
    }
}

fn nanoseconds(text: &str) -> Option<i64> {
    let is_in_number = |character: char| character.is_ascii_digit() || character == '.';
    let (mut rest, mut total) = (text.strip_prefix(['-', '+']).unwrap_or(text), 0_i128);
    if rest == "0" {
        return Some(0);
    }
    loop {
        let (number, after) = rest.split_at(rest.find(|character| !is_in_number(character))?);
        let name;
        (name, rest) = after.split_at(after.find(is_in_number).unwrap_or(after.len()));
        total = total.checked_add(scaled(number, unit(name)?)?)?;
        if rest.is_empty() {
            return (if text.starts_with('-') { -total } else { total }).try_into().ok();
        }
    }
}

/// `decimal` times `unit`, exactly, less what is below 1.
pub fn scaled(decimal: &str, unit: i64) -> Option<i128> {
    let (whole, fraction) = decimal.split_once('.').unwrap_or((decimal, ""));
    let (fraction, ignored) = fraction.split_at_checked(fraction.len().min(FRACTION_DIGITS))?;
    let digits: i128 = [whole, fraction].concat().parse().ok()?;
    let is_number = ignored.bytes().all(|byte| byte.is_ascii_digit()) && !fraction.starts_with(['+', '-']);
    is_number.then_some(digits.checked_mul(unit.into())? / 10_i128.pow(fraction.len() as u32))
}

/// Nanoseconds, displayed as `1.5s`.
pub struct Seconds(pub i64);

impl fmt::Display for Seconds {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (sign, size) = (if self.0 < 0 { "-" } else { "" }, self.0.unsigned_abs());
        let decimal = format!("{}.{:09}", size / SECOND as u64, size % SECOND as u64);
        write!(f, "{sign}{}s", decimal.trim_end_matches('0').trim_end_matches('.'))
    }
}
