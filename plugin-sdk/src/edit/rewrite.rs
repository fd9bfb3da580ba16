use std::ops::Range;

use crate::scan::{starts_with, value_len};
use crate::{Buffer, Value};

/// How one value was rewritten, by copying some of its parts in order into new text. It does the same to any value
/// that differs only in those parts, as most records of a file do, at the cost of a comparison and a copy.
#[derive(Default)]
pub struct Rewrite {
    old: Buffer,
    new: Buffer,
    /// The text before each part, and then after the last: where it is in `old`, and in `new`.
    gaps: Vec<(Range<usize>, Range<usize>)>,
}

impl Rewrite {
    /// Forgets the last one. `parts` has where each part lies in `old` and where its copy does in `new`, in order.
    pub fn learn(&mut self, old: Value, new: Value, parts: impl Iterator<Item = (Range<usize>, Range<usize>)>) {
        self.old.load(old);
        self.new.load(new);
        self.gaps.clear();
        let (mut old_end, mut new_end) = (0, 0);
        for (part, copy) in parts {
            self.gaps.push((old_end..part.start, new_end..copy.start));
            (old_end, new_end) = (part.end, copy.end);
        }
        self.gaps.push((old_end..self.old.len(), new_end..self.new.len()));
    }

    /// Loads `out` with `value` rewritten. Gives up if it differs elsewhere, or if `may_copy` refuses one of its
    /// parts, which it gets with its number.
    #[inline(always)]
    pub fn apply(&self, value: Value, may_copy: impl Fn(usize, Value) -> bool, out: &mut Buffer) -> bool {
        let Some(((old_tail, new_tail), gaps)) = self.gaps.split_last() else { return false };
        let (old, new, mut rest) = (self.old.span(), self.new.span(), value.0);
        out.clear();
        for (number, (old_gap, new_gap)) in gaps.iter().enumerate() {
            // A gap that ends in `[` also starts an empty array, which has no part.
            if !starts_with(rest, old.slice(old_gap.clone())) || rest.onward()[old_gap.len()] == b']' {
                return false;
            }
            let part = Value(rest.slice(old_gap.len()..old_gap.len() + value_len(&rest.onward()[old_gap.len()..])));
            if !may_copy(number, part) {
                return false;
            }
            out.copy(new.slice(new_gap.clone()));
            out.write(part);
            rest = rest.slice(old_gap.len() + part.0.len()..rest.len());
        }
        out.copy(new.slice(new_tail.clone()));
        starts_with(rest, old.slice(old_tail.clone()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_applies_only_where_all_but_the_parts_is_the_same() {
        let (mut buffers, mut rewrite) = (<[Buffer; 2]>::default(), Rewrite::default());
        let [first, second] = &mut buffers;
        let old = Value::from_text(r#"{"a":[1,2]}"#, first).unwrap();
        let new = Value::from_text("[1,2]", second).unwrap();
        rewrite.learn(old, new, [(6..7, 1..2), (8..9, 3..4)].into_iter());
        let mut applied = |text| {
            let value = Value::from_text(text, first).unwrap();
            rewrite.apply(value, |_, part| !part.is_null(), second).then(|| second.value().json().to_owned())
        };
        assert_eq!(applied(r#"{"a":["\",",{"b":[]}]}"#).unwrap(), r#"["\",",{"b":[]}]"#);
        for other in
            [r#"{"a":[]}"#, r#"{"a":[1]}"#, r#"{"a":[1,2,3]}"#, r#"{"a":[1,2],"b":3}"#, r#"{"a":[1,null]}"#, "7"]
        {
            assert_eq!(applied(other), None, "{other}");
        }
    }
}
