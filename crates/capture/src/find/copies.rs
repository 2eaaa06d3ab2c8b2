//! Tells whether one file or run is a copy of another.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use md5::{Digest, Md5};
use wavesight_codeobj::InputFile;
use wavesight_sqtt::Cycle;

use super::{names, opening, scan};
use crate::ui::WaveSlot;
use crate::{Run, Trace, TraceBytes, bytes};

/// How much of each end of a file goes into its [`fingerprint`].
const FINGERPRINT_BYTES: usize = 4096;

/// The path without the marks of a copy. It is the same for `run/host`, `run (1)/host` and
/// `run/host - Copy`.
pub(super) fn original_folder(folder: &Path) -> PathBuf {
    let parts = scan::identity(folder);
    parts.iter().map(|part| names::without_copy_marks(&part.to_string_lossy()).to_owned()).collect()
}

/// A value that is equal for copies, and rarely for other files. It spares comparing every pair of
/// files.
pub(super) fn fingerprint(bytes: &TraceBytes) -> (usize, [u8; 16]) {
    let length = bytes.len().min(FINGERPRINT_BYTES);
    let ends =
        Md5::new().chain_update(&bytes[..length]).chain_update(&bytes[bytes.len() - length..]);
    (bytes.len(), ends.finalize().into())
}

/// The first bytes of `trace`, which every copy of it starts with as far as it goes.
pub(super) fn start_of(trace: &Trace) -> Option<Vec<u8>> {
    Some(trace.bytes().ok()?.part(0, FINGERPRINT_BYTES).to_vec())
}

/// `paths` without those whose bytes another in the same folder has too. The shortest name stays.
pub(super) fn distinct_files(paths: &[PathBuf]) -> Vec<&PathBuf> {
    let read = |path: &Path| bytes::map(&InputFile::new(path)).ok();
    let mut by_length = Vec::from_iter(paths.iter().enumerate());
    by_length.sort_by_key(|(_, path)| path.as_os_str().len());
    let mut originals = HashMap::new();
    by_length.retain(|&(_, path)| {
        let Some(bytes) = read(path) else { return true };
        let key = (original_folder(scan::folder_of(path)), fingerprint(&bytes));
        let original = *originals.entry(key).or_insert(path);
        original == path || !read(original).is_some_and(|original| original.begins_with(&bytes))
    });
    by_length.sort_unstable();
    by_length.into_iter().map(|(_, path)| path).collect()
}

/// For each of `runs` that is a copy, by its index, the index of its original.
///
/// A copy has the same dispatch number and kernel, and some or all of the same traces. A `ui_output` folder
/// is a copy if it lists the same waves. The run with the most traces and code is the original.
pub(crate) fn originals(runs: &[Run]) -> HashMap<usize, usize> {
    let mut runs = Vec::from_iter(runs.iter().enumerate());
    runs.sort_by_key(|(_, run)| Reverse((run.traces().len(), run.code.by_id.len())));
    let shape = |run: &Run, trace: &Trace| (run.run_key, trace.engine, trace.size());
    let mut alike = HashMap::<_, usize>::new();
    for (_, run) in &runs {
        run.traces().iter().for_each(|trace| *alike.entry(shape(run, trace)).or_default() += 1);
    }
    // Only a trace that shares its name and size with another is opened.
    let key = |run: &Run, trace: &Trace| {
        let shape = Some(shape(run, trace)).filter(|shape| alike[shape] > 1)?;
        Some((shape, fingerprint(&trace.bytes().ok()?)))
    };
    let holds = |original: &Run, trace: &Trace| {
        let own = original.traces().iter().find(|own| own.engine == trace.engine);
        own.is_some_and(|own| is_copy_of(trace, own))
    };
    let mut by_trace = HashMap::new();
    let mut by_waves = HashMap::new();
    let mut found = HashMap::new();
    for (index, run) in runs {
        let original = match run.traces().iter().max_by_key(|trace| trace.size()) {
            Some(longest) => key(run, longest)
                .and_then(|key| by_trace.get(&key).copied())
                .filter(|&(_, original)| run.traces().iter().all(|trace| holds(original, trace)))
                .filter(|&(_, original)| !run_other_kernels(run, original, longest))
                .map(|(original, _)| original),
            None => Some(listed_lives(run))
                .filter(|lives| !lives.is_empty())
                .map(|lives| *by_waves.entry((run.run_key, lives)).or_insert(index))
                .filter(|&original| original != index),
        };
        if let Some(original) = original {
            found.insert(index, original);
        } else {
            for key in run.traces().iter().filter_map(|trace| key(run, trace)) {
                by_trace.entry(key).or_insert((index, run));
            }
        }
    }
    found
}

/// Whether the code of two runs names different kernels for the first wave of `trace`.
fn run_other_kernels(one: &Run, other: &Run, trace: &Trace) -> bool {
    let Some(entry) = opening::first_entry(trace) else { return false };
    let kernels = one.code.function(entry).zip(other.code.function(entry));
    kernels.is_some_and(|(one, other)| one.symbol != other.symbol)
}

/// Whether `trace` is all of `original` or, as an interrupted copy is, its start.
pub(super) fn is_copy_of(trace: &Trace, original: &Trace) -> bool {
    matches!((original.bytes(), trace.bytes()), (Ok(whole), Ok(part)) if whole.begins_with(&part))
}

/// Where and when each wave ran that the `ui_output` folder of `run` lists.
pub(super) fn listed_lives(run: &Run) -> Vec<(WaveSlot, Range<Cycle>)> {
    run.code.ui.iter().flat_map(|folder| folder.index()).flat_map(|index| index.lives()).collect()
}
