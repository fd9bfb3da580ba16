//! `format`, as CEL's string extension specifies it.

use super::Call;
use super::convert::write_scalar;
use crate::expression::fault::{Fault, Result};
use crate::expression::number::Number;
use crate::expression::scope::{Scope, TextBuilder};
use crate::expression::value::Val;
use crate::expression::write::excerpt;

const DEFAULT_PRECISION: usize = 6;

/// A double has no more digits than this.
const MAX_PRECISION: usize = 1100;

pub fn format<'a>(call: Call<'_, 'a>) -> Result<Val<'a>> {
    let (mut template, mut values) = (call.text(0)?, call.args[1].items().ok_or_else(|| call.mismatch())?);
    let unknown = || call.error(0, "a `%` must be followed by `%`, `s`, `d`, `f`, `e`, `x`, `X`, `o` or `b`");
    call.scope.text(|out| {
        while let Some(percent) = memchr::memchr(b'%', template) {
            out.push(&template[..percent])?;
            let (precision, verb);
            (precision, verb, template) = clause(&template[percent + 1..]).ok_or_else(unknown)?;
            if verb == b'%' {
                out.push(b"%")?;
                continue;
            }
            let value = values.next().ok_or_else(|| Fault::new("each `%` needs an item of the list", call.args))?;
            write_clause(verb, precision, value.decoded(call.scope)?, call.scope, out)?;
        }
        out.push(template)
    })
}

/// The precision and the letter that `text` starts with, and the rest.
fn clause(text: &[u8]) -> Option<(usize, u8, &[u8])> {
    let (precision, rest) = match text.strip_prefix(b".") {
        None => (DEFAULT_PRECISION, text),
        Some(rest) => {
            let (digits, rest) = rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
            (str::from_utf8(digits).ok()?.parse().ok().filter(|&precision| precision <= MAX_PRECISION)?, rest)
        }
    };
    let (&verb, rest) = rest.split_first().filter(|(verb, _)| b"%sdfexXob".contains(verb))?;
    Some((precision, verb, rest))
}

fn write_clause<'a>(
    verb: u8,
    precision: usize,
    value: Val<'a>,
    scope: &Scope<'a>,
    out: &mut TextBuilder,
) -> Result<()> {
    match (verb, value) {
        (b's', _) => write_any(value, scope, out),
        (b'd', Val::Number(_)) => write_any(value, scope, out),
        (b'd', Val::Json(_)) if value.type_name() == "int" => write_any(value, scope, out),
        (b'f' | b'e', Val::Number(number)) if !number.to_f64().is_finite() => write_any(value, scope, out),
        (b'f', Val::Number(Number::Double(double))) => out.display(format_args!("{double:.precision$}")),
        (b'f', Val::Number(whole)) => {
            out.display(format_args!("{whole}{}{}", &"."[..precision.min(1)], "0".repeat(precision)))
        }
        (b'e', Val::Number(number)) => {
            let text = format!("{:.precision$e}", number.to_f64());
            let (mantissa, exponent) = text.split_once('e').expect("it was asked for");
            out.display(format_args!("{mantissa}e{:+03}", exponent.parse::<i32>().expect("it is an exponent")))
        }
        (b'x' | b'X' | b'o' | b'b', Val::Number(number)) if let Some(whole) = number.whole() => {
            let (sign, size) = (if whole < 0 { "-" } else { "" }, whole.unsigned_abs());
            match verb {
                b'x' => out.display(format_args!("{sign}{size:x}")),
                b'X' => out.display(format_args!("{sign}{size:X}")),
                b'o' => out.display(format_args!("{sign}{size:o}")),
                _ => out.display(format_args!("{sign}{size:b}")),
            }
        }
        (b'b', Val::Bool(truth)) => out.display(u8::from(truth)),
        (b'x', Val::Text(bytes) | Val::Bytes(bytes)) => {
            bytes.iter().try_for_each(|byte| out.display(format_args!("{byte:02x}")))
        }
        (b'X', Val::Text(bytes) | Val::Bytes(bytes)) => {
            bytes.iter().try_for_each(|byte| out.display(format_args!("{byte:02X}")))
        }
        (b'd' | b'f' | b'e', _) => Err(Fault::new(&format!("`%{}` takes a number", char::from(verb)), &[value])),
        _ => Err(Fault::new(&format!("`%{}` takes a whole number", char::from(verb)), &[value])),
    }
}

fn write_any<'a>(value: Val<'a>, scope: &Scope<'a>, out: &mut TextBuilder) -> Result<()> {
    let comma = |at: usize| &b", "[..at.min(1) * 2];
    match value.decoded(scope)? {
        Val::Null | Val::Absent(_) => out.push(b"null"),
        Val::Number(Number::Double(double)) if double.is_infinite() => {
            out.push(if double < 0.0 { b"-Infinity" } else { b"Infinity" })
        }
        list if let Some(items) = list.items() => {
            out.push(b"[")?;
            items
                .enumerate()
                .try_for_each(|(at, item)| out.push(comma(at)).and_then(|()| write_any(item, scope, out)))?;
            out.push(b"]")
        }
        map if map.is_map() => {
            out.push(b"{")?;
            for (at, &(key, value)) in sorted(map, scope)?.iter().enumerate() {
                out.push(comma(at))?;
                write_any(key, scope, out)?;
                out.push(b": ")?;
                write_any(value, scope, out)?;
            }
            out.push(b"}")
        }
        scalar => write_scalar(scalar, out),
    }
}

/// The entries by their keys as text.
fn sorted<'a>(map: Val<'a>, scope: &Scope<'a>) -> Result<&'a [(Val<'a>, Val<'a>)]> {
    let entries = scope.keep(map.entries(scope)?)?;
    for (key, _) in entries.iter_mut() {
        *key = match key.decoded(scope)? {
            text @ Val::Text(_) => text,
            other => Val::Text(scope.keep(excerpt(other).as_bytes())?),
        };
    }
    entries.sort_by_key(|&(key, _)| if let Val::Text(text) = key { text } else { &[] });
    Ok(entries)
}
