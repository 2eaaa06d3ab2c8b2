//! What the server does not serve.

use super::*;

const LOCAL: &str = "Host: 127.0.0.1\r\n";

#[test]
fn every_path_needs_the_token() {
    let (client, other) = (Client::new(example()), Client::new(example()));
    let token = &client.token;
    assert!(token.len() >= 22 && *token != other.token);
    for prefix in
        ["", "/", &format!("/{}", other.token), &format!("/{token}x"), &format!("/{}", &token[1..])]
    {
        for path in ["/", "/index.html", "/src/main.js", "/api/status"] {
            let response = client.send(&format!("GET {prefix}{path}"), LOCAL);
            assert_eq!(response.status, 403, "{prefix}{path}");
            assert!(response.text().contains("token") && !response.text().contains(token));
        }
    }
    let without_slash = client.send(&format!("GET /{token}"), LOCAL);
    assert!(without_slash.head.contains(&format!("location: /{token}/\r\n")));
}

#[test]
fn the_host_must_be_loopback_at_any_port() {
    let client = Client::new(example());
    let status =
        |headers: &str| client.send(&format!("GET /{}/api/status", client.token), headers).status;
    for host in ["127.0.0.1:9", "localhost:8080", "LocalHost", "[::1]:9"] {
        assert_eq!(status(&format!("Host: {host}\r\n")), 200, "{host}");
    }
    for host in [
        "example.test",
        "localhost.example.test",
        "127.0.0.1.example.test:9",
        "localhost@example.test",
        "",
    ] {
        assert_eq!(status(&format!("Host: {host}\r\n")), 403, "{host}");
    }
    assert_eq!(status(""), 403);
}

#[test]
fn only_the_page_is_served_and_under_a_strict_policy() {
    let client = Client::new(example());
    for (path, media_type) in [("", "text/html"), ("api/status", "application/json")] {
        let head = client.get(path).head;
        assert!(head.contains(&format!("content-type: {media_type}")), "{head}");
        assert!(
            head.contains("content-security-policy: default-src 'none';")
                && !head.contains("unsafe")
        );
    }
    for path in [
        "package.json",
        "src/api.d.ts",
        "../Cargo.toml",
        "src/../src/main.js",
        "src/%2e%2e/index.html",
        "api/nothing",
    ] {
        assert_eq!(client.get(path).status, 404, "{path}");
    }
    for (start, status) in [
        (format!("POST /{}/api/status", client.token), 405),
        (format!("POST /{}/api/capture", client.token), 405),
        (format!("GET /{}/api/nothing", client.token), 404),
        (format!("GET /{}/%ff", client.token), 404),
        (format!("GET /{}/api/wave", client.token), 400),
        ("POST /wrong/api/status".into(), 403),
    ] {
        let response = client.send(&start, LOCAL);
        let failure: Value = serde_json::from_slice(&response.body).unwrap();
        assert!(response.status == status && failure["error"].is_string(), "{start}: {failure}");
        assert!(response.head.contains("referrer-policy: no-referrer"), "{start}");
    }
}

