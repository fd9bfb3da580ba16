//! The HTTP server.

mod connections;
mod endpoints;
mod refusal;
mod settings;

pub use connections::HttpServer;
pub use settings::HttpSettings;
