//! Edits, each as the fewest splices that make it.

use serde::Deserialize;

use super::collection::{Collection, is_alias, is_flow, range_of};
use super::fragment::Fragment;
use super::lines::{self, column, shifted};
use super::outline::is_list_of_steps;
use super::spelling::{self, Context, is_same};
use super::text::{Document, EditError, Key, Route};
use super::value::Value;
use super::{block, flow};
use crate::manifest::node::{Content, Node};
use crate::manifest::read::is_only_steps;

type Result<T = ()> = std::result::Result<T, EditError>;

/// One change to a [`Document`].
#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "op", rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it")]
pub enum Edit {
    /// Gives a value to an entry, which need not exist, or to an item. With no value it is removed.
    Set { path: Vec<Key>, value: Option<Value> },
    /// Adds an item to a list, which need not exist.
    Insert { path: Vec<Key>, value: Value },
    /// Moves an item with its comments. `to` is its path afterwards.
    Move { from: Vec<Key>, to: Vec<Key> },
    /// Repeats an item, right after itself.
    Copy { path: Vec<Key> },
}

impl Document {
    /// Changes nothing if it fails.
    pub fn apply(&mut self, edit: &Edit) -> Result {
        let mut next = self.clone();
        match edit {
            Edit::Set { path, value: Some(value) } => next.set(path, &value.node())?,
            Edit::Set { path, value: None } if next.route(path).is_none() => {}
            Edit::Set { path, value: None } => {
                let (route, index) = next.place(path)?;
                next.remove(&route, index, false)?;
            }
            Edit::Insert { path, value } => {
                let ((route, index), value) = (next.place(path)?, value.node());
                let fragment = Fragment::new(&next.collection(&route)?, None, &value);
                next.insert(&route, index, None, value, &fragment)?;
            }
            Edit::Move { from, to } => {
                let (route, index) = next.place(from)?;
                let (value, fragment) = next.item(&route, index, true)?;
                next.remove(&route, index, true)?;
                let (route, index) = next.place(to)?;
                next.insert(&route, index, None, value, &fragment)?;
            }
            Edit::Copy { path } => {
                let (route, index) = next.place(path)?;
                let (value, fragment) = next.item(&route, index, false)?;
                next.insert(&route, index + 1, None, value, &fragment)?;
            }
        }
        *self = next;
        Ok(())
    }

    /// The collection that `path` ends in, and the position there. A list that is absent, or written as its only item, is
    /// first spelt out.
    fn place(&mut self, path: &[Key]) -> Result<(Route, usize)> {
        let (last, list) = path.split_last().ok_or(EditError::NotFound)?;
        let &Key::Index(index) = last else {
            let mut route = self.route(path).ok_or(EditError::NotFound)?;
            return route.pop().map(|index| (route, index)).ok_or(EditError::NotFound);
        };
        if self.route(list).is_none_or(|route| self.node(&route).is_null()) {
            self.set(list, &Node::from(serde_json::json!([])))?;
        }
        let route = self.route(list).ok_or(EditError::NotFound)?;
        if !matches!(self.node(&route).content, Content::List(_)) {
            self.make_list(&route)?;
        }
        if index > self.node(&route).items().len() { Err(EditError::NotFound) } else { Ok((route, index)) }
    }

    fn item(&self, route: &[usize], index: usize, is_moving: bool) -> Result<(Node, Fragment)> {
        let list = self.collection(route)?;
        let item = list.parts.get(index).ok_or(EditError::NotFound)?;
        Ok((item.value.clone(), Fragment::of_item(&list, index, is_moving)))
    }

