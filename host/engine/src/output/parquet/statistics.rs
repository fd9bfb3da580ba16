//! The least and the greatest value of a column chunk, by which readers skip it.

use parquet::data_type::{ByteArray, FixedLenByteArray};
use parquet::file::statistics::{Statistics, ValueStatistics};

/// A longer text is cut, since the footer has two for every chunk.
const TEXT_BYTES: usize = 64;

pub fn of_truths(truths: &[bool], nulls: u64) -> Statistics {
    between(bounds(truths.iter().copied()), nulls).into()
}

pub fn of_integers(numbers: &[i64], nulls: u64) -> ValueStatistics<i64> {
    between(bounds(numbers.iter().copied()), nulls)
}

pub fn of_doubles(numbers: &[f64], nulls: u64) -> Statistics {
    let all = || numbers.iter().copied();
    let bounds = all().min_by(f64::total_cmp).zip(all().max_by(f64::total_cmp));
    between(bounds.map(<[_; 2]>::from), nulls).with_nan_count(Some(0)).into()
}

pub fn of_decimals(numbers: &[i128], nulls: u64) -> Statistics {
    let bytes = |number: i128| FixedLenByteArray::from(number.to_be_bytes().to_vec());
    between(bounds(numbers.iter().copied()).map(|bounds| bounds.map(bytes)), nulls).into()
}

/// The least and the greatest text so far, each behind its [`head`].
#[derive(Default)]
pub struct TextBounds<'a>(Option<[(u128, &'a [u8]); 2]>);

impl<'a> TextBounds<'a> {
    #[inline(always)]
    pub fn see(&mut self, text: &'a [u8]) {
        let text = (head(text), text);
        let [least, greatest] = self.0.get_or_insert([text; 2]);
        if text.0 <= least.0 || text.0 >= greatest.0 {
            (*least, *greatest) = (text.min(*least), text.max(*greatest));
        }
    }

    pub fn statistics(self, nulls: u64) -> Statistics {
        let Some(bounds) = self.0 else { return between::<ByteArray>(None, nulls).into() };
        let [least, greatest] = bounds.map(|(_, text)| str::from_utf8(text).expect("records are UTF-8"));
        let (below, above) = (cut(least), short_above(greatest));
        between(Some([below, above.as_deref().unwrap_or(greatest)].map(ByteArray::from)), nulls)
            .with_min_is_exact(below == least)
            .with_max_is_exact(above.is_none())
            .into()
    }
}

/// Its first bytes, as a number that sorts as they do. That settles most comparisons without a call.
#[inline(always)]
fn head(text: &[u8]) -> u128 {
    let padded = || std::array::from_fn(|at| text.get(at).copied().unwrap_or(0));
    u128::from_be_bytes(text.first_chunk().copied().unwrap_or_else(padded))
}

fn between<T>(bounds: Option<[T; 2]>, nulls: u64) -> ValueStatistics<T> {
    let (least, greatest) = bounds.map(<(T, T)>::from).unzip();
    ValueStatistics::new(least, greatest, None, Some(nulls), false)
}

fn bounds<T: Copy + Ord>(mut values: impl Iterator<Item = T>) -> Option<[T; 2]> {
    let first = values.next()?;
    Some(values.fold([first; 2], |[least, greatest], value| [least.min(value), greatest.max(value)]))
}

fn cut(text: &str) -> &str {
    &text[..text.floor_char_boundary(TEXT_BYTES)]
}

/// For a text that is too long, a short one that sorts after it.
fn short_above(text: &str) -> Option<String> {
    let start = Some(cut(text)).filter(|start| start.len() < text.len())?;
    let raised = |(at, last)| Some(format!("{}{}", &start[..at], (last..=char::MAX).nth(1)?));
    start.char_indices().rev().find_map(raised)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_texts_get_short_bounds_that_enclose_them() {
        let (low, high) = (format!("a{}", "é".repeat(40)), format!("b{}", char::MAX.to_string().repeat(20)));
        let mut bounds = TextBounds::default();
        [&high, "b", &low].into_iter().for_each(|text| bounds.see(text.as_bytes()));
        let found = bounds.statistics(0);
        assert_eq!((found.min_bytes_opt(), found.max_bytes_opt()), (Some(&low.as_bytes()[..63]), Some(&b"c"[..])));
        assert!(!found.min_is_exact() && !found.max_is_exact());
    }
}
