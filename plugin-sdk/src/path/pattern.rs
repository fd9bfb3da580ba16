use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use super::{Path, Selector, syntax};
use crate::{KeyIndex, Result, Value};

/// A [`Path`] that may have wildcards: `[*]` for every item of an array, and `*` for every member of an object.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern {
    written: String,
    selectors: Vec<Selector>,
    is_generous: bool,
}

impl Pattern {
    /// Its steps, outermost first.
    pub fn selectors(&self) -> &[Selector] {
        &self.selectors
    }

    /// Whether it is the record itself.
    pub fn is_root(&self) -> bool {
        self.selectors.is_empty()
    }

    /// Makes it match more in a [`Selection`](crate::Selection): a key applied to an array applies to each
    /// item, and `a.b` also matches a key that is spelt `a.b`.
    #[must_use]
    pub fn generous(self) -> Self {
        Self { is_generous: true, ..self }
    }

    pub(crate) fn is_generous(&self) -> bool {
        self.is_generous
    }

    /// The one place that it names, if it has no wildcard.
    pub fn to_path(&self) -> Option<Path> {
        let segments = self.selectors.iter().map(|selector| selector.segment().cloned()).collect::<Option<_>>()?;
        Some(Path { written: self.written.clone(), segments })
    }

    /// The path up to its first wildcard, and the part that starts with it, or `.` if it has none.
    pub fn split_at_first_wildcard(&self) -> (Path, Self) {
        let outer: Path = self.selectors.iter().map_while(Selector::segment).cloned().collect();
        let inner = self.selectors[outer.segments().len()..].iter().cloned().collect();
        (outer, inner)
    }

    /// The part that ends with its last wildcard, or `.` if it has none, and the path from there on.
    pub fn split_at_last_wildcard(&self) -> (Self, Path) {
        let at = self.selectors.iter().rposition(|selector| selector.segment().is_none()).map_or(0, |last| last + 1);
        let (outer, inner) = self.selectors.split_at(at);
        (outer.iter().cloned().collect(), inner.iter().filter_map(Selector::segment).cloned().collect())
    }

    /// Calls `visit` with each value of `record` that it matches, in order, up to the first error.
    pub fn for_each_match<'a>(&self, record: Value<'a>, mut visit: impl FnMut(Value<'a>) -> Result<()>) -> Result<()> {
        visit_matches(record, &self.selectors, &mut visit)
    }

    /// The first value of `record` that it matches.
    #[inline]
    pub fn first_match<'a>(&self, record: Value<'a>) -> Option<Value<'a>> {
        visit_matches(record, &self.selectors, &mut Err).err()
    }
}

fn visit_matches<'a, E>(
    value: Value<'a>,
    selectors: &[Selector],
    visit: &mut impl FnMut(Value<'a>) -> Result<(), E>,
) -> Result<(), E> {
    let Some((first, rest)) = selectors.split_first() else { return visit(value) };
    let mut go_on = |child| if rest.is_empty() { visit(child) } else { visit_matches(child, rest, visit) };
    match first {
        Selector::One(segment) => value.child(segment).map_or(Ok(()), go_on),
        Selector::EveryItem => value.items().try_for_each(go_on),
        Selector::EveryMember => match value.members().next() {
            None => Ok(()),
            // A lone member, as in a tagged value, has no duplicate to look for.
            Some(only) if only.0.len() + "{}".len() == value.0.len() => go_on(only.value()),
            Some(_) => KeyIndex::default().elements(value).try_for_each(|(_, child)| go_on(child)),
        },
    }
}

impl From<Path> for Pattern {
    fn from(Path { written, segments }: Path) -> Self {
        Self { written, selectors: segments.into_iter().map(Selector::One).collect(), is_generous: false }
    }
}

impl FromIterator<Selector> for Pattern {
    fn from_iter<I: IntoIterator<Item = Selector>>(selectors: I) -> Self {
        let selectors: Vec<_> = selectors.into_iter().collect();
        Self { written: syntax::spell(&selectors), selectors, is_generous: false }
    }
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        Ok(Self { written: written.to_owned(), selectors: syntax::parse(written)?, is_generous: false })
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        written.parse()
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.selectors == other.selectors
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.written)
    }
}

impl fmt::Debug for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.written.fmt(f)
    }
}

impl JsonSchema for Pattern {
    fn schema_name() -> Cow<'static, str> {
        "Pattern".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "format": "path", "x-wildcards": true })
    }
}
