//! The tokens, from gfx10 on, that concern the whole engine: events, registers, data and clocks.

use super::format::{Format, Kind};
use super::slot::TracePoint;
use super::{Machine, SLOTS, Settings};
use crate::output::Output;
use crate::registers::{Effect, Queue, Registers, Write};
use crate::{Cycle, Event, EventKind, Realtime, Record, ShaderData};

/// The event that an `EVENT` token reports, if it is one of interest.
pub(crate) fn queue_event(format: &Format, word: u128, time: Cycle, offset: u64) -> Option<Event> {
    let fields = &format.fields.event;
    let kind = match fields.id.of(word) {
        7 => EventKind::PartialFlush,
        40 => EventKind::BottomOfPipeTimestamp,
        4 | 6 | 20 | 22 => EventKind::CacheFlush,
        54 => EventKind::TraceFlush,
        _ => return None,
    };
    Some(Event {
        me: fields.me.byte(word) % 2,
        pipe: fields.pipe.byte(word),
        per_pipe: true,
        bottom_of_pipe: fields.bottom_of_pipe.is_set(word),
        ..Event::new(kind, time, offset)
    })
}

/// The queue on which an `INITIATOR` token launches a dispatch, if it does.
pub(crate) fn launching_queue(format: &Format, word: u128) -> Option<Queue> {
    const DISPATCH: u64 = 2;
    let fields = &format.fields.initiator;
    let launches = fields.kind.of(word) == DISPATCH && fields.value.of(word) % 2 == 1;
    launches.then(|| Queue { me: fields.me.byte(word), pipe: fields.pipe.byte(word) })
}

/// Applies a `REG` token, and returns the load or unload that it completes.
#[inline(always)]
pub(crate) fn write_register(
    format: &Format,
    word: u64,
    registers: &mut Registers,
) -> Option<(EventKind, Queue)> {
    let (fields, word) = (&format.fields.reg, u128::from(word));
    let queue = Queue { me: fields.me.byte(word), pipe: fields.pipe.byte(word) };
    let (address, value) = (fields.address.of(word) as u16, fields.value.of(word) as u32);
    let write = Write { queue, address, value };
    if fields.compute.is_set(word) {
        registers.write_compute(write);
        if !format.quirks.compute_is_userdata {
            return None;
        }
    }
    match registers.write_userdata(write, false)? {
        Effect::Event(kind) => Some((kind, queue)),
        _ => None,
    }
}

impl Machine {
    #[inline(always)]
    pub(super) fn register(
        &mut self,
        format: &Format,
        word: u64,
        at: TracePoint,
        out: &mut Output<'_>,
    ) {
        if let Some((kind, queue)) = write_register(format, word, &mut self.registers) {
            let (me, pipe) = (queue.me & 1, queue.pipe);
            out.emit(Record::Event(&Event { me, pipe, ..Event::new(kind, at.time, at.offset()) }));
        }
    }

    pub(super) fn engine_token(
        &mut self,
        kind: Kind,
        word: u128,
        at: TracePoint,
        out: &mut Output<'_>,
    ) {
        let (format, time, offset) = (self.format, at.time, at.offset());
        match kind {
            Kind::Reg => self.register(format, word as u64, at, out),
            Kind::Misc => self.misc(format, word as u32, at, out),
            Kind::Header => self.settings = Settings::read(format, word),
            Kind::WaveStart | Kind::WaveStartLong => self.wave_start(kind, word, at, out),
            Kind::WaveEnd => self.wave_end(word, at, out),
            Kind::NewPc => {
                let fields = &format.fields.new_pc;
                let pc = self.registers.objects.translate(4 * fields.dwords.of(word));
                self.slots[fields.slot.of(word) as usize % SLOTS].new_pc(pc, time);
            }
            Kind::Initiator => {
                if let Some(queue) = launching_queue(format, word) {
                    let launch = self.registers.launch(
                        queue,
                        (time, offset),
                        format.units,
                        out.outlet.program(),
                    );
                    out.emit(Record::Dispatch(&launch));
                }
            }
            Kind::Event => {
                if let Some(event) = queue_event(format, word, time, offset) {
                    out.emit(Record::Event(&event));
                }
            }
            Kind::Data | Kind::DataShort => {
                let immediate = kind == Kind::DataShort;
                let fields =
                    if immediate { &format.fields.data_short } else { &format.fields.data };
                if !fields.not_data.is_set(word) {
                    out.push_shader_data(
                        ShaderData {
                            time,
                            value: fields.value.of(word) as u32,
                            place: format.fields.data_place.of(word),
                            immediate,
                            privileged: fields.origin.is_set(word),
                        },
                        &self.registers.objects,
                    );
                }
            }
            _ => self.inert(at, out),
        }
    }

