use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;

#[derive(clap::Args)]
#[command(next_help_heading = "JetStream")]
pub struct NatsSettings {
    /// Also work as a JetStream consumer of this server; separate several with commas
    #[arg(long = "nats", value_name = "URL", env = "UNSPOOL_NATS", hide_env_values = true, requires_all = ["stream", "output", "dead_letter_subject"])]
    pub(super) url: Option<String>,
    /// The stream to consume
    #[arg(long = "nats-stream", value_name = "NAME", requires = "url")]
    pub(super) stream: Option<String>,
    /// The durable pull consumer that workers share; it is created if it is missing
    #[arg(long = "nats-consumer", value_name = "NAME", default_value = "unspool")]
    pub(super) consumer: String,
    /// For a new consumer: only the messages on this subject
    #[arg(long = "nats-filter", id = "filter_subject", value_name = "SUBJECT", requires = "url")]
    pub(super) filter: Option<String>,
    /// For a new consumer: how long the server waits on a silent worker before delivering again
    #[arg(long = "nats-ack-wait", value_name = "TIME", default_value = "30s", value_parser = humantime::parse_duration)]
    pub(super) ack_wait: Duration,
    /// The subject for results, one record a message; a stream must store it
    #[arg(long = "nats-output", value_name = "SUBJECT", requires = "url")]
    pub(super) output: Option<String>,
    /// The subject for dead letters; a stream must store it
    #[arg(long = "nats-dead-letter", value_name = "SUBJECT", requires = "url")]
    pub(super) dead_letter_subject: Option<String>,
    /// The most that one message may decompress or fan out to
    #[arg(long = "nats-max-expansion", value_name = "SIZE", default_value = "256MiB")]
    pub(super) max_expansion: ByteSize,
    /// Accept output and dead-letter streams with memory storage, which a broker restart empties
    #[arg(long = "nats-allow-memory", requires = "url")]
    pub(super) allow_memory: bool,
    /// Publish many of a message's records at once: faster for a large fan-out, but a retry can reorder them
    #[arg(long = "nats-unordered", requires = "url")]
    pub(super) unordered: bool,
    /// A credentials file, with a user's JWT and seed
    #[arg(long = "nats-creds", value_name = "FILE", requires = "url")]
    pub(super) credentials: Option<PathBuf>,
    /// Require TLS, and trust the authority in this PEM file
    #[arg(long = "nats-tls-ca", value_name = "FILE", requires = "url")]
    pub(super) authority: Option<PathBuf>,
    /// Require TLS, and present the certificate in this PEM file
    #[arg(long = "nats-tls-cert", value_name = "FILE", requires_all = ["url", "key"])]
    pub(super) certificate: Option<PathBuf>,
    /// The key of that certificate
    #[arg(long = "nats-tls-key", value_name = "FILE", requires = "certificate")]
    pub(super) key: Option<PathBuf>,
}

impl NatsSettings {
    pub fn is_on(&self) -> bool {
        self.url.is_some()
    }
}
