//! Makes fields of the named groups of a regular expression.

mod backtracker;
mod class;
mod fields;
mod matcher;
mod program;

use fields::Fields;
use matcher::Matcher;
use schemars::JsonSchema;
use serde::Deserialize;
use unspool_sdk::{Buffer, Conflict, Error, Kind, Merge, Node, Outline, Output, Path, Processor, Result, Value, bail};

#[derive(Deserialize, JsonSchema)]
struct Options {
    /// The string, which stays. Absent or null, the record passes unchanged; any other value fails it.
    field: Path,
    /// Each named group of its first match, such as `(?<host>\S+)`, becomes a string field of the record. One that
    /// took no part becomes null.
    regex: String,
    /// For a string that does not match: a failure, the record unchanged, or no record. The closing line counts each.
    #[serde(default)]
    #[schemars(extend("default" = "error"))]
    on_mismatch: OnMismatch,
    /// Put before each group's name.
    prefix: Option<String>,
    /// Which value stays when the record has such a key already: `item` is the group's.
    #[schemars(extend("default" = "error"))]
    on_conflict: Option<Conflict>,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum OnMismatch {
    #[default]
    Error,
    Pass,
    Drop,
}

struct Extract {
    field: Path,
    matcher: Matcher,
    fields: Fields,
    on_mismatch: OnMismatch,
    mismatch: String,
    outline: Outline,
    /// These two are for a record that has one of the keys already.
    item: Buffer,
    merge: Merge,
}

impl Processor for Extract {
    type Options = Options;

    fn new(Options { field, regex, on_mismatch, prefix, on_conflict }: Options) -> Result<Self> {
        let matcher = Matcher::new(&regex).map_err(|error| Error::option("regex", error))?;
        if matcher.names().next().is_none() {
            return Err(Error::option("regex", "it has no named group; write one as `(?<name>...)`"));
        }
        Ok(Self {
            mismatch: format!("`{field}` does not match"),
            field,
            fields: Fields::new(matcher.names(), prefix.as_deref().unwrap_or("")),
            matcher,
            on_mismatch,
            outline: Outline::default(),
            item: Buffer::default(),
            merge: Merge::new(on_conflict.unwrap_or_default(), "", Merge::REMEDY),
        })
    }

    fn process(&mut self, record: Value, out: &mut Output) -> Result<()> {
        let root = self.outline.of(record);
        let found = Kind::String.require(root.get(&self.field).map(Node::value), &self.field)?;
        let Some(text) = found.and_then(Value::text) else {
            out.emit(record);
            return Ok(());
        };
        match (self.matcher.find(&text), self.on_mismatch) {
            (Some(groups), _) if self.fields.fit_into(root) => out.emit(self.fields.added_to(record, &text, groups)),
            (Some(groups), _) => {
                let fields = self.item.load(self.fields.added_to(Value::empty_object(), &text, groups));
                out.emit(self.merge.onto(record).with(fields)?);
            }
            (None, OnMismatch::Error) => bail!("{}; `on_mismatch` can pass or drop it", self.mismatch),
            (None, OnMismatch::Drop) => out.skip(&self.mismatch),
            (None, OnMismatch::Pass) => {
                out.note(&self.mismatch);
                out.emit(record);
            }
        }
        Ok(())
    }
}

unspool_sdk::export!(Extract);
