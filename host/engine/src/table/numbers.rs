//! Which types hold a column's numbers without changing any.

use serde::{Deserialize, Serialize};
use unspool_sdk::{Kind, Value};

use crate::shape::Detail;
use crate::spelling::parsed;

/// A double holds every number of this many digits.
const DOUBLE_DIGITS: usize = 15;
pub const MAX_DECIMAL_DIGITS: i64 = 38;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct NumberRange {
    pub exceeds_int: bool,
    pub exceeds_double: bool,
    /// The most digits before the point, and after it.
    pub whole_digits: i64,
    pub scale: i64,
}

impl Detail for NumberRange {
    #[inline(always)]
    fn see(&mut self, value: Value, kind: Kind) {
        if kind == Kind::Number {
            self.merge(Self::of(value.bytes()));
        }
    }

    fn merge(&mut self, other: Self) {
        self.exceeds_int |= other.exceeds_int;
        self.exceeds_double |= other.exceeds_double;
        self.whole_digits = self.whole_digits.max(other.whole_digits);
        self.scale = self.scale.max(other.scale);
    }
}

impl NumberRange {
    /// `largest` is how far from zero they go.
    pub fn see_integers(&mut self, integers: &[i64], largest: u64) {
        let digits = largest.checked_ilog10().map_or(0, |log| log as usize + 1);
        let changes = |&integer: &i64| Self::of(itoa::Buffer::new().format(integer).as_bytes()).exceeds_double;
        self.whole_digits = self.whole_digits.max(digits as i64);
        self.exceeds_double |= digits > DOUBLE_DIGITS && integers.iter().any(changes);
    }

    #[inline(never)]
    fn of(text: &[u8]) -> Self {
        let number = Decimal::parse(text);
        Self {
            exceeds_int: number.scaled(0).is_none_or(|whole| i64::try_from(whole).is_err()),
            exceeds_double: !number.survives_double(text),
            whole_digits: (number.digit_count() as i64 + number.exponent).max(0),
            scale: (-number.exponent).max(0),
        }
    }
}

/// A JSON number as its significant digits times a power of ten.
pub struct Decimal<'a> {
    is_negative: bool,
    /// With no zero at either end. The point may be among them.
    digits: &'a [u8],
    exponent: i64,
}

impl<'a> Decimal<'a> {
    pub fn parse(text: &'a [u8]) -> Self {
        let (mantissa, power) = text.split_at(text.iter().position(|byte| byte | 0x20 == b'e').unwrap_or(text.len()));
        let is_significant = |byte: &u8| matches!(byte, b'1'..=b'9');
        let Some((first, last)) =
            mantissa.iter().position(is_significant).zip(mantissa.iter().rposition(is_significant))
        else {
            return Self { is_negative: false, digits: &[], exponent: 0 };
        };
        let point = mantissa.iter().position(|&byte| byte == b'.').unwrap_or(mantissa.len());
        // One that is too large to read is too large for every type.
        let power = power.get(1..).map_or(0, |power| parsed::<i32>(power).unwrap_or(i32::MAX));
        let exponent = i64::from(power) + point as i64 - last as i64 - i64::from(last < point);
        Self { is_negative: text[0] == b'-', digits: &mantissa[first..=last], exponent }
    }

    fn digits(&self) -> impl Iterator<Item = u8> {
        self.digits.iter().filter(|&&byte| byte != b'.').map(|digit| digit - b'0')
    }

    fn digit_count(&self) -> usize {
        self.digits().count()
    }

    /// The number times ten to the `scale`, if that is whole and fits.
    pub fn scaled(&self, scale: i64) -> Option<i128> {
        let power = 10_i128.checked_pow(u32::try_from(self.exponent + scale).ok()?)?;
        let size = self.digits().try_fold(0_i128, |size, digit| size.checked_mul(10)?.checked_add(digit.into()))?;
        size.checked_mul(if self.is_negative { -power } else { power })
    }

    /// Whether the nearest double prints as this number again and, for one written as an integer, is exactly it.
    fn survives_double(&self, text: &[u8]) -> bool {
        let is_integer = text.iter().all(|byte| byte.is_ascii_digit() || *byte == b'-');
        let magnitude = self.digit_count() as i64 + self.exponent;
        if self.digit_count() <= DOUBLE_DIGITS && (-300..=DOUBLE_DIGITS as i64).contains(&magnitude) {
            return true;
        }
        let Some(double) = parsed::<f64>(text).filter(|double| double.is_finite()) else { return false };
        let is_same = |printed: String| {
            let again = Decimal::parse(printed.as_bytes());
            again.exponent == self.exponent && again.digits().eq(self.digits())
        };
        is_same(format!("{double:e}")) && (!is_integer || is_same(format!("{double:.0}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_is_ruled_out_only_if_it_would_change_the_number() {
        for (text, fits_int, fits_double, whole_digits, scale) in [
            ("-0.0e5", true, true, 0, 0),
            ("7.0", true, true, 1, 0),
            ("1.50E+3", true, true, 4, 0),
            ("0.10", false, true, 0, 1),
            ("0.30000000000000004", false, true, 0, 17),
            ("0.10000000000000001", false, false, 0, 17),
            ("9007199254740992", true, true, 16, 0),
            ("9007199254740993", true, false, 16, 0),
            ("1152921504606847000", true, false, 19, 0),
            ("-9223372036854775808", true, false, 19, 0),
            ("9223372036854775809", false, false, 19, 0),
            ("1e300", false, true, 301, 0),
            ("1e400", false, false, 401, 0),
            ("1e-400", false, false, 0, 400),
        ] {
            let range = NumberRange::of(text.as_bytes());
            assert_eq!(
                (!range.exceeds_int, !range.exceeds_double, range.whole_digits, range.scale),
                (fits_int, fits_double, whole_digits, scale),
                "{text}"
            );
        }
        assert_eq!(Decimal::parse(b"-120.0340").scaled(4), Some(-1_200_340));
    }
}
