//! What `export!` expands to, and what the host shares with it. Authors never name any of this.

#[cfg(target_arch = "wasm32")]
pub mod component;
#[cfg(not(target_arch = "wasm32"))]
pub mod native;

mod instance;

pub use instance::{Description, Plugin};
pub(crate) use instance::{Instance, configure};

pub use crate::output::{Host, Remark};
