//! One record per first-level item of a list, or entry of an object.

use schemars::JsonSchema;
use serde::Deserialize;
use unspool_sdk::{Buffer, Error, Fanout, Keep, KeyIndex, Kind, Output, Path, Processor, Result, Value, bail};

#[derive(Deserialize, JsonSchema)]
struct Options {
    /// The list or object. An empty one makes no records; any other value fails the record.
    field: Path,
    /// Where the item goes. Default: `field`.
    #[schemars(extend("x-writes" = true))]
    into: Option<Path>,
    /// With another `into`, leave the original out.
    #[serde(default)]
    remove_field: bool,
    /// Off, the item is the record, and `into` and `name_field` are refused.
    #[schemars(extend("default" = true))]
    copy_all_fields: Option<bool>,
    /// Gets the entry's key or, for a list, `field` as written. Must differ from `into`.
    #[schemars(extend("x-writes" = true))]
    name_field: Option<Path>,
    /// When the field is absent.
    #[serde(default)]
    #[schemars(extend("default" = "error"))]
    on_missing: OnMissing,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum OnMissing {
    #[default]
    Error,
    Pass,
    Drop,
}

struct Pivoter {
    options: Options,
    fanout: Fanout,
    keys: KeyIndex,
    list_name: Buffer,
    empty_reason: String,
    missing_reason: String,
}

impl Processor for Pivoter {
    type Options = Options;

    fn new(options: Options) -> Result<Self> {
        let Options { field, into, name_field, .. } = &options;
        let copies = options.copy_all_fields.unwrap_or(true);
        for (name, is_set) in [("into", into.is_some()), ("name_field", name_field.is_some())] {
            if is_set && !copies {
                return Err(Error::option(
                    name,
                    format!("`{name}` needs `copy_all_fields: true`; off, the item is the record"),
                ));
            }
        }
        if into.as_ref().is_some_and(Path::is_root) {
            return Err(Error::option("into", "to make the item the record, set `copy_all_fields: false`"));
        }
        let into = if copies { into.as_ref().unwrap_or(field) } else { &Path::root() };
        if name_field.as_ref().is_some_and(|name| name.contains(into)) {
            return Err(Error::option(
                "name_field",
                "`name_field` would overwrite the item; it must differ from `into`",
            ));
        }
        let fanout = if options.remove_field { Fanout::instead_of } else { Fanout::beside };
        Ok(Self {
            fanout: fanout(field, into, &Keep::Every(copies)),
            keys: KeyIndex::default(),
            list_name: Buffer::of(field.as_str()),
            empty_reason: format!("`{field}` is empty"),
            missing_reason: format!("`{field}` is missing"),
            options,
        })
    }

    fn process(&mut self, record: Value, out: &mut Output) -> Result<()> {
        let Options { field, name_field, on_missing, .. } = &self.options;
        let found = self.fanout.find_array(record);
        match (found.value, on_missing) {
            (None, OnMissing::Error) => bail!("{}; `on_missing` can pass or drop such records", self.missing_reason),
            (None, OnMissing::Pass) => out.emit(record),
            (None, OnMissing::Drop) => out.skip(&self.missing_reason),
            (Some(other), _) if !matches!(other.kind(), Kind::Array | Kind::Object) => {
                bail!("`{field}` is {}, not an array or an object", other.kind())
            }
            (Some(list), _) if list.is_empty() => out.skip(&self.empty_reason),
            (Some(list), _) if list.kind() == Kind::Array => {
                let (slot, items) = self.fanout.items(&found)?;
                for item in items {
                    out.emit_with(slot.with(item), name_field.as_ref(), self.list_name.value())?;
                }
            }
            (Some(object), _) => {
                let slot = self.fanout.slot(&found)?;
                for (key, value) in self.keys.elements(object) {
                    out.emit_with(slot.with(value), name_field.as_ref(), key)?;
                }
            }
        }
        Ok(())
    }
}

unspool_sdk::export!(Pivoter);
