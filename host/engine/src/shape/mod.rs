//! The paths that records have, with the kinds of their values and how often each is there.
//!
//! Each worker makes a [`Shape`] of its own records, and they are merged in order. It gives the columns of a table, what
//! `inspect` shows, and the hints for a misspelt path.

mod detail;
mod members;
mod tree;

pub use detail::{Collector, Detail, Place};
pub use members::{Members, key_name};
pub use tree::{Bounds, Field, Shape, VALUE_COLUMN};
