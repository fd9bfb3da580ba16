//! Numbers. JSON has one kind, so a number's value decides how it computes, and not how it was spelt.

use std::cmp::Ordering;
use std::fmt;

use Number::{Double, Int, Uint};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Int(i64),
    Uint(u64),
    Double(f64),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// Division whose result is about to be made whole. Of whole numbers, it is rounded that way, exactly.
    Quotient(Rounding),
    Remainder,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Rounding {
    TowardZero,
    Down,
    Up,
}

pub const OVERFLOW: &str = "a whole number must fit in 64 bits (`double(...)` computes approximately)";
const BY_ZERO: &str = "a divisor must not be zero";

/// From here on, not every whole number is a double.
const EXACT_DOUBLES: f64 = (1_u64 << 53) as f64;

impl Number {
    /// Reads a JSON number. `None` if it is spelt as a whole number, and is beyond 64 bits.
    #[inline(always)]
    pub fn parse(text: &[u8]) -> Option<Self> {
        Self::parse_short(text).map(Int).or_else(|| Self::parse_any(text))
    }

    /// Reads a JSON value if it is a number of at most 18 digits, with no point or exponent.
    #[inline(always)]
    pub fn parse_short(text: &[u8]) -> Option<i64> {
        let digits = Some(text.strip_prefix(b"-").unwrap_or(text)).filter(|digits| digits.len() <= 18)?;
        let add = |sum: i64, digit: &u8| digit.is_ascii_digit().then(|| sum * 10 + i64::from(digit - b'0'));
        digits.iter().try_fold(0, add).map(|size| if digits.len() < text.len() { -size } else { size })
    }

    #[inline(never)]
    fn parse_any(text: &[u8]) -> Option<Self> {
        let text = str::from_utf8(text).ok()?;
        let double: f64 = text.parse().ok()?;
        let whole = (double.trunc() == double).then(|| exactly_whole(text)).flatten().and_then(Self::from_whole);
        whole.or_else(|| text.contains(['.', 'e', 'E']).then_some(Double(double)))
    }

    pub fn from_whole(whole: i128) -> Option<Self> {
        i64::try_from(whole).map(Int).or_else(|_| u64::try_from(whole).map(Uint)).ok()
    }

    /// Its value, if that is whole and within 64 bits.
    #[inline]
    pub fn whole(self) -> Option<i128> {
        match self {
            Int(whole) => Some(whole.into()),
            Uint(whole) => Some(whole.into()),
            Double(double) => (double.trunc() == double && double >= i64::MIN as f64 && double < u64::MAX as f64)
                .then_some(double as i128),
        }
    }

    #[inline]
    pub fn to_f64(self) -> f64 {
        match self {
            Int(whole) => whole as f64,
            Uint(whole) => whole as f64,
            Double(double) => double,
        }
    }

    /// `None` for NaN.
    #[inline(always)]
    pub fn compare(self, other: Self) -> Option<Ordering> {
        match (self, other) {
            (Int(left), Int(right)) => Some(left.cmp(&right)),
            _ => match self.to_f64().partial_cmp(&other.to_f64())? {
                // CEL takes a double from 2^63 up to equal the whole numbers that round to it.
                Ordering::Equal if self.to_f64() >= i64::MAX as f64 && (self.is_double() || other.is_double()) => {
                    Some(Ordering::Equal)
                }
                Ordering::Equal => Some(self.whole().cmp(&other.whole())),
                unequal => Some(unequal),
            },
        }
    }

    fn is_double(self) -> bool {
        matches!(self, Double(_))
    }

