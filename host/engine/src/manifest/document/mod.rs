//! A manifest's text, changed in place for an editor.
//!
//! Like a record, it is spliced and never printed anew, so comments and layout stay wherever nothing was edited. Each splice
//! is read back, and refused unless it changed just what was meant: an anchor can make it change more.

mod block;
mod collection;
mod edit;
mod flow;
mod fragment;
mod lines;
mod outline;
mod plugins;
mod spelling;
#[cfg(test)]
mod tests;
mod text;
mod value;

pub use edit::Edit;
pub use outline::{Outline, Step, StepList};
pub use plugins::PluginEntry;
pub use text::{Document, EditError, Key};
pub use value::Value;
