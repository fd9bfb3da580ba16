//! Connects to the broker, with the credentials and certificates that the settings name.

use anyhow::{Context, Result};
use async_nats::{Client, ConnectOptions, ServerAddr};
use percent_encoding::percent_decode_str;

use super::NatsSettings;

pub async fn connect(url: &str, settings: &NatsSettings, mut options: ConnectOptions) -> Result<Client> {
    // The URL may hold a password, so no message repeats it.
    let servers = url
        .split(',')
        .map(str::parse)
        .collect::<Result<Vec<ServerAddr>, _>>()
        .ok()
        .context("`--nats` is not a URL such as nats://host:4222")?;
    let decoded = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
    options = match (servers[0].username().map(decoded), servers[0].password().map(decoded)) {
        (Some(user), Some(password)) => options.user_and_password(user, password),
        (Some(token), None) => options.token(token),
        (None, _) => options,
    };
    if let Some(path) = &settings.credentials {
        options = options
            .credentials_file(path)
            .await
            .with_context(|| format!("cannot use the credentials in {}", path.display()))?;
    }
    if let Some(path) = &settings.authority {
        options = options.add_root_certificates(path.clone()).require_tls(true);
    }
    if let (Some(certificate), Some(key)) = (&settings.certificate, &settings.key) {
        options = options.add_client_certificate(certificate.clone(), key.clone()).require_tls(true);
    }
    let first = format!("{}:{}", servers[0].host(), servers[0].port());
    options.connect(servers).await.map_err(|error| anyhow::anyhow!("cannot connect to the broker at {first}: {error}"))
}
