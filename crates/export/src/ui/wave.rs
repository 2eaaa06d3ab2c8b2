//! The file of one wave.

use std::collections::BTreeMap;
use std::io;

use wavesight_capture::ui_format::{
    InstructionRow, StateRow, Time, WaveBody, WaveExtras, WaveFile, wave_file,
};
use wavesight_model::{Chunk, Freed, Status, WaveEnd, WaveInfo, WaveStart};
use wavesight_sqtt::{Cycle, Generation, Pc, Place, Span};

use super::engine::Target;
use super::json;
use crate::Error;
use crate::spill::{HeldRows, Spill};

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
    pub fn add(&mut self, end: &WaveEnd<'_>, file: &WaveWriter<'_>) -> Option<usize> {
        let (wave, Place { cu, simd, slot }) = (end.info, end.info.place);
        if file.rows.len() == 0 && (wave.entries > 0 || file.timeline.len() < FEWEST_STATES) {
            self.without_files.push((cu, simd, slot, Time(wave.begin), Time(wave.end)));
            return None;
        }
        let lives = self.with_files.entry((simd, slot)).or_default();
        lives.push((wave.begin, wave.end));
        Some(lives.len() - 1)
    }
}

/// What the file of one wave holds of its instructions. The file starts with their number.
pub(super) struct WaveWriter<'a> {
    generation: Generation,
    is_long: bool,
    /// The time, category, stall, duration and line of each.
    rows: HeldRows<'a, 5>,
    /// For each instruction that a wait released: whether it is the first from its counter, the
    /// line of the wait, and its own.
    released: HeldRows<'a, 3>,
    /// The state and duration of each span.
    timeline: HeldRows<'a, 2>,
}

impl<'a> WaveWriter<'a> {
    pub fn new(start: &WaveStart, generation: Generation, spill: &'a Spill<'a>) -> Self {
        Self {
            generation,
            is_long: start.is_long,
            rows: HeldRows::new(spill.stream()),
            released: HeldRows::new(spill.stream()),
            timeline: HeldRows::new(spill.stream()),
        }
    }

    pub fn add_spans(&mut self, spans: &[Span]) {
        // The first piece of a long wave is large.
        for span in spans {
            self.timeline.push([span.state as i64, span.duration.into()]);
            if self.is_long {
                self.timeline.set_aside();
            }
        }
    }

    /// Its timeline, as [`HeldRows::read`] gives it.
    pub fn states<'s>(&'s self, fault: &'s mut io::Result<()>) -> impl Iterator<Item = StateRow> {
        let rows = self.timeline.read(fault);
        rows.map(|[state, duration]| StateRow { state: state as u8, duration: duration as i32 })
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
            let (own, category) = (line(entry.pc).into(), entry.category as i64);
            self.rows.push([
                entry.time,
                category,
                entry.stall().into(),
                entry.duration.into(),
                own,
            ]);
            let counters = freed.chunk_by(|one, next| one.counter == next.counter);
            let release = |of_counter: &[Freed]| {
                for (index, one) in of_counter.iter().enumerate() {
                    let access = line(chunk.rows[one.row.index()].pc);
                    self.released.push([(index == 0).into(), own, access.into()]);
                }
            };
            // There, AMD's tools list lgkmcnt before vmcnt.
            if self.generation == Generation::Gfx9 {
                counters.rev().for_each(release);
            } else {
                counters.for_each(release);
            }
        });
        if self.is_long {
            self.rows.set_aside();
            self.released.set_aside();
        }
    }

    pub fn write(
        &self,
        end: &WaveEnd<'_>,
        number: usize,
        target: &Target<'_>,
    ) -> Result<(), Error> {
        let WaveInfo { engine, begin, place: Place { cu, simd, slot }, status, entries, .. } =
            end.info;
        let mut faults = [Ok(()), Ok(()), Ok(())];
        let [of_rows, of_states, of_waits] = &mut faults;
        let rows = self.rows.read(of_rows).map(|[time, category, stall, duration, line]| {
            let (category, stall, duration) = (category as u8, stall as u32, duration as i32);
            InstructionRow { time: Time(time), category, stall, duration, line: line as u64 }
        });
        let mut released = self.released.read(of_waits).peekable();
        let waits = std::iter::from_fn(move || {
            let first @ [_, line, _] = released.next()?;
            let others = std::iter::from_fn(|| released.next_if(|&[is_first, ..]| is_first == 0));
            let all = [first].into_iter().chain(others);
            Some((line, Vec::from_iter(all.map(|[.., access]| (access, 0)))))
        });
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
                instructions: json::lazy_array(rows),
                simd,
                slot,
                timeline: json::lazy(self.states(of_states)),
                waitcnt: json::lazy(waits),
            },
            wavesight: (status != Status::Complete || !is_whole).then(|| WaveExtras {
                ended: end.has_ended && is_whole,
                lost_data: end.lost_data,
                misfit: end.misfit.filter(|_| is_whole).map(|misfit| misfit.index),
                unknown_code: end.unknown_code.map(|one| (one.offset, one.code)),
            }),
        };
        let name = wave_file(engine, simd, slot, number as u64);
        target.folder.stage(&name, move |out| json::value(out, &file))?;
        faults.into_iter().collect::<io::Result<()>>().map_err(|cause| target.unwritable(cause))
    }
}
