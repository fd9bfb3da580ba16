//! Records as rows: which columns they have, of which types, and their cells.
//!
//! For CSV, [`Rows`] makes text under flat [`Columns`]. For Parquet and Arrow, a [`Shredder`] takes records apart by path,
//! which needs no types; once a [`Schema`] is known, each of its leaves has [`Values`].

pub mod arrow;
mod cells;
mod columns;
mod duplicates;
mod json_text;
mod limit;
mod memory;
mod numbers;
mod prefix;
mod rows;
mod runs;
mod shredder;
mod shreds;
mod strings;
mod types;
mod values;

pub use cells::{CellCounts, Dialect};
pub use columns::Columns;
pub use duplicates::without_duplicate_keys;
pub use limit::MAX_COLUMNS;
pub use prefix::shared_length;
pub use rows::{Layout, Rows};
pub use runs::{RunReader, Runs};
pub use shredder::{Shredded, Shredder};
pub use shreds::{Shreds, clear_within, memory_of};
pub use strings::Strings;
pub use types::{Leaf, LeafType, Schema, Step, TableShape, table_shape};
pub use values::Values;
