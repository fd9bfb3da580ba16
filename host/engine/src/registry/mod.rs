//! Plugins in OCI registries.
//!
//! A pin is the SHA-256 of the component, which is also the digest of its blob. So a pinned plugin is fetched without its
//! tag, and only [`resolve`] asks what a tag means. Every call blocks, and leaves no thread or connection behind.

mod artifact;
mod auth;
mod client;
mod credentials;
mod pull;
mod push;
mod reference;
mod store;
mod transport;

pub(crate) use pull::fetch;
pub use pull::resolve;
pub use push::push;
pub use reference::{Pinned, Reference};
