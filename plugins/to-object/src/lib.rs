//! Turns a list into one object.

mod duplicates;
mod entries;

use duplicates::OnDuplicate;
use entries::Entries;
use schemars::JsonSchema;
use serde::Deserialize;
use unspool_sdk::{Buffer, Conflict, Destination, KeySet, Kind, Output, Path, Pattern, Processor, Result, Value, bail};

#[derive(Deserialize, JsonSchema)]
struct Options {
    /// The list. Absent or null, the record passes unchanged; any other value fails it.
    field: Path,
    /// In each item, the name: a string, or a number or boolean as it is spelt. Anything else fails the record.
    #[schemars(extend("default" = "key", "x-within" = "field"))]
    key: Option<Path>,
    /// In each item, the value; `.` is the whole item. With a wildcard, the first match, so `value.*` unwraps OTLP's.
    /// Absent gives null.
    #[schemars(extend("default" = "value", "x-within" = "field"))]
    value: Option<Pattern>,
    /// In place of `key` and `value`: a list of names in the record, or a wildcard path such as `columns[*].name`.
    /// The items are the values, and the lengths must agree.
    names: Option<Pattern>,
    /// For a name that comes twice: a failure, or one value, which the closing line counts. `list` makes every
    /// value a list.
    #[serde(default)]
    #[schemars(extend("default" = "error"))]
    on_duplicate: OnDuplicate,
    /// Where the object goes; when it differs, `field` stays. `.` removes `field` and merges the object into the
    /// record. Default: `field`.
    #[schemars(extend("x-writes" = true))]
    into: Option<Path>,
    /// With `into: .`, put before each name.
    prefix: Option<String>,
    /// With `into: .`, which value stays when the record has one of the names as a key.
    #[schemars(extend("default" = "error"))]
    on_conflict: Option<Conflict>,
}

struct ToObject {
    field: Path,
    entries: Entries,
    on_duplicate: OnDuplicate,
    destination: Destination,
    keys: KeySet,
    /// With a member for each item, duplicates included.
    object: Buffer,
    resolved: Buffer,
}

impl Processor for ToObject {
    type Options = Options;

    fn new(Options { field, key, value, names, on_duplicate, into, prefix, on_conflict }: Options) -> Result<Self> {
        Ok(Self {
            entries: Entries::new(&field, key, value, names)?,
            destination: Destination::new(&field, into.as_ref(), prefix.as_deref(), on_conflict)?,
            field,
            on_duplicate,
            keys: KeySet::default(),
            object: Buffer::default(),
            resolved: Buffer::default(),
        })
    }

    fn process(&mut self, record: Value, out: &mut Output) -> Result<()> {
        let Self { field, entries, on_duplicate, destination, keys, object, resolved } = self;
        let found = destination.find(record);
        let Some(list) = Kind::Array.require(found.value, field)? else {
            out.emit(record);
            return Ok(());
        };
        keys.clear();
        object.clear();
        object.push(b'{');
        entries.for_each(
            record,
            list,
            #[inline(always)]
            |key, value| {
                keys.add(0, key);
                object.write(key);
                object.push(b':');
                object.write(value);
                object.push(b',');
            },
        )?;
        object.close(b'}');
        if *on_duplicate != OnDuplicate::List && !keys.may_have_duplicates() {
            return destination.emit(&found, object.value(), out);
        }
        match (on_duplicate.resolve(object.value(), resolved), *on_duplicate) {
            (None, _) | (_, OnDuplicate::List) => {}
            (Some(name), OnDuplicate::Error) => {
                bail!(
                    "`{field}` has a name twice; it is {name}, and `on_duplicate` can keep the first, the last or a list"
                )
            }
            (Some(_), _) => out.note(&format!("dropped values of a name that `{field}` has twice")),
        }
        destination.emit(&found, resolved.value(), out)
    }
}

unspool_sdk::export!(ToObject);
