//! A document's steps and settings as they are written, whatever errors they have.

use serde::Serialize;

use super::text::{Document, Key, steps_key};
use super::value::Value;
use crate::manifest::keys::peek;
use crate::manifest::node::{Content, Node};
use crate::manifest::read::is_only_steps;
use crate::suggestion::same_name;

/// What forms are filled from.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Outline {
    /// A map of all but the steps.
    pub settings: Value,
    /// The steps.
    pub steps: StepList,
}

/// `steps`, `then` or `else`.
#[derive(Serialize)]
#[non_exhaustive]
pub struct StepList {
    /// Where it is written, or would be.
    pub path: Vec<Key>,
    /// Its items.
    pub steps: Vec<Step>,
}

/// One item of a [`StepList`].
#[derive(Serialize)]
#[non_exhaustive]
pub struct Step {
    /// Where it is.
    pub path: Vec<Key>,
    /// The path of its text, which differs where a list is written as its only item. [`Document::path_at`] gives such paths.
    pub written_at: Vec<Key>,
    /// A map of all but its branches.
    pub settings: Value,
    /// `then` and `else`, for an `if`.
    pub branches: Vec<StepList>,
}

const STEPS: [&str; 2] = ["steps", "functions"];

pub(super) fn is_list_of_steps(key: &str) -> bool {
    STEPS.iter().chain(&["then", "else"]).any(|name| same_name(key, name))
}

impl Document {
    /// Its steps and settings.
    pub fn outline(&self) -> Outline {
        if is_only_steps(&self.root) {
            return Outline {
                settings: Value::of_entries([]),
                steps: list(Some(&self.root), vec![steps_key()], &[steps_key()]),
            };
        }
        Outline { settings: settings(&self.root, true), steps: list_in(&self.root, &STEPS, &[], &[]) }
    }
}

fn settings(map: &Node, has_steps: bool) -> Value {
    let is_setting = |(key, _): &&(Node, Node)| !(has_steps && key.as_text().is_some_and(is_list_of_steps));
    Value::of_entries(map.entries().unwrap_or_default().iter().filter(is_setting))
}

fn list_in(map: &Node, names: &[&str], path: &[Key], written_at: &[Key]) -> StepList {
    let mut keys = map.entries().unwrap_or_default().iter().filter_map(|(key, _)| key.as_text());
    let key =
        [Key::Name(keys.find(|key| names.iter().any(|name| same_name(key, name))).unwrap_or(names[0]).to_owned())];
    list(peek(map, names), [path, &key].concat(), &[written_at, &key].concat())
}

fn list(node: Option<&Node>, path: Vec<Key>, written_at: &[Key]) -> StepList {
    let is_list = node.is_some_and(|node| matches!(node.content, Content::List(_)));
    let step = |(index, step): (usize, &Node)| {
        let index = [Key::Index(index)];
        let (path, written_at) =
            ([&path[..], &index].concat(), [written_at, if is_list { &index } else { &[] }].concat());
        let is_if = peek(step, &["type"]).and_then(Node::as_text).is_some_and(|kind| same_name(kind, "if"));
        let branches = ["then", "else"].iter().filter(|_| is_if).map(|name| list_in(step, &[name], &path, &written_at));
        Step { settings: settings(step, is_if), branches: branches.collect(), path, written_at }
    };
    let items = node.filter(|node| !node.is_null()).map_or(&[][..], Node::items);
    StepList { steps: items.iter().enumerate().map(step).collect(), path }
}
