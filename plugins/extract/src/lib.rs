//! Makes fields of the named groups of a regular expression.

mod class;
mod greedy;
mod matcher;

use matcher::Matcher;
use schemars::JsonSchema;
use serde::Deserialize;
use unspool_sdk::{Buffer, Conflict, Error, Kind, Merge, Output, Path, Processor, Result, Value, bail, json};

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
    /// The number of each named group, and its key as JSON.
    keys: Vec<(usize, Buffer)>,
    on_mismatch: OnMismatch,
    mismatch: String,
    groups: Buffer,
    merge: Merge,
}

impl Processor for Extract {
    type Options = Options;

    fn new(Options { field, regex, on_mismatch, prefix, on_conflict }: Options) -> Result<Self> {
        let matcher = Matcher::new(&regex).map_err(|error| Error::option("regex", error))?;
        let prefix = prefix.unwrap_or_default();
        let keys = Vec::from_iter(matcher.names().map(|(group, name)| (group, Buffer::of(&format!("{prefix}{name}")))));
        if keys.is_empty() {
            return Err(Error::option("regex", "it has no named group; write one as `(?<name>...)`"));
        }
        Ok(Self {
            mismatch: format!("`{field}` does not match"),
            field,
            matcher,
            keys,
            on_mismatch,
            groups: Buffer::default(),
            merge: Merge::new(on_conflict.unwrap_or_default(), "", Merge::REMEDY),
        })
    }

    fn process(&mut self, record: Value, out: &mut Output) -> Result<()> {
        let Some(text) = record.get_kind(&self.field, Kind::String)?.and_then(Value::text) else {
            out.emit(record);
            return Ok(());
        };
        match (self.matcher.find(&text), self.on_mismatch) {
            (Some(groups), _) => {
                let value = |group: usize| groups[group].clone().map(|range| text.slice(range));
                let fields = json::object(self.keys.iter().map(|(group, key)| (key.value(), value(*group))));
                out.emit(self.merge.onto(record).with(self.groups.load(fields))?);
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