    /// An error says what was expected.
    pub fn negated(self) -> Result<Self, &'static str> {
        match self {
            Double(double) => Ok(Double(-double)),
            Uint(..0x8000_0000_0000_0000) => Err("an unsigned number cannot be negated"),
            _ => self.whole().and_then(|whole| i64::try_from(-whole).ok()).map(Int).ok_or(OVERFLOW),
        }
    }

    /// An error says what was expected.
    #[inline(always)]
    pub fn apply(self, operator: Arithmetic, other: Self) -> Result<Self, &'static str> {
        match (self, operator, other) {
            (Int(left), Arithmetic::Add, Int(right)) => left.checked_add(right).map(Int).ok_or(OVERFLOW),
            (Int(left), Arithmetic::Subtract, Int(right)) => left.checked_sub(right).map(Int).ok_or(OVERFLOW),
            (Int(left), Arithmetic::Multiply, Int(right)) => left.checked_mul(right).map(Int).ok_or(OVERFLOW),
            _ => self.apply_any(operator, other),
        }
    }

    #[inline(never)]
    fn apply_any(self, operator: Arithmetic, other: Self) -> Result<Self, &'static str> {
        let (left, right, has_double) = (self.to_f64(), other.to_f64(), self.is_double() || other.is_double());
        let approximate = match operator {
            Arithmetic::Add => left + right,
            Arithmetic::Subtract => left - right,
            Arithmetic::Multiply => left * right,
            Arithmetic::Remainder => {
                let (left, right) = self.whole().zip(other.whole()).ok_or("`%` takes two whole numbers")?;
                return self.like(other, left.checked_rem(right).ok_or(BY_ZERO)?);
            }
            // Only a double, such as the literal `0.0`, divides to infinity.
            _ if right == 0.0 && other.is_double() => return Ok(Double(left / right)),
            _ if right == 0.0 => return Err(BY_ZERO),
            Arithmetic::Divide | Arithmetic::Quotient(_) => left / right,
        };
        let is_small = [left, right, approximate].iter().all(|double| double.abs() < EXACT_DOUBLES);
        let wholes = self.whole().zip(other.whole()).filter(|_| !(has_double && is_small));
        let Some((left, right)) = wholes else { return Ok(Double(approximate)) };
        let exact = match operator {
            Arithmetic::Add => left + right,
            Arithmetic::Subtract => left - right,
            Arithmetic::Multiply => left.saturating_mul(right),
            Arithmetic::Quotient(rounding) => rounded_quotient(left, right, rounding),
            _ if left % right == 0 => left / right,
            _ if is_small => return Ok(Double(approximate)),
            _ => return Ok(Double((left / right) as f64 + (left % right) as f64 / right as f64)),
        };
        self.like(other, exact).or_else(|overflow| if has_double { Ok(Double(approximate)) } else { Err(overflow) })
    }

    /// The result of two whole numbers: signed if both are, unsigned if both were declared so, and else whichever fits.
    fn like(self, other: Self, result: i128) -> Result<Self, &'static str> {
        let fitting = match (self, other) {
            (Int(_), Int(_)) => i64::try_from(result).ok().map(Int),
            (Uint(left), Uint(right)) if result >= 0 || i64::try_from(left.max(right)).is_ok() => {
                u64::try_from(result).ok().map(Uint)
            }
            _ => Self::from_whole(result),
        };
        fitting.ok_or(OVERFLOW)
    }
}

fn rounded_quotient(left: i128, right: i128, rounding: Rounding) -> i128 {
    let sign_of_rest = (left % right).signum() * right.signum();
    left / right
        + match rounding {
            Rounding::TowardZero => 0,
            Rounding::Down => sign_of_rest.min(0),
            Rounding::Up => sign_of_rest.max(0),
        }
}

/// The value of a JSON number, if it is whole in every digit and not vast.
fn exactly_whole(text: &str) -> Option<i128> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (units, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [units, fraction].concat();
    let significant = digits.trim_end_matches('0');
    if matches!(significant, "" | "-") {
        return Some(0);
    }
    let scale = exponent.parse::<i64>().ok()?.checked_add(significant.len().abs_diff(digits.len()) as i64)?;
    let power = 10_i128.checked_pow(u32::try_from(scale.checked_sub(fraction.len() as i64)?).ok()?)?;
    significant.parse::<i128>().ok()?.checked_mul(power)
}

/// As `string` writes it: with no exponent, and no point if it is whole.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Int(whole) => whole.fmt(f),
            Uint(whole) => whole.fmt(f),
            Double(double) => double.fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_read_by_its_value() {
        for (text, number) in [
            ("7.0", Some(Int(7))),
            ("-70e-1", Some(Int(-7))),
            ("-0.0", Some(Int(0))),
            ("0e99999999999999999999", Some(Int(0))),
            ("9007199254740993.000", Some(Int(9_007_199_254_740_993))),
            ("1.8446744073709551615e19", Some(Uint(u64::MAX))),
            ("1.00000000000000000001", Some(Double(1.0))),
            ("1e30", Some(Double(1e30))),
            ("18446744073709551616", None),
        ] {
            assert_eq!(Number::parse(text.as_bytes()), number, "{text}");
        }
    }
}
