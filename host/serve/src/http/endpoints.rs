//! The HTTP endpoints.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use axum::Router;
use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use futures_util::{StreamExt, stream};
use subtle::ConstantTimeEq;
use tempfile::SpooledData;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::io::ReaderStream;
use unspool_engine::Error;

use super::HttpSettings;
use super::error_reply::ErrorReply;
use crate::message::{Message, Processed, Rejection};
use crate::metrics;
use crate::service::Service;
use crate::spool::Spool;

struct Endpoints {
    service: Arc<Service>,
    settings: HttpSettings,
    token: Option<String>,
    in_progress: Arc<Semaphore>,
}

pub fn routes(service: Arc<Service>, settings: HttpSettings, token: Option<String>) -> Router {
    let in_progress = Arc::new(Semaphore::new(settings.max_requests.get().into()));
    Router::new()
        .route("/v1/process", post(process))
        .route("/metrics", get(show_metrics))
        .route("/healthz", get(health))
        .with_state(Arc::new(Endpoints { service, settings, token, in_progress }))
}

async fn health(State(endpoints): State<Arc<Endpoints>>) -> Result<&'static str, ErrorReply> {
    let trouble = endpoints.service.transport.as_ref().and_then(|transport| transport.trouble());
    trouble.map_or(Ok("ok\n"), |trouble| Err(ErrorReply::new(StatusCode::SERVICE_UNAVAILABLE, trouble)))
}

async fn show_metrics(State(endpoints): State<Arc<Endpoints>>, headers: HeaderMap) -> Result<Response, ErrorReply> {
    endpoints.authorize(&headers)?;
    Ok(([(CONTENT_TYPE, metrics::CONTENT_TYPE)], endpoints.service.metrics.render()).into_response())
}

async fn process(State(endpoints): State<Arc<Endpoints>>, request: Request) -> Response {
    let limit = endpoints.settings.request_timeout;
    let too_slow = |_| {
        let message = format!("the request took over {}; raise `--request-timeout`", humantime::format_duration(limit));
        Err(ErrorReply::new(StatusCode::REQUEST_TIMEOUT, message))
    };
    let response =
        tokio::time::timeout(limit, endpoints.process(request)).await.unwrap_or_else(too_slow).into_response();
    endpoints.service.metrics.add_request(response.status().as_u16());
    response
}

impl Endpoints {
    fn authorize(&self, headers: &HeaderMap) -> Result<(), ErrorReply> {
        let Some(token) = &self.token else { return Ok(()) };
        let given = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        match given {
            Some((scheme, given))
                if scheme.eq_ignore_ascii_case("bearer")
                    && bool::from(given.trim().as_bytes().ct_eq(token.as_bytes())) =>
            {
                Ok(())
            }
            _ => Err(ErrorReply::new(StatusCode::UNAUTHORIZED, "send the token as `Authorization: Bearer TOKEN`")),
        }
    }

