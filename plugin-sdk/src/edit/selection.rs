use super::matcher::{Matcher, Rule, START, State, initials};
use crate::view::{has_repeats, hash};
use crate::{Buffer, Json, KeyIndex, Kind, Member, Path, Pattern, Result, Slot, Value, json};

/// Which parts of a record to copy. What is kept stays in its order; absent paths are ignored.
#[derive(Default)]
pub struct Selection {
    matcher: Matcher,
    /// The states of each value on the way down to the one at hand, which come last.
    states: Vec<State>,
    /// The same for the hashes of the keys that have matched.
    matched_keys: Vec<u64>,
    /// The address of the value to leave open. Others at its path are duplicates that do not count.
    open_value: Option<usize>,
    /// Where the last copy left it out.
    opening: Option<usize>,
}

impl Selection {
    /// The whole record.
    pub fn all() -> Self {
        Self::only(&[Path::root()])
    }

    /// These paths and nothing else. If a record has none of them, `{}` is left.
    pub fn only(paths: &[Path]) -> Self {
        paths.iter().fold(Self::default(), |selection, path| selection.with_rule(&path.clone().into(), Rule::Keep))
    }

    /// The same for every match of these patterns. An item in which nothing matches is left out.
    pub fn only_matches<'a>(patterns: impl IntoIterator<Item = &'a Pattern>) -> Self {
        patterns.into_iter().fold(Self::default(), |selection, pattern| selection.with_rule(pattern, Rule::Keep))
    }

    /// The same without `path`. Every duplicate of its key goes too, or an earlier one would count.
    pub fn without(self, path: &Path) -> Self {
        self.without_matches(&path.clone().into())
    }

    /// The same without any match of `pattern`.
    pub fn without_matches(self, pattern: &Pattern) -> Self {
        self.with_rule(pattern, Rule::Remove)
    }

    pub(crate) fn opening(self, path: &Path) -> Self {
        self.with_rule(&path.clone().into(), Rule::Open)
    }

    fn with_rule(mut self, pattern: &Pattern, rule: Rule) -> Self {
        self.matcher.add(pattern, rule);
        self
    }

    /// The selected parts of `record`.
    pub fn of(&mut self, record: Value) -> impl Json {
        json::from_fn(move |out| {
            self.opening = None;
            self.states.clear();
            self.states.push(START);
            if !self.copy(record, 0, false, out) {
                out.write(Value::empty_object());
            }
        })
    }

    /// Copies the selected parts to `buffer`, and opens `path` in them. `found` is the value at the open path.
    #[inline(never)]
    pub(crate) fn slot<'a>(
        &mut self,
        record: Value,
        found: Option<Value>,
        path: &'a Path,
        buffer: &'a mut Buffer,
    ) -> Result<Slot<'a>> {
        self.open_value = found.map(address);
        let selected = buffer.load(self.of(record));
        self.opening.map_or_else(|| selected.slot(path), |at| Ok(Slot::over(selected, at..at)))
    }

    /// Writes what is selected of `value`, whose states start at `first`, and says whether there was anything.
    #[inline(always)]
    fn copy(&mut self, value: Value, first: usize, is_in_kept: bool, out: &mut Buffer) -> bool {
        let is_kept = match self.matcher.rule(&self.states[first..]) {
            Some(Rule::Open) if self.open_value == Some(address(value)) => {
                self.opening = Some(out.len());
                return true;
            }
            Some(Rule::Open | Rule::Remove) => return false,
            Some(Rule::Keep) => true,
            None => is_in_kept,
        };
        if self.matcher.looks_inside(&self.states[first..], value.kind()) {
            return self.copy_container(value, first, is_kept, out);
        }
        if is_kept {
            out.write(value);
        }
        is_kept
    }

    #[inline(never)]
    fn copy_container(&mut self, value: Value, first: usize, is_kept: bool, out: &mut Buffer) -> bool {
        let (start, first_key) = (out.len(), self.matched_keys.len());
        self.copy_parts(value, first, is_kept, None, out);
        // Where the rest is dropped, a duplicate that does not count could otherwise be the only one left.
        if has_repeats(&mut self.matched_keys[first_key..]) {
            let mut keys = KeyIndex::default();
            keys.build(value);
            out.truncate(start);
            self.copy_parts(value, first, is_kept, Some(&keys), out);
        }
        self.matched_keys.truncate(first_key);
        if !is_kept && out.len() == start + 1 {
            out.truncate(start);
            return false;
        }
        out.close(value.bytes()[value.bytes().len() - 1]);
        true
    }

    /// Writes the opening bracket and the selected parts. With `keys`, only the last of duplicates is looked at.
    fn copy_parts(&mut self, value: Value, first: usize, is_kept: bool, keys: Option<&KeyIndex>, out: &mut Buffer) {
        let (kind, own, mut passed) = (value.kind(), first..self.states.len(), 1);
        let sieve = self.matcher.sieve(&self.states[first..]);
        out.push(value.bytes()[0]);
        for (index, part) in value.parts(kind).enumerate() {
            let inner = if kind == Kind::Object {
                if sieve & initials(part.onward()) == 0 {
                    continue;
                }
                let name = Member(part).name_bytes();
                let hashed = hash(&name);
                own.clone().for_each(|at| self.matcher.enter_member(self.states[at], &name, hashed, &mut self.states));
                if self.states.len() == own.end || keys.is_some_and(|keys| keys.is_shadowed(value, Member(part))) {
                    self.states.truncate(own.end);
                    continue;
                }
                self.matched_keys.extend((!is_kept).then_some(hashed));
                Member(part).value()
            } else {
                own.clone().for_each(|at| self.matcher.enter_item(self.states[at], index, &mut self.states));
                if self.states.len() == own.end {
                    continue;
                }
                Value(part)
            };
            let place = value.0.range_of(part);
            if is_kept {
                out.copy(value.0.slice(passed..place.start));
            }
            passed = place.end + 1;
            let before = out.len();
            out.copy(part.slice(0..part.len() - inner.0.len()));
            if self.copy(inner, own.end, is_kept, out) {
                out.push(b',');
            } else {
                out.truncate(before);
            }
            self.states.truncate(own.end);
        }
        if is_kept && passed < value.0.len() {
            out.copy(value.0.slice(passed..value.0.len() - 1));
        }
    }
}

fn address(value: Value) -> usize {
    value.bytes().as_ptr().addr()
}
