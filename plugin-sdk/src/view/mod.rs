//! Reading: views of valid, compact JSON that borrow its bytes.

mod equality;
mod item_index;
mod key;
mod key_index;
mod key_set;
mod key_sieve;
mod lookup;
mod member;
mod outline;
mod records;
mod text;
mod value;

pub use item_index::ItemIndex;
pub use key::Key;
pub(crate) use key_index::hash;
pub use key_index::{Elements, KeyIndex};
pub use key_set::KeySet;
pub(crate) use key_set::has_repeats;
pub(crate) use key_sieve::KeySieve;
pub use lookup::Place;
pub use member::Member;
pub use outline::{Node, Outline};
pub use records::Records;
pub use text::Text;
pub use value::{Items, Kind, Value};
