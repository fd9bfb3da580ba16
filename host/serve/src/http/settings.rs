use std::num::NonZeroU16;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, ensure};
use bytesize::ByteSize;

#[derive(clap::Args)]
#[command(next_help_heading = "HTTP")]
pub struct HttpSettings {
    /// The address to listen on; beyond loopback, it needs a token or --no-auth
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080")]
    pub(super) listen: String,
    /// Require the bearer token in this file; or set it in UNSPOOL_TOKEN
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Listen beyond loopback without a token
    #[arg(long, conflicts_with = "token_file")]
    pub(super) no_auth: bool,
    /// The largest request body, before and after decompression; beyond it, 413
    #[arg(long, value_name = "SIZE", default_value = "16MiB")]
    pub(super) max_body: ByteSize,
    /// The largest reply; beyond it, 413
    #[arg(long, value_name = "SIZE", default_value = "1GiB")]
    pub(super) max_reply: ByteSize,
    /// How many requests may be in progress at once; beyond it, 503
    #[arg(long, value_name = "N", default_value = "128")]
    pub(super) max_requests: NonZeroU16,
    /// How long a request may take to arrive and be processed; beyond it, 408
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = humantime::parse_duration)]
    pub(super) request_timeout: Duration,
}

impl HttpSettings {
    /// Never from a flag, which any user of the machine could read.
    pub(super) fn token(&self) -> anyhow::Result<Option<String>> {
        let read =
            |path: &PathBuf| std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()));
        let token = self.token_file.as_ref().map(read).transpose()?.or_else(|| std::env::var("UNSPOOL_TOKEN").ok());
        let token = token.map(|token| token.trim_start_matches('\u{feff}').trim().to_owned());
        ensure!(token.as_deref() != Some(""), "the bearer token is empty");
        Ok(token)
    }
}
