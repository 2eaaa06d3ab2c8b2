//! One pass over a table. It decodes only a little ahead of whoever reads it.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::RecordBatch;
use arrow_schema::ArrowError;
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use wavesight_export::tables::{Table, Tables};
use wavesight_model::Scope;
use wavesight_query::{Query, Warning};

use crate::batch::{self, Batch, Capsule};
use crate::error::{exception, warn};
use crate::handle::Handle;
use crate::source::Loan;
use crate::task::Task;

#[pyclass(module = "wavesight._native")]
pub struct Reader {
    table: Table,
    /// Never locked: a Python object must be `Sync`, and `&mut self` keeps other threads out.
    pass: Mutex<Pass>,
}

impl Reader {
    pub fn new(handle: Handle, table: Table) -> Self {
        Self { table, pass: Mutex::new(Pass::Waiting(handle)) }
    }

    fn pass(&mut self) -> &mut Pass {
        self.pass.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl Reader {
    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__(&mut self, py: Python<'_>) -> PyResult<Option<Batch>> {
        let table = self.table;
        Ok(self.pass().next(py, table)?.map(Batch))
    }

    /// Hands the rest of the pass to an Arrow consumer.
    fn stream_capsule<'py>(&mut self, py: Python<'py>) -> PyResult<Capsule<'py>> {
        let (table, mut pass) = (self.table, std::mem::replace(self.pass(), Pass::Over));
        // Some consumers call with the GIL and some without, and from any thread.
        let mut next = move |py: Python<'_>| pass.next(py, table).map_err(|it| for_arrow(py, it));
        let batches = std::iter::from_fn(move || {
            let ending = || Err(ArrowError::CDataInterface("Python is shutting down".into()));
            Python::try_attach(&mut next).unwrap_or_else(ending).transpose()
        });
        batch::stream(py, table.schema(), batches)
    }
}

/// Arrow carries only an error's text, so Ctrl-C is raised again for the consumer's caller.
fn for_arrow(py: Python<'_>, error: PyErr) -> ArrowError {
    let message = error.to_string();
    if error.is_instance_of::<PyKeyboardInterrupt>(py) {
        let _ = py.import("_thread").and_then(|thread| thread.call_method0("interrupt_main"));
    }
    ArrowError::CDataInterface(message.replace('\0', " "))
}

enum Pass {
    Waiting(Handle),
    Running(Task<Message>, Loan),
    Over,
}

enum Message {
    Rows(RecordBatch),
    /// With the warnings.
    End(anyhow::Result<Vec<Warning>>),
}

impl Pass {
    /// Any error ends the pass.
    fn next(&mut self, py: Python<'_>, table: Table) -> PyResult<Option<RecordBatch>> {
        let (mut task, loan) = match std::mem::replace(self, Self::Over) {
            Self::Waiting(handle) => start(py, handle, table)?,
            Self::Running(task, loan) => (task, loan),
            Self::Over => return Ok(None),
        };
        match task.receive(py)? {
            Message::Rows(batch) => {
                *self = Self::Running(task, loan);
                Ok(Some(batch))
            }
            Message::End(warnings) => {
                loan.give_back();
                warn(py, warnings.map_err(exception)?).map(|()| None)
            }
        }
    }
}

fn start(py: Python<'_>, handle: Handle, table: Table) -> PyResult<(Task<Message>, Loan)> {
    let Handle { source, selection, name } = handle;
    let loan = source.lend(py)?;
    let capture = Arc::clone(&loan.capture);
    let task = Task::start(source.jobs, move |sender| {
        // Rows of a file that has changed are held back, and the end of the pass says why.
        let send = |batch| {
            let is_sound = capture.watch().require_unchanged_so_far().is_ok();
            let is_sent = is_sound && sender.send(Message::Rows(batch)).is_ok();
            if is_sent { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        let health = Tables::new(&capture, &selection).named(name.as_deref()).read(table, send);
        let accept = || Ok(Query::new(&capture, Scope::of(selection)).accept(&health?)?);
        let _ = sender.send(Message::End(accept()));
    })?;
    Ok((task, loan))
}
