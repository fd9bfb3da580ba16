//! Turns a manifest's text into a checked [`Pipeline`](crate::Pipeline), or an error that points at a place.

mod catalog;
mod expressions;
mod inline;
mod keys;
mod loader;
mod node;
mod options;
mod printed;
mod problem;
mod reads;
mod schema;
mod settings;
mod sources;
mod steps;
mod table_function;
mod yaml;

pub use loader::Loader;
pub use problem::LoadError;
pub use schema::{Property, StepType};
pub(crate) use sources::Sources;
