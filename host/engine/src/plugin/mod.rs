//! Finds, loads and sandboxes processors.

mod binary;
mod builtins;
mod cache;
mod call;
mod compiler;
mod component;
mod contract;
mod frames;
mod imports;
mod loaded;
mod native;
mod profile;
mod random;
mod runtime;
mod sandbox;
mod timers;
mod wasi;

pub use binary::{Binary, MAX_FILE_SIZE, Provenance};
pub use builtins::BUILTINS;
pub use compiler::Compiler;
pub use loaded::{Permissions, Plugin, StepSettings};
pub use profile::Profile;
