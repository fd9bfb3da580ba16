//! The page's files, which `page/build.js` writes to `dist`.

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::response::Html;
use axum::routing::get;

const FILES: [(&str, &str, &str); 4] = [
    ("editor.js", "text/javascript; charset=utf-8", include_str!("../dist/editor.js")),
    ("editor.css", "text/css; charset=utf-8", include_str!("../dist/editor.css")),
    ("icon.svg", "image/svg+xml", include_str!("../dist/icon.svg")),
    ("licences.txt", "text/plain; charset=utf-8", include_str!("../dist/licences.txt")),
];

pub fn routes(nonce: &str) -> Router {
    let page = Html(include_str!("../dist/index.html").replace("NONCE", nonce));
    FILES.into_iter().fold(Router::new().route("/{token}/", get(page)), |routes, (name, kind, text)| {
        routes.route(&format!("/{{token}}/{name}"), get(([(CONTENT_TYPE, kind)], text)))
    })
}
