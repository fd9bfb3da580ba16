//! A JetStream worker. A message is acknowledged only once the server has confirmed all that was made
//! of it, and each piece of that has an id derived from the message, so the server drops repeats.
//!
//! A message goes through `pull`, `prepare` and `publisher`, driven by `worker`, and is in `pending` all the while.

mod broker;
mod connection;
mod consumer;
mod limit;
mod pending;
mod permissions;
mod pieces;
mod prepare;
mod publisher;
mod pull;
mod retry;
mod settings;
mod storage;
mod transport;
mod worker;

use broker::Broker;
pub use settings::NatsSettings;
pub use transport::connect;
