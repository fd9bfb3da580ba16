//! Turns nested objects into keys such as `a.b.c`.

mod writer;

use schemars::JsonSchema;
use serde::Deserialize;
use unspool_sdk::{Kind, Outline, Output, Path, Processor, Result, Segment, Value, bail};
use writer::{Style, Writer};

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
    outline: Outline,
    writer: Writer,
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
            outline: Outline::default(),
            writer: Writer::new(&style),
        })
    }

    fn process(&mut self, record: Value, out: &mut Output) -> Result<()> {
        let root = self.outline.of(record);
        let Some(node) = root.get(&self.field).filter(|node| !node.value().is_null()) else {
            out.emit(record);
            return Ok(());
        };
        match node.value().kind() {
            Kind::Array if !self.opens_arrays => {
                bail!("`{}` is an array, not an object; `arrays: index` flattens those too", self.field)
            }
            Kind::Object | Kind::Array => {}
            other => bail!("`{}` is {other}, not an object", self.field),
        }
        // The record itself and an item of an array have no key to give up, so they are flattened within.
        let parent = self.parent.as_ref().and_then(|(path, last)| Some((root.get(path)?, last.key()?)));
        match parent.filter(|(parent, _)| parent.value().kind() == Kind::Object) {
            _ if node.value().is_empty() => out.emit(record),
            Some((parent, key)) => {
                out.emit(record.around(parent.value()).with(self.writer.flatten(parent, Some(key))?))
            }
            None => out.emit(record.around(node.value()).with(self.writer.flatten(node, None)?)),
        }
        Ok(())
    }
}

unspool_sdk::export!(Flatten);
