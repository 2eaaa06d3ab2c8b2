//! Stands in for a `filenames.json` that is lost, from the wave files and the listing.

use serde::Deserialize;

use super::json::Time;
use super::{Entry, Index, UiFolder, json};
use crate::Error;

/// Words of assembly that no earlier generation has, newest first.
const TELLTALES: &[(u32, &[&str])] = &[
    (12, &["s_wait_kmcnt", "s_wait_loadcnt", "s_wait_dscnt"]),
    (11, &["s_load_b", "s_delay_alu", "global_load_b"]),
    (10, &["s_clause", "s_waitcnt_vscnt", "s_code_end", "_nc_u32", "s_and_saveexec_b32"]),
];

#[derive(Default, Deserialize)]
struct WaveFile {
    wave: Life,
}

#[derive(Default, Deserialize)]
struct Life {
    begin: Time,
    end: Time,
}

/// The index of the wave files that are there, with `fault` noted; without any, only `fault`.
pub(super) fn index(folder: &UiFolder, fault: Error) -> Result<Index, Error> {
    let mut index = Index::default();
    for (name, (engine, simd, slot, number)) in wave_files(folder) {
        // A damaged file is reported when its instructions are read.
        let life = json::read::<WaveFile>(&folder.file(name)).unwrap_or_default().wave;
        let simds = index.wave_filenames.get_or_insert_default().entry(engine).or_default();
        let slots = simds.get_or_insert_default().entry(simd).or_default();
        let waves = slots.get_or_insert_default().entry(slot).or_default();
        waves.get_or_insert_default().insert(number, Entry(name.into(), life.begin, life.end));
    }
    if index.wave_filenames.is_none() {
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
    Ok(Index { gfxip: Some(gfxip), is_gfxip_guessed: true, fault: Some(fault), ..index })
}

/// Each wave file, with its numbers.
pub(super) fn wave_files(folder: &UiFolder) -> impl Iterator<Item = (&str, (u32, u8, u8, u64))> {
    folder.names().keys().filter_map(|name| Some((name.as_str(), wave_numbers(name)?)))
}

/// The numbers in `se<engine>_sm<simd>_sl<slot>_wv<number>.json`.
pub(super) fn wave_numbers(name: &str) -> Option<(u32, u8, u8, u64)> {
    let (engine, rest) = name.strip_prefix("se")?.strip_suffix(".json")?.split_once("_sm")?;
    let (simd, rest) = rest.split_once("_sl")?;
    let (slot, number) = rest.split_once("_wv")?;
    Some((engine.parse().ok()?, simd.parse().ok()?, slot.parse().ok()?, number.parse().ok()?))
}

/// The oldest generation that has all the instructions of the listing.
pub(super) fn gfxip(folder: &UiFolder) -> u32 {
    let rows = || folder.listing().into_iter().flat_map(|listing| listing.rows.values());
    let has = |word: &&str| rows().any(|row| row.text.contains(*word));
    TELLTALES.iter().find(|(_, words)| words.iter().any(has)).map_or(9, |&(gfxip, _)| gfxip)
}
