//! What is in some data, and how to turn it into rows. [`Engine::inspect`](crate::Engine::inspect) is the way in.

mod encoding;
mod facts;
mod fields;
mod folding;
mod offers;
mod patterns;
mod sources;
mod steps;
mod suggestions;
mod survey;
mod tree;

pub use fields::FieldSummary;
pub use offers::Offer;
pub use suggestions::Suggestion;
pub use survey::Inspection;
pub use tree::{TreeLine, tree};
