//! A choice of dispatches in a capture, and what can be asked of it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use serde::Serialize;
use wavesight_analysis::Time;
use wavesight_capture::{CodeObjectChoice, DispatchKey, Format, Options, Position, Run, Selection};
use wavesight_export::Outputs;
use wavesight_export::tables::Tables;
use wavesight_model::Scope;
use wavesight_query::FrontEnd::Python as PYTHON;
use wavesight_query::{Answer, Query, diff, health, report, versioned};
use wavesight_sqtt::{CodeObjectId, Pc};

use crate::error::{exception, warn};
use crate::reader::Reader;
use crate::source::{Origin, Shared, Source};
use crate::{batch, task};

/// Making one reads no file.
#[pyclass(frozen, module = "wavesight._native")]
#[derive(Clone)]
pub struct Handle {
    pub source: Arc<Source>,
    pub selection: Selection,
    pub name: Option<String>,
}

/// [`Selection::only`] in plain values: the run's first file, the position, and the entry's PC.
type Key = (PathBuf, i64, u64, u64);

const UNKNOWN: i64 = -1;
const POOLED: i64 = -2;

#[derive(IntoPyObject)]
struct Listed {
    key: Key,
    number: String,
    kernel: String,
    target: String,
    time: ListedTime,
    waves: u64,
    instructions: u64,
    mean_wave_cycles: Option<f64>,
}

#[derive(IntoPyObject)]
struct ListedTime {
    cycles: Option<u64>,
    microseconds: Option<f64>,
    at_least_cycles: Option<u64>,
    launches: u64,
    timed_launches: u64,
}

#[pymethods]
impl Handle {
    #[staticmethod]
    fn files(
        paths: Vec<PathBuf>,
        code_objects: Vec<PathBuf>,
        code_object_ids: BTreeMap<u64, PathBuf>,
        load_addresses: BTreeMap<u64, PathBuf>,
        name: Option<String>,
        jobs: usize,
    ) -> Self {
        let mut options = Options::default();
        let choices = &mut options.code_objects;
        choices.extend(code_objects.into_iter().map(CodeObjectChoice::Loose));
        for (id, path) in code_object_ids {
            choices.push(CodeObjectChoice::WithId(CodeObjectId(id), path));
        }
        for (address, path) in load_addresses {
            choices.push(CodeObjectChoice::AtAddress(address, path));
        }
        let source = Source::new(Origin::Files(paths, options), jobs);
        Self { source, selection: Selection::default(), name }
    }

    #[staticmethod]
    fn memory(
        traces: Vec<PyBackedBytes>,
        code_objects: Vec<(Option<u64>, PyBackedBytes)>,
        name: String,
        jobs: usize,
    ) -> Self {
        let share = |bytes| Shared(Arc::new(bytes));
        let origin = Origin::Memory {
            name: name.clone(),
            traces: traces.into_iter().map(share).collect(),
            code_objects: code_objects.into_iter().map(|(at, bytes)| (at, share(bytes))).collect(),
        };
        Self {
            source: Source::new(origin, jobs),
            selection: Selection::default(),
            name: Some(name),
        }
    }

    fn select(&self, kernel: Option<String>, dispatch: Option<&str>) -> PyResult<Self> {
        let mut handle = self.clone();
        handle.selection.kernel = kernel;
        handle.selection.dispatch = (dispatch.map(str::parse).transpose())
            .map_err(|cause| PyValueError::new_err(format!("dispatch: {cause}")))?;
        Ok(handle)
    }

    fn only(&self, key: Key) -> PyResult<Self> {
        let (file, position, code_object, address) = key;
        let position = match position {
            UNKNOWN => Position::Unknown,
            POOLED => Position::Pooled,
            ordinal => Position::At(ordinal.try_into()?),
        };
        let entry = Pc::new(CodeObjectId(code_object), address);
        let mut handle = self.clone();
        handle.selection.only = Some((file, DispatchKey::new(position, entry)));
        Ok(handle)
    }

    /// Fails now if any later call would, as far as that shows without decoding.
    fn verify(&self, py: Python<'_>) -> PyResult<()> {
        self.run(py, |query| {
            let (capture, selection) = (query.capture, &query.scope().dispatches);
            let is_readable = |run: &Run| {
                run.format() == Format::UiOutput
                    || run.traces().iter().any(|it| it.header().is_ok())
            };
            if !capture.selected_runs(selection).into_iter().any(is_readable) {
                query.accept(&query.check(false)?.health)?;
            }
            Ok(())
        })
    }

