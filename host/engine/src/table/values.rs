//! Shredded values as those of a column.

use std::borrow::Cow;

use super::json_text::json_texts;
use super::numbers::Decimal;
use super::shreds::{Form, Shreds};
use super::strings::Strings;
use super::types::LeafType;
use crate::shape::Field;
use crate::spelling::parsed;

/// Those that are not null.
pub enum Values<'a> {
    Bool(Vec<bool>),
    Int(Cow<'a, [i64]>),
    Double(Vec<f64>),
    /// Each times ten to the scale.
    Decimal(Vec<i128>),
    Text(Cow<'a, Strings>),
}

impl<'a> Values<'a> {
    /// `kind` must be from a schema that has seen the values of `field`.
    pub fn of(field: &'a Field<Shreds>, kind: LeafType) -> Self {
        let shreds = &field.detail;
        let scaled = |text: &[u8], scale: i8| Decimal::parse(text).scaled(scale.into());
        match kind {
            LeafType::Bool => Self::Bool(shreds.forms().map(|form| form == Form::True).collect()),
            LeafType::Int if shreds.spellings.memory().used == 0 => Self::Int(Cow::Borrowed(&shreds.integers)),
            LeafType::Int => Self::Int(numbers(shreds, Some, |text| scaled(text, 0)?.try_into().ok()).into()),
            LeafType::Double => Self::Double(numbers(shreds, |integer| Some(integer as f64), parsed)),
            LeafType::Decimal { scale } => {
                let of_integer = |integer| i128::from(integer).checked_mul(10_i128.pow(scale as u32));
                Self::Decimal(numbers(shreds, of_integer, |text| scaled(text, scale)))
            }
            LeafType::Text => Self::Text(Cow::Borrowed(&shreds.strings)),
            LeafType::Json => Self::Text(Cow::Owned(json_texts(field))),
        }
    }
}

fn numbers<T>(shreds: &Shreds, of_integer: impl Fn(i64) -> Option<T>, of_text: impl Fn(&[u8]) -> Option<T>) -> Vec<T> {
    let (mut integers, mut spellings) = (shreds.integers.iter(), shreds.spellings.iter());
    let number = |form| if form == Form::Integer { of_integer(*integers.next()?) } else { of_text(spellings.next()?) };
    shreds.forms().map(number).map(|number| number.expect("the type was chosen to hold it")).collect()
}
