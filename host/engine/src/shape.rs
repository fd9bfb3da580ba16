//! The paths that some records have, in bounded memory.

use std::collections::BTreeMap;

use unspool_sdk::{Kind, Segment, Selector, Value};

const MAX_PATHS: usize = 16 << 10;
const MAX_MEMBERS: usize = 1024;
const MAX_KEY_LENGTH: usize = 256;

/// The items of one array are mostly alike, so only this many are looked at.
const MAX_ITEMS: usize = 16;

#[derive(Default)]
pub struct Shape {
    root: Node,
    paths: usize,
}

#[derive(Default)]
struct Node {
    members: BTreeMap<String, Node>,
    items: Option<Box<Node>>,
}

impl Shape {
    /// Takes in the paths of `record` that are no longer than `depth`.
    pub fn add(&mut self, record: Value, depth: usize) {
        self.root.add(record, depth, &mut self.paths);
    }

    /// Each path that ends in a key, with `[*]` for any item. Shorter ones come first, and then by name.
    pub fn paths(&self) -> Vec<Vec<Selector>> {
        let mut paths = Vec::new();
        self.root.list(&[], &mut paths);
        paths.sort_by_key(Vec::len);
        paths
    }
}

impl Node {
    fn add(&mut self, value: Value, depth: usize, paths: &mut usize) {
        let Some(depth) = depth.checked_sub(1) else { return };
        if value.kind() == Kind::Array {
            let items = self.items.get_or_insert_default();
            value.items().take(MAX_ITEMS).for_each(|item| items.add(item, depth, paths));
        }
        for member in value.members() {
            let name = member.name();
            if let Some(known) = self.members.get_mut(&*name) {
                known.add(member.value(), depth, paths);
            } else if *paths < MAX_PATHS && self.members.len() < MAX_MEMBERS && name.len() <= MAX_KEY_LENGTH {
                *paths += 1;
                self.members.entry(name.into_owned()).or_default().add(member.value(), depth, paths);
            }
        }
    }

    fn list(&self, here: &[Selector], paths: &mut Vec<Vec<Selector>>) {
        for (name, member) in &self.members {
            let path = [here, &[Selector::One(Segment::of_key(name))]].concat();
            member.list(&path, paths);
            paths.push(path);
        }
        if let Some(items) = &self.items {
            items.list(&[here, &[Selector::EveryItem]].concat(), paths);
        }
    }
}
