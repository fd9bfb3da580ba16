//! Turns nested objects into keys such as `a.b.c`.

mod flattener;
mod writer;

use flattener::Flattener;
use schemars::JsonSchema;
use serde::Deserialize;
use unspool_sdk::{Kind, Output, Path, Processor, Result, Segment, Value, bail};
use writer::Style;

#[derive(Deserialize, JsonSchema)]
struct Options {
    /// Flatten only this field, whose keys take its place. Absent or null, the record passes unchanged. An empty
    /// object or array stays a value, and two values that would get one name fail the record.
    #[schemars(extend("default" = "."))]
    field: Option<Path>,
    /// What joins the keys.
    #[schemars(extend("default" = "."))]
    separator: Option<String>,
    /// Put before each key that comes out of `field`; `""` lifts them as they are. Default: the field's key and
    /// the separator.
    prefix: Option<String>,
    /// How many levels to take away. Default: no limit.
    #[schemars(range(min = 1))]
    depth: Option<usize>,
    /// Arrays stay values, or their items get keys such as `a.0.b`.
    #[serde(default)]
    #[schemars(extend("default" = "keep"))]
    arrays: Arrays,
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Arrays {
    #[default]
    Keep,
    Index,
}

struct Flatten {
    field: Path,
    /// The value around `field`, and the last step from there; `None` for `.`.
    parent: Option<(Path, Segment)>,
    opens_arrays: bool,
    flattener: Flattener,
}

impl Processor for Flatten {
    type Options = Options;

    fn new(Options { field, separator, prefix, depth, arrays }: Options) -> Result<Self> {
        let (field, opens_arrays) = (field.unwrap_or_else(Path::root), arrays == Arrays::Index);
        let separator = separator.as_deref().unwrap_or(".");
        let style = Style { separator, prefix: prefix.as_deref(), levels: depth.unwrap_or(usize::MAX), opens_arrays };
        Ok(Self {
            parent: field.segments().split_last().map(|(last, outer)| (outer.iter().cloned().collect(), last.clone())),
            field,
            opens_arrays,
            flattener: Flattener::new(&style),
        })
    }

    fn process(&mut self, record: Value, out: &mut Output) -> Result<()> {
        let parent = self.parent.as_ref().map(|(path, last)| (record.get(path), last));
        let found = parent.map_or(Some(record), |(parent, last)| parent?.child(last));
        let value = found.unwrap_or(Value::null());
        match value.kind() {
            Kind::Array if !self.opens_arrays => {
                bail!("`{}` is an array, not an object; `arrays: index` flattens those too", self.field)
            }
            Kind::Object | Kind::Array | Kind::Null => {}
            other => bail!("`{}` is {other}, not an object", self.field),
        }
        let (container, only) = match parent {
            _ if value.is_null() || value.is_empty() => {
                out.emit(record);
                return Ok(());
            }
            Some((Some(parent), last)) if parent.kind() == Kind::Object => (parent, last.key()),
            // The record itself and an item of an array have no key to give up, so they are flattened within.
            _ => (value, None),
        };
        out.emit(record.around(container).with(self.flattener.flatten(container, only)?));
        Ok(())
    }
}

unspool_sdk::export!(Flatten);
