//! What is in the folder of a cut already: an earlier cut to replace, and other runs to keep whole.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::{fs, io};

use wavesight_capture::{Capture, Options, Run, Trace, real_path};
use wavesight_sqtt::{Line, Pc, Record, Scanner};

use super::{Excerpt, LISTING, Names};
use crate::{Error, Outputs, ui};

/// The files of a folder that matter to a new cut, by name.
#[derive(Default)]
pub(super) struct Earlier {
    /// The traces of a cut with the same names as the new one.
    traces: BTreeSet<PathBuf>,
    /// The code that those ran.
    code: BTreeSet<PathBuf>,
    /// The code that the folder's other runs ran.
    others_code: BTreeSet<PathBuf>,
    /// Every file.
    files: BTreeSet<PathBuf>,
}

impl Earlier {
    /// Fails if `folder` holds something under `names` that is not a cut.
    pub fn find(folder: &Path, names: &Names<'_>) -> Result<Self, Error> {
        let unwritable = |cause| Error::Unwritable(folder.into(), cause);
        let files = match fs::read_dir(folder.join(".")) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            entries => entries.map_err(unwritable)?.map(|entry| Ok(entry?.file_name().into())),
        };
        let files: BTreeSet<PathBuf> = files.collect::<io::Result<_>>().map_err(unwritable)?;
        if files.iter().any(|name| ui::marks_folder(name.as_os_str())) {
            return Err(Error::InTheWay(folder.into(), "it is a ui_output folder"));
        }
        let is_trace = |path: &PathBuf| {
            path.extension().is_some_and(|it| it.eq_ignore_ascii_case("att")) && path.is_file()
        };
        let paths = Vec::from_iter(files.iter().map(|name| folder.join(name)).filter(is_trace));
        let traces = files.iter().filter(|name| names.is_trace(name)).cloned().collect();
        let mut earlier = Self { traces, files, ..Self::default() };
        if paths.is_empty() {
            return Ok(earlier);
        }
        let capture = Capture::open(&paths, &Options::default());
        for run in capture.map_err(|cause| unwritable(io::Error::other(cause)))?.runs() {
            let is_ours = |trace: &&Trace| names.is_trace(&name_of(trace.path()));
            if let Some(original) = run.traces().iter().filter(is_ours).find(|it| is_original(it)) {
                let reason = "it is a recorded trace, not an earlier cut";
                return Err(Error::InTheWay(original.path().into(), reason));
            }
            if run.traces().iter().any(|trace| is_ours(&trace)) {
                earlier.code.extend(code_of(run, folder));
            }
            if !run.traces().iter().all(|trace| is_ours(&trace)) {
                earlier.others_code.extend(code_of(run, folder));
            }
        }
        Ok(earlier)
    }

    /// Fails if writing `bytes` as the code file `name` would spoil anything but the earlier cut.
    pub fn check_code(&self, folder: &Path, name: &Path, bytes: &[u8]) -> Result<(), Error> {
        let path = folder.join(name);
        let is_of_others = self.others_code.contains(name)
            || (self.files.contains(name) && self.traces.is_empty() && name == Path::new(LISTING));
        let is_same = || {
            fs::metadata(&path).is_ok_and(|it| it.is_file() && it.len() == bytes.len() as u64)
                && fs::read(&path).is_ok_and(|old| old == bytes)
        };
        if is_of_others && !is_same() {
            return Err(Error::InTheWay(path, "it holds the code of another run"));
        }
        Ok(())
    }

    /// Has `outputs` remove the files of the earlier cut that are not among the `new` ones.
    pub fn remove(
        &self,
        outputs: &Outputs,
        names: &Names<'_>,
        new: &BTreeSet<PathBuf>,
    ) -> Result<(), Error> {
        let code = self.code.difference(&self.others_code).filter(|name| names.is_code(name));
        let mut stale = self.traces.iter().chain(code).filter(|&name| !new.contains(name));
        stale.try_for_each(|name| outputs.remove(name))
    }
}

fn name_of(path: &Path) -> PathBuf {
    path.file_name().unwrap_or_default().into()
}

/// The names of the files in `folder` that hold the code that `run` ran.
fn code_of(run: &Run, folder: &Path) -> BTreeSet<PathBuf> {
    let found = Excerpt::find(run, &Default::default(), &mut Default::default());
    let excerpts = found.into_iter().flatten().flat_map(|found| found.0);
    let visited = excerpts.flat_map(|excerpt| excerpt.visited);
    let files =
        BTreeSet::from_iter(visited.filter_map(|pc| Some(run.code().origin(pc).ok()?.path)));
    let is_here = |path: &&Path| path.parent().and_then(real_path) == real_path(folder);
    files.into_iter().filter(is_here).map(name_of).collect()
}

/// Whether it can be read and is not a cut.
///
/// A cut begins with tokens that restore the registers as they were at its first launch, or if it
/// is of a whole trace, at the start. So cutting it again there gives the same beginning.
fn is_original(trace: &Trace) -> bool {
    let Ok(bytes) = trace.header().and_then(|_| trace.bytes()) else { return false };
    let Ok(scanner) = Scanner::new(&bytes) else { return false };
    let mut first_launch = None;
    // The only error is the stop at the first launch.
    let _ = scanner.clone().scan(&bytes, &mut |_: Pc| None::<Line>, &mut |record: Record<'_>| {
        if let Record::Progress(progress) = record {
            bytes.release_behind(&progress.bytes);
        }
        let Record::Dispatch(launch) = record else { return ControlFlow::Continue(()) };
        first_launch = Some(launch.offset as usize);
        ControlFlow::Break(())
    });
    let begins_like_cut = |start: usize| {
        let cut =
            scanner.cut_with_progress(&bytes, start..start, |read| bytes.release_behind(&read));
        bytes.starts_with(&cut.to_vec())
    };
    !first_launch.into_iter().chain([0]).any(begins_like_cut)
}
