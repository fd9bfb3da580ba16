//! One record per item of an array, or per piece of a string.

use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use unspool_sdk::{Error, Fanout, Json, Keep, Kind, Output, Path, Processor, Result, Value, bail};

#[derive(Deserialize, JsonSchema)]
struct Options {
    /// The array or string. Absent, null or with nothing to emit, the record passes unchanged; any
    /// other value fails it.
    field: Path,
    /// Where the piece goes. All other fields stay, `field` too when this differs. Default: `field`.
    into: Option<Path>,
    /// What separates the pieces of a string.
    #[schemars(extend("default" = ","))]
    regex: Option<String>,
    /// Emit empty pieces too.
    #[serde(default)]
    keep_empty: bool,
}

struct SplitValue {
    options: Options,
    separator: Regex,
    fanout: Fanout,
}

impl Processor for SplitValue {
    type Options = Options;

    fn new(options: Options) -> Result<Self> {
        let Options { field, into, regex, .. } = &options;
        let separator = Regex::new(regex.as_deref().unwrap_or(",")).map_err(|error| Error::option("regex", error))?;
        let fanout = Fanout::beside(field, into.as_ref().unwrap_or(field), &Keep::Every(true));
        Ok(Self { options, separator, fanout })
    }

    fn process(&mut self, record: Value, out: &mut Output) -> Result<()> {
        let found = record.get_non_null(&self.options.field);
        match (found, found.and_then(Value::text)) {
            (_, Some(text)) => {
                let pieces = self.separator.split(&text).filter(|piece| self.options.keep_empty || !piece.is_empty());
                emit_or_pass(&mut self.fanout, record, found, pieces.map(|piece| text.substring(piece)), out)
            }
            (Some(other), _) if other.kind() != Kind::Array => {
                bail!("`{}` is {}, not an array or a string", self.options.field, other.kind())
            }
            (array, _) => emit_or_pass(&mut self.fanout, record, found, array.into_iter().flat_map(Value::items), out),
        }
    }
}

fn emit_or_pass(
    fanout: &mut Fanout,
    record: Value,
    found: Option<Value>,
    pieces: impl Iterator<Item: Json>,
    out: &mut Output,
) -> Result<()> {
    let mut pieces = pieces.peekable();
    if pieces.peek().is_none() {
        out.emit(record);
    } else {
        let slot = fanout.slot(record, found)?;
        pieces.for_each(|piece| out.emit(slot.with(piece)));
    }
    Ok(())
}

unspool_sdk::export!(SplitValue);
