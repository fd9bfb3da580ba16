//! Pairs two lists by position into a new list, and keeps both.

mod pairing;

use pairing::Pairing;
use schemars::JsonSchema;
use serde::Deserialize;
use unspool_sdk::{Buffer, Draft, Error, Kind, Output, Path, Processor, Result, Value, bail};

#[derive(Deserialize, JsonSchema)]
struct Options {
    /// A list. An object counts as the list of its entries.
    first: Option<Path>,
    /// The list to pair it with.
    second: Option<Path>,
    /// Gets the list of pairs.
    #[schemars(extend("default" = "zipped", "x-writes" = true))]
    into: Option<Path>,
    /// In place of those three: a list of `{first, second, into}`, applied in order.
    zips: Option<Vec<Zip>>,
    /// `[a, b]` in place of `{name: a, name: b}`. A name is the path's last key, or the entry's own
    /// key; a pair whose two names are equal fails the record.
    #[serde(default)]
    values_only: bool,
    /// Go on to the end of the longer list, with nulls; an exhausted object adds no entry unless
    /// `values_only`. Off, stop at the shorter, and the closing line counts it.
    #[serde(default)]
    pad: bool,
    /// When a field is absent, or neither list nor object. `pass` applies no zip at all.
    #[serde(default)]
    #[schemars(extend("default" = "error"))]
    on_missing: OnMissing,
}

#[derive(Deserialize, JsonSchema)]
struct Zip {
    first: Path,
    second: Path,
    #[schemars(extend("x-writes" = true))]
    into: Option<Path>,
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum OnMissing {
    #[default]
    Error,
    Pass,
}

struct FieldZip {
    zips: Vec<(Pairing, Path)>,
    on_missing: OnMissing,
    pairs: Buffer,
    draft: Draft,
}

impl Processor for FieldZip {
    type Options = Options;

    fn new(options: Options) -> Result<Self> {
        let zips = match (options.first, options.second, options.into, options.zips) {
            (Some(first), Some(second), into, None) => vec![Zip { first, second, into }],
            (None, None, None, Some(zips)) if !zips.is_empty() => zips,
            (.., Some(_)) => {
                return Err(Error::option("zips", "give one or more `zips`, or `first` and `second`, not both"));
            }
            _ => bail!("give both `first` and `second`, or a list of `zips`"),
        };
        let mut prepared = Vec::new();
        for Zip { first, second, into } in zips {
            let into = into.map_or_else(|| "zipped".parse(), Ok)?;
            prepared.push((Pairing::new([first, second], options.values_only, options.pad), into));
        }
        Ok(Self { zips: prepared, on_missing: options.on_missing, pairs: Buffer::default(), draft: Draft::default() })
    }

    fn process(&mut self, record: Value, out: &mut Output) -> Result<()> {
        let (count, mut has_cut) = (self.zips.len(), false);
        for (position, (pairing, into)) in self.zips.iter_mut().enumerate() {
            let current = if position == 0 { record } else { self.draft.value() };
            let [first, second] = &pairing.paths;
            let [left, right, target] = current.locate([first, second, into]);
            let is_list = |value: &Value| matches!(value.kind(), Kind::Array | Kind::Object);
            match (left.value().filter(is_list), right.value().filter(is_list)) {
                (Some(left), Some(right)) => has_cut |= pairing.write(left, right, &mut self.pairs)?,
                _ if self.on_missing == OnMissing::Pass => {
                    out.emit(record);
                    break;
                }
                (left, _) => {
                    let path = if left.is_none() { first } else { second };
                    bail!("`{path}` is missing, or neither an array nor an object; `on_missing: pass` lets it through");
                }
            }
            if position + 1 == count {
                out.emit(current.slot_at(target, into)?.with(self.pairs.value()));
                if has_cut {
                    out.note("the longer list was cut; `pad: true` keeps all of it");
                }
            } else if position == 0 {
                self.draft.load(record).set(into, self.pairs.value())?;
            } else {
                self.draft.set(into, self.pairs.value())?;
            }
        }
        Ok(())
    }
}

unspool_sdk::export!(FieldZip);
