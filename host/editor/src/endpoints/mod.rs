//! What the page can ask. `page/src/api.ts` has the same requests and replies as types.

mod catalog;
mod manifest;
mod onward;
mod preview;
mod routes;
mod structure;
mod views;

pub use routes::routes;
