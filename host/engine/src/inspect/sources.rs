//! Finds each part of the records that could give rows, and ranks them.

use unspool_sdk::Kind;

use super::encoding::Encoding;
use super::facts::Observed;
use super::folding::{elements, is_tree};
use super::patterns::{column_names, is_tuple, pairs, parallel_lists};

/// Keys, from the record or from the item of an array.
pub type Keys<'a> = Vec<&'a str>;

/// An array on the way down.
#[derive(Clone)]
pub struct Level<'a> {
    pub keys: Keys<'a>,
    pub array: &'a Observed,
    /// Whether every record or item around it has some items there.
    pub is_always_there: bool,
}

pub struct Source<'a> {
    pub levels: Vec<Level<'a>>,
    /// What gives the rows in the item of the last level, or in the record.
    pub rows: Rows<'a>,
    /// Whether it is most of the data at every level, and is seldom absent.
    pub is_dominant: bool,
    pub bytes: u64,
}

pub enum Rows<'a> {
    /// That item or record is the row.
    Itself,
    Entries(Keys<'a>),
    Parallel(Keys<'a>, Vec<&'a str>),
    /// The last level's items are lists, and these keys lead to their names from where that level starts.
    Named(Keys<'a>, Option<&'a str>),
    /// A node's `children` are under that key, in a list or else keyed by their names.
    Tree {
        children: &'a str,
        node: &'a Observed,
        is_keyed: bool,
    },
    /// With whether every string has the encoding.
    Encoded(Keys<'a>, Encoding, bool),
}

/// The likeliest first.
pub fn ranked(root: &Observed) -> Vec<Source<'_>> {
    let mut search = Search { levels: Vec::new(), found: Vec::new() };
    search.object(root, root, &[], true);
    let mut found = search.found;
    let is_of_scalars = |source: &Source| {
        matches!(source.rows, Rows::Itself)
            && source
                .levels
                .last()
                .and_then(|level| elements(level.array))
                .is_some_and(|item| item.count(Kind::Object) == 0)
    };
    found.sort_by_key(|source| std::cmp::Reverse((!is_of_scalars(source), source.bytes)));
    let depth = |source: &Source| source.levels.len() + usize::from(!matches!(source.rows, Rows::Itself));
    let dominant =
        found.iter().enumerate().rev().filter(|(_, source)| source.is_dominant).max_by_key(|(_, source)| depth(source));
    if let Some((position, _)) = dominant {
        let first = found.remove(position);
        // The arrays around it are only a way down to it.
        found.retain(|other| !other.is_dominant || !matches!(other.rows, Rows::Itself));
        found.insert(0, first);
    }

    // With many arrays and none that stands out, the records are likelier to be the rows.
    let rivals = found.iter().filter(|source| source.levels.len() <= 1).count();
    let has_rivals = rivals >= 3 || rivals == 2 && 4 * found[0].bytes < root.detail.bytes;
    let position = if has_rivals && !found[0].is_dominant { 0 } else { found.len().min(2) };
    if root.total() > 1 || found.is_empty() {
        found.insert(
            position,
            Source { levels: Vec::new(), rows: Rows::Itself, is_dominant: false, bytes: root.detail.bytes },
        );
    }
    found
}

/// Whether at least half the keys of `root` are those of a `node` too.
fn are_alike(root: &Observed, node: &Observed) -> bool {
    2 * root.members.iter().filter(|(name, _)| node.members.get(name).is_some()).count() >= root.members.len()
}

struct Search<'a> {
    levels: Vec<Level<'a>>,
    found: Vec<Source<'a>>,
}

impl<'a> Search<'a> {
    /// Looks in `object`, which `keys` lead to from `row`: the record, or the item of the last level.
    fn object(&mut self, row: &'a Observed, object: &'a Observed, keys: &[&'a str], is_dominant: bool) {
        let stands_out =
            |bytes: u64, count: u64| is_dominant && 2 * bytes >= row.detail.bytes && 10 * count >= 9 * row.total();
        if object.any_member.as_ref().is_some_and(|member| member.total() > 0) {
            return self.add(
                Rows::Entries(keys.to_vec()),
                stands_out(object.detail.bytes, object.total()),
                object.detail.bytes,
            );
        }
        let parallel = parallel_lists(object);
        if !parallel.is_empty() {
            let bytes = parallel.iter().filter_map(|name| object.members.get(name)).map(|list| list.detail.bytes).sum();
            // They give rows even when the rest of the record is larger.
            self.add(Rows::Parallel(keys.to_vec(), parallel.clone()), stands_out(4 * bytes, object.total()), bytes);
        }
        for (name, member) in object
            .members
            .iter()
            .filter(|(name, member)| !parallel.contains(name) && pairs(member).is_none() && !is_tuple(member))
        {
            let (inner, bytes, filled) = (
                [keys, &[name]].concat(),
                member.detail.bytes,
                member.total() - member.count(Kind::Null) - member.detail.empty,
            );
            if is_tree(name, member) && keys.is_empty() && elements(member).is_some_and(|node| are_alike(row, node)) {
                self.add(
                    Rows::Tree {
                        children: name,
                        node: elements(member).unwrap_or(object),
                        is_keyed: member.items.is_none(),
                    },
                    is_dominant,
                    bytes,
                );
            } else if let Some((encoding, is_every)) = member.detail.encoding() {
                self.add(Rows::Encoded(inner, encoding, is_every), stands_out(bytes, filled), bytes);
            } else if let Some(item) = member.items.as_deref().filter(|item| item.total() > 0) {
                let is_always_there = member.count(Kind::Array) == row.total() && member.detail.empty == 0;
                self.levels.push(Level { keys: inner, array: member, is_always_there });
                match column_names(object, member) {
                    _ if is_tree(name, member) && stands_out(bytes, filled) => {
                        self.add(Rows::Tree { children: name, node: item, is_keyed: false }, true, bytes)
                    }
                    Some((names, key)) => self.add(Rows::Named([keys, &[names]].concat(), key), is_dominant, bytes),
                    None => self.items(item, stands_out(bytes, filled), bytes),
                }
                self.levels.pop();
            } else {
                self.object(row, member, &inner, is_dominant);
            }
        }
    }

    fn items(&mut self, item: &'a Observed, stands_out: bool, bytes: u64) {
        // An inner list of numbers is more often one value, such as a shape's coordinates.
        self.add(Rows::Itself, stands_out && (self.levels.len() == 1 || item.count(Kind::Object) > 0), bytes);
        self.object(item, item, &[], stands_out);
    }

    fn add(&mut self, rows: Rows<'a>, is_dominant: bool, bytes: u64) {
        self.found.push(Source { levels: self.levels.clone(), rows, is_dominant, bytes });
    }
}
