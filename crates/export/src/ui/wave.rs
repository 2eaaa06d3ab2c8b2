//! The file of one wave.

use std::collections::BTreeMap;
use std::ops::Range;

use wavesight_capture::ui_format::{
    InstructionRow, StateRow, Time, WaveBody, WaveExtras, WaveFile, wave_file,
};
use wavesight_model::{Chunk, Status, WaveEnd, WaveInfo};
use wavesight_sqtt::{Cycle, Generation, Pc, Place, Span};

use super::engine::Target;
use super::json;
use crate::Error;

/// A wave without instructions needs this many states to get a file.
const FEWEST_STATES: usize = 3;

/// The begins and ends of an engine's waves.
#[derive(Default)]
pub(super) struct Lives {
    /// By SIMD, slot and number.
    pub with_files: BTreeMap<(u8, u8), Vec<(Cycle, Cycle)>>,
    /// Each after its CU, SIMD and slot.
    pub without_files: Vec<(u8, u8, u8, Time, Time)>,
}

impl Lives {
    /// Notes the wave, and gives its number if it gets a file.
    pub fn add(&mut self, end: &WaveEnd<'_>, file: &WaveWriter) -> Option<usize> {
        let (wave, Place { cu, simd, slot }) = (end.info, end.info.place);
        if file.rows.is_empty() && (wave.entries > 0 || file.timeline.len() < FEWEST_STATES) {
            self.without_files.push((cu, simd, slot, Time(wave.begin), Time(wave.end)));
            return None;
        }
        let lives = self.with_files.entry((simd, slot)).or_default();
        lives.push((wave.begin, wave.end));
        Some(lives.len() - 1)
    }
}

/// What the file of one wave holds of its instructions. The file starts with their number.
pub(super) struct WaveWriter {
    generation: Generation,
    /// The time, category, stall, duration and line of each.
    rows: Vec<InstructionRow>,
    /// The line of each wait, and where in `released` is what it released from one counter.
    waits: Vec<(u32, Range<usize>)>,
    released: Vec<(u32, u8)>,
    pub timeline: Vec<Span>,
}

impl WaveWriter {
    pub fn new(generation: Generation) -> Self {
        Self {
            generation,
            rows: Vec::new(),
            waits: Vec::new(),
            released: Vec::new(),
            timeline: Vec::new(),
        }
    }

    /// Takes the next `chunk`. `line` gives the line of the listing that has a PC.
    pub fn add(&mut self, chunk: &Chunk<'_>, mut line: impl FnMut(Pc) -> u32) {
        let mut index = chunk.first_entry;
        let mut waits = chunk.freed.chunk_by(|one, next| one.wait == next.wait).peekable();
        chunk.for_each_entry(|entry, is_hit| {
            let freed = waits.next_if(|freed| freed[0].wait == index).unwrap_or_default();
            index += 1;
            if !is_hit {
                return;
            }
            let (own, first_wait) = (line(entry.pc), self.waits.len());
            self.rows.push(InstructionRow {
                time: Time(entry.time),
                category: entry.category as u8,
                stall: entry.stall(),
                duration: entry.duration,
                line: own.into(),
            });
            for of_counter in freed.chunk_by(|one, next| one.counter == next.counter) {
                let first = self.released.len();
                self.released
                    .extend(of_counter.iter().map(|one| (line(chunk.rows[one.row.index()].pc), 0)));
                self.waits.push((own, first..self.released.len()));
            }
            // There, AMD's tools list lgkmcnt before vmcnt.
            if self.generation == Generation::Gfx9 {
                self.waits[first_wait..].reverse();
            }
        });
    }

    pub fn write(
        &self,
        end: &WaveEnd<'_>,
        number: usize,
        target: &Target<'_>,
    ) -> Result<(), Error> {
        let WaveInfo { engine, begin, place: Place { cu, simd, slot }, status, entries, .. } =
            end.info;
        let timeline = self
            .timeline
            .iter()
            .map(|span| StateRow { state: span.state as u8, duration: span.duration });
        let waits = self.waits.iter().map(|(line, range)| (line, &self.released[range.clone()]));
        // A wave that lacks what lies outside the scope must not be read back as a complete one.
        let is_whole = self.rows.len() as u64 == entries;
        let file = WaveFile {
            duration: end.info.end.wrapping_sub(begin),
            name: format!("SE{engine}"),
            num_insts: self.rows.len(),
            num_stitched: self.rows.len(),
            wave: WaveBody {
                begin: Time(begin),
                cu: Some(cu),
                end: Time(end.info.end),
                id: number as u64,
                info: None,
                instructions: &self.rows,
                simd,
                slot,
                timeline: json::lazy(timeline),
                waitcnt: json::lazy(waits),
            },
            wavesight: (status != Status::Complete || !is_whole).then(|| WaveExtras {
                ended: end.has_ended && is_whole,
                lost_data: end.lost_data,
                misfit: end.misfit.filter(|_| is_whole).map(|misfit| misfit.index),
            }),
        };
        target
            .folder
            .stage(&wave_file(engine, simd, slot, number as u64), |out| json::value(out, &file))
    }
}
