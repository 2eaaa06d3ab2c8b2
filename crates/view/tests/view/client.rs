//! Starts a server, and asks it things over its socket.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::Arc;

use wavesight_view::Server;

use super::*;

pub struct Client {
    pub port: u16,
    pub token: String,
    /// What is added to the query of each route about a dispatch.
    pub dispatch: String,
}

pub struct Response {
    pub status: u16,
    pub head: String,
    pub body: Vec<u8>,
}

impl Client {
    pub fn of(viewer: Viewer<'static>) -> Self {
        let server = Server::bind(0).unwrap();
        let (port, token) = (server.port(), server.url().split('/').nth(3).unwrap().to_owned());
        std::thread::spawn(|| server.run(Arc::new(viewer)));
        Self { port, token, dispatch: "dispatch=0".into() }
    }

    /// Asks about the costliest dispatch of `capture`.
    pub fn new(capture: &'static Capture) -> Self {
        let client = Self::of(viewer(capture));
        Self { dispatch: format!("dispatch={}", client.json("capture")["costliest"]), ..client }
    }

    /// `start` is a request's method and target, and each of `headers` ends its line.
    pub fn send(&self, start: &str, headers: &str) -> Response {
        let mut stream = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        let request = format!("{start} HTTP/1.0\r\n{headers}Connection: close\r\n\r\n");
        stream.write_all(request.as_bytes()).unwrap();
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes).unwrap();
        let body =
            bytes.split_off(bytes.windows(4).position(|end| end == b"\r\n\r\n").unwrap() + 4);
        let head = String::from_utf8(bytes).unwrap();
        Response { status: head[9..12].parse().unwrap(), head, body }
    }

    pub fn get(&self, path: &str) -> Response {
        self.send(&format!("GET /{}/{path}", self.token), "Host: localhost\r\n")
    }

    #[track_caller]
    pub fn json(&self, route: &str) -> Value {
        let response = self.get(&format!("api/{route}"));
        assert_eq!(response.status, 200, "{route}: {}", response.text());
        serde_json::from_slice(&response.body).unwrap()
    }

    /// A route about the dispatch.
    #[track_caller]
    pub fn ask(&self, route: &str, query: impl AsRef<str>) -> Value {
        self.json(&format!("{route}?{}&{}", self.dispatch, query.as_ref()))
    }
}

impl Response {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into()
    }
}
