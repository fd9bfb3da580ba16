//! One record per item of an array: the general way to fan out.

mod emitter;
mod field;
mod nested;
mod policy;

use emitter::Emitter;
use nested::Nested;
use policy::{OnNothing, OnOther, Policies, Policy};
use schemars::JsonSchema;
use serde::Deserialize;
use unspool_sdk::{Conflict, Error, Fanout, Keep, Merge, Output, Path, Pattern, Processor, Result, Value};

#[derive(Deserialize, JsonSchema)]
struct Options {
    /// The array. `a[*].b` unrolls `a` in place and then `a.b`, and the `on_` options apply at each level.
    field: Pattern,
    /// `true`, or a list of paths to keep. Off, `order.lines` gives `{"order":{"lines":item}}`.
    #[schemars(extend("default" = false, "x-unrolled-by" = "field"))]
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

struct Unroll {
    policy: Policy,
    emitter: Emitter,
    /// Present when the array lies in the items of others.
    nested: Option<Nested>,
}

impl Processor for Unroll {
    type Options = Options;

    const EVERY_RECORD: bool = true;

    fn new(options: Options) -> Result<Self> {
        let Options { index_field, on_empty, on_missing, on_other, .. } = options;
        let (outer, last) = field::arrays(&options.field)?;
        let into = options.into.as_ref().unwrap_or(&last.unrolled_path);
        let merge = Merge::for_into(into, options.prefix.as_deref(), options.on_conflict)?;
        if index_field.as_ref().is_some_and(|index| index.contains(into)) {
            return Err(Error::option("index_field", "the index would overwrite the item; give it a field of its own"));
        }
        let keep = options.keep_parent_fields.unwrap_or(Keep::Every(false));
        let keep = field::without_shared_wildcards(keep, &last.pattern);
        let policies = Policies { on_empty, on_missing, on_other };
        Ok(Self {
            policy: Policy::new(policies, &last.pattern),
            emitter: Emitter { fanout: Fanout::instead_of(&last.unrolled_path, into, &keep), merge, index_field },
            nested: (!outer.is_empty()).then(|| Nested::new(&outer, &last, into, &keep, policies)),
        })
    }

    fn process(&mut self, record: Value, out: &mut Output) -> Result<()> {
        if let Some(nested) = &mut self.nested {
            return nested.unroll(record, &self.policy, &mut self.emitter, out);
        }
        let found = self.emitter.fanout.find_array(record);
        let action = self.policy.decide(found.value, |reason| out.skip(reason))?;
        self.emitter.emit(&found, action, out)
    }
}

unspool_sdk::export!(Unroll);
