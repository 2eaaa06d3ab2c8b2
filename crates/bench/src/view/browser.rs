//! Drives headless Chromium through its debugging pipe.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

const PATIENCE: Duration = Duration::from_secs(600);

pub struct Browser {
    child: Child,
    replies: BufReader<ChildStdout>,
    session: Option<Value>,
    calls: u64,
    _profile: TempDir,
}

impl Browser {
    /// Starts `$CHROMIUM`, or else `chromium`, with one empty tab on a large screen.
    pub fn start() -> Result<Self> {
        // Chromium's debugging pipe is on descriptors 3 and 4. Its sandbox refuses to run as root.
        let script = "exec \"${CHROMIUM:-chromium}\" --headless --no-sandbox --window-size=1920,1080 \
            --disable-background-networking --remote-debugging-pipe --user-data-dir=\"$0\" \
            3<&0 4>&1 </dev/null >/dev/null 2>&1";
        let (profile, mut shell) = (TempDir::new()?, Command::new("sh"));
        shell.args(["-c", script]).arg(profile.path()).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = shell.spawn()?;
        let replies = BufReader::new(child.stdout.take().context("no pipe")?);
        let mut browser = Self { child, replies, session: None, calls: 0, _profile: profile };
        let tab = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let tab = tab.context("cannot start chromium; set CHROMIUM to its path")?;
        let attach = json!({"targetId": tab["targetId"], "flatten": true});
        browser.session = Some(browser.call("Target.attachToTarget", attach)?["sessionId"].take());
        Ok(browser)
    }

    fn call(&mut self, method: &str, parameters: Value) -> Result<Value> {
        self.calls += 1;
        let mut call = json!({"id": self.calls, "method": method, "params": parameters});
        self.session.iter().for_each(|session| call["sessionId"] = session.clone());
        self.child.stdin.as_mut().context("no pipe")?.write_all(format!("{call}\0").as_bytes())?;
        for message in (&mut self.replies).split(0) {
            let mut message: Value = serde_json::from_slice(&message?)?;
            if message["id"] == self.calls {
                ensure!(message["error"].is_null(), "{method}: {}", message["error"]);
                return Ok(message["result"].take());
            }
        }
        bail!("the browser ended")
    }

    pub fn open(&mut self, url: &str) -> Result<()> {
        self.call("Page.navigate", json!({"url": url})).map(drop)
    }

    /// The value of a JavaScript expression, or what it settles with.
    pub fn evaluate(&mut self, expression: &str) -> Result<Value> {
        let call = json!({"expression": expression, "awaitPromise": true, "returnByValue": true});
        Ok(self.call("Runtime.evaluate", call)?["result"]["value"].take())
    }

    /// Returns when a frame with an element that matches `selector` has been drawn.
    pub fn wait_for(&mut self, selector: &str) -> Result<()> {
        let expression = format!(
            "document.querySelector('{selector}') !== null && new Promise((drawn) => \
             requestAnimationFrame(() => requestAnimationFrame(() => drawn(true))))"
        );
        let start = Instant::now();
        while self.evaluate(&expression)? != true {
            ensure!(start.elapsed() < PATIENCE, "the page never showed {selector}");
            thread::sleep(Duration::from_millis(25));
        }
        Ok(())
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Chromium ends when its pipe closes, and `wait` closes the pipe first.
        let _ = self.child.wait();
    }
}
