//! Serves the page and its replies to whoever has the URL, on this machine only.

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Path, Query, Request, State};
use axum::http::uri::Authority;
use axum::http::{StatusCode, Uri, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{MethodRouter, get};
use axum::serve::ListenerExt;
use axum::{Json, Router};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use tower_http::CompressionLevel;
use tower_http::compression::CompressionLayer;
use tower_http::compression::predicate::SizeAbove;

use crate::replies::overview;
use crate::request::{self, BadQuery, EmptyQuery};
use crate::{Viewer, assets, routes};

type Shared = Arc<Viewer<'static>>;

/// A shorter reply fits a few packets as it is.
const LEAST_COMPRESSED_BYTES: u64 = 4096;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
const HEADERS: [(&str, &str); 5] = [
    ("content-security-policy", POLICY),
    ("x-content-type-options", "nosniff"),
    ("cross-origin-resource-policy", "same-origin"),
    // The URL holds the token.
    ("referrer-policy", "no-referrer"),
    ("cache-control", "no-store"),
];

/// A port on loopback, and the random token that every URL must start with.
pub struct Server {
    listener: TcpListener,
    port: u16,
    token: String,
}

/// The body of every refusal.
#[derive(Serialize, JsonSchema)]
pub struct Failure {
    error: String,
}

impl Server {
    /// Listens on `port`, or with 0 on any free one. Requests wait for [`run`](Self::run).
    pub fn bind(port: u16) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        let mut token = [0; 18];
        getrandom::fill(&mut token).map_err(io::Error::other)?;
        let (port, token) = (listener.local_addr()?.port(), URL_SAFE_NO_PAD.encode(token));
        Ok(Self { listener, port, token })
    }

    /// The port that it listens on.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// The address of the page.
    pub fn url(&self) -> String {
        format!("http://{}:{}/{}/", Ipv4Addr::LOCALHOST, self.port, self.token)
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

fn router(viewer: Shared, token: Arc<str>) -> Router {
    // The page needs the status to start at all, and to tell whether the server is there.
    let api = routes::figures()
        .route_layer(middleware::from_fn_with_state(viewer.clone(), require_unchanged))
        .route("/status", reply(|viewer, EmptyQuery {}| Ok(json(overview::status(viewer)))));
    // Columns of numbers shrink several times, which counts in an SSH tunnel.
    let compression = CompressionLayer::new()
        .quality(CompressionLevel::Fastest)
        .compress_when(SizeAbove::new(LEAST_COMPRESSED_BYTES));
    // The router takes any token, and `admit` compares it in constant time.
    Router::new()
        .route("/{token}", get(async |uri: Uri| Redirect::temporary(&format!("{}/", uri.path()))))
        .route("/{token}/", get(async || file(assets::PAGE)))
        .route("/{token}/{*path}", get(asset))
        .nest("/{token}/api", api)
        .fallback(async || not_found())
        .method_not_allowed_fallback(async || {
            refuse(StatusCode::METHOD_NOT_ALLOWED, "only GET and HEAD are served")
        })
        .layer(middleware::from_fn_with_state(token, admit))
        .layer(middleware::map_response(async |response: Response| (HEADERS, response)))
        .layer(compression)
        .with_state(viewer)
}

/// Refuses a request for another host, or without the token.
async fn admit(State(token): State<Arc<str>>, request: Request, next: Next) -> Response {
    // Another name may be one that a web page has pointed at this machine. Any port will do,
    // since a tunnel can end on another.
    let host = request.headers().get(header::HOST);
    let host = host.and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let is_local = |host: &str| ["127.0.0.1", "localhost", "[::1]"].contains(&host);
    if !host.is_some_and(|host| is_local(&host.host().to_ascii_lowercase())) {
        return refuse(StatusCode::FORBIDDEN, "the host must be 127.0.0.1, localhost or [::1]");
    }
    // The time that it takes to compare digests says nothing about the token.
    let given = request.uri().path().split('/').nth(1).unwrap_or_default();
    if Sha256::digest(given) != Sha256::digest(&*token) {
        let reason = "the token is missing or wrong; open the URL that `wavesight view` printed";
        return refuse(StatusCode::FORBIDDEN, reason);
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

async fn asset(path: Result<Path<(String, String)>, PathRejection>) -> Response {
    path.map_or_else(|_| not_found(), |Path((_token, path))| file(&path))
}

fn file(path: &str) -> Response {
    let media_type = [(header::CONTENT_TYPE, assets::media_type(path))];
    assets::get(path).map_or_else(not_found, |bytes| (media_type, bytes).into_response())
}

pub fn json(reply: impl Serialize) -> Response {
    Json(reply).into_response()
}

fn not_found() -> Response {
    refuse(StatusCode::NOT_FOUND, "there is no such page")
}

fn refuse(status: StatusCode, reason: impl ToString) -> Response {
    (status, Json(Failure { error: reason.to_string() })).into_response()
}
