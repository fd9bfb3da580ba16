//! The fixed places in the record that an expression mentions: `a.b`, `a[0]`, `record["a.b"]`.

use std::collections::HashMap;

use unspool_sdk::{Path, Place, Value};

use crate::reason::Reason;
use crate::unmatched::ReadPath;

#[derive(Clone, Copy)]
pub struct FieldId(usize);

impl FieldId {
    #[inline(always)]
    pub fn index(self) -> usize {
        self.0
    }
}

#[derive(Default)]
pub struct Fields {
    paths: Vec<Path>,
    /// For each: what to count when null is written for it, and how to mend it if it may be a slip.
    remarks: Vec<(String, Option<String>)>,
    ids: HashMap<String, FieldId>,
    pub reads: Vec<ReadPath>,
}

impl Fields {
    pub fn add(&mut self, path: Path, hint: Option<String>) -> FieldId {
        *self.ids.entry(path.as_str().to_owned()).or_insert_with(|| {
            self.remarks.push((format!("wrote null, as there is no field `{path}`"), hint));
            self.paths.push(path);
            FieldId(self.paths.len() - 1)
        })
    }

    /// Adds the field that is to be written, last, so that the same scan finds it.
    pub fn add_target(&mut self, path: Path) {
        self.paths.push(path);
    }

    pub fn len(&self) -> usize {
        self.paths.len()
    }

    /// Looks for them all, several to a scan of the record. Returns the place of the last.
    #[inline(always)]
    pub fn find<'a>(&self, record: Value<'a>, found: &mut [Option<Value<'a>>]) -> Option<Place<'a>> {
        let mut last = None;
        for (paths, found) in self.paths.chunks(4).zip(found.chunks_mut(4)) {
            last = Some(match paths {
                [a] => locate(record, [a], found),
                [a, b] => locate(record, [a, b], found),
                [a, b, c] => locate(record, [a, b, c], found),
                [a, b, c, d] => locate(record, [a, b, c, d], found),
                _ => unreachable!("a chunk has one to four"),
            });
        }
        last
    }

    pub fn null_note(&self, field: FieldId) -> &str {
        &self.remarks[field.index()].0
    }

    /// For a null that was to be computed with.
    pub fn explain_null(&self, field: Option<FieldId>) -> Reason {
        let Some(index) = field.map(FieldId::index) else {
            return Reason::new("a value is missing or null").with_note("`coalesce(value, fallback)` gives it one");
        };
        let (path, hint) = (&self.paths[index], &self.remarks[index].1);
        let hint = hint.as_ref().map(|hint| format!("{hint}; or else ")).unwrap_or_default();
        Reason::new(format!("`{path}` is missing or null"))
            .with_note(format!("{hint}`coalesce(field, fallback)` gives it a value"))
    }
}

#[inline(always)]
fn locate<'a, const N: usize>(record: Value<'a>, paths: [&Path; N], found: &mut [Option<Value<'a>>]) -> Place<'a> {
    let places = record.locate(paths);
    found.iter_mut().zip(&places).for_each(|(found, place)| *found = place.value());
    places[N - 1]
}
