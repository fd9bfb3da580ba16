//! A manifest as data, between its text and a loaded pipeline. Nothing here loads a plugin.
//!
//! [`Manifest::parse`] reads one, and keeps where each part was written. It can then be changed, printed, or given to
//! [`Loader::from_manifest`](crate::Loader::from_manifest).

mod compose;
pub mod document;
pub(crate) mod environment;
mod file;
pub(crate) mod inline;
pub(crate) mod keys;
mod model;
pub(crate) mod node;
pub(crate) mod options;
mod print;
pub(crate) mod read;
pub(crate) mod schema;
mod table_function;
mod text;
pub(crate) mod yaml;

#[doc(hidden)]
pub use file::{ManifestFile, Saved, version};
pub use model::{LimitSettings, Manifest, PluginDeclaration, PluginSource, Spanned, StepConfig, is_path};
pub use node::Node;
pub use text::read_text;

pub use crate::registry::{Pinned, Reference};
