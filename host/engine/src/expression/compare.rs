//! Equality, order and `in`.

use std::cmp::Ordering;

use unspool_sdk::Kind;

use super::fault::{Fault, Result};
use super::number::Number;
use super::scope::Scope;
use super::value::Val;

#[derive(Clone, Copy, PartialEq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    In,
}

impl Comparison {
    #[inline(always)]
    pub fn takes_null(self) -> bool {
        matches!(self, Self::Equal | Self::NotEqual | Self::In)
    }

    /// `is_of_fields` says that neither side is a literal, so that an absent one leaves it undecided.
    #[inline(always)]
    pub fn holds<'a>(self, left: Val<'a>, right: Val<'a>, is_of_fields: bool, scope: &Scope<'a>) -> Result<bool> {
        let is_absent = |value| is_of_fields && matches!(value, Val::Absent(_));
        match self {
            _ if is_absent(left) || is_absent(right) => Err(Fault::Undecided(None)),
            Self::Equal => equals(left, right, scope),
            Self::NotEqual => equals(left, right, scope).map(|is_equal| !is_equal),
            Self::In => contains(right, left, is_of_fields, scope),
            _ => Ok(order(left, right, scope)?.and_then(|order| self.accepts(order)) == Some(true)),
        }
    }

    /// `None` for `in`, which is no matter of order.
    #[inline(always)]
    pub fn accepts(self, order: Ordering) -> Option<bool> {
        Some(match self {
            Self::Equal => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::AtLeast => order.is_ge(),
            Self::In => return None,
        })
    }
}

/// `None` for NaN.
#[inline(always)]
pub fn order<'a>(left: Val<'a>, right: Val<'a>, scope: &Scope<'a>) -> Result<Option<Ordering>> {
    scope.budget.work(left.weight() + right.weight())?;
    order_of_decoded(left.decoded(scope)?, right.decoded(scope)?).ok_or_else(|| {
        Fault::new("only two numbers, strings, timestamps, durations, booleans or bytes have an order", &[left, right])
    })
}

/// `None` unless both are of one kind that has an order.
#[inline(always)]
fn order_of_decoded(left: Val, right: Val) -> Option<Option<Ordering>> {
    Some(Some(match (left, right) {
        (Val::Number(left), Val::Number(right)) => return Some(left.compare(right)),
        (Val::Text(left), Val::Text(right)) | (Val::Bytes(left), Val::Bytes(right)) => left.cmp(right),
        (Val::Timestamp(left), Val::Timestamp(right)) => left.cmp(&right),
        (Val::Duration(left), Val::Duration(right)) => left.cmp(&right),
        (Val::Bool(left), Val::Bool(right)) => left.cmp(&right),
        (Val::Json(big), other) if big.kind() == Kind::Number => return order_of_big(big.json(), other),
        (other, Val::Json(big)) if big.kind() == Kind::Number => {
            return Some(order_of_big(big.json(), other)?.map(Ordering::reverse));
        }
        _ => return None,
    }))
}

/// For a whole number beyond 64 bits. As doubles, different ones could be equal.
#[cold]
fn order_of_big(digits: &str, other: Val) -> Option<Option<Ordering>> {
    let sign = if digits.starts_with('-') { Ordering::Less } else { Ordering::Greater };
    let by_digits = |other: &str| {
        let by_size = (digits.len(), digits).cmp(&(other.len(), other));
        if sign.is_lt() { by_size.reverse() } else { by_size }
    };
    Some(match other {
        Val::Number(Number::Double(double)) => match digits.parse::<f64>().ok()?.partial_cmp(&double) {
            Some(Ordering::Equal) if double.is_finite() => Some(by_digits(&double.to_string())),
            order => order,
        },
        Val::Number(_) => Some(sign),
        Val::Json(other) if other.kind() != Kind::Number => return None,
        Val::Json(other) if other.json().starts_with('-') != sign.is_lt() => Some(sign),
        Val::Json(other) => Some(by_digits(other.json())),
        _ => return None,
    })
}

#[inline(always)]
pub fn equals<'a>(left: Val<'a>, right: Val<'a>, scope: &Scope<'a>) -> Result<bool> {
    if left.is_null() || right.is_null() {
        return Ok(left.is_null() == right.is_null());
    }
    scope.budget.work(left.weight() + right.weight())?;
    match (left.decoded(scope)?, right.decoded(scope)?) {
        (Val::Text(left), Val::Text(right)) => Ok(left == right),
        (Val::Number(left), Val::Number(right)) => Ok(left.compare(right) == Some(Ordering::Equal)),
        (left, right) => others_are_equal(left, right, scope),
    }
}

#[inline(never)]
fn others_are_equal<'a>(left: Val<'a>, right: Val<'a>, scope: &Scope<'a>) -> Result<bool> {
    match (left, right) {
        (Val::Type(left), Val::Type(right)) => Ok(left == right),
        (Val::Json(left), Val::Json(right)) if left.bytes() == right.bytes() => Ok(true),
        _ if let Some((lefts, mut rights)) = left.items().zip(right.items()) => {
            for left in lefts {
                if !rights.next().map_or(Ok(false), |right| equals(left, right, scope))? {
                    return Ok(false);
                }
            }
            Ok(rights.next().is_none())
        }
        _ if left.is_map() && right.is_map() => scope.repeating().temporarily(|scope| {
            let entries = left.entries(scope)?;
            for &(key, value) in entries {
                if !right.member(key, scope)?.map_or(Ok(false), |other| equals(value, other, scope))? {
                    return Ok(false);
                }
            }
            Ok(right.size(scope)? == Some(entries.len()))
        }),
        _ => Ok(order_of_decoded(left, right) == Some(Some(Ordering::Equal))),
    }
}

#[inline(never)]
fn contains<'a>(container: Val<'a>, wanted: Val<'a>, is_of_fields: bool, scope: &Scope<'a>) -> Result<bool> {
    let Some(items) = container.items() else {
        return match container {
            _ if container.is_map() => Ok(container.member(wanted, scope)?.is_some()),
            _ if container.is_null() => Err(Fault::Undecided(None)),
            _ => Err(Fault::new("`in` takes a list or a map on its right", &[container])),
        };
    };
    let (wanted, mut outcome) = (wanted.decoded(scope)?, Ok(false));
    for item in items {
        if is_of_fields && matches!(item, Val::Absent(_)) {
            outcome = Err(Fault::Undecided(None));
        } else if equals(wanted, item, scope)? {
            return Ok(true);
        }
    }
    scope.budget.work(container.weight())?;
    outcome
}
