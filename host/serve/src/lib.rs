//! The server of unspool: a pipeline behind HTTP, and as a worker for a broker.
//!
//! Every request or message is a run of its own, made by `Message::process` on one thread of a pool. HTTP is always on.
//! A broker is a `Transport`, listed in `brokers`.

#![cfg_attr(not(feature = "nats"), allow(dead_code, reason = "a build may have no broker"))]

mod brokers;
mod http;
mod message;
mod metrics;
mod server;
mod service;
mod spool;

pub use server::{Server, Settings};
