//! An error as a browser or a script gets it: a status code, and a message for people.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use rollweir_access::Refusal;
use serde_json::{Value, json};

#[derive(Debug)]
pub struct Failure {
    code: StatusCode,
    message: String,
}

impl Failure {
    pub fn new(code: StatusCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    pub fn unless(is_right: bool, code: StatusCode, message: &str) -> Result<(), Self> {
        if is_right { Ok(()) } else { Err(Self::new(code, message)) }
    }

    pub fn bad_request(error: anyhow::Error) -> Self {
        Self::new(StatusCode::BAD_REQUEST, format!("{error:#}"))
    }

    pub fn code(&self) -> StatusCode {
        self.code
    }

    pub fn body(&self) -> Value {
        json!({"error": self.message, "code": self.code.as_u16()})
    }
}

/// The API server's refusals keep their codes.
impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        let code = Refusal::code_of(&error)
            .and_then(|code| StatusCode::from_u16(code).ok())
            .filter(StatusCode::is_client_error);
        Self::new(code.unwrap_or(StatusCode::BAD_GATEWAY), format!("{error:#}"))
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (self.code, Json(self.body())).into_response()
    }
}
