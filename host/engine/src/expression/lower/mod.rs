//! From CEL's syntax tree to a [`Node`](super::node::Node), in one pass that visits each part once.

mod calls;
mod constants;
mod lowering;
mod parts;
mod places;

pub use lowering::Role;
pub use parts::lower;
