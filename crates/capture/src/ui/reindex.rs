//! Stands in for a `filenames.json` that is lost, from the wave files and the listing.

use super::wave::{self, Life};
use super::{Index, UiFolder};
use crate::Error;
use crate::ui_format::{FileSpan, IndexFile, wave_file_numbers};

/// Words of assembly that no earlier generation has, newest first.
const DISTINCTIVE_WORDS: &[(u32, &[&str])] = &[
    (12, &["s_wait_kmcnt", "s_wait_loadcnt", "s_wait_dscnt"]),
    (11, &["s_load_b", "s_delay_alu", "global_load_b"]),
    (10, &["s_clause", "s_waitcnt_vscnt", "s_code_end", "_nc_u32", "s_and_saveexec_b32"]),
];

/// The index of the wave files that are there, with `fault` noted; without any, only `fault`.
pub(super) fn index(folder: &UiFolder, fault: Error) -> Result<Index, Error> {
    let mut file = <IndexFile>::default();
    for (name, (engine, simd, slot, number)) in wave_files(folder) {
        // A damaged file is reported when its instructions are read.
        let Life { begin, end } = wave::life(&folder.file(name)).unwrap_or_default();
        file.slot_mut(engine, simd, slot).0.insert(number, FileSpan(name.into(), begin, end));
    }
    if file.wave_filenames.0.is_empty() {
        return Err(fault);
    }
    let gfxip = gfxip(folder);
    let cause = format!(
        "{}; the wave files were read without it, as gfx{gfxip}, which the code suggests",
        fault.cause()
    );
    let fault = if matches!(fault, Error::Packed { .. }) {
        fault
    } else {
        Error::damaged(fault.path(), cause)
    };
    file.gfxip = Some(gfxip);
    Ok(Index { file, is_gfxip_guessed: true, fault: Some(fault) })
}

/// Each wave file, with its numbers.
pub(super) fn wave_files(folder: &UiFolder) -> impl Iterator<Item = (&str, (u32, u8, u8, u64))> {
    folder.names().keys().filter_map(|name| Some((name.as_str(), wave_file_numbers(name)?)))
}

/// The oldest generation that has all the instructions of the listing.
pub(super) fn gfxip(folder: &UiFolder) -> u32 {
    let rows = || folder.listing().into_iter().flat_map(|listing| listing.rows.values());
    let has = |word: &&str| rows().any(|row| row.text.contains(*word));
    DISTINCTIVE_WORDS.iter().find(|(_, words)| words.iter().any(has)).map_or(9, |&(gfxip, _)| gfxip)
}
