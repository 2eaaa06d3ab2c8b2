//! Work on other threads, while Python keeps the GIL and hears Ctrl-C.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// Work that sends messages. If it is dropped, the work goes on unheard.
pub struct Task<T>(Receiver<T>);

impl<T: Send + 'static> Task<T> {
    /// Starts `work` on `jobs` threads; 0 means one for each core.
    ///
    /// The threads are its own. A shared pool would hang in a process forked by `multiprocessing`.
    pub fn start(
        jobs: usize,
        work: impl FnOnce(&SyncSender<T>) + Send + 'static,
    ) -> PyResult<Self> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).build();
        let pool = pool.map_err(|cause| PyRuntimeError::new_err(cause.to_string()))?;
        let (sender, receiver) = mpsc::sync_channel(1);
        thread::Builder::new().spawn(move || pool.install(|| work(&sender)))?;
        Ok(Self(receiver))
    }

    /// Waits for the next message, without the GIL.
    pub fn receive(&mut self, py: Python<'_>) -> PyResult<T> {
        loop {
            py.check_signals()?;
            let receiver = &mut self.0;
            match py.detach(move || receiver.recv_timeout(SIGNAL_INTERVAL)) {
                Ok(message) => return Ok(message),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(PyRuntimeError::new_err("wavesight panicked; this is a bug"));
                }
            }
        }
    }
}

/// The result of `work`, which is a [`Task`] meanwhile.
pub fn run<T: Send + 'static>(
    py: Python<'_>,
    jobs: usize,
    work: impl FnOnce() -> anyhow::Result<T> + Send + 'static,
) -> PyResult<T> {
    let mut task = Task::start(jobs, |sender| drop(sender.send(work())))?;
    task.receive(py)?.map_err(crate::error::exception)
}
