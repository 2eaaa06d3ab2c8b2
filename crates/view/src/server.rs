//! Serves the page and its replies to whoever has the URL, on this machine only.

use std::io::{self, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{self, HeaderName, HeaderValue};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::serve::ListenerExt;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use flate2::Compression;
use flate2::write::GzEncoder;
use sha2::{Digest, Sha256};

use crate::query::{Query, Refusal};
use crate::{Viewer, assets, replies};

const JSON: &str = "application/json";
/// A shorter reply fits a few packets as it is.
const LEAST_COMPRESSED_BYTES: usize = 4096;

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

struct Site {
    viewer: Arc<Viewer<'static>>,
    token: String,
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
        let site = Arc::new(Site { viewer, token: self.token });
        let router = axum::Router::new().fallback(handle).with_state(site);
        self.listener.set_nonblocking(true)?;
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            // Without this the end of a reply can wait 40 ms for an acknowledgement.
            let listener = tokio::net::TcpListener::from_std(self.listener)?
                .tap_io(|stream| drop(stream.set_nodelay(true)));
            axum::serve(listener, router).await
        })
    }
}

async fn handle(State(site): State<Arc<Site>>, request: Request) -> Response {
    let (request, _) = request.into_parts();
    let mut response = match site.admit(&request) {
        Err((status, reason)) => refuse(status, reason),
        Ok(None) => Redirect::temporary(&format!("/{}/", site.token)).into_response(),
        Ok(Some(path)) => {
            let work = tokio::task::spawn_blocking(move || site.respond(&path, &request)).await;
            work.unwrap_or_else(|error| {
                refuse(StatusCode::INTERNAL_SERVER_ERROR, &error.to_string())
            })
        }
    };
    for (name, value) in HEADERS {
        response
            .headers_mut()
            .insert(HeaderName::from_static(name), HeaderValue::from_static(value));
    }
    response
}

impl Site {
    /// The path after the token and its slash, if there is a slash.
    fn admit(&self, request: &Parts) -> Result<Option<String>, (StatusCode, &'static str)> {
        // Another name may be one that a web page has pointed at this machine. Any port will do,
        // since a tunnel can end on another.
        let host = request.headers.get(header::HOST);
        let host = host.and_then(|host| Authority::try_from(host.as_bytes()).ok());
        let is_local = |host: &str| ["127.0.0.1", "localhost", "[::1]"].contains(&host);
        if !host.is_some_and(|host| is_local(&host.host().to_ascii_lowercase())) {
            return Err((StatusCode::FORBIDDEN, "the host must be 127.0.0.1, localhost or [::1]"));
        }
        let mut parts = request.uri.path().splitn(3, '/').skip(1);
        // The time that it takes to compare digests says nothing about the token.
        if Sha256::digest(parts.next().unwrap_or_default()) != Sha256::digest(&self.token) {
            let reason =
                "the token is missing or wrong; open the URL that `wavesight view` printed";
            return Err((StatusCode::FORBIDDEN, reason));
        }
        if ![Method::GET, Method::HEAD].contains(&request.method) {
            return Err((StatusCode::METHOD_NOT_ALLOWED, "only GET and HEAD are served"));
        }
        Ok(parts.next().map(String::from))
    }

    fn respond(&self, path: &str, request: &Parts) -> Response {
        let found = match path.strip_prefix("api/") {
            Some(route) => Query::parse(request.uri.query().unwrap_or_default())
                .and_then(|query| replies::answer(&self.viewer, route, query))
                .map(|json| (JSON, json)),
            None => {
                let path = if path.is_empty() { assets::PAGE } else { path };
                let file = assets::get(path).ok_or(Refusal::NoSuchRoute);
                file.map(|bytes| (assets::media_type(path), bytes.into_owned()))
            }
        };
        // The page needs the status to start at all, and to tell whether the server is there.
        let has_figures = path.starts_with("api/") && path != "api/status";
        if has_figures && let Err(change) = self.viewer.require_unchanged() {
            return refuse(StatusCode::CONFLICT, &change.to_string());
        }
        match found {
            Ok((media_type, body)) => {
                ([(header::CONTENT_TYPE, media_type)], compress(body, request)).into_response()
            }
            Err(Refusal::BadQuery(reason)) => refuse(StatusCode::BAD_REQUEST, &reason),
            Err(Refusal::NoSuchRoute) => refuse(StatusCode::NOT_FOUND, "there is no such page"),
        }
    }
}

/// Columns of numbers shrink several times, which counts in an SSH tunnel.
fn compress(body: Vec<u8>, request: &Parts) -> Response {
    let accepted = request.headers.get(header::ACCEPT_ENCODING).and_then(|all| all.to_str().ok());
    let takes_gzip = accepted.is_some_and(|all| all.split(',').any(|one| one.trim() == "gzip"));
    if !takes_gzip || body.len() < LEAST_COMPRESSED_BYTES {
        return body.into_response();
    }
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    let packed = encoder.write_all(&body).and_then(|()| encoder.finish());
    ([(header::CONTENT_ENCODING, "gzip")], packed.expect("memory takes any write")).into_response()
}

fn refuse(status: StatusCode, reason: &str) -> Response {
    let body = serde_json::json!({ "error": reason }).to_string();
    (status, [(header::CONTENT_TYPE, JSON)], body).into_response()
}
