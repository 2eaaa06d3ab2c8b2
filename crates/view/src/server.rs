//! Serves the page and its replies to whoever has the URL, on this machine only.

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, StatusCode, Uri, header};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{MethodRouter, get};
use axum::serve::ListenerExt;
use axum::{Json, Router};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tower_http::CompressionLevel;
use tower_http::compression::CompressionLayer;
use tower_http::compression::predicate::SizeAbove;

use crate::refusal::{Failure, refuse};
use crate::replies::overview;
use crate::request::{self, BadQuery, EmptyQuery};
use crate::token::{self, Token};
use crate::{Viewer, inline, routes};

type Shared = Arc<Viewer<'static>>;

/// A shorter reply fits a few packets as it is.
const LEAST_COMPRESSED_BYTES: u64 = 4096;

/// What no page may do. One that may run anything adds the nonce of its scripts and styles.
const POLICY: &str = "default-src 'none'; img-src data:; connect-src 'self'; base-uri 'none'; \
    form-action 'none'; frame-ancestors 'none'";
const HEADERS: [(&str, &str); 4] = [
    ("x-content-type-options", "nosniff"),
    ("cross-origin-resource-policy", "same-origin"),
    // The URL holds the token.
    ("referrer-policy", "no-referrer"),
    ("cache-control", "no-store"),
];
/// The headers in which a page with an old token asks who the server is, and is told.
const CHALLENGE: &str = "wavesight-challenge";
const RUN: &str = "wavesight-run";

/// A port on loopback, and the token that every URL must start with.
pub struct Server {
    listener: TcpListener,
    port: u16,
    token: Token,
}

impl Server {
    /// Listens on `port`, or with 0 on any free one. Requests wait for [`run`](Self::run).
    pub fn bind(port: u16) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        Ok(Self { port: listener.local_addr()?.port(), listener, token: Token::single()? })
    }

    /// Lets the open pages of earlier servers with this port and `secret` go on with this one.
    ///
    /// It changes the [`url`](Self::url). Nobody else may know or be able to guess the secret.
    pub fn resume_pages(&mut self, secret: &[u8]) -> io::Result<()> {
        self.token = Token::following(secret, self.port)?;
        Ok(())
    }

    /// The port that it listens on.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// The address of the page.
    pub fn url(&self) -> String {
        format!("http://{}:{}/{}/", Ipv4Addr::LOCALHOST, self.port, self.token.text)
    }

    /// Serves `viewer` until the program ends. The calling thread must not be one of rayon's.
    pub fn run(self, viewer: Arc<Viewer<'static>>) -> io::Result<()> {
        let router = router(viewer, self.token.into());
        self.listener.set_nonblocking(true)?;
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            // Without this the end of a reply can wait 40 ms for an acknowledgement.
            let listener = tokio::net::TcpListener::from_std(self.listener)?
                .tap_io(|stream| drop(stream.set_nodelay(true)));
            axum::serve(listener, router).await
        })
    }
}

fn router(viewer: Shared, token: Arc<Token>) -> Router {
    // The page needs the status to start at all, and to tell whether the server is there.
    let api = routes::figures()
        .route_layer(middleware::from_fn_with_state(viewer.clone(), require_unchanged))
        .route(
            "/status",
            reply(|viewer, EmptyQuery {}| Ok(json(overview::status(viewer, usize::MAX)))),
        );
    // Columns of numbers shrink several times, which counts in an SSH tunnel.
    let compression = CompressionLayer::new()
        .quality(CompressionLevel::Fastest)
        .compress_when(SizeAbove::new(LEAST_COMPRESSED_BYTES));
    let key = token.key.clone();
    // The router takes any token, and `admit` compares it in constant time.
    Router::new()
        .route("/{token}", get(async |uri: Uri| Redirect::temporary(&format!("{}/", uri.path()))))
        .route(
            "/{token}/",
            get(move || blocking(move || page(|nonce| inline::served(nonce, &key)))),
        )
        .nest("/{token}/api", api)
        .fallback(async || refuse(StatusCode::NOT_FOUND, "there is no such page"))
        .method_not_allowed_fallback(async || {
            refuse(StatusCode::METHOD_NOT_ALLOWED, "only GET and HEAD are served")
        })
        .layer(middleware::from_fn_with_state(token, admit))
        .layer(middleware::from_fn(finish))
        .layer(compression)
        .with_state(viewer)
}

