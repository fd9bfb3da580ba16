//! Runs one message through the pipeline, and decides what is to be published for it.

use std::io::Write;
use std::sync::atomic::AtomicBool;

use async_nats::jetstream::Message;

use super::Broker;
use crate::failure::{INPUT_STEP, Payload};
use crate::serve::service::{self, Processed, Service};
use crate::serve::spool::Spool;
use crate::{Error, Failure, Input, Pipeline, Worker};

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
    message: &Message,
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
    let input = Input::bytes(&name, &message.payload).at_most(broker.max_expansion);
    let Processed { mut records, letters, outcome } =
        service::process(pipeline, input, worker, broker.max_expansion, &AtomicBool::new(false));
    service.metrics.add_run(outcome.report);

    let too_much =
        || format!("it grows to over {}; raise `--nats-max-expansion`", bytesize::ByteSize(broker.max_expansion));
    let reason = match outcome.result {
        Ok(()) => match broker.output.oversized(&mut records)? {
            None => return Ok(Prepared { id, records, letters, failed_whole: false }),
            Some(reason) => reason,
        },
        Err(Error::Stopped(failure)) => failure.to_string(),
        Err(Error::InputTooLarge(_)) => too_much(),
        Err(Error::Output(cause) | Error::DeadLetters(cause)) if cause.kind() == std::io::ErrorKind::FileTooLarge => {
            too_much()
        }
        Err(other) => return Err(other.into()),
    };
    // Left unacknowledged it would come back for ever, so the whole message becomes one dead letter.
    let (mut letter, mut letters) = (unspool_sdk::Buffer::default(), Spool::new(u64::MAX));
    let failure = Failure { step: INPUT_STEP.to_owned(), reason, file: name, line: 1, emitted: 0, fatal: false };
    letter.write(failure.with(Some(Payload::Text(&message.payload)), pipeline.0.stamp.as_ref()));
    letters.write_all(letter.bytes())?;
    Ok(Prepared { id, records: Spool::new(0), letters, failed_whole: true })
}
