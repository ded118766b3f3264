//! The files of the page, which are part of the binary.

use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};

macro_rules! files {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../web/", $name)))),*] };
}

const FILES: [(&str, &str); 12] = files![
    "actions.js",
    "analysis.js",
    "api.js",
    "budget.js",
    "charts.js",
    "dom.js",
    "fleet.js",
    "icon.svg",
    "main.js",
    "parts.js",
    "rollout.js",
    "style.css"
];

pub fn page(root: &str, auth: &str) -> Html<String> {
    Html(include_str!("../web/index.html").replace("{root}", root).replace("{auth}", auth))
}

pub async fn file(Path(name): Path<String>) -> Response {
    let kind = match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    match FILES.iter().find(|(known, _)| *known == name) {
        Some((_, text)) => ([(header::CONTENT_TYPE, kind)], *text).into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}
