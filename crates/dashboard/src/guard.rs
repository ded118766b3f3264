//! Keeps other sites from reading or driving the dashboard through a viewer's browser.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::app::App;
use crate::failure::Failure;
use crate::flags::Auth;

const HEADERS: [(&str, &str); 6] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; \
         form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
    ),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
    // Tells NGINX to pass a stream on as it comes.
    ("x-accel-buffering", "no"),
];

pub async fn guard(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let mut response = match check(request.headers(), &app.flags.host, app.flags.auth == Auth::Local) {
        Ok(()) => next.run(request).await,
        Err(failure) => failure.into_response(),
    };
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// A site whose name is made to point at us has its own `Host`, and any other site its own `Origin`.
fn check(headers: &HeaderMap, hosts: &[String], is_local: bool) -> Result<(), Failure> {
    let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let host = text(header::HOST).and_then(|host| host.parse::<Authority>().ok());
    let is_listed = |it: &Authority| hosts.iter().any(|host| host.eq_ignore_ascii_case(it.host()));
    let is_loopback = |it: &Authority| {
        it.host() == "localhost"
            || it.host().trim_matches(['[', ']']).parse().is_ok_and(|ip: std::net::IpAddr| ip.is_loopback())
    };
    let is_ours = |it: &Authority| is_listed(it) || is_loopback(it) || (hosts.is_empty() && !is_local);
    Failure::unless(
        host.as_ref().is_some_and(is_ours),
        StatusCode::FORBIDDEN,
        "this host name is not served; see --host",
    )?;
    let is_same_site = |origin: &str| {
        let origin =
            origin.parse::<Uri>().ok().filter(|uri| uri.scheme().is_some()).and_then(|uri| uri.authority().cloned());
        origin.is_some_and(|it| Some(&it) == host.as_ref() || is_listed(&it))
    };
    Failure::unless(
        text(header::ORIGIN).is_none_or(is_same_site),
        StatusCode::FORBIDDEN,
        "the request comes from another site; see --host",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_our_own_names_and_pages_get_in() {
        let passes = |host: &str, origin: &str, hosts: &[&str], is_local| {
            let given =
                [(header::HOST, host), (header::ORIGIN, origin)].into_iter().filter(|(_, value)| !value.is_empty());
            let headers = given.map(|(name, value)| (name, value.parse().unwrap())).collect();
            check(&headers, &Vec::from_iter(hosts.iter().map(|host| host.to_string())), is_local).is_ok()
        };
        assert!(passes("127.0.0.1:3100", "http://127.0.0.1:3100", &[], true) && passes("[::1]:1", "", &[], true));
        assert!(passes("any.example", "https://any.example", &[], false));
        assert!(passes("localhost:3100", "https://ours.example", &["ours.example"], false));
        for (host, origin) in
            [("", ""), ("other.example:3100", ""), ("localhost:3100", "http://localhost:3101"), ("localhost", "null")]
        {
            assert!(!passes(host, origin, &[], true), "{host} {origin}");
        }
        assert!(!passes("other.example", "", &["ours.example"], false));
        assert!(!passes("any.example", "https://other.example", &[], false));
    }
}
