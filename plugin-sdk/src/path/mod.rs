//! Places in a record: one, as a [`Path`], or any number, as a [`Pattern`].

mod pattern;
mod segment;
mod single;
mod syntax;

pub use pattern::Pattern;
pub use segment::{Segment, Selector};
pub use single::Path;
