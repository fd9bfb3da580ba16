//! Reading: views of valid, compact JSON that borrow its bytes.

mod equality;
mod item_index;
mod key_index;
mod lookup;
mod member;
mod records;
mod text;
mod value;

pub use item_index::ItemIndex;
pub(crate) use key_index::hash;
pub use key_index::{Elements, KeyIndex};
pub use lookup::Place;
pub use member::Member;
pub use records::Records;
pub use text::Text;
pub use value::{Items, Kind, Value};
