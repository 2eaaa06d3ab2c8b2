//! `view`, and `export --format html`. The viewer's own crate tests the replies.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};

use serde_json::json;

use super::*;

struct Viewing {
    child: Child,
    url: String,
}

impl Viewing {
    fn start(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let url = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { child, url }
    }

    fn ask(&self, route: &str) -> Value {
        let (host, path) = self.url.strip_prefix("http://").unwrap().split_once('/').unwrap();
        let (mut stream, mut response) = (TcpStream::connect(host).unwrap(), String::new());
        write!(stream, "GET /{path}api/{route} HTTP/1.0\r\nHost: {host}\r\n\r\n").unwrap();
        stream.read_to_string(&mut response).unwrap();
        serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap()
    }

    /// What it says after the URL.
    fn hints(&mut self) -> String {
        let lines = BufReader::new(self.child.stderr.as_mut().unwrap()).lines().map(Result::unwrap);
        lines.take_while(|line| !line.contains("Ctrl-C")).collect()
    }
}

impl Drop for Viewing {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

#[test]
fn over_ssh_it_prints_the_tunnel_and_serves_the_report_with_one_thread() {
    let lab = Lab::new();
    lab.record("run", &kernel("k"));
    let mut command = lab.command(&["view", "run", "--jobs", "1"]);
    command
        .env_remove("BROWSER")
        .env("USER", "me")
        .env("SSH_CONNECTION", "192.0.2.1 9 192.0.2.2 22");
    let mut viewing = Viewing::start(&mut command);
    let port = viewing.url.strip_prefix("http://127.0.0.1:").unwrap().split('/').next().unwrap();
    let tunnel = format!("ssh -N -L {port}:127.0.0.1:{port} me@192.0.2.2");
    assert_mentions(viewing.hints(), &[&tunnel]);
    let report = lab.json(0, &["report", "run"]);
    assert_eq!(viewing.ask("overview?dispatch=0")["report"], report["dispatches"][0]);
    assert_eq!(viewing.ask("costs?dispatch=0&wave=1")["waves"], 1);
}

#[cfg(unix)]
#[test]
fn it_gives_the_browser_a_private_file_and_removes_it_on_a_signal() {
    use std::os::unix::fs::PermissionsExt;
    use std::os::unix::process::ExitStatusExt;

    let lab = Lab::new();
    lab.record("run", &kernel("k"));
    assert!(Command::new("mkfifo").arg(lab.path("opened")).status().unwrap().success());
    lab.write("browser", "#!/bin/sh\nprintf %s \"$1\" > opened\n");
    fs::set_permissions(lab.path("browser"), fs::Permissions::from_mode(0o755)).unwrap();
    let mut command = lab.command(&["view", "run"]);
    let mut viewing =
        Viewing::start(command.env("BROWSER", lab.path("browser")).env_remove("SSH_CONNECTION"));
    assert!(!viewing.hints().contains("ssh"));
    let file = lab.text("opened");
    assert!(!file.contains(viewing.url.rsplit('/').nth(1).unwrap()), "{file}");
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    assert_mentions(lab.text(&file), &[&format!("url={}", viewing.url)]);
    // SAFETY: the process is our child, and has not been waited for.
    unsafe { libc::kill(viewing.child.id() as libc::pid_t, libc::SIGTERM) };
    assert_eq!(viewing.child.wait().unwrap().signal(), Some(libc::SIGTERM));
    assert!(!Path::new(&file).exists());
}

#[test]
fn two_paths_are_compared_unless_they_are_engines_of_one_run() {
    let lab = Lab::new();
    lab.record("b", &kernel("k"));
    record(&CaptureFolder { engines: 2, ..lab.folder("a") }, &kernel("k"), |_| {});
    let start = |paths: [&str; 2]| Viewing::start(lab.command(&["view", "--no-open"]).args(paths));
    let (first, second) =
        (format!("a/{TRACE}"), format!("a/{}", TRACE.replace("engine_0", "engine_1")));
    assert_eq!(start([&first, &second]).ask("capture")["health"]["traces"], 2);
    assert_eq!(
        start([&first, &format!("b/{TRACE}")]).ask("diff")["pairs"],
        json!([{"a": [0], "b": [0]}])
    );
    assert_eq!(start(["a", "b"]).ask("status")["paths"], json!(["a", "b"]));
}

#[test]
fn what_cannot_be_viewed_is_an_error() {
    let lab = Lab::new();
    lab.record("run", &kernel("k"));
    let view = |status, more: &[&str]| {
        lab.run(status, &[&["view", "--no-open", "run"], more].concat()).err
    };
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    assert_mentions(view(1, &["--port", &port]), &[&port, "--port"]);
    assert_mentions(view(1, &["--kernel", "other"]), &["no dispatch matches"]);
    assert_mentions(view(1, &["missing"]), &["missing"]);
    assert_mentions(view(1, &["--source-root", "missing"]), &["not a folder"]);
    assert_mentions(view(2, &["--kernel-b", "k"]), &["two paths"]);
}

#[test]
fn the_html_export_is_one_file_written_whole_or_not_at_all() {
    let lab = Lab::new();
    lab.record("run", &kernel("k"));
    let export = |status, more: &[&str]| {
        lab.run(status, &[&["export", "run", "--format", "html"], more].concat())
    };
    assert_mentions(export(1, &["-o", "out", "--cycles", "99999999-"]).err, &["nothing ran"]);
    assert!(!lab.path("out").exists());
    assert_mentions(export(0, &["-o", "out"]).out, &["wavesight.html"]);
    export(0, &["-o", "k.html", "--cycles", "1,000-1999"]);
    assert_mentions(lab.text("k.html"), &[r#""from":1000,"to":2000"#]);
    assert_mentions(export(1, &["-o", "k.html"]).err, &["--force"]);
    assert_mentions(
        lab.export(2, &["run", "-o", "csv", "--source-root", "."]).err,
        &["needs --format", "html"],
    );
}
