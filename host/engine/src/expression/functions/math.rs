//! CEL's math extension.

use std::cmp::Ordering;

use super::Call;
use crate::expression::compare::order;
use crate::expression::fault::{Fault, Result};
use crate::expression::number::Number::{self, Double, Int, Uint};
use crate::expression::value::Val;

pub fn greatest<'a>(call: Call<'_, 'a>) -> Result<Val<'a>> {
    extreme(call, Ordering::Greater)
}

pub fn least<'a>(call: Call<'_, 'a>) -> Result<Val<'a>> {
    extreme(call, Ordering::Less)
}

fn extreme<'a>(call: Call<'_, 'a>, wanted: Ordering) -> Result<Val<'a>> {
    let mut best = None;
    let consider = |value: Val<'a>| {
        if !matches!(value.type_name(), "int" | "uint" | "double") {
            return Err(if value.is_null() { Fault::Undecided(None) } else { call.mismatch() });
        }
        if best.map_or(Ok(Some(wanted)), |best| order(value, best, call.scope))? == Some(wanted) {
            best = Some(value);
        }
        Ok(())
    };
    match call.args {
        [list] if let Some(mut items) = list.items() => items.try_for_each(consider),
        numbers => numbers.iter().copied().try_for_each(consider),
    }?;
    best.ok_or_else(|| call.error(0, "the list must not be empty"))
}

pub fn rounded<'a>(call: Call<'_, 'a>, round: fn(f64) -> f64) -> Result<Val<'a>> {
    Ok(Val::Number(match call.number(0)? {
        Double(double) => Double(round(double)),
        whole => whole,
    }))
}

pub fn abs<'a>(call: Call<'_, 'a>) -> Result<Val<'a>> {
    let number = call.number(0)?;
    let size = if number.to_f64().is_sign_negative() { number.negated() } else { Ok(number) };
    size.map(Val::Number).map_err(|expected| call.error(0, expected))
}

pub fn sign<'a>(call: Call<'_, 'a>) -> Result<Val<'a>> {
    Ok(Val::Number(match call.number(0)? {
        Int(whole) => Int(whole.signum()),
        Uint(whole) => Uint(whole.min(1)),
        Double(double) => Double(if double == 0.0 { 0.0 } else { double.signum() }),
    }))
}

pub fn sqrt<'a>(call: Call<'_, 'a>) -> Result<Val<'a>> {
    Ok(Val::Number(Double(call.number(0)?.to_f64().sqrt())))
}

pub fn test<'a>(call: Call<'_, 'a>, test: fn(f64) -> bool) -> Result<Val<'a>> {
    Ok(Val::Bool(test(call.number(0)?.to_f64())))
}

/// Its two's complement.
fn bits(call: Call, at: usize) -> Result<u64> {
    Ok(call.whole(at)? as u64)
}

fn from_bits(bits: u64, operands: &[Number]) -> Val<'static> {
    Val::Number(if operands.iter().any(|number| matches!(number, Uint(_))) {
        Uint(bits)
    } else {
        Int(bits.cast_signed())
    })
}

pub fn bitwise<'a>(call: Call<'_, 'a>, combine: fn(u64, u64) -> u64) -> Result<Val<'a>> {
    Ok(from_bits(combine(bits(call, 0)?, bits(call, 1)?), &[call.number(0)?, call.number(1)?]))
}

pub fn bit_not<'a>(call: Call<'_, 'a>) -> Result<Val<'a>> {
    Ok(from_bits(!bits(call, 0)?, &[call.number(0)?]))
}

pub fn shift<'a>(call: Call<'_, 'a>, shift: fn(u64, u32) -> u64) -> Result<Val<'a>> {
    let places = u32::try_from(call.whole(1)?.min(64)).map_err(|_| call.error(1, "a shift must not be negative"))?;
    Ok(from_bits(shift(bits(call, 0)?, places), &[call.number(0)?]))
}
