//! The command line. Records go to standard output; what is said about them goes to standard error.

mod args;
mod choice;
mod command;
mod describe;
mod dispatch;
#[cfg(feature = "editor")]
mod edit;
mod exit;
mod files;
mod input_args;
mod inspect;
mod interruption;
mod logging;
mod option_changes;
mod output_args;
mod plugin_bench;
mod plugin_build;
mod plugin_command;
mod plugin_new;
mod plugin_pin;
mod plugin_pin_args;
mod plugin_push;
mod plugin_upgrade;
mod preview;
mod run;
#[cfg_attr(not(feature = "http"), path = "no_serve.rs")]
mod serve;
mod shorten;
mod signals;
mod snapshots;
mod stats;

pub use dispatch::main;