#[test]
fn a_bad_query_is_told_what_is_wrong() {
    let client = Client::new(example());
    let timeline = "timeline?dispatch=0&by=wave&from=0&to=9";
    for (route, reason) in [
        ("overview", "missing field `dispatch`"),
        ("overview?dispatch=1", "`dispatch` must be from 0 to 0, not 1"),
        ("overview?dispatch=0&dispatch=0", "duplicate field `dispatch`"),
        ("overview?dispatch=0&side=b", "`side` must be a"),
        ("status?x=1", "unknown field `x`"),
        ("source?dispatch=0&file=gemm.hip", "file: invalid digit"),
        ("source?dispatch=0&file=1", "`file` must be from 0 to 0"),
        ("costs?dispatch=0&from=1", "`from` and `to` come together"),
        ("costs?dispatch=0&from=1&to=1", "`from` must be less than `to`"),
        ("costs?dispatch=0&from=0.5&to=1", "from: invalid digit"),
        ("costs?dispatch=0&from=0&to=9223372036854775807", "`to` must be from"),
        ("costs?dispatch=0&measure=some", "expected `all` or `exposed`"),
        ("wave?dispatch=0&wave=0", "`wave` must be from 1 to 8"),
        ("iteration?dispatch=0&which=next&loop=1", "`loop` must be"),
        ("occurrence?dispatch=0&which=next&row=9999", "`row` must be"),
        ("gpu?dispatch=0&width=0", "`width` must be from 1 to 4096"),
        (&format!("{timeline}&width=4097"), "`width` must be"),
        (&format!("{timeline}&width=9&count=257"), "`count` must be"),
        (&format!("{timeline}&width=9&first=9"), "`first` must be"),
        ("diff", "there is only one capture"),
        ("diff?a=0", "`a` and `b` come together"),
        ("diff?a=0&b=1", "`b` must be from 0 to 0"),
        ("alignment?pair=0", "there is only one capture"),
    ] {
        let response = client.get(&format!("api/{route}"));
        assert_eq!(response.status, 400, "{route}");
        assert!(response.text().contains(reason), "{route}: {}", response.text());
    }
}

#[test]
fn the_widest_and_narrowest_spans_are_answered() {
    let (client, most) = (Client::new(example()), 1_i64 << 53);
    for (from, to) in [(-most, most), (most - 1, most), (-most, 1 - most), (5000, 5001)] {
        for width in [1, 4096] {
            let query = format!("from={from}&to={to}&width={width}&count=1");
            assert_eq!(list(&client.ask("gpu", &query)["occupancy"]).len(), width);
            for by in ["wave", "unit"] {
                assert_eq!(
                    list(&client.ask("timeline", format!("by={by}&{query}"))["tracks"]).len(),
                    1
                );
            }
        }
    }
}

#[test]
fn a_source_must_be_a_regular_file_of_bounded_size() {
    let (folder, capture) =
        naming_sources(&["good.hip", "short.hip", "huge.hip", "folder.hip", "lost.hip"]);
    fs::write(folder.path().join("good.hip"), b"\xef\xbb\xbfone\r\nt\xffo\r\n").unwrap();
    fs::write(folder.path().join("short.hip"), "one\n").unwrap();
    fs::File::create(folder.path().join("huge.hip")).unwrap().set_len((16 << 20) + 1).unwrap();
    fs::create_dir(folder.path().join("folder.hip")).unwrap();
    let client = Client::new(capture);
    for (file, (lines, problem)) in [
        (json!(["one", "t\u{fffd}o"]), "unchecked"),
        (Value::Null, "ends before line 2"),
        (Value::Null, "larger than 16 MiB"),
        (Value::Null, "not found"),
        (Value::Null, "--source-root"),
    ]
    .into_iter()
    .enumerate()
    {
        let source = client.ask("source", format!("file={file}"));
        assert!(
            source["lines"] == lines && source["problem"].to_string().contains(problem),
            "{source}"
        );
    }
}

#[test]
fn a_browser_is_refused_with_a_page_that_says_what_to_do() {
    let client = Client::new(example());
    for (start, host, status, reason) in [
        ("GET /wrong/".into(), "localhost", 403, "the token is missing or wrong"),
        (format!("GET /{}/", client.token), "example.test", 403, "the host must be"),
        (format!("GET /{}/nothing", client.token), "localhost", 404, "no such page"),
        (format!("POST /{}/", client.token), "localhost", 405, "only GET"),
        (format!("GET /{}/api/status?%3Cb%3E=1", client.token), "localhost", 400, "`&lt;b>`"),
    ] {
        let response = client.send(&start, &format!("Host: {host}\r\nAccept: text/html\r\n"));
        let text = response.text();
        assert_eq!(response.status, status, "{start}");
        assert!(response.head.contains("content-type: text/html"), "{start}");
        assert!(text.contains(reason) && text.contains("<code>wavesight view</code>"), "{text}");
        assert!(!text.contains(&client.token), "{text}");
    }
}
