//! The text with its tree, and the one way in which they change.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::collection::{Collection, Splice, is_alias, is_flow, range_of};
use super::spelling::is_same;
use crate::diagnostic::{Diagnostic, Span};
use crate::manifest::node::{Content, Node};
use crate::manifest::read::is_only_steps;
use crate::manifest::yaml;

/// A manifest as it is written.
#[derive(Clone)]
pub struct Document {
    /// It always ends in a newline.
    pub(super) text: String,
    pub(super) root: Node,
    pub(super) is_json: bool,
    lacked_newline: bool,
}

/// A part of a path. A path starts with `steps` even where a manifest is only its steps, and item 0 of something that is
/// no list is that thing itself.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(untagged)]
pub enum Key {
    /// An item.
    Index(usize),
    /// An entry, by its key as that is written.
    Name(String),
}

/// Why an edit was not made.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum EditError {
    /// Its path leads nowhere.
    #[error("that part of the manifest is no longer there")]
    NotFound,
    /// It would have changed something else too.
    #[error("this part is shared by an anchor, or laid out in a way that only the YAML view can change")]
    NotAlone,
}

/// The position of each child on the way from the root to a node.
pub(super) type Route = Vec<usize>;

impl Document {
    /// Text with no value, such as that of a new file, is given `steps: []`.
    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        let lacked_newline = !text.is_empty() && !text.ends_with('\n');
        let text = if lacked_newline { format!("{text}\n") } else { text.to_owned() };
        let Some(root) = yaml::parse(&Span::whole("manifest", &text))? else {
            let is_void = |line: &&str| line.trim_ascii().is_empty() || super::lines::is_comment(line);
            return Self::parse(&(text.split_inclusive('\n').filter(is_void).collect::<String>() + "steps: []\n"));
        };
        let is_json = serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok();
        Ok(Self { text, root, is_json, lacked_newline })
    }

    /// With all edits so far.
    pub fn text(&self) -> &str {
        &self.text[..self.text.len() - usize::from(self.lacked_newline)]
    }

    /// The bytes of the value at `path`.
    pub fn range(&self, path: &[Key]) -> Option<Range<usize>> {
        self.route(path).map(|route| range_of(self.node(&route)))
    }

    /// The path of the innermost entry or item whose text holds `span`.
    pub fn path_at(&self, span: &Span) -> Vec<Key> {
        let holds = |node: &Node| {
            node.span().is_some_and(|own| own.range.start <= span.range.start && span.range.end <= own.range.end)
        };
        let (mut node, mut path) = (&self.root, Vec::from_iter(is_only_steps(&self.root).then(steps_key)));
        loop {
            let inner = match &node.content {
                Content::Map(entries) => (entries.iter().find(|(key, value)| holds(key) || holds(value)))
                    .map(|(key, value)| (Key::Name(key.as_text().unwrap_or_default().to_owned()), value)),
                Content::List(items) => items.iter().position(holds).map(|index| (Key::Index(index), &items[index])),
                Content::Scalar(..) | Content::Env { .. } => None,
            };
            let Some((key, value)) = inner else { return path };
            path.push(key);
            node = value;
        }
    }

    pub(super) fn route(&self, path: &[Key]) -> Option<Route> {
        let path = if is_only_steps(&self.root) { path.strip_prefix(&[steps_key()])? } else { path };
        let mut route = Route::new();
        for key in path {
            let node = self.node(&route);
            match (key, &node.content) {
                (Key::Name(name), Content::Map(entries)) => {
                    route.push(entries.iter().position(|(key, _)| key.as_text() == Some(name))?);
                }
                (&Key::Index(index), Content::List(items)) if index < items.len() => route.push(index),
                (Key::Index(0), Content::Map(_) | Content::Scalar(..) | Content::Env { .. }) if !node.is_null() => {}
                _ => return None,
            }
        }
        Some(route)
    }

    pub(super) fn node(&self, route: &[usize]) -> &Node {
        route.iter().fold(&self.root, |node, &position| match &node.content {
            Content::Map(entries) => &entries[position].1,
            _ => &node.items()[position],
        })
    }

    pub(super) fn collection(&self, route: &[usize]) -> Result<Collection<'_>, EditError> {
        let is_shared = (0..route.len()).any(|depth| is_alias(self.node(&route[..depth])));
        let can_be_added_to = |found: &Collection| !found.parts.is_empty() || is_flow(found.node);
        Collection::of(&self.text, self.node(route), self.is_json)
            .filter(|found| !is_shared && can_be_added_to(found))
            .ok_or(EditError::NotAlone)
    }

    /// Applies `splices`, which must do to the tree just what `change` does to the node at `route`.
    pub(super) fn splice(
        &mut self,
        mut splices: Vec<Splice>,
        route: &[usize],
        change: impl FnOnce(&mut Content),
    ) -> Result<(), EditError> {
        let (mut text, mut expected) = (self.text.clone(), self.root.clone());
        splices.sort_by_key(|(range, _)| std::cmp::Reverse((range.start, range.end)));
        splices.into_iter().for_each(|(range, new)| text.replace_range(range, &new));
        let node = route.iter().fold(&mut expected, |node, &position| match &mut node.content {
            Content::Map(entries) => &mut entries[position].1,
            Content::List(items) => &mut items[position],
            Content::Scalar(..) | Content::Env { .. } => unreachable!("a route goes through collections"),
        });
        change(&mut node.content);
        let next = Self::parse(&text).ok().filter(|next| is_same(&next.root, &expected)).ok_or(EditError::NotAlone)?;
        (self.text, self.root) = (next.text, next.root);
        Ok(())
    }
}

pub(super) fn steps_key() -> Key {
    Key::Name("steps".to_owned())
}