    fn set(&mut self, path: &[Key], value: &Node) -> Result {
        if path.len() == 1 && is_only_steps(&self.root) {
            self.make_map()?;
        }
        if let Some(Key::Index(_)) = path.last() {
            let (route, index) = self.place(path)?;
            return self.assign(&route, index, value);
        }
        let Some((Key::Name(name), map)) = path.split_last() else { return Err(EditError::NotFound) };
        let route = self.route(map).ok_or(EditError::NotFound)?;
        let own = self.collection(&route)?;
        let keys = Vec::from_iter(own.node.entries().unwrap_or_default().iter().map(|(key, _)| key.as_text()));
        let keys = &keys[..own.parts.len().min(keys.len())];
        if let Some(index) = keys.iter().position(|&key| key == Some(name)) {
            return self.assign(&route, index, value);
        }
        // Steps come last, as people write them.
        let steps = keys.iter().position(|key| key.is_some_and(is_list_of_steps)).filter(|_| name != "else");
        self.add(&route, steps.unwrap_or(keys.len()), Some(name.as_str().into()), value)
    }

    /// Gives a part a new value, and leaves alone whatever the old one has in common with it.
    fn assign(&mut self, route: &[usize], index: usize, new: &Node) -> Result {
        let outer = self.collection(route)?;
        let old = outer.parts.get(index).ok_or(EditError::NotFound)?.value;
        let (inner, (old_parts, new_parts)) = ([route, &[index]].concat(), (parts(old), parts(new)));
        let are_alike = std::mem::discriminant(&old.content) == std::mem::discriminant(&new.content);
        if !are_alike || is_alias(old) || old_parts.is_empty() || new_parts.is_empty() {
            let replace = if outer.context == Context::Block { block::replace } else { flow::replace };
            let splice = (!is_same(old, new)).then(|| replace(&outer, index, new));
            return self.splice(Vec::from_iter(splice), &inner, |content| *content = new.content.clone());
        }
        let is_kept = |((old_key, old), (new_key, new)): &(&Part, &Part)| match old_key {
            Some(key) => key.as_text() == new_key.as_ref().and_then(Node::as_text),
            None => is_same(old, new),
        };
        let head = old_parts.iter().zip(&new_parts).take_while(is_kept).count();
        let tail = old_parts[head..].iter().rev().zip(new_parts[head..].iter().rev()).take_while(is_kept).count();
        let (old_end, new_end) = (old_parts.len() - tail, new_parts.len() - tail);
        for (index, (key, value)) in new_parts.iter().enumerate().take(new_end).skip(old_end) {
            self.add(&inner, index, key.clone(), value)?;
        }
        (new_end..old_end).try_for_each(|_| self.remove(&inner, new_end, false))?;
        for (index, (key, value)) in new_parts.iter().enumerate() {
            key.iter().try_for_each(|key| self.rename(&inner, index, key))?;
            if !is_same(self.node(&[&inner[..], &[index]].concat()), value) || !parts(value).is_empty() {
                self.assign(&inner, index, value)?;
            }
        }
        Ok(())
    }

    fn rename(&mut self, route: &[usize], index: usize, key: &Node) -> Result {
        let map = self.collection(route)?;
        let (old, _) = map.node.entries().ok().and_then(|entries| entries.get(index)).ok_or(EditError::NotAlone)?;
        if old.as_text() == key.as_text() {
            return Ok(());
        }
        self.splice(vec![(range_of(old), spelling::inline(key, map.context))], route, |content| {
            if let Content::Map(entries) = content {
                entries[index].0 = key.clone();
            }
        })
    }

    fn add(&mut self, route: &[usize], index: usize, key: Option<Node>, value: &Node) -> Result {
        let fragment = Fragment::new(&self.collection(route)?, key.as_ref(), value);
        self.insert(route, index, key, value.clone(), &fragment)
    }

