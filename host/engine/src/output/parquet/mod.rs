//! Parquet, where a column's type depends on its last value too.
//!
//! Workers shred their records, which needs no types. Once there are enough for a row group, it is encoded under the types
//! so far, and added to a draft. If a later record adds a column or widens a type, the draft is copied at the end, and only
//! the column chunks that differ are encoded again.
//!
//! The `parquet` crate writes page headers and the footer. Its column writers are not used, since they work value by
//! value, and most of what is shredded comes in runs.

mod bits;
mod chunk;
mod delta;
mod dictionary;
mod draft;
mod hybrid;
mod levels;
mod pages;
mod prefixes;
mod row_group;
mod sink;
mod spool;
mod statistics;

pub use sink::ParquetSink;
