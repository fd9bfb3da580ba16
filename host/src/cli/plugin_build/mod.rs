//! `unspool plugin build`: runs a language's own toolchain, and says how to get it if it is missing.

mod command;
mod glue;
mod js;
pub mod package;
mod pip;
mod python;
mod rust;
pub mod stamp;
mod tool;

pub use command::build;
