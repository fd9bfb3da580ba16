//! Retrying, and knowing for `/healthz` whether anything is being retried.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Error, Result};
use parking_lot::Mutex;

use crate::service::Service;

pub const RETRY_DELAY: Duration = Duration::from_millis(500);

/// Hundreds of messages can fail for one reason, so not every failure is logged.
const LOG_INTERVAL: Duration = Duration::from_secs(5);

/// On while some attempt at one kind of action has failed and not yet succeeded.
pub struct Stall {
    action: &'static str,
    /// Each [`Retry`] whose last attempt failed holds a clone.
    failing: Arc<()>,
    last_logged: Mutex<Option<Instant>>,
}

/// Decides what follows a failed attempt.
pub struct Retry<'a> {
    policy: Option<(&'a Service, &'a Stall)>,
    failing: Option<Arc<()>>,
}

impl Stall {
    pub fn new(action: &'static str) -> Self {
        Self { action, failing: Arc::default(), last_logged: None.into() }
    }

    pub fn is_on(&self) -> bool {
        Arc::strong_count(&self.failing) > 1
    }

    fn log(&self, error: &Error) {
        let mut last_logged = self.last_logged.lock();
        if last_logged.is_none_or(|time| time.elapsed() >= LOG_INTERVAL) {
            *last_logged = Some(Instant::now());
            tracing::warn!("cannot {}, and will try again: {error:#}", self.action);
        }
    }
}

impl<'a> Retry<'a> {
    pub fn until_stopped(service: &'a Service, stall: &'a Stall) -> Self {
        Self { policy: Some((service, stall)), failing: None }
    }

    pub fn never() -> Self {
        Self { policy: None, failing: None }
    }

    /// Waits until it is time for the next attempt, or returns `error` if there is to be none.
    pub async fn after(&mut self, error: Error) -> Result<()> {
        let Some((service, stall)) = self.policy else { return Err(error) };
        self.failing.get_or_insert_with(|| stall.failing.clone());
        stall.log(&error);
        tokio::select! {
            () = tokio::time::sleep(RETRY_DELAY) => Ok(()),
            () = service.stopped() => Err(error),
        }
    }

    pub fn succeeded(&mut self) {
        self.failing = None;
    }
}
