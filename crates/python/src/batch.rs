//! Rows in memory, and the capsules in which Arrow's consumers take them.

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema};
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{Array, RecordBatch, RecordBatchIterator, StructArray};
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use arrow_schema::{ArrowError, Schema, SchemaRef};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use wavesight_export::tables::Table;

pub type Capsule<'py> = Bound<'py, PyCapsule>;

#[pyclass(frozen, module = "wavesight._native")]
pub struct Batch(pub RecordBatch);

#[pymethods]
impl Batch {
    /// Undoes `to_ipc`.
    #[staticmethod]
    fn from_ipc(stream: &[u8]) -> PyResult<Self> {
        let batch = StreamReader::try_new(stream, None).map_err(invalid)?.next();
        Ok(Self(batch.ok_or_else(|| PyValueError::new_err("no batch"))?.map_err(invalid)?))
    }

    fn to_ipc(&self) -> PyResult<Vec<u8>> {
        let mut stream = StreamWriter::try_new(Vec::new(), self.0.schema_ref()).map_err(invalid)?;
        stream.write(&self.0).and_then(|()| stream.into_inner()).map_err(invalid)
    }

    fn __len__(&self) -> usize {
        self.0.num_rows()
    }

    /// Its own columns, which in a pickle are those of the release that wrote it.
    fn columns(&self) -> Vec<String> {
        names(self.0.schema_ref())
    }

    fn schema_capsule<'py>(&self, py: Python<'py>) -> PyResult<Capsule<'py>> {
        schema(py, self.0.schema_ref())
    }

    fn array_capsules<'py>(&self, py: Python<'py>) -> PyResult<(Capsule<'py>, Capsule<'py>)> {
        let array = FFI_ArrowArray::new(&StructArray::from(self.0.clone()).into_data());
        Ok((self.schema_capsule(py)?, PyCapsule::new_with_value(py, array, c"arrow_array")?))
    }
}

#[pyfunction]
pub fn columns(table: &str) -> PyResult<Vec<String>> {
    Ok(names(&self::table(table)?.schema()))
}

#[pyfunction]
pub fn schema_capsule<'py>(py: Python<'py>, table: &str) -> PyResult<Capsule<'py>> {
    schema(py, &self::table(table)?.schema())
}

/// The stream has the columns of the `batches`, or without any those of `table`.
#[pyfunction]
pub fn stream_capsule<'py>(
    py: Python<'py>,
    table: &str,
    batches: Vec<Bound<'py, Batch>>,
) -> PyResult<Capsule<'py>> {
    let batches = Vec::from_iter(batches.iter().map(|batch| batch.get().0.clone()));
    let schema = batches.first().map_or(self::table(table)?.schema(), RecordBatch::schema);
    stream(py, schema, batches.into_iter().map(Ok))
}

pub fn stream(
    py: Python<'_>,
    schema: SchemaRef,
    batches: impl Iterator<Item = Result<RecordBatch, ArrowError>> + Send + 'static,
) -> PyResult<Capsule<'_>> {
    let stream = FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new(batches, schema)));
    PyCapsule::new_with_value(py, stream, c"arrow_array_stream")
}

pub fn table(name: &str) -> PyResult<Table> {
    Table::ALL.iter().copied().find(|table| table.name() == name).ok_or_else(|| {
        let names = Vec::from_iter(Table::ALL.iter().map(|table| table.name())).join(", ");
        PyValueError::new_err(format!("no table is called {name:?}; there are {names}"))
    })
}

fn names(schema: &Schema) -> Vec<String> {
    schema.fields().iter().map(|field| field.name().clone()).collect()
}

fn schema<'py>(py: Python<'py>, schema: &Schema) -> PyResult<Capsule<'py>> {
    let schema = FFI_ArrowSchema::try_from(schema).map_err(invalid)?;
    PyCapsule::new_with_value(py, schema, c"arrow_schema")
}

fn invalid(error: ArrowError) -> PyErr {
    PyValueError::new_err(error.to_string())
}
