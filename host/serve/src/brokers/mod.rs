//! The brokers that this build can work for. Each has a feature, a folder, and its lines here.

#[cfg(feature = "nats")]
mod nats;

use std::sync::Arc;

use super::service::Transport;

#[derive(clap::Args)]
pub struct BrokerSettings {
    #[cfg(feature = "nats")]
    #[command(flatten)]
    nats: nats::NatsSettings,
}

impl BrokerSettings {
    /// Whether they name a broker, which then takes dead letters.
    pub fn names_one(&self) -> bool {
        #[cfg(feature = "nats")]
        if self.nats.is_on() {
            return true;
        }
        false
    }

    pub async fn connect(self) -> anyhow::Result<Option<Arc<dyn Transport>>> {
        #[cfg(feature = "nats")]
        if let Some(transport) = nats::connect(self.nats).await? {
            return Ok(Some(transport));
        }
        Ok(None)
    }
}
