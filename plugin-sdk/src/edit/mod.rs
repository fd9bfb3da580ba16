//! Writing: new records made of spans of an old one.

mod destination;
mod draft;
mod fanout;
mod matcher;
mod merge;
mod rewrite;
mod selection;
mod slot;

pub use destination::Destination;
pub use draft::Draft;
pub use fanout::{Fanout, Found, Keep};
pub use merge::{Conflict, Merge};
pub use rewrite::{Accepts, Rewrite};
pub use selection::Selection;
pub use slot::Slot;
