//! Which requests are let in, and what of them is passed on.

use http::header::{ACCEPT, AUTHORIZATION, CONTENT_LENGTH, CONTENT_TYPE, UPGRADE};
use http::request::Parts;
use http::{Method, Request, StatusCode};
use ring::digest::{Digest, SHA256, digest};

/// The API server's own limit.
pub(crate) const MAX_BODY_BYTES: usize = 3 << 20;

/// The proxy's own answer. It goes out as a Kubernetes `Status`.
#[derive(Debug, PartialEq)]
pub struct Refusal {
    pub code: StatusCode,
    pub message: String,
}

impl Refusal {
    pub fn new(code: StatusCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    pub(crate) fn too_large() -> Self {
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, "a request may have at most 3 MiB")
    }
}

pub(crate) struct Door {
    /// Digests, so that the time a comparison takes tells nothing of a token.
    accepted: Vec<Digest>,
}

impl Door {
    pub fn new(tokens: impl Iterator<Item = String>) -> Self {
        Self { accepted: tokens.map(|token| digest(&SHA256, token.as_bytes())).collect() }
    }

    /// The request as it goes on, and how long its body may be.
    pub fn admit(&self, head: &Parts) -> Result<(Request<()>, usize), Refusal> {
        let credentials = head.headers.get(AUTHORIZATION).and_then(|it| it.to_str().ok()?.split_once(' '));
        let token = credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let given = token.map(|(_, token)| digest(&SHA256, token.trim().as_bytes()));
        if !given.is_some_and(|given| self.accepted.iter().any(|it| it.as_ref() == given.as_ref())) {
            return Err(Refusal::new(StatusCode::UNAUTHORIZED, "this is not the plugin's token"));
        }
        // To drop these headers would do something other than what was asked.
        if head.headers.keys().any(|name| name.as_str().starts_with("impersonate-")) {
            return Err(Refusal::new(StatusCode::FORBIDDEN, "a metered plugin cannot impersonate"));
        }
        if head.headers.contains_key(UPGRADE) || head.method == Method::CONNECT {
            return Err(Refusal::new(StatusCode::FORBIDDEN, "a metered plugin cannot exec, attach or forward ports"));
        }
        let stated = head.headers.get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse().ok());
        let length = stated.unwrap_or(if head.method.is_safe() { 0 } else { MAX_BODY_BYTES });
        if length > MAX_BODY_BYTES {
            return Err(Refusal::too_large());
        }
        // Only the path goes on, so no request can name another host.
        let path = head.uri.path_and_query().filter(|path| path.as_str().starts_with('/'));
        let mut request = Request::new(());
        *request.uri_mut() = path.cloned().ok_or(Refusal::new(StatusCode::BAD_REQUEST, "there is no path"))?.into();
        *request.method_mut() = head.method.clone();
        for (name, value) in head.headers.iter().filter(|(name, _)| [ACCEPT, CONTENT_TYPE].contains(name)) {
            request.headers_mut().append(name, value.clone());
        }
        Ok((request, length))
    }
}
