//! A capture that was never written to files.

use std::path::{Path, PathBuf};

use crate::code::{Candidate, CodeFile, Load};
use crate::{Capture, Code, Error, Format, Run, Trace, TraceBytes};

impl Capture {
    /// One run, from the trace of each shader engine. `name` stands for its folder in messages.
    ///
    /// Each code object or bundle may come with the GPU address of its ELF address 0. Waves that
    /// no address accounts for get the one that fits them. It fails if a code object is unusable.
    pub fn from_memory<B: AsRef<[u8]> + Send + Sync + 'static>(
        name: &str,
        traces: impl IntoIterator<Item = B>,
        code_objects: impl IntoIterator<Item = (Option<u64>, B)>,
    ) -> Result<Self, Error> {
        let place = |what, index| PathBuf::from(format!("{name}, {what} {index}"));
        let traces = traces.into_iter().zip(0..).map(|(bytes, engine)| Trace {
            path: place("trace", engine),
            engine,
            embedded: Some(TraceBytes::owned(bytes)),
            file: None,
            part: None,
        });
        let mut code = Code { traces: traces.collect(), ..Code::default() };
        if code.traces.is_empty() {
            return Err(Error::damaged(Path::new(name), "it holds no thread trace"));
        }
        let mut candidates = Vec::new();
        for ((address, bytes), index) in code_objects.into_iter().zip(0..) {
            let file = CodeFile::from_bytes(&place("code object", index), bytes).usable()?;
            code.loads.extend(address.map(|base| Load {
                base,
                file: file.clone(),
                guessed: false,
            }));
            candidates.push(Candidate::unnamed(file));
        }
        code.candidates.given = candidates.into();
        let mut run = Run::new(Format::Att, Path::new(name), name.into(), code);
        run.number = 1;
        let (faults, remarks, unused_side_files, choices, watch, originals) = Default::default();
        Ok(Self { runs: vec![run], faults, remarks, unused_side_files, choices, watch, originals })
    }
}
