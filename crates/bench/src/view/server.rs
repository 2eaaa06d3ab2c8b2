//! A running `wavesight view`, and requests to it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::Bench;

pub struct Server {
    child: Child,
    pub url: String,
}

/// What one request took.
#[derive(Clone, Copy)]
pub struct RequestCost {
    pub milliseconds: f64,
    /// The size of the reply as it is sent to a browser, which accepts gzip.
    pub kilobytes: f64,
}

impl Server {
    pub fn start(bench: &Bench, capture: &Path, jobs: usize) -> Result<Self> {
        let mut command = bench.wavesight("view", capture, jobs);
        let mut child = command.arg("--no-open").stdout(Stdio::piped()).spawn()?;
        let mut printed = BufReader::new(child.stdout.take().context("no pipe")?).lines();
        Ok(Self { url: printed.next().context("the viewer printed no URL")??, child })
    }

    fn get(&self, route: &str, encoding: &str) -> Result<Vec<u8>> {
        let (host, path) =
            self.url.trim_start_matches("http://").split_once('/').context("no path")?;
        let (mut stream, mut response) = (TcpStream::connect(host)?, Vec::new());
        let request = format!(
            "GET /{path}api/{route} HTTP/1.0\r\nHost: {host}\r\nAccept-Encoding: {encoding}\r\n\r\n"
        );
        stream.write_all(request.as_bytes())?;
        stream.read_to_end(&mut response)?;
        ensure!(
            response.starts_with(b"HTTP/1.0 200"),
            "{route}: {}",
            String::from_utf8_lossy(&response)
        );
        let head = response.windows(4).position(|end| end == b"\r\n\r\n").context("no body")?;
        Ok(response.split_off(head + 4))
    }

    pub fn json(&self, route: &str) -> Result<Value> {
        Ok(serde_json::from_slice(&self.get(route, "identity")?)?)
    }

    pub fn time(&self, route: &str) -> Result<RequestCost> {
        let start = Instant::now();
        let kilobytes = self.get(route, "gzip")?.len() as f64 / 1e3;
        Ok(RequestCost { milliseconds: 1e3 * start.elapsed().as_secs_f64(), kilobytes })
    }

    /// Its peak resident memory so far, mapped input included. Only Linux tells.
    pub fn megabytes(&self) -> Result<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id()))?;
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
        Ok(line.context("no peak memory")?.trim().parse::<f64>()? * 1024.0 / 1e6)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
