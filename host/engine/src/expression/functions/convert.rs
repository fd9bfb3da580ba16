//! Conversions between types.

use unspool_sdk::Kind;

use super::time::unix_nanoseconds;
use super::{Call, Rfc3339, Seconds, duration};
use crate::expression::fault::{Fault, Result};
use crate::expression::number::Number;
use crate::expression::scope::TextBuilder;
use crate::expression::value::Val;
use crate::spelling::parsed;

/// The argument rounded toward zero, if it is a number or spells a whole one.
fn truncated(call: Call) -> Result<Option<i128>> {
    Ok(match call.decoded(0)? {
        // At the very end of the range, a double stands for numbers beyond it too.
        Val::Number(Number::Double(double)) => {
            Number::Double(double.trunc()).whole().filter(|_| double > i64::MIN as f64)
        }
        Val::Number(whole) => whole.whole(),
        Val::Text(text) => parsed(text),
        Val::Json(big) if big.kind() == Kind::Number => None,
        _ => return Err(call.mismatch()),
    })
}

pub fn int<'a>(call: Call<'_, 'a>) -> Result<Val<'a>> {
    let whole = match call.args[0] {
        Val::Timestamp(time) => Some(unix_nanoseconds(time).div_euclid(duration::SECOND.into())),
        _ => truncated(call)?,
    };
    let whole = whole.and_then(|whole| i64::try_from(whole).ok());
    whole.map(Val::int).ok_or_else(|| call.error(0, "`int` takes a number within 64 bits, or its digits"))
}

pub fn uint<'a>(call: Call<'_, 'a>) -> Result<Val<'a>> {
    let whole = truncated(call)?.and_then(|whole| u64::try_from(whole).ok()).map(Number::Uint);
    whole.map(Val::Number).ok_or_else(|| call.error(0, "`uint` takes a number from 0 within 64 bits, or its digits"))
}

pub fn double<'a>(call: Call<'_, 'a>) -> Result<Val<'a>> {
    let double = match call.decoded(0)? {
        Val::Number(number) => Some(number.to_f64()),
        Val::Text(text) => parsed(text),
        Val::Json(big) if big.kind() == Kind::Number => parsed(big.bytes()),
        _ => return Err(call.mismatch()),
    };
    double
        .map(Number::Double)
        .map(Val::Number)
        .ok_or_else(|| call.error(0, "`double` takes a number, or text that spells one"))
}

pub fn string<'a>(call: Call<'_, 'a>) -> Result<Val<'a>> {
    match call.decoded(0)? {
        Val::Text(_) => Ok(call.args[0]),
        other => call.scope.text(|out| write_scalar(other, out)),
    }
}

/// `value` is decoded.
pub fn write_scalar(value: Val, out: &mut TextBuilder) -> Result<()> {
    match value {
        Val::Text(text) => out.push(text),
        Val::Bytes(bytes) if str::from_utf8(bytes).is_ok() => out.push(bytes),
        Val::Bytes(_) => Err(Fault::new("bytes must be UTF-8 to be text", &[value])),
        Val::Number(Number::Int(whole)) => out.push(itoa::Buffer::new().format(whole).as_bytes()),
        Val::Number(number) => out.display(number),
        Val::Json(big) if big.kind() == Kind::Number => out.push(big.bytes()),
        Val::Bool(truth) => out.display(truth),
        Val::Timestamp(time) => out.display(Rfc3339(time)),
        Val::Duration(nanoseconds) => out.display(Seconds(nanoseconds)),
        Val::Type(name) => out.push(name.as_bytes()),
        _ => Err(Fault::new("`string` takes no list or map (`\"%s\".format([value])` does)", &[value])),
    }
}

pub fn boolean<'a>(call: Call<'_, 'a>) -> Result<Val<'a>> {
    match call.decoded(0)? {
        Val::Bool(true) | Val::Text(b"1" | b"t" | b"T" | b"true" | b"True" | b"TRUE") => Ok(Val::Bool(true)),
        Val::Bool(false) | Val::Text(b"0" | b"f" | b"F" | b"false" | b"False" | b"FALSE") => Ok(Val::Bool(false)),
        _ => Err(call.error(0, "`bool` takes text such as \"true\" or \"false\"")),
    }
}

pub fn bytes<'a>(call: Call<'_, 'a>) -> Result<Val<'a>> {
    match call.decoded(0)? {
        Val::Text(bytes) | Val::Bytes(bytes) => Ok(Val::Bytes(bytes)),
        _ => Err(call.mismatch()),
    }
}

pub fn type_of<'a>(call: Call<'_, 'a>) -> Result<Val<'a>> {
    Ok(Val::Type(call.args[0].type_name()))
}
