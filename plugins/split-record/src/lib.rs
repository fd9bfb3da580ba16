//! One record per item of an array, with all other fields.

use schemars::JsonSchema;
use serde::Deserialize;
use unspool_sdk::{Error, Fanout, Keep, Kind, Output, Path, Processor, Result, Selection, Value};

#[derive(Deserialize, JsonSchema)]
struct Options {
    /// The array. A record without it passes unchanged.
    #[schemars(extend("x-aliases" = ["field"]))]
    key: Path,
    /// Where the item goes. Default: `key`.
    #[schemars(extend("x-aliases" = ["dest"], "x-writes" = true))]
    destination_key: Option<Path>,
    /// Keep the whole array too. No effect when the destination is `key`.
    #[serde(default)]
    #[schemars(extend("x-aliases" = ["keep_orig"]))]
    keep_original_array: bool,
    /// When `key` holds something else, null included: on, the record passes unchanged; off, it
    /// passes without `key`, and the closing line counts it.
    #[serde(default)]
    #[schemars(extend("x-aliases" = ["skip_missing"]))]
    ignore_if_missing: bool,
    /// The same for `[]`.
    #[serde(default)]
    #[schemars(extend("x-aliases" = ["skip_empty"]))]
    ignore_if_empty: bool,
}

struct SplitRecord {
    options: Options,
    fanout: Fanout,
    without_key: Selection,
    removed_empty: String,
    removed_other: String,
}

impl Processor for SplitRecord {
    type Options = Options;

    fn new(options: Options) -> Result<Self> {
        let key = &options.key;
        let into = options.destination_key.as_ref().unwrap_or(key);
        if into.is_root() && !key.is_root() {
            return Err(Error::option("destination_key", "`.` would lose the other fields; unroll's `into: .` merges"));
        }
        let fanout = if options.keep_original_array { Fanout::beside } else { Fanout::instead_of };
        Ok(Self {
            fanout: fanout(key, into, &Keep::Every(true)),
            without_key: Selection::all().without(key),
            removed_empty: format!("removed `{key}`, which was empty"),
            removed_other: format!("removed `{key}`, which was not an array"),
            options,
        })
    }

    fn process(&mut self, record: Value, out: &mut Output) -> Result<()> {
        let found = self.fanout.find_array(record);
        let (ignored, note) = match found.value {
            None => (true, ""),
            Some(other) if other.kind() != Kind::Array => (self.options.ignore_if_missing, &*self.removed_other),
            Some(array) if array.is_empty() => (self.options.ignore_if_empty, &*self.removed_empty),
            Some(_) => {
                let (slot, items) = self.fanout.items(&found)?;
                for item in items {
                    out.emit(slot.with(item));
                }
                return Ok(());
            }
        };
        if ignored {
            out.emit(record);
        } else {
            out.note(note);
            out.emit(self.without_key.of(record));
        }
        Ok(())
    }
}

unspool_sdk::export!(SplitRecord);
