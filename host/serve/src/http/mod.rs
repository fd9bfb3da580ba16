//! The HTTP server.

mod connections;
mod endpoints;
mod error_reply;
mod settings;

pub use connections::HttpServer;
pub use settings::HttpSettings;
