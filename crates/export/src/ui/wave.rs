//! The file of one wave.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::ops::Range;

use wavesight_analysis::{Dependencies, PcTable, Status};
use wavesight_capture::Context;
use wavesight_capture::ui_format::{
    InstructionRow, StateRow, Time, WaveBody, WaveExtras, WaveFile, wave_file,
};
use wavesight_sqtt::{Cycle, Generation, Place, Wave};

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
    /// Notes `wave`, and gives its number if it gets a file.
    pub fn add(&mut self, wave: &Wave) -> Option<usize> {
        let Place { cu, simd, slot } = wave.place;
        if wave.instructions.is_empty() && wave.timeline.len() < FEWEST_STATES {
            self.without_files.push((cu, simd, slot, Time(wave.begin), Time(wave.end)));
            return None;
        }
        let lives = self.with_files.entry((simd, slot)).or_default();
        lives.push((wave.begin, wave.end));
        Some(lives.len() - 1)
    }
}

#[derive(Default)]
pub(super) struct WaveWriter {
    line_by_pc: PcTable<Option<u32>>,
    dependencies: Dependencies,
    /// The line of each instruction of the wave.
    lines: Vec<u32>,
    /// Each wait, and where in `released` is what it released from one counter.
    waits: Vec<(usize, Range<usize>)>,
    released: Vec<(u32, u8)>,
}

impl WaveWriter {
    pub fn write(
        &mut self,
        wave: &Wave,
        number: usize,
        context: &Context<'_>,
        target: &Target<'_>,
    ) -> Result<(), Error> {
        self.lines.clear();
        self.lines.extend(wave.instructions.iter().map(|one| {
            *self.line_by_pc.at(one.pc).get_or_insert_with(|| target.listing.line(one.pc))
        }));
        self.link(wave, context);
        let name = wave_file(context.engine, wave.place.simd, wave.place.slot, number as u64);
        target.folder.stage(&name, |out| self.write_file(out, wave, context.engine, number))
    }

    fn link(&mut self, wave: &Wave, context: &Context<'_>) {
        self.waits.clear();
        self.released.clear();
        self.dependencies.of(wave, context, |wait, released| {
            let first = self.released.len();
            self.released.extend(released.iter().map(|&index| (self.lines[index], 0)));
            self.waits.push((wait, first..self.released.len()));
        });
        // There, AMD's tools list lgkmcnt before vmcnt.
        if context.generation == Generation::Gfx9 {
            self.waits.chunk_by_mut(|one, other| one.0 == other.0).for_each(<[_]>::reverse);
        }
    }

    fn write_file(
        &self,
        out: &mut dyn Write,
        wave: &Wave,
        engine: u32,
        number: usize,
    ) -> io::Result<()> {
        let Wave { begin, end, place: Place { cu, simd, slot }, .. } = *wave;
        let instructions =
            wave.instructions.iter().zip(&self.lines).map(|(one, &line)| InstructionRow {
                time: Time(one.time),
                category: one.category as u8,
                stall: one.stall(),
                duration: one.duration,
                line: line.into(),
            });
        let timeline = wave
            .timeline
            .iter()
            .map(|span| StateRow { state: span.state as u8, duration: span.duration });
        let waits = self
            .waits
            .iter()
            .cloned()
            .map(|(wait, range)| (self.lines[wait], &self.released[range]));
        let file = WaveFile {
            duration: end.wrapping_sub(begin),
            name: format!("SE{engine}"),
            num_insts: wave.instructions.len(),
            num_stitched: wave.instructions.len(),
            wave: WaveBody {
                begin: Time(begin),
                cu: Some(cu),
                end: Time(end),
                id: number as u64,
                info: None,
                instructions: json::lazy(instructions),
                simd,
                slot,
                timeline: json::lazy(timeline),
                waitcnt: json::lazy(waits),
            },
            wavesight: (Status::of(wave) != Status::Complete).then(|| WaveExtras {
                ended: wave.ended,
                lost_data: wave.lost_data,
                misfit: wave.misfit.map(|misfit| misfit.index),
            }),
        };
        json::value(out, &file)
    }
}
