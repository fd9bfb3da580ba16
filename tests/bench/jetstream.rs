//! A JetStream worker's throughput, beside a loop that only consumes, publishes and acknowledges.
//! Run it with `cargo bench --bench jetstream`; it needs `nats-server`, on the path or in `NATS_SERVER`.

use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use async_nats::header::NATS_MESSAGE_ID;
use async_nats::jetstream::consumer::pull;
use async_nats::jetstream::message::PublishMessage;
use async_nats::jetstream::{self, Context, Message, stream};
use futures_util::{StreamExt, TryStreamExt};

const MESSAGES: u64 = 100_000;
const ROUNDS: usize = 5;
const IN_FLIGHT: usize = 512;
const PORT: &str = "42221";

#[derive(Clone, Copy, Debug)]
enum Worker {
    /// Publishes each message again as it is.
    Bare,
    /// The same with message ids, which the server must remember.
    BareWithIds,
    Unspool,
}

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

#[tokio::main(worker_threads = 1)]
async fn main() -> Result<()> {
    let mut rates = [Worker::Bare, Worker::BareWithIds, Worker::Unspool].map(|worker| (worker, Vec::new()));
    for _ in 0..ROUNDS {
        for (worker, rates) in &mut rates {
            rates.push(measure(*worker).await?);
        }
    }
    let medians = rates.map(|(worker, mut rates)| {
        rates.sort_by(f64::total_cmp);
        (worker, rates[ROUNDS / 2])
    });
    for (worker, rate) in medians {
        println!("{worker:?}: {rate:.0} messages a second, {:.0}% of the bare loop", 100.0 * rate / medians[0].1);
    }
    Ok(())
}

async fn measure(worker: Worker) -> Result<f64> {
    let (store, url) = (tempfile::tempdir()?, format!("nats://127.0.0.1:{PORT}"));
    let mut server = Command::new(std::env::var("NATS_SERVER").unwrap_or("nats-server".into()));
    server.args(["-js", "-a", "127.0.0.1", "-p", PORT, "-sd"]).arg(store.path()).stderr(Stdio::null());
    let _server = Process(server.spawn().context("cannot start nats-server")?);
    let jetstream = jetstream::new(async_nats::ConnectOptions::new().retry_on_initial_connect().connect(&url).await?);
    for name in ["in", "out", "dead"] {
        jetstream
            .create_stream(stream::Config {
                name: name.to_uppercase(),
                subjects: vec![name.into()],
                ..Default::default()
            })
            .await?;
    }
    let payload = bytes::Bytes::from(format!(r#"{{"pad":"{}","v":[{{"a":1}}]}}"#, "x".repeat(1000)));
    let publish = async |_| anyhow::Ok(jetstream.publish("in", payload.clone()).await?.await.map(drop)?);
    futures_util::stream::iter(0..MESSAGES).map(&publish).buffered(IN_FLIGHT).try_collect::<()>().await?;

    let start = Instant::now();
    if let Worker::Unspool = worker {
        let mut command = Command::new(env!("CARGO_BIN_EXE_unspool"));
        command.args([
            "serve",
            "-e",
            "split-record key=v",
            "--listen",
            "127.0.0.1:0",
            "--log-level",
            "warn",
            "--nats",
            &url,
        ]);
        let _worker = Process(
            command.args(["--nats-stream", "IN", "--nats-output", "out", "--nats-dead-letter", "dead"]).spawn()?,
        );
        while jetstream.get_stream("OUT").await?.cached_info().state.messages < MESSAGES {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    } else {
        tokio::spawn(copy(jetstream, matches!(worker, Worker::BareWithIds))).await??;
    }
    Ok(MESSAGES as f64 / start.elapsed().as_secs_f64())
}

async fn copy(jetstream: Context, with_ids: bool) -> Result<()> {
    let config = pull::Config { durable_name: Some("bare".into()), max_ack_pending: 20_000, ..Default::default() };
    let consumer = jetstream.get_stream("IN").await?.create_consumer(config).await?;
    let messages = consumer.stream().max_messages_per_batch(IN_FLIGHT).messages().await?.take(MESSAGES as usize);
    let forward = |message: Message| {
        let jetstream = &jetstream;
        async move {
            let mut copy = PublishMessage::build().payload(message.payload.clone());
            if with_ids {
                copy = copy.header(
                    NATS_MESSAGE_ID,
                    message.info().map_err(anyhow::Error::from_boxed)?.stream_sequence.to_string(),
                );
            }
            jetstream.send_publish("out", copy).await?.await?;
            message.ack().await.map_err(anyhow::Error::from_boxed)
        }
    };
    messages.err_into().try_for_each_concurrent(IN_FLIGHT, forward).await
}
