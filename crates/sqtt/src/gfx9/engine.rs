//! The gfx9 tokens that are not instructions: starts and ends of waves, registers, counters.

use super::Machine;
use super::slot::{Mode, Slot};
use super::token::{self, Token, misc};
use crate::batches::BATCH;
use crate::output::Output;
use crate::registers::{Effect, Queue, Write};
use crate::{
    CounterSample, Cycle, Event, EventKind, Occupancy, Place, Realtime, Record, ShaderData, Wave,
};

/// A start token whose count is above this is a step of a context switch.
const WAVE_THREADS: u8 = 64;

/// What a write to a compute register signals.
pub(crate) enum Signal {
    Dispatch,
    PartialFlush,
}

impl Signal {
    pub fn of(write: Write) -> Option<Self> {
        const DISPATCH_INITIATOR: u16 = 0;
        const NOWHERE: u16 = 0x7F;
        match write.address {
            DISPATCH_INITIATOR if write.value & 1 == 1 => Some(Self::Dispatch),
            NOWHERE if write.value == 7 => Some(Self::PartialFlush),
            _ => None,
        }
    }
}

/// Makes the event of one queue. Only the events about code objects get the flag that ties them to
/// their queue.
pub(crate) fn queue_event(kind: EventKind, queue: Queue, time: Cycle, offset: u64) -> Event {
    let per_pipe = kind != EventKind::PartialFlush;
    Event { me: queue.me, pipe: queue.pipe, per_pipe, ..Event::new(kind, time, offset) }
}

fn slot_index(simd: u8, slot: u8) -> usize {
    usize::from(16 * simd + slot)
}

impl Machine {
    pub(super) fn engine_token(
        &mut self,
        token: Token,
        time: Cycle,
        offset: u64,
        out: &mut Output<'_>,
    ) {
        match token.kind() {
            token::MISC => self.misc(token, time, offset, out),
            token::WAVE_START => self.wave_start(token, time, offset, out),
            token::WAVE_END => self.wave_end(token, time, out),
            token::REG if token.get(token::REG_IS_WRITE) == 1 => {
                self.userdata(token.write(), time, offset, out);
            }
            token::REG_CS | token::REG_CS_PRIV => self.compute(token.write(), time, offset, out),
            token::INST_PC => {
                let pc = self.registers.objects.translate(4 * token.get(token::PC_WORDS));
                let (simd, slot) = (token.byte(token::INST_SIMD), token.byte(token::INST_SLOT));
                self.slots[slot_index(simd, slot)].new_pc(pc);
            }
            token::SHADERDATA => out.push_shader_data(
                ShaderData {
                    time,
                    value: token.get(token::VALUE) as u32,
                    place: token.place(),
                    ..ShaderData::default()
                },
                &self.registers.objects,
            ),
            token::PERF if token.get(token::ARRAY) == 0 => {
                // The compute units report one after another, a tick apart.
                let cu = token.byte(token::CU);
                out.scratch.batches.counters.add(CounterSample {
                    time: time - token::CYCLES_PER_TICK * Cycle::from(cu),
                    values: token::COUNTERS.map(|field| token.get(field) as u16),
                    cu,
                    bank: token.byte(token::BANK),
                });
                if out.prompt && out.scratch.batches.counters.waiting() >= BATCH {
                    out.flush_counters();
                }
            }
            _ => {}
        }
    }

    fn misc(&mut self, token: Token, time: Cycle, offset: u64, out: &mut Output<'_>) {
        let waves = self.slots.iter_mut().filter(|slot| slot.mode() != Mode::Empty);
        let kind = match token.byte(token::MISC_KIND) {
            misc::PACKET_LOST => {
                self.data_lost = true;
                waves.for_each(|slot| slot.losses.push(time));
                EventKind::PacketLoss
            }
            misc::SAVE_CONTEXT => {
                waves.for_each(Slot::request_save);
                EventKind::SaveContext
            }
            misc::STALL_BEGIN => EventKind::TraceStallBegin,
            misc::STALL_END => EventKind::TraceStallEnd,
            _ => return,
        };
        out.emit(Record::Event(&Event::new(kind, time, offset)));
    }

