//! Runs one message through the pipeline, and decides what is to be published for it.

use std::sync::atomic::AtomicBool;

use async_nats::jetstream;
use bytesize::ByteSize;
use unspool_engine::{Pipeline, Worker};

use super::Broker;
use crate::message::{Message, Processed, Rejection};
use crate::service::Service;
use crate::spool::Spool;

/// All that is to be published for one message.
pub struct Prepared {
    /// What the id of each piece starts with.
    pub id: String,
    pub records: Spool,
    pub letters: Spool,
    pub failed_whole: bool,
}

pub fn prepare(
    service: &Service,
    broker: &Broker,
    pipeline: &Pipeline,
    message: &jetstream::Message,
    worker: &mut Worker,
) -> anyhow::Result<Prepared> {
    let source = message.info().map_err(anyhow::Error::from_boxed)?;
    let name = format!("{}/{}", source.stream, source.stream_sequence);
    // The time tells apart streams of one name; the digest, outputs that a reload has changed.
    let id = format!(
        "{name}/{:x}/{}/{}",
        source.published.unix_timestamp_nanos(),
        source.consumer,
        &pipeline.digest()[..12]
    );
    let limit = broker.max_expansion;
    let message = Message {
        name: &name,
        payload: &message.payload,
        max_input: limit,
        max_output: limit,
        is_abandoned: &AtomicBool::new(false),
    };
    let reason = match message.process(pipeline, worker, &service.metrics) {
        Ok(Processed { mut records, letters, .. }) => match broker.output.oversized(&mut records)? {
            None => return Ok(Prepared { id, records, letters, failed_whole: false }),
            Some(reason) => reason,
        },
        Err(Rejection::Failed(failure)) => failure.to_string(),
        Err(Rejection::InputTooLarge | Rejection::OutputTooLarge) => {
            format!("it grows to over {}; raise `--nats-max-expansion`", ByteSize(limit))
        }
        Err(Rejection::Internal(error)) => return Err(error.into()),
    };
    Ok(Prepared { id, records: Spool::new(0), letters: message.set_aside(pipeline, &reason)?, failed_whole: true })
}