    #[inline(always)]
    pub(super) fn misc(
        &mut self,
        format: &Format,
        word: u32,
        at: TracePoint,
        out: &mut Output<'_>,
    ) {
        let fields = &format.fields.misc;
        let is_set = |field: crate::bits::Field| field.of_head(word) != 0;
        if is_set(fields.cluster_first) || is_set(fields.cluster_last) {
            self.cluster = fields.cluster.of_head(word) as u8;
            self.cluster_is_closing = is_set(fields.cluster_last);
        }
        // Most tokens have none of these flags, which one test of a constant mask shows.
        let flags = [
            fields.lost,
            fields.save_context,
            fields.trace_stall_begin,
            fields.trace_stall_end,
            fields.didt_stall_begin,
            fields.didt_stall_end,
            fields.rinse,
            fields.spm_sample,
        ];
        if word & flags.iter().fold(0, |mask, flag| mask | (flag.mask as u32) << flag.low) == 0 {
            return;
        }
        if is_set(fields.lost) {
            self.lose_data(at.time);
        }
        if is_set(fields.save_context) {
            self.slots.iter_mut().for_each(|slot| slot.suspend());
        }
        let mut report = |field, kind| {
            if is_set(field) {
                out.emit(Record::Event(&Event::new(kind, at.time, at.offset())));
            }
        };
        report(fields.lost, EventKind::PacketLoss);
        report(fields.save_context, EventKind::SaveContext);
        report(fields.trace_stall_begin, EventKind::TraceStallBegin);
        report(fields.trace_stall_end, EventKind::TraceStallEnd);
        report(fields.didt_stall_begin, EventKind::PowerStallBegin);
        report(fields.didt_stall_end, EventKind::PowerStallEnd);
        report(fields.rinse, EventKind::CacheRinse);
        report(fields.spm_sample, EventKind::MonitorSample);
    }

    pub(super) fn lose_data(&mut self, time: Cycle) {
        self.data_lost = true;
        let running = self.slots.iter_mut().filter(|slot| !slot.is_empty() && !slot.wave.ended);
        running.for_each(|slot| slot.losses.push(time));
    }

    /// Handles a token that means nothing by itself. AMD's decoder reports lost data at such
    /// tokens.
    pub(super) fn inert(&mut self, at: TracePoint, out: &mut Output<'_>) {
        out.flush_full_realtime();
        if std::mem::take(&mut self.loss_unreported) {
            out.emit(Record::Event(&Event::new(EventKind::PacketLoss, at.time, at.offset())));
        }
    }

    #[inline(always)]
    pub(super) fn sample_realtime(
        &self,
        format: &Format,
        time: Cycle,
        realtime_clock: u64,
        out: &mut Output<'_>,
    ) {
        let merges = format.quirks.merges_realtime[usize::from(self.reader.in_tail)];
        match out.scratch.batches.realtime.last_mut() {
            Some(last)
                if merges
                    && (last.shader_clock >= time || last.realtime_clock >= realtime_clock) =>
            {
                last.shader_clock = last.shader_clock.midpoint(time);
                last.realtime_clock = last.realtime_clock.midpoint(realtime_clock);
            }
            _ => {
                if out.prompt {
                    out.flush_full_realtime();
                }
                out.scratch.batches.realtime.push(Realtime::new(time, realtime_clock));
            }
        }
    }
}
