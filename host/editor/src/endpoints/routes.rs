use std::sync::Arc;

use anyhow::Result;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, RawQuery, State};
use axum::routing::{MethodRouter, get, post};
use axum::{Json, Router};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{catalog, manifest, onward, preview, structure, views};
use crate::data::MAX_HELD;
use crate::request::{Cancel, answer};
use crate::workspace::Workspace;

/// Room for the largest manifest, escaped.
const MAX_REQUEST: usize = 8 << 20;

pub fn routes(workspace: Arc<Workspace>) -> Router {
    Router::new()
        .route("/session", call(catalog::session))
        .route("/types", call(catalog::types))
        .route("/disk", call(manifest::disk))
        .route("/edit", call(manifest::edit))
        .route("/save", call(manifest::save))
        .route("/preview", call(preview::preview))
        .route("/records", call(views::records))
        .route("/table", call(views::table))
        .route("/remarks", call(views::remarks))
        .route("/structure", call(structure::structure))
        .route("/command", call(onward::command))
        .route("/case", call(onward::save_case))
        .route("/result", call(onward::write_result))
        .route("/download", get(onward::download))
        .layer(DefaultBodyLimit::max(MAX_REQUEST))
        .route("/upload", post(upload).layer(DefaultBodyLimit::max(MAX_HELD + 1)))
        .with_state(workspace)
}

fn call<Request, Reply>(work: fn(&Workspace, Request, &Cancel) -> Result<Reply>) -> MethodRouter<Arc<Workspace>>
where
    Request: DeserializeOwned + Send + 'static,
    Reply: Serialize + 'static,
{
    post(move |State(workspace): State<Arc<Workspace>>, Json(request)| {
        answer(move |cancel| work(&workspace, request, cancel))
    })
}

/// The query is the data's name.
async fn upload(State(workspace): State<Arc<Workspace>>, RawQuery(name): RawQuery, bytes: Bytes) -> Json<u64> {
    let name = percent_encoding::percent_decode_str(&name.unwrap_or_default()).decode_utf8_lossy().into_owned();
    Json(workspace.data.add_upload(name, bytes))
}
