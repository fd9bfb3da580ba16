//! Side data: a lookup table that the host reads, and reads again when it changes.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Deserialize;
use unspool_sdk::serde_json::{Map, to_string};
use unspool_sdk::{Buffer, Error, File, Kind, Output, Path, Processor, Result, Value, bail};

#[derive(Deserialize, JsonSchema)]
struct Options {
    /// A CSV file with a header. Its first column is the key.
    table: File,
    /// The field to look up: a string, or a number as it is spelt.
    field: Path,
    /// Where to put the row's other columns, as an object. A record with no row passes unchanged.
    #[schemars(extend("x-writes" = true))]
    into: Path,
}

struct Lookup {
    field: Path,
    into: Path,
    /// Each as JSON, ready to splice in.
    rows: HashMap<String, Buffer>,
}

impl Processor for Lookup {
    type Options = Options;

    fn new(Options { table, field, into }: Options) -> Result<Self> {
        let rows = read_rows(&table).map_err(|error| Error::option("table", error.message()))?;
        Ok(Self { field, into, rows })
    }

    fn process(&mut self, record: Value, out: &mut Output) -> Result<()> {
        let row = match record.get(&self.field) {
            Some(key) if key.kind() == Kind::Number => self.rows.get(key.json()),
            other => other.and_then(Value::text).and_then(|key| self.rows.get(&*key.into_str())),
        };
        out.count(if row.is_some() { "hits" } else { "misses" }, 1);
        match row {
            Some(row) => out.emit_with(record, Some(&self.into), row.value())?,
            None => out.emit(record),
        }
        Ok(())
    }
}

fn read_rows(table: &File) -> Result<HashMap<String, Buffer>> {
    let text = table.text()?;
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let (names, mut rows) = (reader.headers()?.clone(), HashMap::new());
    if names.len() < 2 {
        bail!("the table needs a key and at least one more column, with commas between them");
    }
    for row in reader.records() {
        let row = row?;
        let columns: Map<_, _> =
            names.iter().zip(&row).skip(1).map(|(name, cell)| (name.to_owned(), cell.into())).collect();
        let mut json = Buffer::default();
        json.extend(to_string(&columns)?.as_bytes());
        if rows.insert(row[0].to_owned(), json).is_some() {
            bail!("the table has the key `{}` twice", &row[0]);
        }
    }
    Ok(rows)
}

unspool_sdk::export!(Lookup);
