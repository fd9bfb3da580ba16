//! What `inspect` learns of the values at one path.

use std::collections::HashSet;

use unspool_sdk::{Kind, Value};

use super::encoding::Encoding;
use crate::shape::{Detail, Field};

/// What lists of pairs call their two parts.
pub const KEY_NAMES: [&str; 6] = ["key", "Key", "name", "Name", "k", "field"];
pub const VALUE_NAMES: [&str; 5] = ["value", "Value", "v", "val", "values"];

const EXAMPLE_LENGTH: usize = 48;

/// How many of a batch's strings at one path are tested for an encoding.
const TESTED: u64 = 4;

pub type Observed = Field<Facts>;

#[derive(Default)]
pub struct Facts {
    pub bytes: u64,
    /// The first scalar that is not null or empty, as JSON, and cut if it is long.
    pub example: Option<String>,
    pub lengths: Option<Lengths>,
    /// How many are `[]`, `{}` or `""`.
    pub empty: u64,
    /// Whether a list of pairs had a key twice.
    pub repeats_keys: bool,
    tested: u64,
    /// The first that was found, and how many of the tested strings had it.
    encoding: Option<(Encoding, u64)>,
}

/// Those of the arrays.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Lengths {
    pub min: u64,
    pub max: u64,
    /// With the squares, this tells lists that are always of one length from others.
    sum: u64,
    sum_of_squares: u64,
}

impl Facts {
    /// The encoding of most of the strings, and whether all have it.
    pub fn encoding(&self) -> Option<(Encoding, bool)> {
        self.encoding
            .filter(|(_, count)| 2 * count > self.tested)
            .map(|(encoding, count)| (encoding, count == self.tested))
    }

    fn add_lengths(&mut self, more: Option<Lengths>) {
        self.lengths = self.lengths.into_iter().chain(more).reduce(|a, b| Lengths {
            min: a.min.min(b.min),
            max: a.max.max(b.max),
            sum: a.sum + b.sum,
            sum_of_squares: a.sum_of_squares.wrapping_add(b.sum_of_squares),
        });
    }

    fn add_encoding(&mut self, tested: u64, found: Option<(Encoding, u64)>) {
        self.tested += tested;
        self.encoding =
            self.encoding.into_iter().chain(found).reduce(|a, b| (a.0, a.1 + if a.0 == b.0 { b.1 } else { 0 }));
    }
}

impl Detail for Facts {
    fn see(&mut self, value: Value, kind: Kind) {
        self.bytes += value.bytes().len() as u64;
        self.empty += u64::from(value.is_empty());
        match kind {
            Kind::Array => {
                let len = value.items().count() as u64;
                self.add_lengths(Some(Lengths { min: len, max: len, sum: len, sum_of_squares: len * len }));
                self.repeats_keys = self.repeats_keys || len > 1 && repeats_keys(value);
            }
            Kind::Object | Kind::Null => {}
            _ if value.is_empty() => {}
            _ => {
                self.example.get_or_insert_with(|| example(value));
                if self.tested < TESTED
                    && let Some(text) = value.text()
                {
                    self.add_encoding(1, Encoding::of(text.as_bytes()).map(|encoding| (encoding, 1)));
                }
            }
        }
    }

    fn merge(&mut self, later: Self) {
        self.bytes += later.bytes;
        self.empty += later.empty;
        self.example = self.example.take().or(later.example);
        self.repeats_keys |= later.repeats_keys;
        self.add_lengths(later.lengths);
        self.add_encoding(later.tested, later.encoding);
    }
}

fn example(value: Value) -> String {
    let json = value.json();
    json.char_indices().nth(EXAMPLE_LENGTH).map_or_else(|| json.to_owned(), |(end, _)| format!("{}...", &json[..end]))
}

fn repeats_keys<'a>(list: Value<'a>) -> bool {
    let key = |pair: Value<'a>| {
        let is_key =
            |member: &unspool_sdk::Member| KEY_NAMES.iter().any(|name| *member.name_bytes() == *name.as_bytes());
        pair.members().take(2).find(is_key).map(|member| member.value().bytes())
    };
    let mut seen = HashSet::new();
    list.items().map_while(key).any(|key| !seen.insert(key))
}
