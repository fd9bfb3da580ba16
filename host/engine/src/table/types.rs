//! The type of each column, from all the values that it has.

use std::io;

use unspool_sdk::Kind;

use super::limit::{MAX_COLUMNS, too_many_columns};
use super::numbers::{MAX_DECIMAL_DIGITS, NumberRange};
use crate::shape::{Bounds, Field, Shape, VALUE_COLUMN};

/// Readers refuse a schema of about a hundred levels, and a list takes two.
const MAX_DEPTH: usize = 32;

/// How many columns a note names.
const NAMED: usize = 5;

pub type TableShape = Shape<NumberRange>;

pub fn table_shape() -> TableShape {
    // Structs are fields too. The exact limit is applied once types are known.
    Shape::new(Bounds { depth: MAX_DEPTH, fields: 4 * MAX_COLUMNS, key_length: usize::MAX, members: usize::MAX })
}

pub enum ColumnType {
    Bool,
    Int,
    Double,
    Decimal {
        precision: u8,
        scale: i8,
    },
    Text,
    /// Each value's JSON, as it was spelt.
    Json,
    List(Box<ColumnType>),
    Struct(Vec<(String, ColumnType)>),
}

#[derive(Default)]
pub struct Schema {
    pub columns: Vec<(String, ColumnType)>,
    /// Whether no record has a key, so that each is its JSON text in the only column.
    pub is_keyless: bool,
    /// Of all columns that are not lists or structs, at any depth.
    pub leaf_count: usize,
    last_leaf: String,
    /// Why each of these is JSON text.
    json_columns: Vec<(&'static str, String)>,
}

impl Schema {
    pub fn of(shape: &TableShape) -> io::Result<Self> {
        let mut schema = Self { is_keyless: shape.root.members.is_empty(), ..Self::default() };
        schema.columns = schema.members(&shape.root, "");
        if schema.is_keyless {
            schema.columns.push((VALUE_COLUMN.to_owned(), ColumnType::Json));
        }
        if schema.leaf_count > MAX_COLUMNS || shape.is_partial() {
            Err(too_many_columns(&schema.last_leaf))
        } else {
            Ok(schema)
        }
    }

    fn members(&mut self, object: &Field<NumberRange>, prefix: &str) -> Vec<(String, ColumnType)> {
        object
            .members
            .iter()
            .map(|(name, field)| (name.to_owned(), self.type_of(field, &format!("{prefix}{name}"))))
            .collect()
    }

    fn type_of(&mut self, field: &Field<NumberRange>, path: &str) -> ColumnType {
        let NumberRange { exceeds_int, exceeds_double, whole_digits, scale } = field.detail;
        let mut json = |why| {
            self.json_columns.push((why, path.to_owned()));
            ColumnType::Json
        };
        let leaf = match field.only_kind() {
            None if field.kinds().next().is_some() => json("values of mixed kinds"),
            None | Some(Kind::Null | Kind::String) => ColumnType::Text,
            Some(Kind::Bool) => ColumnType::Bool,
            Some(Kind::Number) if !exceeds_int => ColumnType::Int,
            Some(Kind::Number) if !exceeds_double => ColumnType::Double,
            Some(Kind::Number) if whole_digits + scale <= MAX_DECIMAL_DIGITS => {
                ColumnType::Decimal { precision: MAX_DECIMAL_DIGITS as u8, scale: scale as i8 }
            }
            Some(Kind::Number) => json("numbers that no type holds exactly"),
            Some(Kind::Array) if let Some(items) = &field.items => {
                return ColumnType::List(Box::new(self.type_of(items, &format!("{path}[*]"))));
            }
            Some(Kind::Object) if !field.members.is_empty() => {
                return ColumnType::Struct(self.members(field, &format!("{path}.")));
            }
            Some(Kind::Array | Kind::Object) => json("objects without keys, or values over 32 levels deep"),
        };
        self.leaf_count += 1;
        path.clone_into(&mut self.last_leaf);
        leaf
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
