//! Gets the user from the terminal to the page.

use std::env;
use std::io::{self, Write};

use crate::output::{self, Escaped, FAINT, HEADING};

/// Prints `url` and, if `may_open`, opens it. Failing that, says how to reach it from elsewhere.
pub fn announce(url: &str, port: u16, may_open: bool) -> io::Result<()> {
    let mut out = output::stdout();
    writeln!(out, "{HEADING}{url}{HEADING:#}")?;
    out.flush()?;
    let mut hint = anstream::stderr();
    if !(may_open && open(url)) {
        writeln!(hint, "To open it on another machine, first run this there:")?;
        writeln!(hint, "  ssh -N -L {port}:127.0.0.1:{port} {}", Escaped(login()))?;
    }
    writeln!(hint, "{FAINT}Ctrl-C stops the viewer.{FAINT:#}")
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn open(url: &str) -> bool {
    // A remote editor sets this to a program that opens the page on the user's own machine.
    if let Some(browser) = variable("BROWSER") {
        return open::with_detached(url, browser).is_ok();
    }
    let has_screen = cfg!(any(windows, target_os = "macos"))
        || variable("DISPLAY").or(variable("WAYLAND_DISPLAY")).is_some();
    has_screen && variable("SSH_CONNECTION").is_none() && open::that_detached(url).is_ok()
}

/// The arguments of `ssh` that lead here.
fn login() -> String {
    let connection = variable("SSH_CONNECTION").unwrap_or_default();
    let user = variable("USER").map(|user| user + "@").unwrap_or_default();
    match Vec::from_iter(connection.split(' '))[..] {
        [_, _, address, "22"] => format!("{user}{address}"),
        [_, _, address, port] => format!("-p {port} {user}{address}"),
        _ => format!("{user}THIS_HOST"),
    }
}
