//! `unspool serve`.

use std::num::NonZeroUsize;

use clap::{Args, Subcommand, ValueEnum};
use tokio::sync::watch;
use unspool_serve::{Server, Settings};

use super::args::{PipelineArgs, thread_count};
use super::exit::Exit;
use super::{logging, signals};
use crate::Watcher;
use crate::output::OutputFormat;

const EXAMPLES: &str = "\
Examples:
  unspool serve -m pipeline.yaml
  curl --fail-with-body --data-binary @orders.jsonl http://127.0.0.1:8080/v1/process

  UNSPOOL_TOKEN=secret unspool serve -m pipeline.yaml --listen 0.0.0.0:8080 --log-format json

  unspool serve -m pipeline.yaml --nats nats://127.0.0.1:4222 --nats-stream RAW \\
      --nats-output rows.out --nats-dead-letter rows.failed";

#[derive(Subcommand)]
pub enum ServeCommand {
    /// Serve a pipeline over HTTP and, with --nats, as a JetStream worker
    #[command(after_help = EXAMPLES)]
    Serve(Box<ServeArgs>),
}

#[derive(Args)]
pub struct ServeArgs {
    /// How many requests or messages are processed at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = thread_count)]
    threads: Option<NonZeroUsize>,
    /// The form of the log
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    log_format: LogFormat,
    /// The least that is logged: error, warn, info or debug
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log_level: tracing::Level,
    #[command(flatten)]
    pipeline: PipelineArgs,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

impl ServeCommand {
    pub fn start_log(&self) {
        let Self::Serve(args) = self;
        let log = logging::builder().with_max_level(args.log_level);
        match args.log_format {
            LogFormat::Text => log.init(),
            LogFormat::Json => {
                logging::write_nothing_beside_it();
                log.json().flatten_event(true).init();
            }
        }
    }

    pub fn run(self) -> Result<(), Exit> {
        let Self::Serve(args) = self;
        serve(*args)
    }
}

fn serve(args: ServeArgs) -> Result<(), Exit> {
    let watcher = Watcher::start(args.settings.apply(args.pipeline.loader()?))?;
    if watcher.pipeline().current().output().format.is_some_and(|format| format != OutputFormat::Jsonl) {
        return Err(Exit::usage(
            "the server gives JSON Lines, and the manifest's `output` asks for another format; remove that",
        ));
    }
    let (stop, stopping) = watch::channel(false);
    signals::handle(Some(watcher.clone()), move |signal| {
        if stop.send_replace(true) {
            tracing::warn!("{} again: exiting without waiting", signals::name(signal));
            std::process::exit(128 + signal);
        }
        tracing::info!("{}: draining", signals::name(signal));
    })?;

    let threads = args.threads.map_or_else(std::thread::available_parallelism, Ok)?;
    Server::start(args.settings, watcher, threads, stopping).map_err(Exit::Usage)?.run()?;
    tracing::info!("drained");
    Ok(())
}
