//! `unspool serve`.

use std::num::NonZeroUsize;

use anyhow::Context;
use clap::{Args, ValueEnum};
use tokio::sync::watch;

use super::args::{PipelineArgs, thread_count};
use super::{Exit, signals};
use crate::Watcher;
use crate::serve::{self, Service};

pub const EXAMPLES: &str = "\
Examples:
  unspool serve -m pipeline.yaml
  curl --fail-with-body --data-binary @orders.jsonl http://127.0.0.1:8080/v1/process

  UNSPOOL_TOKEN=secret unspool serve -m pipeline.yaml --listen 0.0.0.0:8080 --log-format json

  unspool serve -m pipeline.yaml --nats nats://127.0.0.1:4222 --nats-stream RAW \\
      --nats-output rows.out --nats-dead-letter rows.failed";

#[derive(Args)]
pub struct ServeArgs {
    /// How many requests or messages are processed at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = thread_count)]
    threads: Option<NonZeroUsize>,
    /// The form of the log
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    pub log_format: LogFormat,
    /// The least that is logged: error, warn, info or debug
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    pub log_level: tracing::Level,
    #[command(flatten)]
    pipeline: PipelineArgs,
    #[command(flatten)]
    http: serve::HttpSettings,
    #[command(flatten)]
    broker: serve::BrokerSettings,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

pub fn serve(args: ServeArgs) -> Result<(), Exit> {
    let loader = args.pipeline.loader()?;
    let loader = if args.broker.names_one() { loader.with_dead_letters() } else { loader };
    let watcher = Watcher::start(loader)?;
    let (stop, stopping) = watch::channel(false);
    signals::handle(Some(watcher.clone()), move |signal| {
        if stop.send_replace(true) {
            tracing::warn!("{} again: exiting without waiting", signals::name(signal));
            std::process::exit(128 + signal);
        }
        tracing::info!("{}: draining", signals::name(signal));
    })?;

    let threads = args.threads.map_or_else(std::thread::available_parallelism, Ok)?.get();
    // These threads only move bytes; the pipeline runs on threads of its own.
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(threads.div_ceil(4)).enable_all().build()?;
    let service = Service::new(watcher, threads, stopping).map_err(Exit::Usage)?;
    runtime.block_on(async {
        let server = serve::HttpServer::bind(args.http).await.map_err(Exit::Usage)?;
        let service = service.with_transport(args.broker.connect().await.map_err(Exit::Usage)?);
        // On the runtime's own threads, so that handing a message to a task wakes no other.
        Ok::<_, Exit>(tokio::spawn(serve::run(service, server)).await.context("the server failed")?)
    })?;
    tracing::info!("drained");
    Ok(())
}
