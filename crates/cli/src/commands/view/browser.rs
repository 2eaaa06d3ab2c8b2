//! Gets the user from the terminal to the page.

use std::env;
use std::ffi::OsStr;
use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};

use tempfile::TempPath;

use crate::output::{self, Escaped, FAINT, HEADING};
use crate::signals;

/// The file that leads the browser to the viewer. A signal's handler must be able to remove it.
static REDIRECT: Mutex<Option<TempPath>> = Mutex::new(None);

/// Removes the file that the browser was given when it is dropped, so keep it while serving.
#[must_use]
pub struct Announcement(());

impl Drop for Announcement {
    fn drop(&mut self) {
        remove_redirect();
    }
}

/// Prints `url` and, if `may_open`, opens it. Failing that, says how to reach it from elsewhere.
pub fn announce(url: &str, port: u16, may_open: bool) -> io::Result<Announcement> {
    let announcement = Announcement(());
    let mut out = output::stdout();
    writeln!(out, "{HEADING}{url}{HEADING:#}")?;
    out.flush()?;
    let mut hint = anstream::stderr();
    let is_opened = may_open && open(url);
    if is_opened {
        // A browser in a sandbox or on another machine cannot read the file.
        writeln!(hint, "If your browser shows no viewer, give it that URL.")?;
    }
    if !is_opened || variable("SSH_CONNECTION").is_some() {
        writeln!(hint, "To open it on another machine, first run this there:")?;
        writeln!(hint, "  ssh -N -L {port}:127.0.0.1:{port} {}", Escaped(login()))?;
    }
    writeln!(hint, "{FAINT}Ctrl-C stops the viewer.{FAINT:#}")?;
    Ok(announcement)
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn open(url: &str) -> bool {
    if let Some(browser) = variable("BROWSER") {
        return open_redirect(url, |file| open::with_detached(file, browser)).is_ok();
    }
    let has_screen = cfg!(any(windows, target_os = "macos"))
        || variable("DISPLAY").or(variable("WAYLAND_DISPLAY")).is_some();
    has_screen
        && variable("SSH_CONNECTION").is_none()
        && open_redirect(url, |file| open::that_detached(file)).is_ok()
}

/// Has `open` show a file that leads to `url`.
///
/// The URL holds the token, and every user of a machine can read a command line. Only its owner
/// can read a temporary file.
fn open_redirect(url: &str, open: impl FnOnce(&OsStr) -> io::Result<()>) -> io::Result<()> {
    signals::before_dying(remove_redirect);
    let mut redirect = REDIRECT.lock().unwrap_or_else(PoisonError::into_inner);
    let mut file = tempfile::Builder::new().prefix("wavesight-").suffix(".html").tempfile()?;
    writeln!(file, r#"<!doctype html><meta charset="utf-8"><title>Wavesight</title>"#)?;
    writeln!(file, r#"<meta http-equiv="refresh" content="0; url={url}">"#)?;
    writeln!(file, r#"<a href="{url}">Open the viewer</a>"#)?;
    let path = file.into_temp_path();
    open(path.as_os_str())?;
    *redirect = Some(path);
    Ok(())
}

fn remove_redirect() {
    REDIRECT.lock().unwrap_or_else(PoisonError::into_inner).take();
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
