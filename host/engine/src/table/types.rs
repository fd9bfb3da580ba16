//! The type of each column, from all the values that it has.

use std::io;

use unspool_sdk::Kind;

use super::limit::{MAX_COLUMNS, too_many_columns};
use super::numbers::{MAX_DECIMAL_DIGITS, NumberRange};
use crate::shape::{Bounds, Collector, Field, Shape, VALUE_COLUMN};

/// Readers refuse a schema of about a hundred levels, and a list takes two.
const MAX_DEPTH: usize = 32;

/// How many columns a note names.
const NAMED: usize = 5;

pub type TableShape = Shape<NumberRange>;

pub fn table_shape<D: Collector>() -> Shape<D> {
    // Structs are fields too. The exact limit is applied once types are known.
    Shape::new(Bounds { depth: MAX_DEPTH, fields: 4 * MAX_COLUMNS, key_length: usize::MAX, members: usize::MAX })
}

#[derive(PartialEq)]
pub enum ColumnType {
    Leaf(LeafType),
    List(Box<ColumnType>),
    Struct(Vec<(String, ColumnType)>),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum LeafType {
    Bool,
    Int,
    Double,
    /// Of as many digits as there can be.
    Decimal {
        scale: i8,
    },
    Text,
    /// Each value's JSON, as it was spelt.
    Json,
}

/// A column, at any depth, that is not a list or a struct.
#[derive(PartialEq, Eq, Hash)]
pub struct Leaf {
    /// From the record.
    pub path: Vec<Step>,
    pub kind: LeafType,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Step {
    Key(Box<str>),
    Items,
}

impl Step {
    /// `None` if no value has been there.
    pub fn follow<'a, D>(&self, field: &'a Field<D>) -> Option<&'a Field<D>> {
        match self {
            Self::Key(key) => field.members.get(key),
            Self::Items => field.items.as_deref(),
        }
    }

    pub fn follow_mut<'a, D>(&self, field: &'a mut Field<D>) -> Option<&'a mut Field<D>> {
        match self {
            Self::Key(key) => field.members.get_mut(key),
            Self::Items => field.items.as_deref_mut(),
        }
    }
}

#[derive(Default, PartialEq)]
pub struct Schema {
    pub columns: Vec<(String, ColumnType)>,
    /// Whether no record has a key, so that each is its JSON text in the only column.
    pub is_keyless: bool,
    /// Depth first.
    pub leaves: Vec<Leaf>,
    /// Why each of these is JSON text.
    json_columns: Vec<(&'static str, String)>,
}

impl Schema {
    /// Fails if there are too many columns.
    pub fn of(shape: &TableShape) -> io::Result<Self> {
        let schema = Self::so_far(shape);
        match schema.leaves.last() {
            Some(last) if schema.leaves.len() > MAX_COLUMNS || shape.is_partial() => {
                Err(too_many_columns(&path_name(&last.path)))
            }
            _ => Ok(schema),
        }
    }

    /// With any number of columns, since a later record may yet make one of a whole struct.
    pub fn so_far(shape: &TableShape) -> Self {
        let mut schema = Self { is_keyless: shape.root.members.is_empty(), ..Self::default() };
        schema.columns = schema.members(&shape.root, &[]);
        if schema.is_keyless {
            schema.columns.push((VALUE_COLUMN.to_owned(), ColumnType::Leaf(LeafType::Json)));
            schema.leaves.push(Leaf { path: Vec::new(), kind: LeafType::Json });
        }
        schema
    }

    fn members(&mut self, object: &Field<NumberRange>, path: &[Step]) -> Vec<(String, ColumnType)> {
        (object.members.iter())
            .map(|(name, field)| (name.to_owned(), self.type_of(field, [path, &[Step::Key(name.into())]].concat())))
            .collect()
    }

    fn type_of(&mut self, field: &Field<NumberRange>, mut path: Vec<Step>) -> ColumnType {
        let NumberRange { exceeds_int, exceeds_double, whole_digits, scale } = field.detail;
        let mut json = |why| {
            self.json_columns.push((why, path_name(&path)));
            LeafType::Json
        };
        let kind = match field.only_kind() {
            None if field.kinds().next().is_some() => json("values of mixed kinds"),
            None | Some(Kind::Null | Kind::String) => LeafType::Text,
            Some(Kind::Bool) => LeafType::Bool,
            Some(Kind::Number) if !exceeds_int => LeafType::Int,
            Some(Kind::Number) if !exceeds_double => LeafType::Double,
            Some(Kind::Number) if whole_digits + scale <= MAX_DECIMAL_DIGITS => {
                LeafType::Decimal { scale: scale as i8 }
            }
            Some(Kind::Number) => json("numbers that no type holds exactly"),
            Some(Kind::Array) if let Some(items) = &field.items => {
                path.push(Step::Items);
                return ColumnType::List(Box::new(self.type_of(items, path)));
            }
            Some(Kind::Object) if !field.members.is_empty() => return ColumnType::Struct(self.members(field, &path)),
            Some(Kind::Array | Kind::Object) => json("objects without keys, or values over 32 levels deep"),
        };
        self.leaves.push(Leaf { path, kind });
        ColumnType::Leaf(kind)
    }

    /// Which columns are JSON text, and why.
    pub fn notes(&self) -> Vec<String> {
        let mut columns = self.json_columns.clone();
        columns.sort_by_key(|&(why, _)| why);
        let note = |alike: &[(&str, String)]| {
            let names: Vec<_> = alike.iter().take(NAMED).map(|(_, name)| format!("`{name}`")).collect();
            let more =
                alike.len().checked_sub(NAMED + 1).map(|more| format!(" and {} more", more + 1)).unwrap_or_default();
            format!(
                "{}{more} {} JSON text, for {}",
                names.join(", "),
                if alike.len() == 1 { "is" } else { "are" },
                alike[0].0
            )
        };
        columns.chunk_by(|a, b| a.0 == b.0).map(note).collect()
    }
}

/// As in `a[*].b`.
fn path_name(path: &[Step]) -> String {
    let name = String::from_iter(path.iter().map(|step| match step {
        Step::Key(key) => format!(".{key}"),
        Step::Items => "[*]".to_owned(),
    }));
    name.strip_prefix('.').unwrap_or_default().to_owned()
}
