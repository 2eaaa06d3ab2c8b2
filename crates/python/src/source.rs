//! Where a capture comes from, and an open copy of it for each call.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use wavesight_capture::{Capture, Options};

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
}

impl Source {
    pub fn new(origin: Origin, jobs: usize) -> Arc<Self> {
        Arc::new(Self { origin, jobs, idle: Mutex::default() })
    }

    /// A capture for one call alone, so that stopping that call spoils no other.
    pub fn lend(self: &Arc<Self>, py: Python<'_>) -> PyResult<Loan> {
        // A forked process inherits locks that no one will release.
        let idle = self.idle.try_lock().ok().and_then(|mut idle| idle.take());
        let source = Arc::clone(self);
        let open = move || Ok(Arc::new(source.open()?));
        let capture = idle.map_or_else(|| task::run(py, self.jobs, open), Ok)?;
        Ok(Loan { source: Some(Arc::clone(self)), capture })
    }

    fn open(&self) -> Result<Capture, wavesight_capture::Error> {
        match &self.origin {
            Origin::Files(paths, options) => Capture::open(paths, options),
            Origin::Memory { name, traces, code_objects } => {
                Capture::from_memory(name, traces.clone(), code_objects.clone())
            }
        }
    }

    /// What messages call it.
    pub fn path(&self) -> PathBuf {
        match &self.origin {
            Origin::Files(paths, _) => paths.first().cloned().unwrap_or_default(),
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
