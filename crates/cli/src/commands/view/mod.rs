//! `wavesight view`.

mod browser;
mod secret;

use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{slice, thread};

use anyhow::Context;
use wavesight_capture::Capture;
use wavesight_model::Scope;
use wavesight_view::{Server, Subject, Viewer};

use crate::device::DeviceArgs;
use crate::exit::{Outcome, Usage};
use crate::input::{self, Choices, Reading};
use crate::scope::SecondScopeArgs;
use crate::{output, progress};

/// A capture that turns out useless sooner than this opens no browser.
const PATIENCE: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct Args {
    /// A capture as for the other commands; or two, A and B, to compare
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The port to listen on, at 127.0.0.1 [default: any free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Only print the URL
    #[arg(long)]
    no_open: bool,
    #[command(flatten)]
    extras: Extras,
    #[command(flatten)]
    choices: Choices,
    #[command(flatten)]
    second: SecondScopeArgs,
}

/// What the page shows that is not in a capture.
#[derive(clap::Args)]
pub struct Extras {
    /// Look for source files in this folder first, and let an export copy them; may be repeated
    #[arg(long, value_name = "DIR")]
    pub source_root: Vec<PathBuf>,
    /// The names of the streamed counters, in the order in which they were recorded
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    pub counters: Vec<String>,
    #[command(flatten)]
    pub device: DeviceArgs,
}

impl Extras {
    pub fn subject<'a>(
        &self,
        paths: &[PathBuf],
        capture: &'a Capture,
        scope: Scope,
    ) -> anyhow::Result<Subject<'a>> {
        input::require_source_roots(&self.source_root)?;
        let more = if paths.len() > 1 { " …" } else { "" };
        let mut subject = Subject::new(format!("{}{more}", paths[0].display()), capture);
        subject.scope = scope;
        subject.source_roots = self.source_root.clone();
        subject.counter_names = self.counters.clone();
        (subject.gpu, subject.clock_hertz) = (self.device.gpu, self.device.clock);
        Ok(subject)
    }
}

impl Args {
    pub fn run(self) -> anyhow::Result<Outcome> {
        // This thread is not among them, since it waits for the server.
        self.choices
            .reading
            .threads()
            .build_global()
            .context("cannot start threads; try --jobs 1")?;
        let (first, second) = self.subjects()?;
        let subjects = std::iter::once(&first).chain(&second);
        let inputs = subjects.map(|one| (one.capture, one.scope.clone()));
        let inputs = Vec::from_iter(inputs);
        let viewer = Arc::new(match second {
            Some(second) => Viewer::comparing(first, second),
            None => Viewer::new(first),
        });
        let port = self.port.unwrap_or(0);
        let mut server = Server::bind(port)
            .with_context(|| format!("cannot listen on port {port}; choose another with --port"))?;
        // A port that was left to chance is asked for by the next run, once a tunnel leads to it.
        match secret::for_paths(&self.paths) {
            Ok(secret) => server.resume_pages(&secret)?,
            Err(_) if port == 0 => {}
            Err(cause) => output::warning(format_args!(
                "an open page will not go on after a restart: {}",
                output::Escaped(format_args!("{cause:#}"))
            )),
        }
        let (url, port) = (server.url(), server.port());
        let serving = thread::spawn({
            let viewer = viewer.clone();
            move || server.run(viewer)
        });

        let (loaded, done) = mpsc::channel();
        let loading = viewer.clone();
        thread::spawn(move || {
            // Nobody listens if the program is already ending.
            let _ = loaded.send(loading.health().count());
            loading.prepare();
        });
        let check = || viewer.accept().map(|warnings| output::warnings(&warnings));
        let _announcement;
        if done.recv_timeout(PATIENCE).is_ok() {
            check()?;
            _announcement = browser::announce(&url, port, !self.no_open)?;
        } else {
            _announcement = browser::announce(&url, port, !self.no_open)?;
            let shown = Vec::from_iter(inputs.iter().map(|one| (one.0, &one.1)));
            progress::show_all(&shown, || done.recv())?;
            check()?;
        }
        serving.join().expect("the server catches its panics").context("the server failed")?;
        Ok(Outcome::Done)
    }

    /// The captures stay open until the program ends, as the server does.
    fn subjects(&self) -> anyhow::Result<(Subject<'static>, Option<Subject<'static>>)> {
        let open = |paths: &[PathBuf], scope| {
            self.extras.subject(
                paths,
                Box::leak(Box::new(self.choices.reading.open(paths)?)),
                scope,
            )
        };
        match compared(&self.paths, &self.choices.reading, &self.second)? {
            Some([before, after]) => {
                let before = open(before, self.choices.scope())?;
                Ok((before, Some(open(after, self.second.scope(self.choices.scope()))?)))
            }
            None => Ok((open(&self.paths, self.choices.scope())?, None)),
        }
    }
}

/// The paths of A and of B, if `paths` are two captures and not the parts of one.
pub fn compared<'p>(
    paths: &'p [PathBuf],
    reading: &Reading,
    second: &SecondScopeArgs,
) -> anyhow::Result<Option<[&'p [PathBuf]; 2]>> {
    match paths {
        [before, after] if second.are_given() || !are_engines_of_one_run(paths, reading) => {
            reading.refuse_counters()?;
            Ok(Some([before, after].map(slice::from_ref)))
        }
        _ if second.are_given() => {
            Err(Usage("--kernel-b and --dispatch-b need two paths".into()).into())
        }
        _ => Ok(None),
    }
}

/// As when `*.att` happens to give two files.
fn are_engines_of_one_run(paths: &[PathBuf], reading: &Reading) -> bool {
    let is_one_run = |all: Capture| matches!(all.runs(), [run] if run.traces().len() == 2);
    let are_files = paths.iter().all(|path| path.is_file());
    are_files && paths[0] != paths[1] && reading.open(paths).is_ok_and(is_one_run)
}
