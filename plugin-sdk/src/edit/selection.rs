use std::ops::Range;

use crate::{Buffer, Json, Kind, Member, Path, Result, Segment, Slot, Value, json};

/// Which parts of a record to copy. What is kept stays in its order; absent paths are ignored.
#[derive(Default)]
pub struct Selection {
    root: Node,
    /// Where the last copy left out the value at the open path.
    opening: Option<usize>,
}

#[derive(Default)]
struct Node {
    rule: Option<Rule>,
    children: Vec<(Segment, Node)>,
    /// Scratch: which child each wanted part of the current value matched, and where the part lies.
    matches: Vec<(usize, Range<usize>)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Rule {
    Keep,
    Remove,
    /// Keep the key, and leave the value's place open.
    Open,
}

impl Selection {
    /// The whole record.
    pub fn all() -> Self {
        Self::only(&[Path::root()])
    }

    /// These paths and nothing else. If a record has none of them, `{}` is left.
    pub fn only(paths: &[Path]) -> Self {
        paths.iter().fold(Self::default(), |selection, path| selection.with_rule(path, Rule::Keep))
    }

    /// The same without `path`. Every duplicate of its key goes too, or an earlier one would count.
    pub fn without(self, path: &Path) -> Self {
        self.with_rule(path, Rule::Remove)
    }

    pub(crate) fn opening(self, path: &Path) -> Self {
        self.with_rule(path, Rule::Open)
    }

    fn with_rule(mut self, path: &Path, rule: Rule) -> Self {
        let mut node = &mut self.root;
        for segment in path.segments() {
            let position = node.children.iter().position(|(known, _)| known == segment).unwrap_or_else(|| {
                node.children.push((segment.clone(), Node::default()));
                node.children.len() - 1
            });
            node = &mut node.children[position].1;
        }
        node.rule = Some(rule);
        self
    }

    /// The selected parts of `record`.
    pub fn of(&mut self, record: Value) -> impl Json {
        json::from_fn(move |out| {
            self.opening = None;
            if !self.root.copy(record, false, out, &mut self.opening) {
                out.write(Value::empty_object());
            }
        })
    }

    /// Copies the selected parts to `buffer`, and opens `path` in them.
    #[inline(never)]
    pub(crate) fn slot<'a>(&mut self, record: Value, path: &'a Path, buffer: &'a mut Buffer) -> Result<Slot<'a>> {
        let selected = buffer.load(self.of(record));
        self.opening.map_or_else(|| selected.slot(path), |at| Ok(Slot::over(selected, at..at)))
    }
}

impl Node {
    /// Writes what is selected of `value`, and says whether there was anything.
    fn copy(&mut self, value: Value, inherited: bool, out: &mut Buffer, opening: &mut Option<usize>) -> bool {
        let kept = match self.rule {
            Some(Rule::Remove) => return false,
            Some(Rule::Open) => {
                *opening = Some(out.len());
                return true;
            }
            Some(Rule::Keep) => true,
            None => inherited,
        };
        let kind = value.kind();
        if self.children.is_empty() || !matches!(kind, Kind::Array | Kind::Object) {
            if kept {
                out.write(value);
            }
            return kept;
        }

        self.find_matches(value, kept);
        let (start, bytes) = (out.len(), value.bytes());
        out.push(bytes[0]);
        let mut passed = 1;
        for (child, place) in &self.matches {
            if kept {
                out.copy(value.0.slice(passed..place.start));
            }
            passed = place.end + 1;
            let (before, part) = (out.len(), value.0.slice(place.clone()));
            let inner = if kind == Kind::Object { Member(part).value() } else { Value(part) };
            out.copy(part.slice(0..part.len() - inner.0.len()));
            if self.children[*child].1.copy(inner, kept, out, opening) {
                out.push(b',');
            } else {
                out.truncate(before);
            }
        }
        if kept && passed < bytes.len() {
            out.copy(value.0.slice(passed..bytes.len() - 1));
        }
        if !kept && out.len() == start + 1 {
            out.truncate(start);
            return false;
        }
        out.close(bytes[bytes.len() - 1]);
        true
    }

    /// Where the rest is dropped, only the last of duplicate keys is wanted.
    fn find_matches(&mut self, value: Value, with_duplicates: bool) {
        self.matches.clear();
        let kind = value.kind();
        for (index, part) in value.parts(kind).enumerate() {
            let matched = self.children.iter().position(|(segment, _)| match kind {
                Kind::Object => Member(part).is_named(segment),
                _ => segment.index() == Some(index),
            });
            if let Some(child) = matched {
                if !with_duplicates {
                    self.matches.retain(|(earlier, _)| *earlier != child);
                }
                self.matches.push((child, value.0.range_of(part)));
            }
        }
    }
}
