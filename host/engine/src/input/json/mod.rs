//! Reads a sequence of JSON values: whole as records, or streamed item by item.
//!
//! It is a state machine that can stop wherever the text does. `state` lists the states, and each has its steps in a file.

mod following;
mod holding;
mod keeping;
mod reader;
mod skipping;
mod state;
mod streaming;
mod sweeping;
mod transitions;

pub use reader::JsonReader;
