//! The paths that a step reads, from its schema and its options.
//!
//! A string whose `format` is `path` is one. Its schema, or any around it, may add:
//! `x-writes` (it is not read), `x-keeps` (all else is dropped), `x-optional` (nothing happens without it),
//! `x-generous` (see [`Pattern::generous`]), `x-within` (the option at whose value it starts), and
//! `x-unrolled-by` (the option whose wildcards it may leave out).

use std::sync::Arc;

use serde_json::Value as Json;
use unspool_sdk::{Path, Pattern};

use crate::manifest::options::Form;
use crate::unmatched::{ReadPath, Reads, Usage};

#[derive(Default)]
pub struct ReadsBuilder {
    reads: Vec<Reads>,
    /// Whether the schema marks any option as written, so that the others are read.
    marks_writes: bool,
    /// What earlier entries of a list or map write, and later ones may read.
    written: Vec<Pattern>,
}

impl ReadsBuilder {
    /// Adds paths that start at the record.
    pub fn extend(&mut self, paths: impl IntoIterator<Item = ReadPath>) {
        paths.into_iter().for_each(|path| self.add(None, path));
    }

    /// Adds the paths in a plugin's `options`.
    pub fn add_options(&mut self, options: &Json, schema: &Json) {
        self.marks_writes = marks_writes(schema);
        self.visit(options, options, &[schema]);
        self.reads.iter_mut().for_each(|reads| reads.is_absence_expected = options.get("on_missing").is_some());
    }

    pub fn finish(self) -> Vec<Arc<Reads>> {
        self.reads.into_iter().map(Arc::new).collect()
    }

    /// `schemas` are those from the top down to the one of `value`.
    fn visit(&mut self, options: &Json, value: &Json, schemas: &[&Json]) {
        for Form { schema, .. } in schemas.last().into_iter().flat_map(|schema| Form::all(schema)) {
            let schemas = [schemas, &[schema]].concat();
            let mut enter =
                |inner: &Json, schema: &Json| self.visit(options, inner, &[&schemas[..], &[schema]].concat());
            match value {
                Json::Array(items) => items.iter().for_each(|item| enter(item, &schema["items"])),
                Json::Object(members) => members.iter().for_each(|(name, member)| {
                    enter(&name.as_str().into(), &schema["propertyNames"]);
                    enter(member, schema["properties"].get(name).unwrap_or(&schema["additionalProperties"]));
                }),
                Json::String(text) if schema["format"] == "path" => self.add_option(options, text, &schemas),
                _ => {}
            }
        }
    }

    fn add_option(&mut self, options: &Json, text: &str, schemas: &[&Json]) {
        let says = |name: &str| schemas.iter().any(|schema| schema[name] == true);
        let Ok(pattern) = text.parse::<Pattern>() else { return };
        if says("x-writes") {
            let has_entries =
                |schema: &&Json| schema["items"].is_object() || schema["additionalProperties"].is_object();
            let is_in_entry = schemas.iter().any(has_entries);
            return self.written.extend(is_in_entry.then_some(pattern));
        }
        if self.written.iter().any(|written| pattern.selectors().starts_with(written.selectors())) {
            return;
        }
        let named_by = |mark: &str| schemas.iter().find_map(|schema| options[schema[mark].as_str()?].as_str());
        let within = named_by("x-within").and_then(|path| path.parse().ok());
        let is_unrolled = named_by("x-unrolled-by").is_some_and(|field| field.parse::<Path>().is_err());
        let spellings = vec![if says("x-generous") || is_unrolled { pattern.generous() } else { pattern }];
        let usage = match (says("x-keeps"), says("x-optional")) {
            (true, _) => Usage::Kept,
            (_, true) => Usage::Optional,
            _ if self.marks_writes => Usage::Read,
            _ => Usage::ReadOrWritten,
        };
        self.add(within, ReadPath { spellings, usage, hint: None });
    }

    fn add(&mut self, within: Option<Path>, path: ReadPath) {
        if path.spellings[0].is_root() {
            return;
        }
        let index = self.reads.iter().position(|reads| reads.within == within).unwrap_or(self.reads.len());
        if index == self.reads.len() {
            self.reads.push(Reads { within, ..Reads::default() });
        }
        let paths = &mut self.reads[index].paths;
        match paths.iter_mut().find(|known| known.spellings == path.spellings) {
            Some(known) if path.usage == Usage::Kept || known.usage == Usage::Optional => *known = path,
            Some(_) => {}
            None => paths.push(path),
        }
    }
}

fn marks_writes(schema: &Json) -> bool {
    match schema {
        Json::Object(members) => schema["x-writes"] == true || members.values().any(marks_writes),
        Json::Array(items) => items.iter().any(marks_writes),
        _ => false,
    }
}
