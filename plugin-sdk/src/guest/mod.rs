//! What `export!` expands to, and what the host shares with it. Authors never name any of this.

#[cfg(target_arch = "wasm32")]
pub mod component;
#[cfg(not(target_arch = "wasm32"))]
pub mod native;

mod instance;

#[cfg(target_arch = "wasm32")]
pub(crate) use component as boundary;
#[cfg(not(target_arch = "wasm32"))]
pub(crate) use native as boundary;

pub use instance::{Description, Plugin};
pub(crate) use instance::{Instance, configure};

pub use crate::output::{FlushCause, Host, Remark};