    async fn process(&self, request: Request) -> Result<Response, ErrorReply> {
        self.authorize(request.headers())?;
        if request.headers().get(CONTENT_ENCODING).is_some_and(|name| {
            !["gzip", "x-gzip", "zstd", "identity"]
                .iter()
                .any(|known| name.as_bytes().eq_ignore_ascii_case(known.as_bytes()))
        }) {
            return Err(ErrorReply::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "the body may be plain, gzip or zstd"));
        }
        let busy = |_| {
            ErrorReply::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "too many requests are in progress; try again, or raise `--max-requests`",
            )
        };
        let slot = self.in_progress.clone().try_acquire_owned().map_err(busy)?;
        let body = self.read(request.into_body()).await?;

        // If this request is given up, its work stops too; its slot is only free once it has.
        let abandonment = RaiseOnDrop(Arc::default());
        let is_abandoned = abandonment.0.clone();
        let (max_input, max_output) = (self.settings.max_body.as_u64(), self.settings.max_reply.as_u64());
        let work = self.service.on_worker(move |service, pipeline, worker| {
            let message =
                Message { name: "request", payload: &body, max_input, max_output, is_abandoned: &is_abandoned };
            let mut processed = message.process(pipeline, worker, &service.metrics)?;
            let are_filed = processed.letters.len() == 0
                || service
                    .file_letters(&mut processed.letters)
                    .map_err(|error| Rejection::Internal(Error::DeadLetters(error)))?;
            Ok((processed, are_filed, pipeline.clone(), slot))
        });
        let (Processed { records, letters, counts }, are_filed, pipeline, slot) =
            work.await.map_err(ErrorReply::internal)?.map_err(|rejection| self.refuse(rejection))?;
        if !are_filed {
            self.publish_letters(letters).await?;
        }
        let counts = [
            ("unspool-records", counts.records),
            ("unspool-failed", counts.failed),
            ("unspool-dead-letters", counts.dead_letters),
            ("unspool-skipped", counts.skipped),
            (CONTENT_LENGTH.as_str(), records.len()),
        ];
        let response = Response::builder()
            .header(CONTENT_TYPE, "application/x-ndjson")
            .header("unspool-pipeline", pipeline.digest());
        let response = counts.into_iter().fold(response, |response, (name, count)| response.header(name, count));
        response.body(reply_body(records, slot).map_err(ErrorReply::internal)?).map_err(ErrorReply::internal)
    }

    async fn read(&self, body: Body) -> Result<Vec<u8>, ErrorReply> {
        let limit = self.settings.max_body.as_u64();
        if body.size_hint().lower() > limit {
            return Err(self.refuse(Rejection::InputTooLarge));
        }
        let (mut pieces, mut bytes) = (body.into_data_stream(), Vec::new());
        while let Some(piece) = pieces.next().await {
            bytes.extend_from_slice(&piece.map_err(|error| {
                ErrorReply::new(StatusCode::BAD_REQUEST, format!("the body is incomplete: {error}"))
            })?);
            if bytes.len() as u64 > limit {
                return Err(self.refuse(Rejection::InputTooLarge));
            }
        }
        Ok(bytes)
    }

    /// With no file, dead letters are only possible because there is a broker.
    async fn publish_letters(&self, letters: Spool) -> Result<(), ErrorReply> {
        let Some(transport) = &self.service.transport else {
            return Err(ErrorReply::internal(format!("{} bytes of dead letters have nowhere to go", letters.len())));
        };
        let published = transport.publish_letters(letters).await;
        published.map_err(|error| ErrorReply::internal(format!("cannot publish dead letters: {error:#}")))
    }

    fn refuse(&self, rejection: Rejection) -> ErrorReply {
        match rejection {
            Rejection::Failed(failure) => ErrorReply::failed(failure),
            Rejection::InputTooLarge => {
                let message = format!(
                    "the body, or what it decompresses to, is larger than {}; raise `--max-body`",
                    self.settings.max_body
                );
                ErrorReply::new(StatusCode::PAYLOAD_TOO_LARGE, message)
            }
            Rejection::OutputTooLarge => {
                let message = format!(
                    "the reply would be larger than {}; send less, or raise `--max-reply`",
                    self.settings.max_reply
                );
                ErrorReply::new(StatusCode::PAYLOAD_TOO_LARGE, message)
            }
            Rejection::Internal(error) => ErrorReply::internal(error),
        }
    }
}

/// The request keeps its slot until the last byte is handed to the connection.
fn reply_body(records: Spool, slot: OwnedSemaphorePermit) -> io::Result<Body> {
    let pieces = match records.into_data()? {
        SpooledData::InMemory(bytes) => stream::iter([Ok(Bytes::from(bytes.into_inner()))]).left_stream(),
        SpooledData::OnDisk(file) => {
            ReaderStream::with_capacity(tokio::fs::File::from_std(file), 256 << 10).right_stream()
        }
    };
    Ok(Body::from_stream(pieces.inspect(move |_| {
        let _held = &slot;
    })))
}

struct RaiseOnDrop(Arc<AtomicBool>);

impl Drop for RaiseOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}
