//! What is in some data, and how to turn it into rows. [`Engine::inspect`](crate::Engine::inspect) is the way in.

mod encoding;
mod facts;
mod fields;
mod folding;
mod patterns;
mod sources;
mod steps;
mod suggestions;
mod survey;

pub use fields::FieldSummary;
pub use suggestions::Suggestion;
pub use survey::Inspection;
