//! Replaces a string of JSON by its value.

use schemars::JsonSchema;
use serde::Deserialize;
use unspool_sdk::{Buffer, Conflict, Fanout, Keep, Merge, Output, Path, Processor, Result, Value};

#[derive(Deserialize, JsonSchema)]
struct Options {
    /// The string. Absent or not a string, the record passes unchanged; not JSON, it fails.
    field: Path,
    /// Where the value goes; when it differs, `field` stays. `.` removes `field` and merges an object's
    /// keys into the record, and a clash fails it. Default: `field`.
    #[schemars(extend("x-writes" = true))]
    into: Option<Path>,
}

struct ParseJson {
    field: Path,
    fanout: Fanout,
    /// Present when the value's keys go into the record.
    merge: Option<Merge>,
    parsed: Buffer,
}

impl Processor for ParseJson {
    type Options = Options;

    fn new(Options { field, into }: Options) -> Result<Self> {
        let into = into.as_ref().unwrap_or(&field);
        let merge = into.is_root().then(|| Merge::new(Conflict::Error, "", "set `into` to a field to keep both"));
        let fanout = if into.is_root() { Fanout::instead_of } else { Fanout::beside };
        Ok(Self { fanout: fanout(&field, into, &Keep::Every(true)), field, merge, parsed: Buffer::default() })
    }

    fn process(&mut self, record: Value, out: &mut Output) -> Result<()> {
        let found = self.fanout.find(record);
        let Some(text) = found.value.and_then(Value::text) else {
            out.emit(record);
            return Ok(());
        };
        let value = text.parse_json(&self.field, &mut self.parsed)?;
        match &mut self.merge {
            Some(merge) => out.emit(merge.onto(self.fanout.parent(record)).with(value)?),
            None => out.emit(self.fanout.slot(&found)?.with(value)),
        }
        Ok(())
    }
}

unspool_sdk::export!(ParseJson);
