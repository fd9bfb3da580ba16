//! Keeps, removes and renames fields, in that order. Absent paths are ignored.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use unspool_sdk::{Buffer, Draft, Error, Output, Path, Processor, Result, Selection, Value, bail};

#[derive(Deserialize, JsonSchema)]
struct Options {
    /// Paths to keep; the rest goes. Absent paths are ignored, here and below.
    keep: Option<Vec<Path>>,
    /// Paths to remove, after `keep`.
    remove: Option<Vec<Path>>,
    /// A map of old path to new, applied last and in order. The new key goes last; if it exists, the
    /// record fails.
    #[schemars(with = "Option<BTreeMap<String, Path>>")]
    rename: Option<IndexMap<String, Path>>,
}

struct Fields {
    selections: Vec<Selection>,
    renames: Vec<Rename>,
    draft: Draft,
    moved: Buffer,
}

struct Rename {
    old: Path,
    without_old: Selection,
    new: Path,
}

impl Processor for Fields {
    type Options = Options;

    fn new(Options { keep, remove, rename }: Options) -> Result<Self> {
        if keep.is_none() && remove.is_none() && rename.is_none() {
            bail!("give at least one of `keep`, `remove` and `rename`");
        }
        if remove.iter().flatten().any(Path::is_root) {
            return Err(Error::option("remove", "`.` is the whole record; a `drop` step removes records"));
        }
        let kept = keep.map(|paths| Selection::only(&paths));
        let removed = remove.map(|paths| paths.iter().fold(Selection::all(), Selection::without));
        let mut renames = Vec::new();
        for (old, new) in rename.into_iter().flatten() {
            let old = old.parse().map_err(|cause| Error::option("rename", cause))?;
            if new.is_root() {
                return Err(Error::option("rename", "`.` always exists, so nothing can be renamed to it"));
            }
            renames.push(Rename { without_old: Selection::all().without(&old), old, new });
        }
        Ok(Self {
            selections: kept.into_iter().chain(removed).collect(),
            renames,
            draft: Draft::default(),
            moved: Buffer::default(),
        })
    }

    fn process(&mut self, record: Value, out: &mut Output) -> Result<()> {
        self.draft.load(record);
        for selection in &mut self.selections {
            self.draft.select(selection);
        }
        for Rename { old, without_old, new } in &mut self.renames {
            let Some(value) = self.draft.value().get(old) else { continue };
            let value = self.moved.load(value);
            self.draft.select(without_old).edit(|record, renamed| {
                let slot = record.slot(new)?;
                if !slot.is_new() {
                    bail!("cannot rename `{old}`: `{new}` exists; `remove` it first to replace it");
                }
                renamed.write(slot.with(value));
                Ok(())
            })?;
        }
        out.emit(self.draft.value());
        Ok(())
    }
}

unspool_sdk::export!(Fields);
