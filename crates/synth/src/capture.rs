//! Writes simulated traces into a folder, under the names that `rocprofv3` uses.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use wavesight_isa::Target;

use crate::{Error, Simulation, Totals};

/// The files of one traced process.
#[derive(Clone, Debug)]
pub struct CaptureFolder {
    /// Where they go. It is created on demand.
    pub directory: PathBuf,
    /// The start of each name, usually the process id.
    pub prefix: String,
    /// The handle of the GPU.
    pub agent: u64,
    /// How many shader engines each dispatch is traced on.
    pub engines: u8,
}

impl CaptureFolder {
    /// Process 100 on agent 4000, traced on one engine.
    pub fn new(directory: impl Into<PathBuf>) -> Self {
        Self { directory: directory.into(), prefix: "100".to_owned(), agent: 4000, engines: 1 }
    }

    /// Where the trace of one engine and dispatch goes.
    pub fn trace_path(&self, engine: u8, dispatch: u64) -> PathBuf {
        let Self { prefix, agent, .. } = self;
        self.directory.join(format!("{prefix}_{agent}_shader_engine_{engine}_{dispatch}.att"))
    }

    /// Writes the code object numbered `id`, and gives its path.
    pub fn code_object(&self, target: Target, id: u64, elf: &[u8]) -> Result<PathBuf, Error> {
        let name = format!("{}_{target}_code_object_id_{id}.out", self.prefix);
        let path = self.directory.join(name);
        io::Write::write_all(&mut self.create(&path)?, elf).map_err(naming(&path))?;
        Ok(path)
    }

    /// Streams `simulation` into the traces of the dispatch numbered `dispatch`.
    pub fn dispatch(&self, dispatch: u64, simulation: &Simulation) -> Result<Totals, Error> {
        (0..self.engines).try_fold(Totals::default(), |sum, engine| {
            let path = self.trace_path(engine, dispatch);
            match simulation.stream(engine, &mut self.create(&path)?) {
                Ok(Totals { waves, instructions }) => Ok(Totals {
                    waves: sum.waves + waves,
                    instructions: sum.instructions + instructions,
                }),
                Err(Error::Write(cause)) => Err(naming(&path)(cause)),
                Err(other) => Err(other),
            }
        })
    }

    fn create(&self, path: &Path) -> Result<File, Error> {
        fs::create_dir_all(&self.directory).map_err(naming(&self.directory))?;
        File::create(path).map_err(naming(path))
    }
}

pub(crate) fn naming(path: &Path) -> impl FnOnce(io::Error) -> Error {
    |cause| Error::File { path: path.to_owned(), cause }
}
