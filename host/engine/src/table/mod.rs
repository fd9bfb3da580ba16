//! Records as rows: which columns they have, of which types, and their cells.

mod arrow;
mod cells;
mod columns;
mod duplicates;
mod limit;
mod numbers;
mod rows;
mod types;

pub use arrow::BatchBuilder;
pub use cells::{CellCounts, Dialect};
pub use columns::Columns;
pub use duplicates::without_duplicate_keys;
pub use limit::MAX_COLUMNS;
pub use rows::{Layout, Rows};
pub use types::{Schema, TableShape, table_shape};
