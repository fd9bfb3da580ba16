//! Does a request's work on a thread of its own, and ends it once no one waits for it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use anyhow::Result;
use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde_json::json;

/// The longest that a sample may run.
pub const TIME_LIMIT: Duration = Duration::from_secs(10);

/// Raised when the page gives up on the request.
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// The flag, which from now on is also raised at the time limit. Compiling plugins does not count.
    pub fn with_time_limit(&self) -> &AtomicBool {
        let on_time = Self(self.0.clone());
        tokio::spawn(async move {
            tokio::time::sleep(TIME_LIMIT).await;
            drop(on_time);
        });
        &self.0
    }
}

impl Drop for Cancel {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

pub async fn answer<T: Serialize>(work: impl FnOnce(&Cancel) -> Result<T> + Send + 'static) -> Response {
    // The server drops this future, and so this, when the connection closes.
    let on_close = Cancel(Arc::default());
    let cancel = Cancel(on_close.0.clone());
    let done = tokio::task::spawn_blocking(move || work(&cancel).map(|reply| Json(reply).into_response())).await;
    done.unwrap_or_else(|panic| Err(panic.into())).unwrap_or_else(|error| {
        (StatusCode::UNPROCESSABLE_ENTITY, Json(json!({ "error": format!("{error:#}") }))).into_response()
    })
}
