//! Keeps, removes and renames fields, in that order. Absent paths are ignored.

mod rename;

use std::collections::BTreeMap;

use indexmap::IndexMap;
use rename::Rename;
use schemars::JsonSchema;
use serde::Deserialize;
use unspool_sdk::{Draft, Error, Output, Pattern, Processor, Result, Selection, Value, bail};

#[derive(Deserialize, JsonSchema)]
struct Options {
    /// Paths to keep; the rest goes. Here and in `remove`, a key applied to an array applies to each item, and
    /// `a.b` also matches a key that is spelt `a.b`.
    #[schemars(extend("x-keeps" = true, "x-generous" = true))]
    keep: Option<Vec<Pattern>>,
    /// Paths to remove, after `keep`.
    #[schemars(extend("x-optional" = true, "x-generous" = true))]
    remove: Option<Vec<Pattern>>,
    /// A map of old path to new, applied last and in order. With wildcards, the two may differ only after the
    /// last one. The new key goes last; if it exists, the record fails.
    #[schemars(with = "Option<BTreeMap<String, NewPath>>")]
    #[schemars(extend("propertyNames" = { "type": "string", "format": "path", "x-wildcards": true }))]
    #[schemars(extend("x-optional" = true))]
    rename: Option<IndexMap<String, Pattern>>,
}

#[derive(JsonSchema)]
#[schemars(extend("x-writes" = true))]
#[expect(dead_code, reason = "it is there for its schema")]
struct NewPath(Pattern);

struct Fields {
    selections: Vec<Selection>,
    renames: Vec<Rename>,
    draft: Draft,
}

impl Processor for Fields {
    type Options = Options;

    fn new(Options { keep, remove, rename }: Options) -> Result<Self> {
        if keep.is_none() && remove.is_none() && rename.is_none() {
            bail!("give at least one of `keep`, `remove` and `rename`");
        }
        if remove.iter().flatten().any(Pattern::is_root) {
            return Err(Error::option("remove", "`.` is the whole record; a `drop` step removes records"));
        }
        let generous = |patterns: Vec<Pattern>| patterns.into_iter().map(Pattern::generous).collect::<Vec<_>>();
        let kept = keep.map(|patterns| Selection::only_matches(&generous(patterns)));
        let removed =
            remove.map(|patterns| generous(patterns).iter().fold(Selection::all(), Selection::without_matches));
        let renames = rename.into_iter().flatten().map(|(old, new)| Rename::new(&old.parse()?, &new));
        Ok(Self {
            selections: kept.into_iter().chain(removed).collect(),
            renames: renames.collect::<Result<_, String>>().map_err(|cause| Error::option("rename", cause))?,
            draft: Draft::default(),
        })
    }

    fn process(&mut self, record: Value, out: &mut Output) -> Result<()> {
        self.draft.load(record);
        for selection in &mut self.selections {
            self.draft.select(selection);
        }
        for rename in &mut self.renames {
            rename.apply(&mut self.draft)?;
        }
        out.emit(self.draft.value());
        Ok(())
    }
}

unspool_sdk::export!(Fields);
