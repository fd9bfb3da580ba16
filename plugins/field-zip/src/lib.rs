//! Pairs two lists by position into a new list, and keeps both.

use schemars::JsonSchema;
use serde::Deserialize;
use unspool_sdk::{Buffer, Draft, Error, KeyIndex, Kind, Output, Path, Processor, Result, Value, bail};

#[derive(Deserialize, JsonSchema)]
struct Options {
    /// A list. An object counts as the list of its entries.
    first: Option<Path>,
    /// The list to pair it with.
    second: Option<Path>,
    /// Gets the list of pairs.
    #[schemars(extend("default" = "zipped"))]
    into: Option<Path>,
    /// In place of those three: a list of `{first, second, into}`, applied in order.
    zips: Option<Vec<Zip>>,
    /// `[a, b]` in place of `{name: a, name: b}`. A name is the path's last key, or the entry's own
    /// key; a pair whose two names are equal fails the record.
    #[serde(default)]
    values_only: bool,
    /// Go on to the end of the longer list, with nulls; an exhausted object adds no entry unless
    /// `values_only`. Off, stop at the shorter.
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
    zips: Vec<([Side; 2], Path)>,
    style: Style,
    on_missing: OnMissing,
    pairs: Buffer,
    draft: Draft,
}

#[derive(Clone, Copy)]
struct Style {
    values_only: bool,
    pad: bool,
}

/// One of the two lists of a zip.
struct Side {
    path: Path,
    name: Buffer,
    keys: KeyIndex,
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
            prepared.push(([first, second].map(Side::new), into));
        }
        Ok(Self {
            zips: prepared,
            style: Style { values_only: options.values_only, pad: options.pad },
            on_missing: options.on_missing,
            pairs: Buffer::default(),
            draft: Draft::default(),
        })
    }

    fn process(&mut self, record: Value, out: &mut Output) -> Result<()> {
        let count = self.zips.len();
        for (position, ([first, second], into)) in self.zips.iter_mut().enumerate() {
            let current = if position == 0 { record } else { self.draft.value() };
            match (first.list(current), second.list(current)) {
                (Some(left), Some(right)) => self.style.zip((first, left), (second, right), &mut self.pairs)?,
                _ if self.on_missing == OnMissing::Pass => {
                    out.emit(record);
                    break;
                }
                (left, _) => {
                    let path = if left.is_none() { &first.path } else { &second.path };
                    bail!("`{path}` is missing, or neither an array nor an object; `on_missing: pass` lets it through");
                }
            }
            if position + 1 == count {
                out.emit(current.slot(into)?.with(self.pairs.value()));
            } else if position == 0 {
                self.draft.load(record.slot(into)?.with(self.pairs.value()));
            } else {
                self.draft.set(into, self.pairs.value())?;
            }
        }
        Ok(())
    }
}

impl Side {
    fn new(path: Path) -> Self {
        let mut name = Buffer::default();
        name.write(path.name());
        Self { path, name, keys: KeyIndex::default() }
    }

    fn list<'a>(&self, record: Value<'a>) -> Option<Value<'a>> {
        record.get(&self.path).filter(|value| matches!(value.kind(), Kind::Array | Kind::Object))
    }
}

impl Style {
    fn zip(
        self,
        (first, left): (&mut Side, Value),
        (second, right): (&mut Side, Value),
        out: &mut Buffer,
    ) -> Result<()> {
        let list_names = [(&first.name, left), (&second.name, right)]
            .map(|(name, list)| (list.kind() == Kind::Array).then(|| name.value()));
        let names_may_clash = list_names.iter().any(Option::is_none) || first.name.bytes() == second.name.bytes();
        let (mut lefts, mut rights) = (first.keys.elements(left), second.keys.elements(right));
        out.clear();
        out.push(b'[');
        loop {
            let pair = [lefts.next(), rights.next()];
            if matches!((pair, self.pad), ([None, None], _) | ([None, _] | [_, None], false)) {
                out.close(b']');
                return Ok(());
            }
            let names = [0, 1].map(|side| list_names[side].or(pair[side].and_then(|(key, _)| key)));
            if !self.values_only
                && names_may_clash
                && let [Some(one), Some(other)] = names
                && one.same_as(other)
            {
                bail!("both halves of a pair are named {one:?}; set `values_only: true` to pair them without names");
            }
            self.write_pair(names, pair.map(|element| element.map(|(_, value)| value)), out);
            out.push(b',');
        }
    }

    #[inline(always)]
    fn write_pair(self, names: [Option<Value>; 2], values: [Option<Value>; 2], out: &mut Buffer) {
        if self.values_only {
            out.write(unspool_sdk::json::array(values));
        } else {
            out.write(unspool_sdk::json::object(
                [0, 1].into_iter().filter_map(|side| Some((names[side]?, values[side]))),
            ));
        }
    }
}

unspool_sdk::export!(FieldZip);
