//! The name and the value that each item gives.

use unspool_sdk::{Error, Key, Kind, Path, Pattern, Result, Value, bail};

pub struct Entries {
    field: Path,
    source: Source,
}

enum Source {
    /// The option `value` is in two parts, so that one scan of an item finds the first with the key.
    Items { key: Path, value: Path, inside_value: Pattern },
    /// `list` is `names` as a path, if it has no wildcard.
    Names { names: Pattern, list: Option<Path> },
}

impl Entries {
    pub fn new(field: &Path, key: Option<Path>, value: Option<Pattern>, names: Option<Pattern>) -> Result<Self> {
        let source = match names {
            Some(_) if key.is_some() || value.is_some() => {
                return Err(Error::option(
                    "names",
                    "`names` takes the place of `key` and `value`; give one or the other",
                ));
            }
            Some(names) => Source::Names { list: names.to_path(), names },
            None => {
                let (value, inside_value) = value.map_or_else(|| "value".parse(), Ok)?.split_at_first_wildcard();
                Source::Items { key: key.map_or_else(|| "key".parse(), Ok)?, value, inside_value }
            }
        };
        Ok(Self { field: field.clone(), source })
    }

    #[inline(always)]
    pub fn for_each(&self, record: Value, list: Value, mut visit: impl FnMut(Key, Option<Value>)) -> Result<()> {
        match &self.source {
            Source::Items { key, value, inside_value } => {
                for (index, item) in list.items().enumerate() {
                    let [name, found] = item.locate([key, value]);
                    let Some(name) = name.value().and_then(Value::as_key) else {
                        return Err(self.bad_name(name.value(), index));
                    };
                    visit(name, found.value().and_then(|found| inside_value.first_match(found)));
                }
                Ok(())
            }
            Source::Names { names, list: names_list } => {
                let (mut items, mut count, mut is_short) = (list.items(), 0, false);
                let mut pair = |name: Value| {
                    let item = items.next();
                    visit(name.as_key().ok_or_else(|| self.bad_name(Some(name), count))?, item);
                    (count, is_short) = (count + 1, item.is_none());
                    Ok(())
                };
                match names_list.as_ref().map(|path| record.get(path)) {
                    None => names.for_each_match(record, pair)?,
                    Some(Some(found)) if found.kind() == Kind::Array => found.items().try_for_each(&mut pair)?,
                    Some(Some(other)) => bail!("`{names}` is {}, not an array of names", other.kind()),
                    Some(None) => bail!("`{names}` is missing"),
                }
                if is_short || items.next().is_some() {
                    let (field, items) = (&self.field, list.items().count());
                    bail!("`{names}` and `{field}` differ in length; they have {count} and {items}");
                }
                Ok(())
            }
        }
    }

    #[cold]
    fn bad_name(&self, name: Option<Value>, index: usize) -> Error {
        let found = name.map_or("missing".to_owned(), |name| name.kind().to_string());
        let subject = match &self.source {
            Source::Items { key, .. } => format!("`{key}` in an item of `{}`", self.field),
            Source::Names { names, .. } => format!("a name in `{names}`"),
        };
        format!("{subject} is {found}; a name must be a string, a number or a boolean, and this is item {index}").into()
    }
}
