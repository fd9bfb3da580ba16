//! Walking down a value. Each step into a [`Value`] scans what lies below it again, which for a walk of all of
//! a deep one is quadratic.

use std::collections::BTreeSet;

use super::{Key, Kind, Member, Value};
use crate::scan::{Mark, find_marks};
use crate::span::Span;
use crate::{Buffer, Json, Path, Segment, json};

/// Where every part of a value lies, at every depth, from one scan. Keep one and reuse it.
#[derive(Default)]
pub struct Outline {
    marks: Vec<Mark>,
}

impl Outline {
    /// Scans `value`, forgetting the last one.
    #[inline]
    pub fn of<'a>(&'a mut self, value: Value<'a>) -> Node<'a> {
        find_marks(value.0, &mut self.marks);
        Node { value, marks: &self.marks }
    }
}

/// A value in an [`Outline`]. Its parts are found without a scan.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    value: Value<'a>,
    /// From its opening bracket on, if it has one.
    marks: &'a [Mark],
}

impl<'a> Node<'a> {
    /// The value itself.
    #[inline(always)]
    pub fn value(self) -> Value<'a> {
        self.value
    }

    /// The items of an array, or the members of an object with their keys, duplicates included.
    #[inline(always)]
    pub fn children(self) -> impl Iterator<Item = (Option<Key<'a>>, Self)> {
        let is_object = self.value.kind() == Kind::Object;
        self.parts().map(
            #[inline(always)]
            move |part| part.split(is_object),
        )
    }

    /// The same for an object alone, and quicker. Any other value has none.
    #[inline(always)]
    pub fn members(self) -> impl Iterator<Item = (Key<'a>, Self)> {
        let object = if self.value.kind() == Kind::Object { self } else { Self { value: Value::null(), ..self } };
        object.parts().map(Part::into_member)
    }

    /// The [`children`](Self::children), but of duplicates only the last.
    pub fn distinct_children(self) -> Vec<(Option<Key<'a>>, Self)> {
        let (mut children, mut seen) = (Vec::from_iter(self.children()), BTreeSet::new());
        children.reverse();
        children.retain(|(key, _)| key.is_none_or(|key| seen.insert(key.bytes())));
        children.reverse();
        children
    }

    /// The node at `path`, by the rules of [`Value::get`].
    #[inline(always)]
    pub fn get(self, path: &Path) -> Option<Self> {
        let mut node = self;
        for segment in path.segments() {
            node = node.child(segment)?;
        }
        Some(node)
    }

    #[inline(always)]
    fn child(self, segment: &Segment) -> Option<Self> {
        let (is_object, mut found) = (self.value.kind() == Kind::Object, None);
        for (index, part) in self.parts().enumerate() {
            if part.is_at(segment, index, is_object) {
                found = Some(part);
            }
        }
        Some(found?.split(is_object).1)
    }

    /// The value without `path`, which is not `.`. Every duplicate of its key goes too.
    #[inline]
    pub fn without(self, path: &Path) -> impl Json {
        json::from_fn(move |out| self.write_without(path.segments(), out))
    }

    fn write_without(self, segments: &[Segment], out: &mut Buffer) {
        let (whole, kind) = (self.value.0, self.value.kind());
        let Some((first, rest)) = segments.split_first().filter(|_| matches!(kind, Kind::Object | Kind::Array)) else {
            return out.copy(whole);
        };
        let mut copied = 0;
        for (index, part) in self.parts().enumerate() {
            if !part.is_at(first, index, kind == Kind::Object) {
                continue;
            }
            let place = whole.range_of(part.text);
            if rest.is_empty() {
                out.copy(whole.slice(copied..place.start));
                copied = (place.end + 1).min(whole.len() - 1);
            } else {
                let (_, inner) = part.split(kind == Kind::Object);
                out.copy(whole.slice(copied..place.end - inner.value.0.len()));
                inner.write_without(rest, out);
                copied = place.end;
            }
        }
        out.copy(whole.slice(copied..whole.len() - 1));
        out.close(whole.bytes()[whole.len() - 1]);
    }

    #[inline(always)]
    fn parts(self) -> impl Iterator<Item = Part<'a>> {
        let has_parts = matches!(self.value.kind(), Kind::Object | Kind::Array) && !self.value.is_empty();
        let (mut marks, mut start) = (if has_parts { self.marks } else { &[] }, 1);
        std::iter::from_fn(
            #[inline(always)]
            move || {
                let (mark, inner) = marks.split_first().filter(|(mark, _)| mark.next != 0)?;
                marks = &marks[mark.next as usize..];
                let end = start + (marks[0].offset - mark.offset) as usize - 1;
                Some(Part { text: self.value.0.slice(std::mem::replace(&mut start, end + 1)..end), marks: inner })
            },
        )
    }
}

/// An item, or a member with its key.
#[derive(Clone, Copy)]
struct Part<'a> {
    text: Span<'a>,
    marks: &'a [Mark],
}

impl<'a> Part<'a> {
    #[inline(always)]
    fn split(self, is_member: bool) -> (Option<Key<'a>>, Node<'a>) {
        if !is_member {
            return (None, Node { value: Value(self.text), marks: self.marks });
        }
        let (key, node) = self.into_member();
        (Some(key), node)
    }

    #[inline(always)]
    fn into_member(self) -> (Key<'a>, Node<'a>) {
        let key = Key::starting(self.text);
        (key, Node { value: Value(self.text.slice(key.label_len()..self.text.len())), marks: self.marks })
    }

    #[inline(always)]
    fn is_at(self, segment: &Segment, index: usize, is_member: bool) -> bool {
        if is_member { Member(self.text).is_named(segment) } else { segment.index() == Some(index) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_same_parts(node: Node) {
        let expected = node.value.items().chain(node.value.members().map(Member::value)).map(Value::json);
        assert_eq!(Vec::from_iter(node.children().map(|(_, child)| child.value.json())), Vec::from_iter(expected));
        node.children().for_each(|(_, child)| assert_same_parts(child));
    }

    #[test]
    fn nodes_have_the_parts_that_values_do_wherever_the_blocks_fall() {
        let (mut buffer, mut outline) = (Buffer::default(), Outline::default());
        for padding in 0..130 {
            let text =
                format!(r#"[["{}",{{"a,\"]":[[],{{}},[1,[2]]],"y_":{{"c":"}}\\"}}}},0],[9]]"#, "x".repeat(padding));
            assert_same_parts(outline.of(Value::from_text(&text, &mut buffer).unwrap().items().next().unwrap()));
        }
    }
}
