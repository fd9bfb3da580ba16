//! One record per prefix of a delimited string: `a.b.c` gives `a`, `a.b` and `a.b.c`.

use std::ops::Range;

use schemars::JsonSchema;
use serde::Deserialize;
use unspool_sdk::{Buffer, Error, Fanout, Keep, Output, Path, Processor, Result, Text, Value, bail, json};

#[derive(Deserialize, JsonSchema)]
struct Options {
    /// The path. A prefix runs to the end of a non-empty segment, so `/a//b/` gives `/a` and `/a//b`.
    /// Absent, null or without a segment, the record passes unchanged; any other non-string fails it.
    field: Path,
    /// Gets the prefix. Default: `field`.
    #[schemars(extend("x-writes" = true))]
    into: Option<Path>,
    /// Literal, of any length.
    #[schemars(extend("default" = "/"))]
    separator: Option<String>,
    /// A field holding a last segment. If the path does not end in that whole segment, one more record
    /// has it appended. Absent, null or empty, nothing is appended and `file_into` is not set.
    file_field: Option<Path>,
    /// Set on the last record only: the file name or, with no `file_field`, the last segment.
    /// Default: `file_field`.
    #[schemars(extend("x-writes" = true))]
    file_into: Option<Path>,
    /// `false`, or a list of paths to keep.
    #[schemars(extend("default" = true))]
    keep_parent_fields: Option<Keep>,
}

struct PathUnroll {
    field: Path,
    file_field: Option<Path>,
    file_into: Option<Path>,
    separator: String,
    quoted_separator: Buffer,
    fanout: Fanout,
    segments: Vec<Range<usize>>,
}

impl Processor for PathUnroll {
    type Options = Options;

    fn new(options: Options) -> Result<Self> {
        let Options { field, into, file_field, .. } = options;
        let into = into.as_ref().unwrap_or(&field);
        let separator = options.separator.unwrap_or_else(|| "/".to_owned());
        if separator.is_empty() {
            return Err(Error::option("separator", "the separator cannot be empty"));
        }
        let file_into = options.file_into.or_else(|| file_field.clone());
        if file_into.as_ref().is_some_and(|file| file.contains(into) || into.contains(file)) {
            return Err(Error::option("file_into", "the file name and the prefix need fields of their own"));
        }
        let quoted_separator = Buffer::of(&separator);
        let fanout = Fanout::beside(&field, into, &options.keep_parent_fields.unwrap_or(Keep::Every(true)));
        Ok(Self { field, file_field, file_into, separator, quoted_separator, fanout, segments: Vec::new() })
    }

    fn process(&mut self, record: Value, out: &mut Output) -> Result<()> {
        let found = self.fanout.find(record);
        let path = text_of(found.value, &self.field)?;
        if let Some(path) = &path {
            path.split_into(&self.separator, &mut self.segments);
            self.segments.retain(|segment| !segment.is_empty());
        }
        let (Some(path), Some((last, earlier))) = (path, self.segments.split_last()) else {
            out.emit(record);
            return Ok(());
        };
        let slot = self.fanout.slot(&found)?;
        for segment in earlier {
            out.emit(slot.with(path.slice(0..segment.end)));
        }

        let (whole, file_into) = (slot.with(path.slice(0..last.end)), self.file_into.as_ref());
        let Some(file_field) = &self.file_field else {
            return out.emit_with(whole, file_into, path.slice(last.clone()));
        };
        let file = record.get(file_field);
        let Some(name) = text_of(file, file_field)?.filter(|name| !name.as_bytes().is_empty()) else {
            out.emit(whole);
            return Ok(());
        };
        let (whole_path, file_name) = (path.exact_bytes(), name.exact_bytes());
        if self.segments.iter().any(|segment| whole_path[segment.start..last.end] == *file_name) {
            return out.emit_with(whole, file_into, file);
        }
        out.emit(whole);
        let separator = self.quoted_separator.bytes();
        let appended = json::from_fn(|out| {
            out.push(b'"');
            path.write_unquoted(0..last.end, out);
            out.extend(&separator[1..separator.len() - 1]);
            name.write_unquoted(0..name.as_bytes().len(), out);
            out.push(b'"');
        });
        out.emit_with(slot.with(appended), file_into, file)
    }
}

#[inline(always)]
fn text_of<'a>(found: Option<Value<'a>>, field: &Path) -> Result<Option<Text<'a>>> {
    let Some(value) = found.filter(|value| !value.is_null()) else { return Ok(None) };
    match value.text() {
        None => bail!("`{field}` is {}, not a string", value.kind()),
        text => Ok(text),
    }
}

unspool_sdk::export!(PathUnroll);
