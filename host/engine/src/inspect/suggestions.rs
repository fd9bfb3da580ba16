//! The steps that turn a source into rows.

use serde::Serialize;
use serde_json::{Value as Json, json};
use unspool_sdk::Kind;

use super::facts::Observed;
use super::folding::elements;
use super::patterns::pairs;
use super::sources::{Keys, Level, Rows, Source, ranked};
use super::steps::{decode, free_name, inline, path, pivot, to_object, unroll_tree, without_unset};

/// The bytes of a collection that is not worth copying to every row.
const LARGE: u64 = 2048;

const MAX_SUGGESTIONS: usize = 4;

/// One way to make a table of the data.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Suggestion {
    /// What it gives, such as "One row per item of `events`".
    pub title: String,
    /// The input's `items`.
    pub items: Option<String>,
    /// The input's `keep`.
    pub keep: Vec<String>,
    /// Steps to add, each as `-e` takes it.
    pub steps: Vec<String>,
    /// The same steps, as a manifest has them.
    #[serde(skip)]
    pub step_values: Vec<Json>,
    /// Whether the steps uncover JSON that has not been looked into, so that inspecting again would say more.
    pub uncovers_json: bool,
}

/// `may_stream` says that the records are whole documents as the input has them, so that `items` applies.
pub fn suggest(root: &Observed, may_stream: bool) -> Vec<Suggestion> {
    ranked(root).iter().take(MAX_SUGGESTIONS).map(|source| Builder::build(root, source, may_stream)).collect()
}

struct Builder<'a> {
    suggestion: Suggestion,
    /// What the record is, once `items` applies.
    record: &'a Observed,
    /// Where in the record the last item lies, once the steps so far have run.
    prefix: Keys<'a>,
}

impl<'a> Builder<'a> {
    fn build(root: &'a Observed, source: &Source<'a>, may_stream: bool) -> Suggestion {
        let mut builder = Self { suggestion: Suggestion::default(), record: root, prefix: Vec::new() };
        let mut levels = source.levels.as_slice();
        let row = levels.last().and_then(|level| elements(level.array)).unwrap_or(root);
        let needs_siblings = matches!(source.rows, Rows::Named(..)) && levels.len() == 1;
        if let [first, rest @ ..] = levels
            && may_stream
            && first.is_always_there
            && !needs_siblings
        {
            builder.stream(first, matches!(source.rows, Rows::Tree { .. }));
            levels = rest;
        }
        builder.unroll(levels, &source.rows);
        let place = match wildcard_path(&source.levels) {
            place if place.is_empty() => "record".to_owned(),
            place => format!("item of `{place}`"),
        };
        let title = builder.finish(&source.rows, row, levels.last(), &place);
        Suggestion { title, ..builder.suggestion }
    }

    fn stream(&mut self, level: &Level<'a>, keeps_nothing: bool) {
        let (document, item) = (self.record, elements(level.array).unwrap_or(level.array));
        let is_kept = |(name, field): &(&str, &Observed)| {
            let is_scalar = field.count(Kind::Object) + field.count(Kind::Array) == 0;
            is_scalar
                && item.members.get(name).is_none()
                && item.count(Kind::Object) == item.total()
                && !name.contains(',')
        };
        self.suggestion.keep = document
            .members
            .iter()
            .filter(is_kept)
            .take(if keeps_nothing { 0 } else { 16 })
            .map(|(name, _)| path(&[name]))
            .collect();
        self.suggestion.items = Some(path(&level.keys));
        self.record = item;
    }

