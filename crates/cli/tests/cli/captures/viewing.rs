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

/// Adds each title, caption, paragraph and table row in the sections of `sheet` to `lines`.
fn lines_of(sheet: &Value, lines: &mut Vec<String>) {
    let text = |cell: &Value| cell["text"].as_str().unwrap().to_owned();
    match sheet {
        Value::Array(all) => all.iter().for_each(|one| lines_of(one, lines)),
        Value::Object(fields) => {
            for (name, field) in fields {
                match (name.as_str(), field) {
                    ("cells", Value::Array(cells)) => {
                        lines.push(Vec::from_iter(cells.iter().map(text)).join(" "));
                    }
                    ("note" | "paragraph", cell) => lines.push(text(cell)),
                    ("fact", fact) => {
                        lines.push(format!("{}: {}", text(&fact[0]), fact[1].as_str().unwrap()))
                    }
                    // The terminal has these two sections without their titles.
                    ("answer" | "structure", section) => lines_of(&section["blocks"], lines),
                    ("loops" | "tiles" | "chart" | "tone" | "kernel" | "short_kernel", _) => {}
                    (_, Value::String(words)) => lines.push(words.clone()),
                    _ => lines_of(field, lines),
                }
            }
        }
        _ => {}
    }
}

/// Whatever the page says of `sheet`, the terminal's `text` must say too. Gives how much that is.
#[track_caller]
fn assert_same_words(sheet: &Value, text: &str) -> usize {
    let words = |text: &str| {
        Vec::from_iter(text.split([' ', '\n', '█', '░', '│']).filter(|word| !word.is_empty()))
            .join(" ")
    };
    let (mut lines, printed) = (Vec::new(), words(text));
    lines_of(sheet, &mut lines);
    // The terminal cuts a long instruction short, but the figures come before it.
    let cut = Vec::from_iter(text.lines().filter_map(|line| Some(words(line.split_once('…')?.0))));
    for line in lines.iter().map(|line| words(line)) {
        let is_printed = printed.contains(&line) || cut.iter().any(|start| line.starts_with(start));
        assert!(is_printed, "{line}:\n{text}");
    }
    lines.len()
}

/// Holds the overview and the listing of the costliest dispatch at `path` to `report` and `annotate`.
fn assert_both_screens_agree(lab: &Lab, path: &str) {
    let viewing = Viewing::start(&mut lab.command(&["view", path, "--no-open"]));
    let ask =
        |route| viewing.ask(&format!("{route}?dispatch={}", viewing.ask("capture")["costliest"]));
    let report = lab.run(0, &["report", path, "--top", "8"]).out;
    assert!(assert_same_words(&ask("overview")["sheet"], &report) > 25);

    let (code, costs) = (ask("code"), ask("costs"));
    let listing = lab.run(0, &["annotate", path, "--wide"]).out.replace(',', "");
    let mut compared = 0;
    for (row, address) in code["address"].as_array().unwrap().iter().enumerate() {
        let address = format!("{:#x}", address.as_u64().unwrap());
        let [hits, each] = [&costs["hits"][row], &costs["per_hit"]["cycles"][row]]
            .map(|it| it.as_f64().unwrap().to_string());
        let is_shown = |line: &str| {
            let words = Vec::from_iter(line.split_whitespace().take(6));
            words.contains(&&*address)
                && words[0] == costs["share"][row]
                && words.windows(2).any(|pair| pair == [&hits, &each])
        };
        if each != "0" {
            assert!(listing.lines().any(is_shown), "{address}: {hits} × {each}\n{listing}");
            compared += 1;
        }
    }
    assert!(compared > 10);
}

#[test]
fn the_page_has_the_words_and_figures_of_the_terminal() {
    assert_both_screens_agree(&super::annotating::with_example(), "gemm");
}

/// In the first, the wait at 0x1f50 takes 157.6 cycles, so a mean that is cut off shows.
#[test]
#[ignore = "needs the real captures in ../shared"]
fn the_page_agrees_with_the_terminal_on_real_captures() {
    let lab = Lab::new();
    let path = |name| super::neighbours::fault(&format!("../../data/captures/{name}"));
    for name in ["gfx950-mxfp4-m128-v0", "gfx1100-custom_lds_sync-9ec021"] {
        assert_both_screens_agree(&lab, &path(name));
    }
    let [a, b] = ["gfx950-mxfp4-m128-v0", "gfx950-mxfp4-m128-v1"].map(path);
    let viewing = Viewing::start(&mut lab.command(&["view", &a, &b, "--no-open"]));
    let printed = lab.run(0, &["diff", &a, &b, "--top", "8"]).out;
    assert!(assert_same_words(&viewing.ask("diff")["sheets"][0], &printed) > 25);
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
    assert_mentions(
        export(1, &["-o", "out", "--cycles", "99999999-"]).err,
        &["no traced instruction ran"],
    );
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

#[test]
fn the_html_export_of_several_paths_names_the_ones_that_it_shows() {
    let lab = Lab::new();
    lab.record("a", &kernel("k"));
    lab.record("b", &kernel("k"));
    lab.record("c", &kernel("wanted"));
    let export = |status, more: &[&str]| {
        lab.run(
            status,
            &[&["export", "--format", "html", "-o", "k.html", "--force"], more].concat(),
        )
    };
    assert_mentions(export(2, &["a", "--kernel-b", "k"]).err, &["two paths"]);
    assert_mentions(export(1, &["a", "b", "--kernel-b", "none"]).err, &["b: no dispatch matches"]);
    assert!(!lab.path("k.html").exists());
    export(0, &["a", "c", "--kernel", "k", "--kernel-b", "wanted"]);
    assert_mentions(lab.text("k.html"), &[r#""labels":["a","c"]"#, "→ wanted"]);
    export(0, &["a", "b", "c", "--kernel", "wanted"]);
    assert_mentions(lab.text("k.html"), &[r#""labels":["c"]"#]);
    assert_mentions(
        lab.export(2, &["a", "b", "-o", "csv", "--kernel-b", "k"]).err,
        &["--format html"],
    );
}
