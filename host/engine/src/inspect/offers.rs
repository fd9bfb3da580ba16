//! The steps that fit one field, filled in.

use serde::Serialize;
use serde_json::{Value as Json, json};
use unspool_sdk::{Kind, Pattern, Selector};

use super::facts::Observed;
use super::folding::{elements, is_tree};
use super::patterns::parallel_lists;
use super::steps::{decode, free_name, pivot, to_object, unroll_tree, without_unset};

/// One thing that can be done with a field.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Offer {
    /// What it gives, such as "One record per item".
    pub title: &'static str,
    /// The input's `items`.
    pub items: Option<String>,
    /// As a manifest has them. They start with any that it takes to reach the field.
    pub steps: Vec<Json>,
}

impl Offer {
    /// The same for a place inside an `if`, where `unroll` may not stand, if there is such a way.
    pub fn in_a_branch(mut self) -> Option<Self> {
        for step in self.steps.iter_mut().filter(|step| step["type"] == "unroll") {
            step.get("into").is_none().then_some(())?;
            *step = json!({ "type": "split-record", "key": step["field"] });
        }
        Some(self)
    }
}

/// Where a field is.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub root: &'a Observed,
    pub path: &'a [Selector],
    /// The object that it is in, and its key there.
    pub member: Option<(&'a Observed, &'a str)>,
    /// Whether the records are whole documents, so that `items` applies.
    pub may_stream: bool,
}

/// The likeliest first.
pub fn offers(field: &Observed, place: Place) -> Vec<Offer> {
    let (way_down, keys) = way_down(place);
    let at = spell(&keys);
    let mut offers = Vec::new();
    let mut offer = |title, steps: Vec<Json>| {
        let steps = way_down.iter().cloned().chain(steps).map(without_unset).collect();
        offers.push(Offer { title, items: None, steps });
    };
    if let Some(step) = to_object(&at, field) {
        offer("Make an object of its keys and values", vec![step]);
    }
    if let Some((encoding, is_every)) = field.detail.encoding() {
        let title = if encoding.layers.is_empty() { "Parse its JSON" } else { "Decode it" };
        offer(title, decode(&at, encoding, is_every).collect());
    }
    if let Some((object, name)) = place.member {
        if let Some(node) = elements(field).filter(|_| place.path.len() == 1 && is_tree(name, field)) {
            offer("One record per node of the tree", vec![unroll_tree(name, node, field.items.is_none())]);
        }
        let lists = Some(object).filter(|_| field.items.is_some()).map(parallel_lists).unwrap_or_default();
        if lists.contains(&name) {
            let beside = |name: &&str| spell(&[&keys[..keys.len() - 1], &[key(name)]].concat());
            let step = json!({ "type": "zip-unroll", "fields": Vec::from_iter(lists.iter().map(beside)) });
            offer("One record per position of the parallel lists", vec![step]);
        }
    }
    if field.count(Kind::Array) > 0 {
        let mut step = unroll(&at);
        step["on_other"] = field.only_kind().is_none().then_some("wrap").into();
        offer("One record per item", vec![step.clone()]);
        if let Some(item) = field.items.as_deref().filter(|item| item.only_kind() == Some(Kind::Object)) {
            let clashes = item.members.iter().any(|(name, _)| place.root.members.get(name).is_some());
            step["into"] = ".".into();
            step["prefix"] = clashes.then(|| format!("{}_", place.member.map_or("item", |(_, name)| name))).into();
            offer("One record per item, with its fields at the top", vec![step]);
        }
    } else if field.any_member.is_some() {
        offer("One record per key", vec![pivot(&at, Some(field), &free_name("key", place.root))]);
    } else if field.only_kind() == Some(Kind::Object) {
        offer("Flatten it", vec![json!({ "type": "flatten", "field": (at != ".").then_some(&at) })]);
    }
    if place.member.is_some() {
        if place.may_stream && way_down.is_empty() && field.only_kind() == Some(Kind::Array) {
            offers.push(Offer { title: "Read its items as the records", items: Some(at), steps: Vec::new() });
        }
        let step = json!({ "type": "fields", "remove": [spell(place.path)] });
        offers.push(Offer { title: "Remove it", items: None, steps: vec![step] });
    }
    offers
}

/// The steps that take each wildcard out of the path, and what is then left of it.
fn way_down(place: Place) -> (Vec<Json>, Vec<Selector>) {
    let (mut steps, mut keys, mut name) = (Vec::new(), Vec::new(), free_name("key", place.root));
    for selector in place.path {
        match selector {
            Selector::EveryItem => steps.push(unroll(&spell(&keys))),
            Selector::EveryMember => {
                let step = pivot(&spell(&keys), None, &name);
                keys.extend(step["into"].as_str().map(key));
                name.insert(0, '_');
                steps.push(step);
            }
            one => keys.push(one.clone()),
        }
    }
    (steps, keys)
}

fn unroll(field: &str) -> Json {
    json!({ "type": "unroll", "field": field, "keep_parent_fields": (field != ".").then_some(true) })
}

pub fn key(name: &str) -> Selector {
    Selector::One(unspool_sdk::Segment::of_key(name))
}

pub fn spell(path: &[Selector]) -> String {
    Pattern::from_iter(path.iter().cloned()).to_string()
}
