use std::ops::Range;

use crate::scan::{starts_with, value_len};
use crate::{Buffer, Value};

/// Past either of these it starts again: values that differ so much are better walked.
const MAX_ALTERNATIVES: usize = 8;
const MAX_TEXT: usize = 64 << 10;

/// How some values were rewritten, by copying some of their parts in order into new text. It does the same to any value
/// that differs from one of them only in those parts, as most records of a file do, at the cost of a comparison and a copy.
#[derive(Default)]
pub struct Rewrite {
    text: Buffer,
    /// A tree, whose paths are the values that it has learnt. A gap's first child is the next in the list.
    gaps: Vec<Gap>,
}

/// The text before a part, or after the last.
struct Gap {
    /// Where it is in `text`, as it came and as it was rewritten.
    old: Range<usize>,
    new: Range<usize>,
    /// `None` after the last part.
    accepts: Option<Accepts>,
    /// The gap to try if this one does not fit.
    alternative: Option<usize>,
}

/// Which values may stand in the place of a part that a [`Rewrite`] copies.
#[derive(Clone, Copy, PartialEq)]
pub struct Accepts {
    /// Arrays that have items.
    pub arrays: bool,
    /// Objects that have members.
    pub objects: bool,
}

impl Rewrite {
    /// Adds one. `parts` has, in order, where each part lies in `old` and where its copy does in `new`.
    pub fn learn(
        &mut self,
        old: Value,
        new: Value,
        parts: impl Iterator<Item = (Range<usize>, Range<usize>, Accepts)>,
    ) {
        let (old, new, mut ends) = (old.bytes(), new.bytes(), (0, 0));
        let mut path = Vec::from_iter(parts.map(|(part, copy, accepts)| {
            let (old_end, new_end) = std::mem::replace(&mut ends, (part.end, copy.end));
            (&old[old_end..part.start], &new[new_end..copy.start], Some(accepts))
        }));
        path.push((&old[ends.0..], &new[ends.1..], None));

        let (mut known, mut at, mut alternatives) = (0, 0, 1);
        while let Some(gap) = self.gaps.get(at) {
            let text = self.text.bytes();
            if path[known] == (&text[gap.old.clone()], &text[gap.new.clone()], gap.accepts) {
                (known, at, alternatives) = (known + 1, at + 1, 1);
                if known == path.len() {
                    return;
                }
            } else if alternatives == MAX_ALTERNATIVES || text.len() > MAX_TEXT {
                (*self, known) = (Self::default(), 0);
            } else {
                let end = self.gaps.len();
                (at, alternatives) = (*self.gaps[at].alternative.get_or_insert(end), alternatives + 1);
            }
        }
        for &(old, new, accepts) in &path[known..] {
            let [old, new] = [old, new].map(|gap| {
                self.text.extend(gap);
                self.text.len() - gap.len()..self.text.len()
            });
            self.gaps.push(Gap { old, new, accepts, alternative: None });
        }
    }

    /// Loads `out` with `value` rewritten, unless it differs elsewhere from all that were learnt.
    #[inline(always)]
    pub fn apply(&self, value: Value, out: &mut Buffer) -> bool {
        let (text, mut rest, mut next) = (self.text.span(), value.0, Some(0));
        out.clear();
        while let Some((at, gap)) = next.and_then(|at| Some((at, self.gaps.get(at)?))) {
            let len = gap.old.len();
            let fits = starts_with(rest, text.slice(gap.old.clone()))
                && gap.accepts.is_none_or(|accepts| accepts.start_of(&rest.onward()[len..]));
            if !fits {
                next = gap.alternative;
                continue;
            }
            out.copy(text.slice(gap.new.clone()));
            if gap.accepts.is_none() {
                return true;
            }
            let end = len + value_len(&rest.onward()[len..]);
            out.copy(rest.slice(len..end));
            (rest, next) = (rest.slice(end..rest.len()), Some(at + 1));
        }
        false
    }
}

impl Accepts {
    #[inline(always)]
    fn start_of(self, text: &[u8]) -> bool {
        match text[0] {
            b'[' => self.arrays || text[1] == b']',
            b'{' => self.objects || text[1] == b'}',
            // A gap that ends in `[` also starts an empty array, which has no part.
            first => first != b']',
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_applies_only_where_all_but_the_parts_is_as_in_one_it_has_learnt() {
        let (mut buffers, mut rewrite) = (<[Buffer; 2]>::default(), Rewrite::default());
        let ([first, second], accepts) = (&mut buffers, Accepts { arrays: false, objects: true });
        for (old, new, parts) in [
            (r#"{"a":[1,2]}"#, "[1,2]", [(6..7, 1..2, accepts), (8..9, 3..4, accepts)]),
            (r#"{"a":[1],"b":2}"#, "[1,[2]]", [(6..7, 1..2, accepts), (13..14, 4..5, accepts)]),
        ] {
            rewrite.learn(
                Value::from_text(old, first).unwrap(),
                Value::from_text(new, second).unwrap(),
                parts.into_iter(),
            );
        }
        let mut applied = |text| {
            rewrite.apply(Value::from_text(text, first).unwrap(), second).then(|| second.value().json().to_owned())
        };
        assert_eq!(applied(r#"{"a":["\",",{"b":[]}]}"#).unwrap(), r#"["\",",{"b":[]}]"#);
        assert_eq!(applied(r#"{"a":[7],"b":[]}"#).unwrap(), "[7,[[]]]");
        for other in
            [r#"{"a":[]}"#, r#"{"a":[1]}"#, r#"{"a":[1,2,3]}"#, r#"{"a":[1,2],"b":3}"#, r#"{"a":[1,[2]]}"#, "7"]
        {
            assert_eq!(applied(other), None, "{other}");
        }
    }
}
