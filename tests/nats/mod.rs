//! JetStream workers against a real server on loopback: the one in `NATS_SERVER`, or `nats-server` on the path.

mod broker;
mod delivery;
mod health;
mod login;
mod messages;
mod node;
mod startup;