    fn unroll(&mut self, levels: &[Level<'a>], rows: &Rows) {
        let Some(last) = levels.last() else { return };
        let (item, is_tree) = (elements(last.array).unwrap_or(last.array), matches!(rows, Rows::Tree { .. }));
        let mut around = self.record;
        for (depth, level) in levels.iter().enumerate().filter(|_| !is_tree) {
            let prefix = Vec::from_iter(levels[..depth].iter().flat_map(|level| &level.keys).copied());
            self.remove_others(around, &prefix, |keys| {
                keys == level.keys || matches!(rows, Rows::Named(names, _) if keys == *names)
            });
            around = elements(level.array).unwrap_or(around);
        }
        let is_free =
            |name: &str| self.record.members.get(name).is_none() && !self.suggestion.keep.contains(&path(&[name]));
        let are_all_arrays = levels.iter().all(|level| level.array.only_kind().is_some());
        let lifts = is_tree
            || are_all_arrays
                && item.count(Kind::Object) == item.total()
                && item.any_member.is_none()
                && item.members.iter().all(|(name, _)| is_free(name));
        let gaps = (!is_tree && levels.iter().any(|level| !level.is_always_there)).then_some("keep");
        self.add(json!({
            "type": "unroll",
            "field": wildcard_path(levels),
            "into": lifts.then_some("."),
            "keep_parent_fields": (!is_tree).then_some(true),
            "on_empty": gaps,
            "on_missing": gaps,
            "on_other": (!are_all_arrays).then_some("wrap"),
        }));
        let mut around = self.record;
        for level in levels.iter().filter(|_| !is_tree) {
            self.pairs_to_objects(around, &self.prefix.clone());
            self.prefix.extend(&level.keys);
            around = elements(level.array).unwrap_or(around);
        }
        if lifts {
            self.prefix.clear();
        }
    }

    /// Lists of objects and other large collections beside what gives the rows would be copied to every row.
    fn remove_others(&mut self, around: &'a Observed, prefix: &[&'a str], is_needed: impl Fn(&[&str]) -> bool) {
        let mut others = Vec::new();
        each_field(around, &mut Vec::new(), &mut |keys, field| {
            let has_objects =
                pairs(field).is_none() && field.items.as_ref().is_some_and(|item| item.count(Kind::Object) > 0);
            let is_large = elements(field).is_some() && field.detail.bytes > LARGE * field.total();
            if (has_objects || is_large) && !is_needed(keys) {
                others.push(path(&[prefix, keys].concat()));
            }
        });
        if !others.is_empty() {
            self.add(json!({ "type": "fields", "remove": others }));
        }
    }

    fn pairs_to_objects(&mut self, object: &'a Observed, prefix: &[&'a str]) {
        each_field(object, &mut prefix.to_vec(), &mut |keys, field| {
            to_object(&path(keys), field).into_iter().for_each(|step| self.add(step));
        });
    }

    /// Adds the steps for `rows`, which lie in `row`, and returns the title.
    fn finish(&mut self, rows: &Rows<'a>, row: &'a Observed, last: Option<&Level>, place: &str) -> String {
        let prefix = self.prefix.clone();
        let at = |keys: &[&str]| path(&[&prefix[..], keys].concat());
        let title = match rows {
            Rows::Itself => format!("One row per {place}"),
            Rows::Entries(keys) => {
                self.remove_others(row, &prefix, |other| keys.starts_with(other));
                let object = keys.iter().try_fold(row, |object, key| object.members.get(key));
                self.add(pivot(&at(keys), object, &free_name("key", self.record)));
                format!("One row per key of `{}`", path(keys))
            }
            Rows::Parallel(keys, names) => {
                self.remove_others(row, &prefix, |other| {
                    other.split_last().is_some_and(|(name, outer)| outer == keys && names.contains(name))
                });
                self.add(json!({ "type": "zip-unroll", "fields": Vec::from_iter(names.iter().map(|name| at(&[&keys[..], &[name]].concat()))) }));
                format!(
                    "One row per position of `{}` and the lists beside it",
                    path(&[&keys[..], &names[..1]].concat())
                )
            }
            Rows::Named(names, key) => {
                let outer = &prefix[..prefix.len() - last.map_or(0, |level| level.keys.len())];
                let list = path(&[outer, names].concat());
                self.add(json!({ "type": "to-object", "field": at(&[]), "names": key.map_or(list.clone(), |key| format!("{list}[*].{key}")), "into": "." }));
                self.add(json!({ "type": "fields", "remove": [list] }));
                format!("One row per {place}, with its columns named")
            }
            Rows::Tree { children, node, is_keyed } => {
                self.add(unroll_tree(children, node, *is_keyed));
                format!("One row per node of the tree in `{}`", path(&[children]))
            }
            Rows::Encoded(keys, encoding, is_every) => {
                decode(&at(keys), *encoding, *is_every).for_each(|step| self.add(step));
                self.suggestion.uncovers_json = encoding.is_json;
                format!("One row per {place}, with `{}` decoded", path(keys))
            }
        };
        self.pairs_to_objects(row, &prefix);
        title
    }

    fn add(&mut self, step: Json) {
        let step = without_unset(step);
        self.suggestion.steps.push(inline(&step));
        self.suggestion.step_values.push(step);
    }
}

fn wildcard_path(levels: &[Level]) -> String {
    Vec::from_iter(levels.iter().map(|level| path(&level.keys))).join("[*].")
}

/// Visits the fields of `object`, and of the objects in it, with the keys that lead to each.
fn each_field<'a>(object: &'a Observed, keys: &mut Keys<'a>, visit: &mut dyn FnMut(&[&'a str], &'a Observed)) {
    for (name, field) in object.members.iter() {
        keys.push(name);
        visit(keys, field);
        each_field(field, keys, visit);
        keys.pop();
    }
}
