//! Replaces a string of JSON by its value.

use schemars::JsonSchema;
use serde::Deserialize;
use unspool_sdk::{Buffer, Conflict, Destination, Output, Path, Processor, Result, Value};

#[derive(Deserialize, JsonSchema)]
struct Options {
    /// The string. Absent or not a string, the record passes unchanged; not JSON, it fails.
    field: Path,
    /// Where the value goes; when it differs, `field` stays. `.` removes `field` and merges an object's
    /// keys into the record. Default: `field`.
    #[schemars(extend("x-writes" = true))]
    into: Option<Path>,
    /// With `into: .`, put before each of the object's keys.
    prefix: Option<String>,
    /// With `into: .`, which value stays when the record has one of the object's keys: `item` is the parsed one.
    #[schemars(extend("default" = "error"))]
    on_conflict: Option<Conflict>,
}

struct ParseJson {
    field: Path,
    destination: Destination,
    parsed: Buffer,
}

impl Processor for ParseJson {
    type Options = Options;

    fn new(Options { field, into, prefix, on_conflict }: Options) -> Result<Self> {
        let destination = Destination::new(&field, into.as_ref(), prefix.as_deref(), on_conflict)?;
        Ok(Self { field, destination, parsed: Buffer::default() })
    }

    fn process(&mut self, record: Value, out: &mut Output) -> Result<()> {
        let found = self.destination.find(record);
        let Some(text) = found.value.and_then(Value::text) else {
            out.emit(record);
            return Ok(());
        };
        self.destination.emit(&found, text.parse_json(&self.field, &mut self.parsed)?, out)
    }
}

unspool_sdk::export!(ParseJson);
