//! One record per position of parallel lists.

mod lists;

use lists::{Fields, List, Positions};
use schemars::JsonSchema;
use serde::Deserialize;
use unspool_sdk::{Draft, Error, Output, Path, Pattern, Processor, Result, Value, bail};

#[derive(Deserialize, JsonSchema)]
struct Options {
    /// The lists, each of which is replaced by its item. A wildcard takes the matches that are arrays, and leaves the
    /// others. If all are empty there is no record, and the closing line counts it.
    #[schemars(extend("x-aliases" = ["field"]))]
    fields: Vec<Pattern>,
    /// Strings in the fields that are named without a wildcard are split at this literal text.
    separator: Option<String>,
    /// For lists that differ in length: a failure, nulls for the shorter, or a cut that the closing line counts.
    /// An absent or null field has length 0.
    #[serde(default)]
    #[schemars(extend("default" = "error"))]
    on_unequal: OnUnequal,
    /// Gets the position, from 0.
    #[schemars(extend("x-writes" = true))]
    index_field: Option<Path>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum OnUnequal {
    #[default]
    Error,
    Pad,
    Truncate,
}

struct ZipUnroll {
    zip: Zip,
    /// The record with a null for each absent field.
    padded: Draft,
}

struct Zip {
    fields: Fields,
    on_unequal: OnUnequal,
    index_field: Option<Path>,
    positions: Vec<Positions>,
}

impl Processor for ZipUnroll {
    type Options = Options;

    fn new(Options { fields, separator, on_unequal, index_field }: Options) -> Result<Self> {
        let fields = Fields::new(fields, separator)?;
        if index_field.as_ref().is_some_and(|index| fields.named().iter().any(|field| index.contains(field))) {
            return Err(Error::option("index_field", "the index would overwrite an item; give it a field of its own"));
        }
        Ok(Self { zip: Zip { fields, on_unequal, index_field, positions: Vec::new() }, padded: Draft::default() })
    }

    fn process(&mut self, record: Value, out: &mut Output) -> Result<()> {
        let Self { zip, padded } = self;
        let (lists, has_absent) = zip.fields.find(record, &mut zip.positions)?;
        let Some(count) = zip.count(&lists, has_absent, record, out)? else { return Ok(()) };
        if !has_absent {
            return zip.emit(record, &lists, count, out);
        }
        padded.load(record);
        for absent in zip.fields.named().iter().filter(|field| record.get(field).is_none()) {
            padded.set(absent, Value::null())?;
        }
        let (lists, _) = zip.fields.find(padded.value(), &mut zip.positions)?;
        zip.emit(padded.value(), &lists, count, out)
    }
}

impl Zip {
    /// How many records to make, if any.
    fn count(&self, lists: &[List], has_absent: bool, record: Value, out: &mut Output) -> Result<Option<usize>> {
        let lengths = lists.iter().map(|list| list.len).chain(has_absent.then_some(0));
        let (shortest, longest) = (lengths.clone().min().unwrap_or(0), lengths.max().unwrap_or(0));
        match self.on_unequal {
            _ if longest == 0 => out.skip("every list is empty or missing"),
            _ if shortest == longest => return Ok(Some(longest)),
            OnUnequal::Pad => return Ok(Some(longest)),
            OnUnequal::Truncate if shortest == 0 => out.skip("a list is empty or missing, and the rest were cut to it"),
            OnUnequal::Truncate => {
                out.note("longer lists were cut");
                return Ok(Some(shortest));
            }
            OnUnequal::Error => bail!(
                "the lists differ in length; `on_unequal` can pad or truncate them: {}",
                self.fields.describe_lengths(record, lists)
            ),
        }
        Ok(None)
    }

    #[inline(always)]
    fn emit(&self, record: Value, lists: &[List], count: usize, out: &mut Output) -> Result<()> {
        for index in 0..count {
            let items = lists.iter().zip(&self.positions).map(|(list, at)| (list.value, list.item(at, index)));
            out.emit_with(record.replacing(items), self.index_field.as_ref(), index)?;
        }
        Ok(())
    }
}

unspool_sdk::export!(ZipUnroll);
