//! The file of one wave.

use std::path::Path;

use wavesight_sqtt::{Category, Instruction, Misfit, MisfitCause, Pc, Place, Span, State, Wave};

use super::occupancy::WaveStarts;
use super::{Listing, json, v2};
use crate::Error;
use crate::ui_format::{Columns, StateRow, WaveExtras, WaveFile};

pub(super) fn read(
    path: &Path,
    listing: Option<&Listing>,
    starts: &WaveStarts,
) -> Result<Wave, Error> {
    let WaveFile { wave: json, wavesight: extras, .. } = json::read::<WaveFile>(path)?;
    let place =
        Place { cu: json.cu.unwrap_or(starts.assumed_unit), simd: json.simd, slot: json.slot };
    let mut wave = starts.wave(place, json.begin.0, json.end.0);
    for (index, Columns(row)) in json.instructions.into_iter().flatten().enumerate() {
        let category = Category::from_number(row.category).unwrap_or(Category::Unfinished);
        // Line 0 means "unmatched", but without function headers it is the first instruction too.
        let matched = row.line != 0 || index == 0;
        let pc = listing.filter(|_| matched).and_then(|listing| listing.pc_of_line(row.line));
        if pc.is_none() && wave.misfit.is_none() && category != Category::Context {
            let is_known = category != Category::Unfinished;
            let cause = if is_known { MisfitCause::NoCode } else { MisfitCause::Unfinished };
            wave.misfit = Some(Misfit::new(index, Pc::NULL, 0, cause));
        }
        let pc = pc.unwrap_or(Pc::NULL);
        wave.instructions.push(Instruction::new(row.time.0, category, row.stall, row.duration, pc));
    }
    if json.info.is_some_and(|issued| v2::is_cut_short(&wave.instructions, &issued)) {
        let index = wave.instructions.len();
        wave.misfit.get_or_insert(Misfit::new(index, Pc::NULL, 0, MisfitCause::DataLost));
    }
    let span = |Columns(StateRow { state, duration })| {
        let states = [State::Empty, State::Idle, State::Exec, State::Wait, State::Stall];
        Span { state: states.get(usize::from(state)).copied().unwrap_or(State::Empty), duration }
    };
    wave.timeline = json.timeline.into_iter().flatten().map(span).collect();
    if let Some(WaveExtras { ended, lost_data, misfit }) = extras {
        (wave.ended, wave.lost_data) = (ended, lost_data);
        let repaired = misfit.map(|index| Misfit::new(index, Pc::NULL, 0, MisfitCause::NoCode));
        wave.misfit = wave.misfit.or(repaired);
    }
    if wave.entry.is_null() {
        wave.entry = wave.instructions.first().map_or(Pc::NULL, |first| first.pc);
    }
    Ok(wave)
}
