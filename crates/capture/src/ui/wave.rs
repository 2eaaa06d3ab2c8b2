//! The file of one wave.

use std::path::Path;

use serde::Deserialize;
use wavesight_sqtt::{Category, Instruction, Misfit, MisfitCause, Pc, Place, Span, State, Wave};

use super::extras::WaveExtras;
use super::occupancy::Starts;
use super::{Listing, json, v2};
use crate::Error;

#[derive(Deserialize)]
struct WaveFile {
    wave: WaveJson,
    wavesight: Option<WaveExtras>,
}

#[derive(Deserialize)]
struct WaveJson {
    begin: json::Time,
    end: json::Time,
    cu: Option<u8>,
    #[serde(default)]
    simd: u8,
    #[serde(default)]
    slot: u8,
    instructions: Option<Vec<json::Columns<Step>>>,
    timeline: Option<Vec<(u8, i32)>>,
    info: Option<v2::Issued>,
}

#[derive(Deserialize)]
struct Step {
    time: json::Time,
    category: u8,
    stall: u32,
    duration: i32,
    line: u64,
}

pub(super) fn read(path: &Path, listing: Option<&Listing>, starts: &Starts) -> Result<Wave, Error> {
    let WaveFile { wave: json, wavesight: extras } = json::read(path)?;
    let place =
        Place { cu: json.cu.unwrap_or(starts.assumed_unit), simd: json.simd, slot: json.slot };
    let mut wave = starts.wave(place, json.begin.0, json.end.0);
    for (index, json::Columns(step)) in json.instructions.into_iter().flatten().enumerate() {
        let category = Category::from_number(step.category).unwrap_or(Category::Unfinished);
        // Line 0 means "unmatched", but without function headers it is the first instruction too.
        let matched = step.line != 0 || index == 0;
        let pc = listing.filter(|_| matched).and_then(|listing| listing.pc_of_line(step.line));
        if pc.is_none() && wave.misfit.is_none() && category != Category::Context {
            let is_known = category != Category::Unfinished;
            let cause = if is_known { MisfitCause::NoCode } else { MisfitCause::Unfinished };
            wave.misfit = Some(Misfit::new(index, Pc::NULL, 0, cause));
        }
        let pc = pc.unwrap_or(Pc::NULL);
        wave.instructions.push(Instruction::new(
            step.time.0,
            category,
            step.stall,
            step.duration,
            pc,
        ));
    }
    if json.info.is_some_and(|issued| issued.exceeds(&wave.instructions)) {
        let index = wave.instructions.len();
        wave.misfit.get_or_insert(Misfit::new(index, Pc::NULL, 0, MisfitCause::DataLost));
    }
    let span = |(state, duration)| {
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
