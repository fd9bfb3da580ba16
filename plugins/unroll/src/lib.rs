//! One record per item of an array: the general way to fan out.

use schemars::JsonSchema;
use serde::Deserialize;
use unspool_sdk::{Conflict, Error, Fanout, Found, Keep, Kind, Merge, Output, Path, Processor, Result, Value, bail};

#[derive(Deserialize, JsonSchema)]
struct Options {
    /// The array.
    field: Path,
    /// `true`, or a list of paths to keep. Off, `order.lines` gives `{"order":{"lines":item}}`.
    #[schemars(extend("default" = false))]
    keep_parent_fields: Option<Keep>,
    /// Where the item goes; the array itself is never copied. `.` makes the item the record, merged
    /// after any kept fields. Default: `field`.
    #[schemars(extend("x-writes" = true))]
    into: Option<Path>,
    /// With `into: .`, put before each of the item's keys.
    prefix: Option<String>,
    /// With `into: .`, which value stays when the parent has one of the item's keys.
    #[schemars(extend("default" = "error"))]
    on_conflict: Option<Conflict>,
    /// Gets the item's position, from 0.
    #[schemars(extend("x-writes" = true))]
    index_field: Option<Path>,
    /// For `[]`: no record, the record unchanged, one record with a null item and index, or a failure.
    #[serde(default)]
    #[schemars(extend("default" = "drop"))]
    on_empty: OnNothing,
    /// The same choices for a null or absent field.
    #[serde(default)]
    #[schemars(extend("default" = "drop"))]
    on_missing: OnNothing,
    /// For any other value. `wrap` treats it as the only item.
    #[serde(default)]
    #[schemars(extend("default" = "error"))]
    on_other: OnOther,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum OnNothing {
    #[default]
    Drop,
    Pass,
    Keep,
    Error,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum OnOther {
    #[default]
    Error,
    Drop,
    Pass,
    Wrap,
}

struct Unroll {
    options: Options,
    fanout: Fanout,
    /// Present when the item becomes the record.
    merge: Option<Merge>,
    empty_reason: String,
    missing_reason: String,
}

impl Processor for Unroll {
    type Options = Options;

    const EVERY_RECORD: bool = true;

    fn new(options: Options) -> Result<Self> {
        let Options { field, prefix, on_conflict, index_field, .. } = &options;
        let into = options.into.as_ref().unwrap_or(field);
        for (name, is_set) in [("prefix", prefix.is_some()), ("on_conflict", on_conflict.is_some())] {
            if is_set && !into.is_root() {
                return Err(Error::option(name, format!("`{name}` only applies with `into: .`")));
            }
        }
        if index_field.as_ref().is_some_and(|index| index.contains(into)) {
            return Err(Error::option("index_field", "the index would overwrite the item; give it a field of its own"));
        }
        let merge = || Merge::new(on_conflict.unwrap_or_default(), prefix.as_deref().unwrap_or(""), Merge::REMEDY);
        Ok(Self {
            fanout: Fanout::instead_of(field, into, options.keep_parent_fields.as_ref().unwrap_or(&Keep::Every(false))),
            merge: into.is_root().then(merge),
            empty_reason: format!("`{field}` is empty"),
            missing_reason: format!("`{field}` is missing or null"),
            options,
        })
    }

    fn process(&mut self, record: Value, out: &mut Output) -> Result<()> {
        let found = &self.fanout.find_array(record);
        let (policy, setting, reason) = match found.value.filter(|value| !value.is_null()) {
            None => (self.options.on_missing, "on_missing", &self.missing_reason),
            Some(other) if other.kind() != Kind::Array => return self.unroll_other(found, other, out),
            Some(array) if array.is_empty() => (self.options.on_empty, "on_empty", &self.empty_reason),
            Some(array) => return self.unroll(found, array, out),
        };
        match policy {
            OnNothing::Drop => out.skip(reason),
            OnNothing::Pass => out.emit(record),
            OnNothing::Keep => self.emit_alone(found, None, out)?,
            OnNothing::Error => bail!("{reason}, and `{setting}` is `error`"),
        }
        Ok(())
    }
}

impl Unroll {
    fn unroll_other(&mut self, found: &Found, other: Value, out: &mut Output) -> Result<()> {
        let reason = || format!("`{}` is {}, not an array", self.options.field, other.kind());
        match self.options.on_other {
            OnOther::Error => bail!("{}; `on_other` can wrap, pass or drop it", reason()),
            OnOther::Drop => out.skip(&reason()),
            OnOther::Pass => out.emit(found.record),
            OnOther::Wrap => self.emit_alone(found, Some(other), out)?,
        }
        Ok(())
    }

    fn unroll(&mut self, found: &Found, array: Value, out: &mut Output) -> Result<()> {
        let index_field = self.options.index_field.as_ref();
        if let Some(merge) = &mut self.merge {
            merge.onto(self.fanout.parent(found.record));
            for (index, item) in array.items().enumerate() {
                out.emit_with(merge.with(item)?, index_field, index)?;
            }
        } else {
            let (slot, items) = self.fanout.items(found)?;
            for (index, item) in items.enumerate() {
                out.emit_with(slot.with(item), index_field, index)?;
            }
        }
        Ok(())
    }

    /// The one record of `wrap` or, with no `item`, of `keep`.
    fn emit_alone(&mut self, found: &Found, item: Option<Value>, out: &mut Output) -> Result<()> {
        let (index_field, index) = (self.options.index_field.as_ref(), item.map(|_| 0));
        match &mut self.merge {
            Some(merge) => {
                let merged =
                    merge.onto(self.fanout.parent(found.record)).with(item.unwrap_or(Value::empty_object()))?;
                out.emit_with(merged, index_field, index)
            }
            None => out.emit_with(self.fanout.slot(found)?.with(item), index_field, index),
        }
    }
}

unspool_sdk::export!(Unroll);