    fn userdata(&mut self, write: Write, time: Cycle, offset: u64, out: &mut Output<'_>) {
        match self.registers.write_userdata(write, true) {
            None => {}
            Some(Effect::Event(kind)) => {
                out.emit(Record::Event(&queue_event(kind, write.queue, time, offset)));
            }
            Some(Effect::CounterInterval(cycles)) => {
                out.scratch.batches.counters.set_interval(cycles, offset);
            }
            Some(Effect::Realtime(realtime_clock)) => {
                out.scratch.batches.realtime.push(Realtime::new(time, realtime_clock));
                if out.prompt {
                    out.flush_full_realtime();
                }
            }
        }
    }

    fn compute(&mut self, write: Write, time: Cycle, offset: u64, out: &mut Output<'_>) {
        match Signal::of(write) {
            None => self.registers.write_compute(write),
            Some(Signal::Dispatch) => {
                let launch = self.registers.launch(
                    write.queue,
                    (time, offset),
                    self.units,
                    out.outlet.program(),
                );
                out.emit(Record::Dispatch(&launch));
            }
            Some(Signal::PartialFlush) => {
                let event = queue_event(EventKind::PartialFlush, write.queue, time, offset);
                out.emit(Record::Event(&event));
            }
        }
    }

    /// The slot of the traced compute unit that `token` names.
    fn traced_slot(&self, token: Token) -> Option<usize> {
        let Place { cu, simd, slot } = token.place();
        (cu == self.header.cu && token.get(token::ARRAY) == 0).then(|| slot_index(simd, slot))
    }

    fn wave_start(&mut self, token: Token, time: Cycle, offset: u64, out: &mut Output<'_>) {
        let place = token.place();
        let queue = Queue { me: token.byte(token::START_ME), pipe: token.byte(token::START_PIPE) };
        let (threads, workgroup) = (token.byte(token::START_COUNT), token.byte(token::START_GROUP));
        let entry = self.registers.entry(queue);
        if let Some(index) = self.traced_slot(token) {
            let slot = &mut self.slots[index];
            if threads > WAVE_THREADS {
                return slot.switch_context(time, 2 * offset);
            }
            if slot.mode() == Mode::Empty {
                *slot = Slot::begin(
                    Wave {
                        place,
                        me: queue.me,
                        pipe: queue.pipe,
                        workgroup,
                        threads,
                        entry,
                        dispatch: self.registers.latest_dispatch(queue),
                        offset,
                        begin: time,
                        ..out.blank_wave()
                    },
                    out.timelines,
                );
            }
        }
        if self.residents.at(place).replace(entry).is_none() {
            out.scratch.batches.occupancy.push(Occupancy {
                pc: entry,
                time,
                place,
                start: true,
                me: queue.me,
                pipe: queue.pipe,
                workgroup: Some(workgroup),
                cluster: 0,
            });
        }
    }

    fn wave_end(&mut self, token: Token, time: Cycle, out: &mut Output<'_>) {
        if let Some(index) = self.traced_slot(token) {
            let slot = &mut self.slots[index];
            if slot.mode() != Mode::Running {
                return;
            }
            slot.end(time);
            out.deliver(slot.take(), &self.registers.objects);
        }
        let end = Occupancy { place: token.place(), workgroup: Some(0), ..Occupancy::default() };
        let batches = &mut out.scratch.batches;
        match self.residents.at(end.place).take() {
            Some(pc) => batches.occupancy.push(Occupancy { pc, time, ..end }),
            None if self.data_lost => {}
            // The wave began before the trace. AMD's decoder gives its end the time 0 too.
            None => {
                batches.early_starts.push(Occupancy { start: true, ..end });
                batches.occupancy.push(end);
            }
        }
        out.flush_full_occupancy(self.header.double_buffered, &self.registers.objects);
    }

    #[cold]
    pub(super) fn inst_of_stopped_wave(
        &mut self,
        token: Token,
        time: Cycle,
        offset: u64,
        out: &mut Output<'_>,
    ) {
        let (simd, slot) = (token.byte(token::INST_SIMD), token.byte(token::INST_SLOT));
        let place = Place { cu: self.header.cu, simd, slot };
        match &mut self.slots[slot_index(simd, slot)] {
            // The wave's start was missed.
            slot if slot.mode() == Mode::Empty => {
                *slot = Slot::begin(
                    Wave { place, offset, begin: time, ..out.blank_wave() },
                    out.timelines,
                );
            }
            slot => slot.resume(token.byte(token::INST_TYPE), time),
        }
    }
}
