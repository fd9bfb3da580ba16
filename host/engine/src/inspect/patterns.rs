//! The usual ways in which a table is hidden in arrays.

use unspool_sdk::Kind;

use super::facts::{KEY_NAMES, Observed, VALUE_NAMES};
use super::folding::elements;
use crate::input::MAX_PART;

/// A list such as `[{"key": "a", "value": 1}]`.
pub struct Pairs<'a> {
    pub key: &'a str,
    pub value: &'a str,
    /// Whether each value is in an object that says its type, as in OTLP.
    pub is_wrapped: bool,
}

pub fn pairs(list: &Observed) -> Option<Pairs<'_>> {
    let item =
        list.items.as_deref().filter(|item| item.members.len() == 2 && item.count(Kind::Object) == item.total())?;
    let (key, _) =
        item.members.iter().find(|(name, key)| KEY_NAMES.contains(name) && key.count(Kind::String) == item.total())?;
    let (value, values) = item.members.iter().find(|(name, _)| VALUE_NAMES.contains(name))?;
    let is_wrapped =
        values.only_kind() == Some(Kind::Object) && values.members.iter().all(|(name, _)| name.ends_with("Value"));
    (list.only_kind() == Some(Kind::Array)).then_some(Pairs { key, value, is_wrapped })
}

/// Whether it is always the same few numbers, such as a point or a score, which are one value and not rows.
pub fn is_tuple(list: &Observed) -> bool {
    let has_numbers = elements(list)
        .is_some_and(|item| item.count(Kind::Number) > 0 && item.count(Kind::Object) + item.count(Kind::Array) == 0);
    has_numbers
        && list.total() > 1
        && list.detail.lengths.is_some_and(|lengths| lengths.min == lengths.max && lengths.max <= 4)
}

/// The keys of the largest group of lists of scalars that always have one length, if there is such a group.
pub fn parallel_lists(object: &Observed) -> Vec<&str> {
    let is_series = |list: &Observed| {
        let has_scalars = elements(list).is_some_and(|item| item.count(Kind::Object) + item.count(Kind::Array) == 0);
        // Short lists of a fixed length, such as points, have one length by chance.
        let may_be_series = list.detail.lengths.is_some_and(|lengths| {
            lengths.max > 1 && (lengths.min < lengths.max || lengths.max > 4 || list.total() == 1)
        });
        has_scalars && may_be_series
    };
    let mut lists: Vec<_> = object.members.iter().filter(|(_, list)| is_series(list)).collect();
    // The lengths of lists that were abridged say nothing.
    let was_cut = |list: &Observed| (list.detail.bytes / list.total()).abs_diff(MAX_PART as u64) < 256;
    let length = |list: &Observed| list.detail.lengths.map(|lengths| lengths.max);
    if let Some(shortest) = lists.iter().filter(|(_, list)| was_cut(list)).map(|(_, list)| length(list)).min() {
        lists.retain(|(_, list)| length(list) >= shortest);
        return if lists.len() > 1 { lists.into_iter().map(|(name, _)| name).collect() } else { Vec::new() };
    }
    lists.sort_by_key(|(_, list)| list.detail.lengths);
    let groups = lists.chunk_by(|(_, a), (_, b)| a.detail.lengths == b.detail.lengths).filter(|group| group.len() > 1);
    groups.max_by_key(|group| group.len()).into_iter().flatten().map(|(name, _)| *name).collect()
}

/// For a list of rows that are lists: the key of the list beside it that names their columns, and the key in each of its
/// items, if those are objects.
pub fn column_names<'a>(object: &'a Observed, rows: &Observed) -> Option<(&'a str, Option<&'a str>)> {
    let widths = rows.items.as_deref().filter(|row| row.only_kind() == Some(Kind::Array))?.detail.lengths?;
    object.members.iter().find_map(|(name, list)| {
        list.detail.lengths.filter(|lengths| (lengths.min, lengths.max) == (widths.min, widths.max))?;
        let item = list.items.as_deref()?;
        let key =
            ["name", "Name", "text", "label", "title", "id"].into_iter().find(|key| item.members.get(key).is_some());
        (item.only_kind() == Some(Kind::String) || key.is_some()).then_some((name, key))
    })
}