    fn insert(&mut self, route: &[usize], index: usize, key: Option<Node>, value: Node, fragment: &Fragment) -> Result {
        let collection = self.collection(route)?;
        let splices = match self.block_entry(route).filter(|_| collection.parts.is_empty() && key.is_none()) {
            // An empty list can only be written in brackets, so they say nothing of the style that is wanted.
            Some((map, position)) => {
                let (entry, text) = (&map.parts[position], &self.text);
                let (below, indent) = (lines::lines_end(text, &entry.range), column(text, entry.range.start) + 2);
                vec![(entry.lead_end..entry.range.end, String::new()), (below..below, fragment.in_block(indent))]
            }
            None if collection.context == Context::Block => vec![block::insert(&collection, index, fragment)],
            None => flow::insert(&collection, index, fragment),
        };
        let own = collection.parts.len();
        self.splice(splices, route, |content| match (content, key) {
            (Content::Map(entries), Some(key)) => {
                // It overrides one that was merged in.
                entries.extract_if(own.., |(merged, _)| merged.as_text() == key.as_text()).for_each(drop);
                entries.insert(index.min(own), (key, value));
            }
            (Content::List(items), _) => items.insert(index, value),
            _ => {}
        })
    }

    fn remove(&mut self, route: &[usize], index: usize, is_moving: bool) -> Result {
        if route.is_empty()
            && matches!(&self.root.content, Content::List(items) if items.len() == 1)
            && !is_flow(&self.root)
        {
            self.make_map()?;
            return self.remove(&[0], index, is_moving);
        }
        let collection = self.collection(route)?;
        collection.parts.get(index).ok_or(EditError::NotAlone)?;
        let mut splices = match collection.context {
            Context::Block => vec![block::remove(&collection, index, is_moving)],
            Context::Flow | Context::Json => flow::remove(&collection, index, is_moving),
        };
        if let Some((map, position)) = self.block_entry(route).filter(|_| collection.parts.len() == 1)
            && collection.context == Context::Block
        {
            let colon = map.parts[position].lead_end;
            splices.push((colon..colon, if collection.node.entries().is_ok() { " {}" } else { " []" }.to_owned()));
        }
        self.splice(splices, route, |content| match content {
            Content::Map(entries) => drop(entries.remove(index)),
            Content::List(items) => drop(items.remove(index)),
            Content::Scalar(..) | Content::Env { .. } => {}
        })
    }

    /// The map and the position, if the node at `route` is the value of an entry outside all brackets.
    pub(super) fn block_entry(&self, route: &[usize]) -> Option<(Collection<'_>, usize)> {
        let (&position, outer) = route.split_last()?;
        let map =
            self.collection(outer).ok().filter(|map| map.context == Context::Block && map.node.entries().is_ok())?;
        (position < map.parts.len()).then_some((map, position))
    }

    /// Writes a list that is given as its only item in full.
    fn make_list(&mut self, route: &[usize]) -> Result {
        let item = self.node(route).clone();
        let (range, is_block) = (range_of(&item), item.entries().is_ok() && !is_flow(&item) && !is_alias(&item));
        let written = &self.text[range.clone()];
        let list = if is_block { format!("- {}", shifted(written, 0, 2)) } else { format!("[{written}]") };
        self.splice(vec![(range, list)], route, |content| *content = Content::List(vec![item]))
    }

    /// Puts a manifest that is only its steps under `steps`.
    fn make_map(&mut self) -> Result {
        if !matches!(self.root.content, Content::List(_)) {
            self.make_list(&[])?;
        }
        let (steps, mut range) = (self.root.clone(), range_of(&self.root));
        let map = match is_flow(&steps) {
            true if self.is_json => format!("{{ \"steps\": {} }}", &self.text[range.clone()]),
            true => format!("steps: {}", shifted(&self.text[range.clone()], 0, 2)),
            false => {
                range.start = lines::comments_above(&self.text, range.start);
                format!("steps:\n  {}", shifted(&self.text[range.clone()], 0, 2))
            }
        };
        self.splice(vec![(range, map)], &[], |content| *content = Content::Map(vec![("steps".into(), steps)]))
    }
}

/// An entry, or an item with no key.
type Part = (Option<Node>, Node);

fn parts(node: &Node) -> Vec<Part> {
    match &node.content {
        Content::Scalar(..) | Content::Env { .. } => Vec::new(),
        Content::List(items) => items.iter().map(|item| (None, item.clone())).collect(),
        Content::Map(entries) => entries.iter().map(|(key, value)| (Some(key.clone()), value.clone())).collect(),
    }
}
