//! Unrolls an array inside the document that a field holds, as JSON or as a string of JSON.

use schemars::JsonSchema;
use serde::Deserialize;
use unspool_sdk::{Buffer, Fanout, Keep, Kind, Output, Path, Processor, Result, Value, bail, json};

#[derive(Deserialize, JsonSchema)]
struct Options {
    /// The document. A string stays a string, of compact JSON; one that is not JSON fails the record.
    /// Absent, null or empty, the record passes unchanged.
    field: Path,
    /// Where each resulting document goes; when it differs, `field` stays. Default: `field`.
    #[schemars(extend("x-writes" = true))]
    into: Option<Path>,
    /// The array, within the document. Absent, null or empty, the record passes unchanged; any other
    /// value fails it.
    #[schemars(extend("default" = ".", "x-within" = "field"))]
    path: Option<Path>,
    /// Where the item goes, within the document; when it differs, `path` is removed. Default: `path`.
    #[schemars(extend("x-writes" = true))]
    new_path: Option<Path>,
}

struct JsonUnroll {
    field: Path,
    path: Path,
    in_record: Fanout,
    in_document: Fanout,
    parsed: Buffer,
    unquoted: Buffer,
}

impl Processor for JsonUnroll {
    type Options = Options;

    fn new(Options { field, into, path, new_path }: Options) -> Result<Self> {
        let path = path.unwrap_or_else(Path::root);
        Ok(Self {
            in_record: Fanout::beside(&field, into.as_ref().unwrap_or(&field), &Keep::Every(true)),
            in_document: Fanout::instead_of(&path, new_path.as_ref().unwrap_or(&path), &Keep::Every(true)),
            field,
            path,
            parsed: Buffer::default(),
            unquoted: Buffer::default(),
        })
    }

    fn process(&mut self, record: Value, out: &mut Output) -> Result<()> {
        let (field, path) = (&self.field, &self.path);
        let has_content = |value: &Value| !value.is_null() && !value.is_empty();
        let holder = self.in_record.find(record);
        let value = holder.value.filter(has_content);
        let text = value.and_then(Value::text);
        let document = text.as_ref().map(|text| text.parse_json(field, &mut self.parsed)).transpose()?.or(value);
        let within = document.map(|document| self.in_document.find(document));
        let (Some(within), Some(array)) =
            (&within, within.as_ref().and_then(|within| within.value).filter(has_content))
        else {
            out.emit(record);
            return Ok(());
        };
        if array.kind() != Kind::Array {
            bail!("the document in `{field}` has {} at `{path}`, not an array; set `path` to the array", array.kind());
        }
        let (outer, inner) = (self.in_record.slot(&holder)?, self.in_document.slot(within)?);
        for item in array.items() {
            match text {
                Some(_) => out.emit(outer.with(json::string_of(self.unquoted.load(inner.with(item))))),
                None => out.emit(outer.with(inner.with(item))),
            }
        }
        Ok(())
    }
}

unspool_sdk::export!(JsonUnroll);
