//! A choice of dispatches in a capture, and what can be asked of it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use serde::Serialize;
use wavesight_analysis::{AnalysisOptions, Time};
use wavesight_capture::{CodeObjectChoice, DispatchKey, Format, Options, Position, Run, Selection};
use wavesight_export::Outputs;
use wavesight_export::tables::Tables;
use wavesight_model::Scope;
use wavesight_query::FrontEnd::Python as PYTHON;
use wavesight_query::compare::{self, Variant};
use wavesight_query::{Answer, Query, diff, health, report, versioned, what_if};
use wavesight_sqtt::{CodeObjectId, Pc};

use crate::error::{exception, is_about_capture, warn};
use crate::reader::Reader;
use crate::source::{Loan, Origin, Shared, Source};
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

/// The arguments `gpu` and `clock`, which is in MHz.
type Device = (Option<String>, Option<f64>);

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
    #[pyo3(signature = (paths, code_objects, code_object_ids, load_addresses, name, jobs, pmc = Vec::new()))]
    fn files(
        paths: Vec<PathBuf>,
        code_objects: Vec<PathBuf>,
        code_object_ids: BTreeMap<u64, PathBuf>,
        load_addresses: BTreeMap<u64, PathBuf>,
        name: Option<String>,
        jobs: usize,
        pmc: Vec<PathBuf>,
    ) -> Self {
        let mut options = Options::default();
        options.counters = pmc;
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
        device: Device,
        summary: bool,
    ) -> PyResult<(String, String)> {
        let mut options = options(device)?;
        options.hidden_latency = hidden_latency.or(summary.then_some(false));
        (options.counter_names, options.skips_replay) = (counters, false);
        let answer = self.run(py, move |query| {
            Ok(report::ask(query.capture, query.scope().clone(), top, options)?)
        })?;
        if summary {
            warn(py, answer.warnings)?;
            return py.detach(|| {
                let text = plain(|out| report::write_summary(out, &answer.value, top, PYTHON))?;
                Ok((report::Summary::of(&answer.value).to_json(), text))
            });
        }
        json_and_text(py, answer, |out, value| report::write(out, value, top, PYTHON))
    }

    fn what_if(
        &self,
        py: Python<'_>,
        edits: Vec<String>,
        device: Device,
    ) -> PyResult<(String, String)> {
        let parse = |name: &str| {
            name.parse().map_err(|why| PyValueError::new_err(format!("edit {name:?}: {why}")))
        };
        let edits =
            edits.iter().flat_map(|it| it.split('+')).map(parse).collect::<PyResult<Vec<_>>>()?;
        let (options, is_asked) = (options(device)?, !edits.is_empty());
        let answer = self.run(py, move |query| {
            Ok(Query::with_options(query.capture, query.scope().clone(), options)
                .what_if(&edits)?)
        })?;
        json_and_text(py, answer, |out, value| what_if::write(out, value, is_asked, PYTHON))
    }

    fn check(&self, py: Python<'_>) -> PyResult<(String, String)> {
        let value = self.run(py, |query| Ok(query.check(false)?.health))?;
        let answer = Answer { value, warnings: Vec::new() };
        json_and_text(py, answer, |out, value| health::write(out, value, usize::MAX, PYTHON))
    }

    fn diff(
        &self,
        py: Python<'_>,
        after: &Self,
        top: usize,
        device: Device,
    ) -> PyResult<(String, String)> {
        let mut options = options(device)?;
        options.skips_replay = false;
        let (first, second) = (self.source.name(), after.source.name());
        let names = [first.clone(), second.clone()];
        let loan = after.source.lend(py)?;
        let (capture, selection) = (Arc::clone(&loan.capture), after.selection.clone());
        let answer = self.run(py, move |before| {
            let before =
                Query::with_options(before.capture, before.scope().clone(), options.clone());
            let after = Query::with_options(&capture, Scope::of(selection), options);
            Ok(before.diff(&after, [&names[0], &names[1]], top)?)
        })?;
        loan.give_back();
        json_and_text(py, answer, |out, value| {
            diff::write(out, value, &value.dispatches[0], [&first, &second], top, PYTHON)
        })
    }

    #[staticmethod]
    fn compare(
        py: Python<'_>,
        variants: Vec<(String, PyRef<'_, Self>)>,
        top: Option<usize>,
        device: Device,
    ) -> PyResult<(String, String)> {
        let options = options(device)?;
        let (mut loans, mut inputs) = (Vec::new(), Vec::new());
        for (name, handle) in &variants {
            let capture = match handle.source.lend(py) {
                Ok(loan) => {
                    let capture = Arc::clone(&loan.capture);
                    loans.push(loan);
                    Ok(capture)
                }
                Err(error) if is_about_capture(py, &error) => Err(error.value(py).to_string()),
                Err(error) => return Err(error),
            };
            inputs.push((name.clone(), capture, Scope::of(handle.selection.clone())));
        }
        let jobs = variants.first().map_or(0, |(_, first)| first.source.jobs);
        let answer = task::run(py, jobs, move || {
            let variants = inputs.iter().map(|(name, capture, scope)| {
                let query = |capture| Query::with_options(capture, scope.clone(), options.clone());
                let query = capture.as_deref().map(query).map_err(String::clone);
                Variant { name: name.clone(), query }
            });
            Ok(compare::rank(&Vec::from_iter(variants))?)
        })?;
        loans.into_iter().for_each(Loan::give_back);
        let top = top.unwrap_or(compare::KERNELS_SHOWN);
        json_and_text(py, answer, |out, value| compare::write(out, value, top, PYTHON))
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
        let text = plain(|out| write(out, &value))?;
        Ok((serde_json::to_string(&versioned(&value)).map_err(exception)?, text))
    })
}

/// What `write` writes, without its colours.
fn plain(write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> PyResult<String> {
    let mut styled = Vec::new();
    write(&mut styled)?;
    Ok(anstream::adapter::strip_str(&String::from_utf8_lossy(&styled)).to_string())
}

/// The options of a comparison on that device.
fn options((gpu, clock): Device) -> PyResult<AnalysisOptions> {
    let mut options = AnalysisOptions::costs_only();
    options.gpu = (gpu.as_deref().map(str::parse).transpose())
        .map_err(|cause| PyValueError::new_err(format!("gpu: {cause}")))?;
    options.clock_hertz = (clock.map(AnalysisOptions::hertz_of).transpose())
        .map_err(|cause| PyValueError::new_err(format!("clock: {cause}")))?;
    Ok(options)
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
