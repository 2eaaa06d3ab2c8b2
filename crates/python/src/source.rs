//! Where a capture comes from, and an open copy of it for each call.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::bail;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use wavesight_capture::{Capture, Options, Watch};

use crate::error::exception;
use crate::task;

pub enum Origin {
    Files(Vec<PathBuf>, Options),
    Memory { name: String, traces: Vec<Shared>, code_objects: Vec<(Option<u64>, Shared)> },
}

/// A Python `bytes` that any thread can read and pass on.
#[derive(Clone)]
pub struct Shared(pub Arc<PyBackedBytes>);

impl AsRef<[u8]> for Shared {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

pub struct Source {
    origin: Origin,
    pub jobs: usize,
    /// Open, with what earlier calls learnt of its code, and not in use.
    idle: Mutex<Option<Arc<Capture>>>,
    /// What the first copy saw, so that no later one reads another run.
    first: OnceLock<(Watch, BTreeSet<PathBuf>)>,
}

impl Source {
    pub fn new(origin: Origin, jobs: usize) -> Arc<Self> {
        Arc::new(Self { origin, jobs, idle: Mutex::default(), first: OnceLock::new() })
    }

    /// A capture for one call alone, so that stopping that call spoils no other.
    pub fn lend(self: &Arc<Self>, py: Python<'_>) -> PyResult<Loan> {
        // A forked process inherits locks that no one will release.
        let idle = self.idle.try_lock().ok().and_then(|mut idle| idle.take());
        let source = Arc::clone(self);
        let open = move || Ok(Arc::new(source.open()?));
        let capture = idle.map_or_else(|| task::run(py, self.jobs, open), Ok)?;
        py.detach(|| capture.watch().require_unchanged()).map_err(exception)?;
        Ok(Loan { source: Some(Arc::clone(self)), capture })
    }

    fn open(&self) -> anyhow::Result<Capture> {
        let opened = self.open_anew();
        self.first.get().map_or(Ok(()), |(watch, _)| watch.require_unchanged())?;
        let capture = opened?;
        let runs = || capture.runs().iter().map(|run| run.first_file().to_owned());
        let first = (capture.watch().clone(), runs().collect());
        let (_, known) = self.first.get_or_init(|| first);
        if let Some(added) = runs().find(|file| !known.contains(file)) {
            bail!("{}: it was added while the capture was open; open it again", added.display());
        }
        Ok(capture)
    }

    fn open_anew(&self) -> Result<Capture, wavesight_capture::Error> {
        match &self.origin {
            Origin::Files(paths, options) => Capture::open(paths, options),
            Origin::Memory { name, traces, code_objects } => {
                Capture::from_memory(name, traces.clone(), code_objects.clone())
            }
        }
    }

    /// What messages call it.
    pub fn name(&self) -> String {
        match &self.origin {
            Origin::Files(paths, _) => {
                paths.first().map(|path| path.display().to_string()).unwrap_or_default()
            }
            Origin::Memory { name, .. } => name.into(),
        }
    }
}

/// Unless it is given back, dropping it stops whatever still decodes the capture.
pub struct Loan {
    source: Option<Arc<Source>>,
    pub capture: Arc<Capture>,
}

impl Loan {
    pub fn give_back(mut self) {
        if let Some(source) = self.source.take()
            && let Ok(mut idle) = source.idle.try_lock()
        {
            *idle = Some(Arc::clone(&self.capture));
        }
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        if self.source.is_some() {
            self.capture.stop();
        }
    }
}
