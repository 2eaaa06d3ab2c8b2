//! Starts, ends and context switches of waves, from gfx10 on.

use super::format::Kind;
use super::slot::{Slot, TracePoint};
use super::{Machine, SLOTS};
use crate::output::Output;
use crate::registers::Queue;
use crate::stitch::Quirks;
use crate::{Cycle, Occupancy, Pc, Place, Wave};

/// With prompt delivery, how long an ended wave waits for a late `NEW_PC`.
const LINGER: Cycle = 1 << 14;

impl Machine {
    /// The index of the slot at `place`, if that is on the traced SIMD.
    fn traced_slot(&self, place: Place) -> Option<usize> {
        let traced = place.cu == self.settings.cu && place.simd == self.settings.simd;
        traced.then_some(place.slot.into())
    }

    /// A start token, whose count says whether it is a launch or a step of a context switch.
    pub(super) fn wave_start(
        &mut self,
        kind: Kind,
        word: u128,
        at: TracePoint,
        out: &mut Output<'_>,
    ) {
        let fields = &self.format.fields;
        let has_workgroup = kind == Kind::WaveStartLong
            && self.format.quirks.long_start_has_extras
            && !fields.long_launch.other_form.is_set(word);
        let record = Occupancy {
            pc: Pc::NULL,
            time: at.time,
            place: fields.start_place.of(word),
            start: true,
            me: fields.launch.me.byte(word),
            pipe: fields.launch.pipe.byte(word),
            workgroup: has_workgroup.then(|| fields.long_launch.workgroup.byte(word)),
            cluster: 0,
        };
        match fields.launch.count.of(word) {
            66 | 67 | 70 | 71 => self.save(record, at, out),
            68 | 69 | 72..=75 => self.restore(record, at, out),
            76..=89 => {}
            _ => self.launch(record, at, out),
        }
    }

    fn launch(&mut self, mut record: Occupancy, at: TracePoint, out: &mut Output<'_>) {
        let place = record.place;
        record.pc = self.registers.entry(Queue { me: record.me, pipe: record.pipe });
        record.cluster = self.cluster;
        if std::mem::take(&mut self.cluster_is_closing) {
            self.cluster = 0;
        }
        let occupancy = &mut out.scratch.batches.occupancy;
        if self.running.at(place).replace(record.pc).is_some() && self.loss_unreported {
            occupancy.push(Occupancy { time: at.time - 1, place, ..Occupancy::default() });
        }
        occupancy.push(record);
        out.flush_full_occupancy(self.settings.double_buffered, &self.registers.objects);
        if let Some(index) = self.traced_slot(place) {
            while self.slots[index].wave.ended {
                self.deliver(index, out);
            }
            self.begin(index, record, at, out);
        }
    }

    fn save(&mut self, record: Occupancy, at: TracePoint, out: &mut Output<'_>) {
        if let Some(index) = self.traced_slot(record.place)
            && !self.slots[index].is_empty()
        {
            self.slots[index].save(at);
        }
        if let Some(pc) = *self.running.at(record.place) {
            *self.saved.at(record.place) = Some(pc);
            self.push_end(Occupancy { pc, start: false, ..record }, out);
        }
    }

    fn restore(&mut self, record: Occupancy, at: TracePoint, out: &mut Output<'_>) {
        if let Some(index) = self.traced_slot(record.place) {
            if self.slots[index].is_empty() || self.slots[index].wave.ended {
                self.begin(index, record, at, out);
            }
            self.slots[index].restore(at.time);
        }
        let pc = self.saved.at(record.place).take().unwrap_or_default();
        *self.running.at(record.place) = Some(pc);
        out.scratch.batches.occupancy.push(Occupancy { pc, ..record });
    }

    pub(super) fn wave_end(&mut self, word: u128, at: TracePoint, out: &mut Output<'_>) {
        let place = self.format.fields.end_place.of(word);
        if let Some(index) = self.traced_slot(place)
            && !self.slots[index].is_empty()
        {
            self.slots[index].end(at);
        }
        let blank = Occupancy { place, ..Occupancy::default() };
        let pc = self.running.at(place).take().unwrap_or_else(|| {
            out.scratch.batches.early_starts.push(Occupancy { start: true, ..blank });
            Pc::NULL
        });
        self.push_end(Occupancy { pc, time: at.time, ..blank }, out);
        if out.prompt {
            out.flush_full_occupancy(true, &self.registers.objects);
            self.deliver_lingering(at.time, out);
        }
    }

    fn push_end(&self, mut record: Occupancy, out: &mut Output<'_>) {
        if record.pc.address != 0 {
            self.registers.objects.attribute_late(&mut record.pc);
        }
        out.scratch.batches.occupancy.push(record);
    }

    fn begin(&mut self, index: usize, record: Occupancy, at: TracePoint, out: &mut Output<'_>) {
        if out.prompt && !self.slots[index].is_empty() {
            self.deliver(index, out);
        }
        let Occupancy { place, me, pipe, cluster, .. } = record;
        let wave = Wave {
            place,
            me,
            pipe,
            cluster,
            workgroup: record.workgroup.unwrap_or(0),
            entry: record.pc,
            dispatch: self.registers.latest_dispatch(Queue { me, pipe }),
            offset: at.offset(),
            begin: at.time,
            ..out.blank_wave()
        };
        let quirks = Quirks::new(self.format.generation, self.settings.no_barrier_wait);
        let before = std::mem::replace(&mut self.slots[index], Slot::begin(wave, quirks));
        if !before.is_empty() {
            self.displaced[index].push(before);
        }
    }

    fn deliver(&mut self, index: usize, out: &mut Output<'_>) {
        let below = self.displaced[index].pop().unwrap_or_else(Slot::empty);
        let slot = std::mem::replace(&mut self.slots[index], below);
        out.deliver(slot.into_finished(), &self.registers.objects);
    }

    /// Delivers the waves that ended long enough ago. Waiting for their slots to be used again
    /// could hold them to the trace's end.
    pub fn deliver_lingering(&mut self, now: Cycle, out: &mut Output<'_>) {
        if now < self.next_sweep {
            return;
        }
        self.next_sweep = now + LINGER;
        for index in 0..SLOTS {
            if self.slots[index].ended_at.is_some_and(|end| end + LINGER < now) {
                self.deliver(index, out);
            }
        }
    }
}