/// Refuses a request for another host, or without the token.
async fn admit(State(token): State<Arc<Token>>, request: Request, next: Next) -> Response {
    // Another name may be one that a web page has pointed at this machine. Any port will do,
    // since a tunnel can end on another.
    let host = request.headers().get(header::HOST);
    let host = host.and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let is_local = |host: &str| ["127.0.0.1", "localhost", "[::1]"].contains(&host);
    if !host.is_some_and(|host| is_local(&host.host().to_ascii_lowercase())) {
        return refuse(StatusCode::FORBIDDEN, "the host must be 127.0.0.1, localhost or [::1]");
    }
    let given = request.uri().path().split('/').nth(1).unwrap_or_default();
    if !token.is(given) {
        let reason = "the token is missing or wrong; open the URL that wavesight view printed";
        let challenge = request.headers().get(CHALLENGE).and_then(|word| word.to_str().ok());
        let answer = challenge.map(|word| [(RUN, token.introduction(word))]);
        return (answer, refuse(StatusCode::FORBIDDEN, reason)).into_response();
    }
    next.run(request).await
}

/// Holds back a reply if a file of the capture changed before it was finished.
async fn require_unchanged(State(viewer): State<Shared>, request: Request, next: Next) -> Response {
    let response = next.run(request).await;
    blocking(move || match viewer.require_unchanged() {
        Ok(()) => response,
        Err(change) => refuse(StatusCode::CONFLICT, change),
    })
    .await
}

/// A route that reads its query as a `Q`. Its `answer` may take long.
pub fn reply<Q: DeserializeOwned + Send + 'static>(
    answer: fn(&Viewer<'_>, Q) -> request::Result<Response>,
) -> MethodRouter<Shared> {
    get(move |State(viewer): State<Shared>, query: Result<Query<Q>, QueryRejection>| {
        blocking(move || {
            let query = query.map_err(|rejection| BadQuery(rejection.body_text()));
            let response = query.and_then(|Query(query)| answer(&viewer, query));
            response.unwrap_or_else(|BadQuery(reason)| refuse(StatusCode::BAD_REQUEST, reason))
        })
    })
}

async fn blocking(work: impl FnOnce() -> Response + Send + 'static) -> Response {
    let response = tokio::task::spawn_blocking(work).await;
    response.unwrap_or_else(|panic| refuse(StatusCode::INTERNAL_SERVER_ERROR, panic))
}

/// Gives every reply its headers, and turns a refusal into a page if a person is to read it.
async fn finish(request: Request, next: Next) -> Response {
    let accepted = request.headers().get(header::ACCEPT).and_then(|types| types.to_str().ok());
    let wants_page = accepted.is_some_and(|types| types.contains("text/html"));
    let mut response = next.run(request).await;
    if wants_page && let Some(failure) = response.extensions_mut().remove::<Failure>() {
        let status = response.status();
        response = (status, page(|nonce| failure.page(status, nonce))).into_response();
    }
    let policy = response.headers_mut().entry(header::CONTENT_SECURITY_POLICY);
    policy.or_insert(HeaderValue::from_static(POLICY));
    (HEADERS, response).into_response()
}

/// A page in which only the scripts and styles work to which `text` gives its nonce.
fn page(text: impl FnOnce(&str) -> String) -> Response {
    let nonce = match token::random() {
        Ok(nonce) => nonce,
        Err(error) => return refuse(StatusCode::INTERNAL_SERVER_ERROR, error),
    };
    let policy = format!("{POLICY}; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'");
    ([(header::CONTENT_SECURITY_POLICY, policy)], Html(text(&nonce))).into_response()
}

pub fn json(reply: impl Serialize) -> Response {
    Json(reply).into_response()
}
