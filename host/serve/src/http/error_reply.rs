use axum::http::StatusCode;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::response::{IntoResponse, Response};
use serde_json::json;

use unspool_engine::Failure;

/// A reply that is not records: `{"error": ...}`, and for a 422 the failure's own fields.
pub struct ErrorReply {
    status: StatusCode,
    message: String,
    failure: Option<Box<Failure>>,
}

impl ErrorReply {
    pub fn new(status: StatusCode, message: impl ToString) -> Self {
        Self { status, message: message.to_string(), failure: None }
    }

    pub fn failed(failure: Box<Failure>) -> Self {
        Self { status: StatusCode::UNPROCESSABLE_ENTITY, message: failure.to_string(), failure: Some(failure) }
    }

    pub fn internal(cause: impl std::fmt::Display) -> Self {
        tracing::error!("a request failed: {cause}");
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, cause)
    }
}

impl IntoResponse for ErrorReply {
    fn into_response(self) -> Response {
        let body = match self.failure {
            Some(failure) => {
                json!({ "error": self.message, "step": failure.step, "reason": failure.reason, "line": failure.line })
            }
            None => json!({ "error": self.message }),
        };
        let advice = match self.status {
            StatusCode::UNAUTHORIZED => Some([(WWW_AUTHENTICATE, "Bearer")]),
            StatusCode::SERVICE_UNAVAILABLE => Some([(RETRY_AFTER, "1")]),
            _ => None,
        };
        (self.status, [(CONTENT_TYPE, "application/json")], advice, format!("{body}\n")).into_response()
    }
}