    fn dispatches(&self, py: Python<'_>) -> PyResult<Vec<Listed>> {
        let answer = self.run(py, |query| Ok(query.dispatches()?))?;
        warn(py, answer.warnings)?;
        Ok(answer.value.into_iter().map(listed).collect())
    }

    fn report(
        &self,
        py: Python<'_>,
        top: Option<usize>,
        hidden_latency: Option<bool>,
        counters: Vec<String>,
    ) -> PyResult<(String, String)> {
        let answer = self.run(py, move |query| {
            let mut options = wavesight_analysis::AnalysisOptions::default();
            (options.hidden_latency, options.counter_names) = (hidden_latency, counters);
            Ok(report::ask(query.capture, query.scope().clone(), top, options)?)
        })?;
        json_and_text(py, answer, |out, value| report::write(out, value, top, PYTHON))
    }

    fn check(&self, py: Python<'_>) -> PyResult<(String, String)> {
        let value = self.run(py, |query| Ok(query.check(false)?.health))?;
        let answer = Answer { value, warnings: Vec::new() };
        json_and_text(py, answer, |out, value| health::write(out, value, usize::MAX, PYTHON))
    }

    fn diff(&self, py: Python<'_>, after: &Self, top: usize) -> PyResult<(String, String)> {
        let (first, second) = (self.source.name(), after.source.name());
        let names = [first.clone(), second.clone()];
        let loan = after.source.lend(py)?;
        let (capture, selection) = (Arc::clone(&loan.capture), after.selection.clone());
        let answer = self.run(py, move |before| {
            let after = Query::new(&capture, Scope::of(selection));
            Ok(before.diff(&after, [&names[0], &names[1]], top)?)
        })?;
        loan.give_back();
        json_and_text(py, answer, |out, value| {
            diff::write(out, value, &value.dispatches[0], [&first, &second], top, PYTHON)
        })
    }

    fn read(&self, table: &str) -> PyResult<Reader> {
        Ok(Reader::new(self.clone(), batch::table(table)?))
    }

    fn to_parquet(&self, py: Python<'_>, folder: PathBuf, force: bool) -> PyResult<Vec<PathBuf>> {
        let outputs = Arc::new(Outputs::new(&folder, force));
        let (staging, name) = (Arc::clone(&outputs), self.name.clone());
        let staged = self.run(py, move |query| {
            let tables = Tables::within(query.capture, query.scope()).named(name.as_deref());
            Ok(query.accept(&tables.write_parquet(&staging)?)?)
        });
        // Where warnings are errors, they too must leave nothing behind.
        let paths = staged
            .and_then(|warnings| warn(py, warnings))
            .and_then(|()| py.detach(|| outputs.commit()).map_err(exception));
        // Interrupted work holds on to the outputs for a little longer.
        py.detach(|| outputs.abandon());
        paths
    }
}

impl Handle {
    fn run<T: Send + 'static>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(Query<'_>) -> anyhow::Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let loan = self.source.lend(py)?;
        let (capture, selection) = (Arc::clone(&loan.capture), self.selection.clone());
        let result = task::run(py, self.source.jobs, move || {
            work(Query::new(&capture, Scope::of(selection)))
        })?;
        loan.give_back();
        Ok(result)
    }
}

/// Warns, and gives what the command prints with `--json` and, by way of `write`, without.
fn json_and_text<T: Serialize + Sync>(
    py: Python<'_>,
    Answer { value, warnings }: Answer<T>,
    write: impl FnOnce(&mut Vec<u8>, &T) -> std::io::Result<()> + Send,
) -> PyResult<(String, String)> {
    warn(py, warnings)?;
    py.detach(|| {
        let mut styled = Vec::new();
        write(&mut styled, &value)?;
        let text = anstream::adapter::strip_str(&String::from_utf8_lossy(&styled)).to_string();
        Ok((serde_json::to_string(&versioned(&value)).map_err(exception)?, text))
    })
}

fn listed(wavesight_query::Listed { file, summary, .. }: wavesight_query::Listed) -> Listed {
    let DispatchKey { position, entry, .. } = summary.key;
    let position = match position {
        Position::Unknown => UNKNOWN,
        Position::Pooled => POOLED,
        Position::At(ordinal) => ordinal.into(),
    };
    let Time { cycles, microseconds, at_least_cycles, launches, timed_launches, .. } =
        summary.time();
    Listed {
        time: ListedTime { cycles, microseconds, at_least_cycles, launches, timed_launches },
        key: (file, position, entry.code_object.0, entry.address),
        mean_wave_cycles: summary.mean_wave_cycles(),
        waves: summary.waves(),
        number: summary.number,
        kernel: summary.kernel,
        target: summary.target,
        instructions: summary.instructions,
    }
}
