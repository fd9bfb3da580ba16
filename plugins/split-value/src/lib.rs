//! One record per item of an array, or per piece of a string.

use std::ops::Range;

use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use unspool_sdk::{Error, Fanout, Found, Json, Keep, Kind, Output, Path, Processor, Result, Text, Value, bail};

#[derive(Deserialize, JsonSchema)]
struct Options {
    /// The array or string. Absent, null or with nothing to emit, the record passes unchanged; any
    /// other value fails it.
    field: Path,
    /// Where the piece goes. All other fields stay, `field` too when this differs. Default: `field`.
    #[schemars(extend("x-writes" = true))]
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
    separator: Separator,
    fanout: Fanout,
    pieces: Vec<Range<usize>>,
}

enum Separator {
    /// The usual case, and several times quicker.
    Literal(String),
    Pattern(Regex),
}

impl Processor for SplitValue {
    type Options = Options;

    fn new(options: Options) -> Result<Self> {
        let Options { field, into, regex, .. } = &options;
        let separator = match regex.as_deref().unwrap_or(",") {
            literal if !literal.is_empty() && regex::escape(literal) == literal => {
                Separator::Literal(literal.to_owned())
            }
            pattern => Separator::Pattern(Regex::new(pattern).map_err(|error| Error::option("regex", error))?),
        };
        let fanout = Fanout::beside(field, into.as_ref().unwrap_or(field), &Keep::Every(true));
        Ok(Self { options, separator, fanout, pieces: Vec::new() })
    }

    fn process(&mut self, record: Value, out: &mut Output) -> Result<()> {
        let found = &self.fanout.find(record);
        let value = found.value.unwrap_or(Value::null());
        if let Some(text) = value.text() {
            self.separator.split(&text, &mut self.pieces);
            let pieces = self.pieces.iter().filter(|piece| self.options.keep_empty || !Range::is_empty(piece));
            return emit_or_pass(&mut self.fanout, found, pieces.map(|piece| text.slice(piece.clone())), out);
        }
        if !matches!(value.kind(), Kind::Array | Kind::Null) {
            bail!("`{}` is {}, not an array or a string", self.options.field, value.kind());
        }
        emit_or_pass(&mut self.fanout, found, value.items(), out)
    }
}

impl Separator {
    fn split(&self, text: &Text, pieces: &mut Vec<Range<usize>>) {
        match self {
            Self::Literal(literal) => text.split_into(literal, pieces),
            Self::Pattern(pattern) => {
                let mut start = 0;
                pieces.clear();
                pieces.extend(
                    pattern.find_iter(text).map(|found| std::mem::replace(&mut start, found.end())..found.start()),
                );
                pieces.push(start..text.as_bytes().len());
            }
        }
    }
}

fn emit_or_pass(fanout: &mut Fanout, found: &Found, pieces: impl Iterator<Item: Json>, out: &mut Output) -> Result<()> {
    let mut pieces = pieces.peekable();
    if pieces.peek().is_none() {
        out.emit(found.record);
    } else {
        let slot = fanout.slot(found)?;
        pieces.for_each(|piece| out.emit(slot.with(piece)));
    }
    Ok(())
}

unspool_sdk::export!(SplitValue);
