//! One record per item of a list, or an object's fields copied to the top level.

use schemars::JsonSchema;
use serde::Deserialize;
use unspool_sdk::{
    Buffer, Conflict, Error, Kind, Merge, Output, Path, Processor, Result, Slot, StateScope, Value, bail, json,
};

/// Each level scans its list again, so a limit keeps the time linear as well as the stack small.
const MAX_LEVELS: u32 = 128;

#[derive(Deserialize, JsonSchema)]
struct Options {
    /// A list gives one record per item, in place. An object stays, and `expand_fields` are copied from
    /// it. An absent key or any other value fails the record.
    #[schemars(extend("x-aliases" = ["field"]))]
    unnest_key: Path,
    /// A top-level `[]` gives one record with null.
    #[serde(default)]
    keep_empty: bool,
    /// The object's fields to copy to the top level, or `all`. One that the object lacks becomes null.
    #[schemars(extend("default" = [], "x-within" = "unnest_key"))]
    expand_fields: Option<Expand>,
    /// Put before the key of each field that is copied.
    prefix: Option<String>,
    /// Which value stays when the record has such a key already. Default: with `all`, `error`; with named fields,
    /// `item`, and the closing line counts it.
    on_conflict: Option<Conflict>,
    /// Unnest items that are lists too, and expand items that are objects. Lists nested over 128 deep
    /// fail the record.
    #[serde(default)]
    recursive: bool,
    /// With `recursive`, the number of levels; the key's own value is level 1. Default: no limit.
    #[schemars(range(min = 1))]
    depth: Option<u32>,
    /// Only the first N records that reach the step go on. Makes the step stateful.
    sample: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected `all` or a list of paths")]
enum Expand {
    All(All),
    Only(Vec<Path>),
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum All {
    All,
}

struct Unnest {
    options: Options,
    levels: u32,
    seen: u64,
    merge: Merge,
    scratch: Buffer,
    empty_reason: String,
}

impl Processor for Unnest {
    type Options = Options;

    const STATE: Option<StateScope> = Some(StateScope::Message);

    fn new(options: Options) -> Result<Self> {
        if !options.recursive && options.depth.is_some_and(|depth| depth > 1) {
            return Err(Error::option("depth", "`depth` only applies with `recursive: true`"));
        }
        if let Some(Expand::Only(paths)) = &options.expand_fields
            && let Some(pair) = (paths.iter().enumerate())
                .find_map(|(at, path)| paths[..at].iter().find(|other| other.name() == path.name()).zip(Some(path)))
        {
            return Err(Error::option(
                "expand_fields",
                format!("`{}` and `{}` would get the same name", pair.0, pair.1),
            ));
        }
        for (name, is_set) in [("prefix", options.prefix.is_some()), ("on_conflict", options.on_conflict.is_some())] {
            if is_set && options.expand_fields.is_none() {
                return Err(Error::option(name, format!("`{name}` only applies with `expand_fields`")));
            }
        }
        let conflict = options.on_conflict.unwrap_or(match options.expand_fields {
            Some(Expand::Only(_)) => Conflict::Item,
            _ => Conflict::Error,
        });
        Ok(Self {
            levels: if options.recursive { options.depth.unwrap_or(u32::MAX) } else { 1 },
            seen: 0,
            merge: Merge::new(conflict, options.prefix.as_deref().unwrap_or(""), Merge::REMEDY),
            scratch: Buffer::default(),
            empty_reason: format!("`{}` has no items", options.unnest_key),
            options,
        })
    }

    fn is_stateful(&self) -> bool {
        self.options.sample.is_some()
    }

    fn process(&mut self, record: Value, out: &mut Output) -> Result<()> {
        self.seen += 1;
        if self.options.sample.is_some_and(|sample| self.seen > sample) {
            out.skip("past the sample");
            return Ok(());
        }
        let key = &self.options.unnest_key;
        let Some(value) = record.get(key) else { bail!("`{key}` is missing") };
        if !matches!(value.kind(), Kind::Array | Kind::Object) {
            bail!("`{key}` is {}, not an array or an object", value.kind());
        }
        let slot = record.around(value);
        if self.options.keep_empty && value.bytes() == b"[]" {
            out.emit(slot.with(Value::null()));
        } else if self.unnest(&slot, value, 1, out)? == 0 {
            out.skip(&self.empty_reason);
        }
        Ok(())
    }
}

impl Unnest {
    /// Returns how many records it made.
    fn unnest(&mut self, slot: &Slot, value: Value, level: u32, out: &mut Output) -> Result<usize> {
        match (value.kind(), &self.options.expand_fields) {
            _ if level > self.levels => out.emit(slot.with(value)),
            (Kind::Array, _) if level > MAX_LEVELS => bail!("lists are nested over {MAX_LEVELS} deep; set `depth`"),
            (Kind::Array, _) => return value.items().map(|item| self.unnest(slot, item, level + 1, out)).sum(),
            (Kind::Object, Some(expand)) => {
                self.merge.onto(self.scratch.load(slot.with(value)));
                let fields = match expand {
                    Expand::All(All::All) => value,
                    Expand::Only(paths) => {
                        self.scratch.load(json::object(paths.iter().map(|path| (path.name(), value.get(path)))))
                    }
                };
                out.emit(self.merge.joined(fields)?);
                if self.merge.has_replaced() && self.options.on_conflict.is_none() {
                    out.note("an expanded field replaced one of the record's; `prefix` keeps both");
                }
            }
            _ => out.emit(slot.with(value)),
        }
        Ok(1)
    }
}

unspool_sdk::export!(Unnest);
