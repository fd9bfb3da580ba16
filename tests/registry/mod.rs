//! Plugins in OCI registries: against a real one, and against mocks that misbehave. All listen on loopback.

mod credentials;
mod distribution;
#[cfg(feature = "editor")]
mod editor;
mod mock;
mod pinning;
mod pulling;
mod user;
