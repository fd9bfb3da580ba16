//! Write a processor for unspool: implement [`Processor`], then name the type in [`export!`].
//!
//! ```
//! use unspool_sdk::{Output, Path, Processor, Result, Value};
//!
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct Reverse {
//!     /// The array to unroll, last item first.
//!     field: Path,
//! }
//!
//! impl Processor for Reverse {
//!     type Options = Self;
//!
//!     fn new(options: Self) -> Result<Self> {
//!         Ok(options)
//!     }
//!
//!     fn process(&mut self, record: Value, out: &mut Output) -> Result<()> {
//!         let array = record.get(&self.field).ok_or("the array is missing")?;
//!         let slot = record.around(array);
//!         for item in array.items().collect::<Vec<_>>().into_iter().rev() {
//!             out.emit(slot.with(item));
//!         }
//!         Ok(())
//!     }
//! }
//!
//! unspool_sdk::export!(Reverse);
//!
//! let run = unspool_sdk::testing::run::<Reverse>(r#"{"field":"v"}"#, r#"{"n":1.10,"v":[1,2]}"#);
//! assert_eq!(run.unwrap().output, [r#"{"n":1.10,"v":2}"#, r#"{"n":1.10,"v":1}"#]);
//! ```
//!
//! A record is never parsed into a tree. A [`Value`] is a span of its bytes, found by a vectorised
//! scan, and output is spans copied around whatever is new. So big integers, `1.10`, escapes and key
//! order come through untouched. Where ease matters more than speed, use [`Value::parse`] and
//! [`Output::serialize`].

mod buffer;
mod edit;
mod error;
mod file;
#[doc(hidden)]
pub mod guest;
pub mod json;
mod output;
mod path;
mod processor;
pub mod scan;
mod span;
mod system;
pub mod testing;
mod view;

pub use buffer::Buffer;
pub use edit::{Accepts, Conflict, Destination, Draft, Fanout, Found, Keep, Merge, Rewrite, Selection, Slot};
pub use error::{Error, Result};
pub use file::File;
pub use json::Json;
pub use output::{Level, Output};
pub use path::{Path, Pattern, Segment, Selector};
pub use processor::{Processor, StateScope};
pub use serde_json;
pub use system::{fill_random, now};
pub use view::{
    Elements, ItemIndex, Items, Key, KeyIndex, KeySet, Kind, Member, Node, Outline, Place, Records, Text, Value,
};
