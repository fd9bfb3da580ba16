//! Finds a record's lists, and their items.

use std::ops::Range;

use unspool_sdk::{Error, ItemIndex, Json, Kind, Path, Pattern, Result, Text, Value, bail, json};

pub struct Fields {
    named: Vec<Path>,
    wildcards: Vec<Pattern>,
    separator: Option<String>,
}

/// An array, a string to split, or null.
pub struct List<'a> {
    pub value: Value<'a>,
    pub len: usize,
    text: Option<Text<'a>>,
}

/// Where the items of one list lie. It borrows nothing, so its memory serves every record.
#[derive(Default)]
pub struct Positions {
    items: ItemIndex,
    pieces: Vec<Range<usize>>,
}

impl Fields {
    pub fn new(fields: Vec<Pattern>, separator: Option<String>) -> Result<Self> {
        if fields.is_empty() {
            return Err(Error::option("fields", "name at least one list"));
        }
        if separator.as_deref() == Some("") {
            return Err(Error::option("separator", "the separator is empty"));
        }
        let named: Vec<_> = fields.iter().filter_map(Pattern::to_path).collect();
        for outer in &named {
            if let Some(inner) = named.iter().find(|&inner| inner != outer && outer.contains(inner)) {
                return Err(Error::option("fields", format!("`{inner}` lies inside `{outer}`; use a step for each")));
            }
        }
        Ok(Self { named, wildcards: fields.into_iter().filter(|field| field.to_path().is_none()).collect(), separator })
    }

    /// The fields that have no wildcard.
    pub fn named(&self) -> &[Path] {
        &self.named
    }

    /// The lists in the record's order, and whether a named one is absent. Fills `positions` in the same order.
    pub fn find<'a>(&self, record: Value<'a>, positions: &mut Vec<Positions>) -> Result<(Vec<List<'a>>, bool)> {
        let mut lists = Vec::with_capacity(positions.len());
        // A scan for two fields costs little more than a scan for one.
        for pair in self.named.chunks(2) {
            for (field, place) in pair.iter().zip(record.locate([&pair[0], &pair[pair.len() - 1]])) {
                let Some(value) = place.value() else { continue };
                match (value.kind(), &self.separator) {
                    (Kind::Array | Kind::Null, _) | (Kind::String, Some(_)) => lists.push(List::new(value)),
                    (Kind::String, None) => bail!("`{field}` is a string, not an array; `separator` splits strings"),
                    (other, _) => bail!("`{field}` is {other}, not an array"),
                }
            }
        }
        let has_absent = lists.len() < self.named.len();
        for pattern in &self.wildcards {
            pattern.for_each_match(record, |value| {
                lists.extend((value.kind() == Kind::Array).then(|| List::new(value)));
                Ok(())
            })?;
        }
        put_in_order(&mut lists, record)?;
        if positions.len() < lists.len() {
            positions.resize_with(lists.len(), Positions::default);
        }
        for (list, Positions { items, pieces }) in lists.iter_mut().zip(positions) {
            list.len = if let Some((text, separator)) = list.text.as_ref().zip(self.separator.as_ref()) {
                text.split_into(separator, pieces);
                pieces.len()
            } else {
                items.build(list.value);
                items.count()
            };
        }
        Ok((lists, has_absent))
    }

    /// For a message: "`a` has 2, `b.*` has 2 to 3".
    pub fn describe_lengths(&self, record: Value, lists: &[List]) -> String {
        let describe = |pattern: &Pattern| {
            let mut lengths = Vec::new();
            let found = pattern.for_each_match(record, |value| {
                let at = lists.binary_search_by_key(&record.range_of(value).start, |list| list.start(record));
                lengths.extend(at.map(|at| lists[at].len));
                Ok(())
            });
            match found.ok().and(lengths.iter().min().zip(lengths.iter().max())) {
                None => format!("`{pattern}` is missing"),
                Some((least, most)) if least == most => format!("`{pattern}` has {most}"),
                Some((least, most)) => format!("`{pattern}` has {least} to {most}"),
            }
        };
        let patterns = self.named.iter().cloned().map(Pattern::from).chain(self.wildcards.iter().cloned());
        Vec::from_iter(patterns.map(|pattern| describe(&pattern))).join(", ")
    }
}

/// A list that two fields match is kept once.
fn put_in_order(lists: &mut Vec<List>, record: Value) -> Result<()> {
    let are_apart = |lists: &[List]| lists.is_sorted_by(|a, b| record.range_of(a.value).end <= b.start(record));
    if !are_apart(lists) {
        lists.sort_unstable_by_key(|list| list.start(record));
        lists.dedup_by_key(|list| list.start(record));
        if !are_apart(lists) {
            bail!("one list of `fields` lies inside another; use a step for each");
        }
    }
    Ok(())
}

impl<'a> List<'a> {
    #[inline(always)]
    fn new(value: Value<'a>) -> Self {
        Self { value, len: 0, text: value.text() }
    }

    fn start(&self, record: Value) -> usize {
        record.range_of(self.value).start
    }

    /// Null past the end.
    #[inline(always)]
    pub fn item(&self, positions: &Positions, index: usize) -> impl Json {
        json::from_fn(
            #[inline(always)]
            move |out| match &self.text {
                Some(text) => out.write(positions.pieces.get(index).map(|piece| text.slice(piece.clone()))),
                None => out.write(positions.items.get(self.value, index)),
            },
        )
    }
}
