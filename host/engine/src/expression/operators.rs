//! `+`, `-`, `*`, `/` and `%`, on whatever they take.

use jiff::SignedDuration;
use jiff::civil::DateTime;
use unspool_sdk::Kind;

use super::fault::{Fault, Result};
use super::functions::timestamp;
use super::number::{Arithmetic, OVERFLOW};
use super::scope::Scope;
use super::value::Val;

const DURATION_RANGE: &str = "a duration must be under 292 years";

#[inline(always)]
pub fn apply<'a>(operator: Arithmetic, left: Val<'a>, right: Val<'a>, scope: &Scope<'a>) -> Result<Val<'a>> {
    scope.budget.work(left.weight() + right.weight())?;
    let result = match (left.decoded(scope)?, right.decoded(scope)?) {
        (Val::Number(left), Val::Number(right)) => left.apply(operator, right).map(Val::Number),
        (Val::Text(left), Val::Text(right)) if operator == Arithmetic::Add => Ok(Val::Text(join(left, right, scope)?)),
        (left, right) => apply_to_others(operator, left, right, scope)?,
    };
    result.map_err(|expected| Fault::new(expected, &[left, right]))
}

/// The inner error says what was expected.
#[inline(never)]
fn apply_to_others<'a>(
    operator: Arithmetic,
    left: Val<'a>,
    right: Val<'a>,
    scope: &Scope<'a>,
) -> Result<Result<Val<'a>, &'static str>> {
    use Arithmetic::{Add, Multiply, Remainder, Subtract};
    use Val::{Bytes, Duration, Timestamp};
    let duration = |nanoseconds: Option<i64>| nanoseconds.map(Duration).ok_or(DURATION_RANGE);
    let shifted = |time: DateTime, by: SignedDuration| timestamp(time.checked_add(by).ok());
    Ok(match (left, operator, right) {
        (Bytes(left), Add, Bytes(right)) => Ok(Bytes(join(left, right, scope)?)),
        (_, Add, _) if let Some((left, right)) = left.items().zip(right.items()) => {
            Ok(Val::List(scope.collect(left.chain(right).map(Ok))?))
        }
        (Duration(left), Add, Duration(right)) => duration(left.checked_add(right)),
        (Duration(left), Subtract, Duration(right)) => duration(left.checked_sub(right)),
        (Timestamp(time), Add, Duration(by)) | (Duration(by), Add, Timestamp(time)) => {
            shifted(time, SignedDuration::from_nanos(by))
        }
        (Timestamp(time), Subtract, Duration(by)) => shifted(time, -SignedDuration::from_nanos(by)),
        (Timestamp(left), Subtract, Timestamp(right)) => {
            duration(left.duration_since(right).as_nanos().try_into().ok())
        }
        _ if is_number(left) && is_number(right) => Err(OVERFLOW),
        (_, Add, _) => Err("`+` takes two numbers, strings, lists, bytes or durations, or a timestamp and a duration"),
        (_, Subtract, _) => Err("`-` takes two numbers, timestamps or durations, or a timestamp and a duration"),
        (_, Multiply, _) => Err("`*` takes two numbers"),
        (_, Remainder, _) => Err("`%` takes two whole numbers"),
        _ => Err("`/` takes two numbers"),
    })
}

pub fn negate<'a>(operand: Val<'a>, scope: &Scope<'a>) -> Result<Val<'a>> {
    let result = match operand.decoded(scope)? {
        Val::Number(number) => number.negated().map(Val::Number),
        Val::Duration(nanoseconds) => nanoseconds.checked_neg().map(Val::Duration).ok_or(DURATION_RANGE),
        other if is_number(other) => Err(OVERFLOW),
        _ => Err("`-` takes a number or a duration"),
    };
    result.map_err(|expected| Fault::new(expected, &[operand]))
}

fn is_number(value: Val) -> bool {
    matches!(value, Val::Number(_)) || matches!(value, Val::Json(json) if json.kind() == Kind::Number)
}

#[inline]
fn join<'a>(left: &[u8], right: &[u8], scope: &Scope<'a>) -> Result<&'a [u8]> {
    let joined = scope.room(left.len() + right.len(), 0)?;
    joined[..left.len()].copy_from_slice(left);
    joined[left.len()..].copy_from_slice(right);
    Ok(joined)
}
