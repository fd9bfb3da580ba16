//! The pipeline editor: a page, and the endpoints behind it.
//!
//! The page holds the manifest's text, and sends it with each request. The engine edits it, checks it and runs it, so the
//! page knows nothing of YAML and never parses a record.

mod access;
mod assets;
mod data;
mod display;
mod endpoints;
mod latest;
mod request;
mod server;
mod workspace;

pub use server::Editor;
pub use workspace::Settings;
