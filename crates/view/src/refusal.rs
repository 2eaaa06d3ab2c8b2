//! What the server answers when it will not serve: data for the page, or a page for a person.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use schemars::JsonSchema;
use serde::Serialize;

const STYLE: &str = ":root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif } \
    body { max-width: 64ch; margin: 16vh auto; padding: 0 24px; overflow-wrap: anywhere } \
    h1 { font-size: 20px }";

/// The body of every refusal.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Failure {
    error: String,
}

pub fn refuse(status: StatusCode, reason: impl ToString) -> Response {
    let failure = Failure { error: reason.to_string() };
    (status, Extension(failure.clone()), Json(failure)).into_response()
}

impl Failure {
    /// The reason and what to do about it, with a style that has `nonce`.
    pub fn page(&self, status: StatusCode, nonce: &str) -> String {
        let advice = match status {
            StatusCode::FORBIDDEN => {
                "Each run of <code>wavesight view</code> prints a new URL in its terminal. Open \
                 that. To come back to the same place, add what follows the # in this address."
            }
            StatusCode::CONFLICT | StatusCode::INTERNAL_SERVER_ERROR => {
                "Start <code>wavesight view</code> again, and open the URL that it prints."
            }
            _ => "Open the URL that <code>wavesight view</code> printed, up to its last slash.",
        };
        let reason = self.error.replace('&', "&amp;").replace('<', "&lt;");
        format!(
            "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\">\
             <meta name=\"viewport\" content=\"width=device-width\"><title>Wavesight</title>\
             <link rel=\"icon\" href=\"data:,\"><style nonce=\"{nonce}\">{STYLE}</style>\n\
             <h1>Wavesight cannot show this page</h1>\n<p>{advice}</p>\n<p>The reason: {reason}</p>\n"
        )
    }
}
