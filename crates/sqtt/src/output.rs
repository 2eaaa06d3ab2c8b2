//! The way from a generation's state machine to its outlet: batching, and the choice of records.

use std::ops::Range;

use crate::batches::{BATCH, Batches};
use crate::outlet::{Outlet, TracedWave};
use crate::registers::LoadedObjects;
use crate::scout::Scouted;

use crate::{OtherSimd, PieceRules, Record, ShaderData, Wave};

/// Memory that outlives a decode, so that a long trace allocates only at its start.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    pub batches: Batches,
    pub scouted: Scouted,

    #[cfg(target_arch = "x86_64")]
    pub list: Option<Box<crate::rdna::list::List>>,
    #[cfg(target_arch = "x86_64")]
    pub batch: Option<Box<crate::gfx9::batch::Batch>>,
    #[cfg(target_arch = "x86_64")]
    pub ahead: crate::rdna::outline::Ahead,
    spare_waves: Vec<Wave>,
}

impl Scratch {
    pub fn retained_bytes(&self) -> usize {
        let waves = self.spare_waves.iter();
        let waves =
            waves.map(|wave| room(&wave.instructions) + room(&wave.timeline) + room(&wave.anchors));
        waves.sum::<usize>() + self.batches.retained_bytes()
    }
}

/// The bytes that `buffer` has allocated.
pub(crate) fn room<T>(buffer: &Vec<T>) -> usize {
    buffer.capacity() * size_of::<T>()
}

/// Which records a pass over the trace delivers.
#[derive(Clone, Debug)]
pub(crate) enum RecordScope {
    Everything,
    /// Every record but the waves is delivered, so instruction tokens need not be looked at.
    Survey,
    /// Only the waves that begin in this range of bytes are delivered.
    Waves(Range<u64>),
}

pub(crate) struct Output<'a> {
    pub outlet: &'a mut dyn Outlet,
    pub scratch: &'a mut Scratch,
    pub scope: RecordScope,
    /// Whether records leave as early as they can, rather than in AMD's order.
    pub prompt: bool,
    pub timelines: bool,
    /// Without them, every wave is delivered whole.
    pub pieces: Option<PieceRules>,
    pub stopped: bool,
}

macro_rules! flush {
    ($output:ident, $batch:ident, $variant:ident) => {{
        let mut batch = std::mem::take(&mut $output.scratch.batches.$batch);
        if !batch.is_empty() {
            $output.emit(Record::$variant(&batch));
        }
        batch.clear();
        $output.scratch.batches.$batch = batch;
    }};
}

impl Output<'_> {
    pub fn is_survey(&self) -> bool {
        matches!(self.scope, RecordScope::Survey)
    }

    #[inline]
    pub fn send(&mut self, record: Record<'_>) {
        self.stopped = self.stopped || self.outlet.record(record).is_break();
    }

    /// Delivers a record other than a wave.
    #[inline]
    pub fn emit(&mut self, record: Record<'_>) {
        if !matches!(self.scope, RecordScope::Waves(_)) {
            self.send(record);
        }
    }

    /// An empty wave, with the buffers of one that was delivered.
    pub fn blank_wave(&mut self) -> Wave {
        self.scratch.spare_waves.pop().unwrap_or_default()
    }

    pub fn deliver(&mut self, mut traced: TracedWave, objects: &LoadedObjects) {
        let wave = &mut traced.wave;
        let wanted = match &self.scope {
            RecordScope::Everything => !self.scratch.scouted.take(wave.offset),
            RecordScope::Survey => false,
            RecordScope::Waves(range) => range.contains(&wave.offset),
        };
        if wanted && !self.stopped {
            objects.attribute_late(&mut wave.entry);
            wave.anchors.iter_mut().for_each(|anchor| objects.attribute_late(&mut anchor.pc));
            if !self.timelines {
                wave.timeline.clear();
            }
            self.stopped = self.outlet.wave(&mut traced).is_break();
        }
        self.scratch.spare_waves.push(traced.wave.emptied());
    }

    pub fn push_shader_data(&mut self, record: ShaderData, objects: &LoadedObjects) {
        self.scratch.batches.shader_data.push(record);
        if self.scratch.batches.shader_data.len() >= BATCH {
            // A marker means nothing without the start of the wave that wrote it.
            if self.prompt {
                self.flush_occupancy(objects);
            }
            flush!(self, shader_data, ShaderData);
        }
    }

    #[inline(always)]
    pub fn push_other_simd(&mut self, record: OtherSimd) {
        self.scratch.batches.other_simd.push(record);
        if self.scratch.batches.other_simd.len() >= BATCH {
            self.flush_other_simd();
        }
    }

    #[cold]
    pub fn flush_other_simd(&mut self) {
        flush!(self, other_simd, OtherSimd);
    }

    pub fn flush_full_occupancy(&mut self, double_buffered: bool, objects: &LoadedObjects) {
        let Batches { occupancy, early_starts, .. } = &self.scratch.batches;
        if (double_buffered || self.prompt) && occupancy.len() + early_starts.len() >= BATCH {
            self.flush_occupancy(objects);
            // A reader then need not remember every wave for the few values that may follow.
            if self.prompt {
                flush!(self, shader_data, ShaderData);
            }
        }
    }

    fn flush_occupancy(&mut self, objects: &LoadedObjects) {
        let Batches { occupancy, early_starts, .. } = &mut self.scratch.batches;
        occupancy.splice(..0, early_starts.drain(..).rev());
        occupancy.iter_mut().for_each(|record| objects.attribute_late(&mut record.pc));
        flush!(self, occupancy, Occupancy);
    }

    pub fn flush_full_realtime(&mut self) {
        if self.scratch.batches.realtime.len() >= BATCH {
            flush!(self, realtime, Realtime);
        }
    }

    pub fn flush_counters(&mut self) {
        let samples = self.scratch.batches.counters.take();
        if !samples.is_empty() {
            self.emit(Record::Counters(&samples));
        }
    }

    /// Delivers the batches that precede the last waves.
    pub fn flush_batches(&mut self, objects: &LoadedObjects) {
        self.flush_occupancy(objects);
        flush!(self, realtime, Realtime);
        flush!(self, shader_data, ShaderData);
        self.flush_other_simd();
    }

    /// Delivers the records that follow the last waves.
    pub fn close(&mut self, data_lost: bool, realtime_frequency: u64) {
        if data_lost {
            self.emit(Record::DataLost);
        }
        if realtime_frequency != 0 {
            self.emit(Record::RealtimeFrequency(realtime_frequency));
        }
        self.scratch.batches.counters.close_series();
        self.flush_counters();
    }
}
