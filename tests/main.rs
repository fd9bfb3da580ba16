//! Tests of the real binary and library, in one executable because linking wasmtime is slow.
//! Those that need another toolchain or a broker are `#[ignore]`d with the reason; `.ci/run` runs them.

mod authoring;
mod authoring_js;
mod authoring_python;
mod authoring_tools;
mod cases;
mod commands;
mod committed;
mod conformance;
mod containment;
mod dead_letters;
mod docs;
mod engine;
mod expressions;
mod files;
#[cfg(feature = "http")]
mod http;
mod input;
mod inspect;
mod keep;
mod memory;
mod messages;
#[cfg(feature = "nats")]
mod nats;
mod order;
mod properties;
mod registry;
mod released;
mod reload;
mod replacing;
mod reshaping;
mod resources;
mod side_data;
mod state;
mod structure;
mod support;
mod tables;
mod unmatched;
