//! The decoder for gfx10, gfx11, gfx12 and MI400.
//!
//! Generations differ only by their table in [`formats`]. [`reader`] frames one token at a time,
//! and [`simd_decode`] many at once, with [`list`] and [`window`]; [`outline`] does that ahead of a
//! survey. This module puts tokens in time
//! order and hands them on: through [`route`] to the waves in [`slot`], to [`launch`] for starts
//! and ends, to [`engine`] for the rest.

mod codes;
pub(crate) mod engine;
mod fields;
pub(crate) mod format;
mod formats;
mod launch;
#[cfg(target_arch = "x86_64")]
pub(crate) mod list;
#[cfg(target_arch = "x86_64")]
pub(crate) mod outline;
pub(crate) mod reader;
pub(crate) mod recent;
mod route;
mod settings;
mod shuffles;
#[cfg(target_arch = "x86_64")]
mod simd_decode;
mod slot;
#[cfg(target_arch = "x86_64")]
pub(crate) mod window;

use format::{Format, Kind};
pub(crate) use formats::format_of;
use reader::{Reader, TimestampValue};
use recent::RecentSlots;
pub(crate) use settings::Settings;
use slot::{Slot, TracePoint};

use crate::batches::EntryByPlace;
use crate::machine::ResidentWave;
use crate::output::Output;
use crate::registers::Registers;
use crate::{Cycle, PieceRules};

const SLOTS: usize = 32;

/// A token that is held back until no `READY` token can overtake it.
#[derive(Clone, Copy, Debug)]
struct HeldToken {
    time: Cycle,
    token: reader::Token,
}

#[derive(Clone, Debug)]
pub(crate) struct Machine {
    format: &'static Format,
    pub reader: Reader,
    settings: Settings,
    registers: Registers,
    /// The latest wave of each slot. Tokens act on it even after it has ended.
    slots: [Slot; SLOTS],
    /// Undelivered waves whose slot another has taken, oldest first.
    displaced: [Vec<Slot>; SLOTS],
    /// When to look next for ended waves to deliver.
    next_sweep: Cycle,
    recent: RecentSlots,
    running: EntryByPlace,
    saved: EntryByPlace,
    cluster: u8,
    cluster_is_closing: bool,
    /// Tokens of one time, which a `READY` token may still overtake.
    held: Vec<HeldToken>,
    /// The time of a loss of data that came after the held tokens.
    held_loss: Option<Cycle>,
    /// Data was lost, and the next inert token will report it.
    loss_unreported: bool,
    data_lost: bool,
}

impl Machine {
    pub fn new(format: &'static Format) -> Self {
        Self {
            format,
            reader: Reader::new(format),
            settings: Settings::read(format, 0),
            registers: Registers::default(),
            slots: std::array::from_fn(|_| Slot::empty()),
            displaced: Default::default(),
            next_sweep: 0,
            recent: RecentSlots::NEW,
            running: EntryByPlace::default(),
            saved: EntryByPlace::default(),
            cluster: 0,
            cluster_is_closing: false,
            held: Vec::new(),
            held_loss: None,
            loss_unreported: false,
            data_lost: false,
        }
    }

    /// Processes the tokens that start before byte `limit`. Returns whether any are left.
    pub fn run(&mut self, trace: &[u8], limit: usize, vectors: bool, out: &mut Output<'_>) -> bool {
        let mut plain_until = if vectors { 0 } else { usize::MAX };
        while self.reader.position / 2 < limit {
            #[cfg(target_arch = "x86_64")]
            if self.reader.position >= plain_until
                && let Some(stretch) = self.next_stretch(trace, limit, out)
            {
                // SAFETY: `vectors` is set only if the processor has the features that it uses.
                plain_until =
                    unsafe { (simd_decode::simd_decoder(self.format).decode)(self, stretch, out) };
                continue;
            }
            if !self.step(trace, limit, out) {
                return false;
            }
        }
        true
    }

    fn step(&mut self, trace: &[u8], limit: usize, out: &mut Output<'_>) -> bool {
        let was_in_tail = self.reader.in_tail;
        let Some(token) = self.reader.next(trace) else { return false };
        if self.reader.in_tail && !was_in_tail {
            self.release_held(out);
        }
        let (kind, time) = (token.row.kind, self.reader.clock);
        let mut timed = HeldToken { time, token };
        match kind {
            Kind::Nop => self.reader.skip_padding(trace, limit),
            Kind::Time => {}
            Kind::Timestamp => match TimestampValue::read(self.format, token.word) {
                TimestampValue::Time { data_lost: true, .. } => {
                    self.loss_unreported = true;
                    self.held_loss.get_or_insert(time);
                    if self.held.is_empty() {
                        self.release_held(out);
                    }
                }
                TimestampValue::Realtime(value) => {
                    self.sample_realtime(self.format, time, value, out)
                }
                _ => {}
            },
            _ if self.format.quirks.ready_is_late => {
                timed.time -= Cycle::from(kind == Kind::Ready);
                self.hold(timed, out);
            }
            _ => self.dispatch(timed, out),
        }
        true
    }

    /// Sorts by time, stably: only a `READY` is ever earlier than the token before it.
    fn hold(&mut self, token: HeldToken, out: &mut Output<'_>) {
        match self.held.last() {
            Some(last) if token.time < last.time => self.dispatch(token, out),
            Some(last) if token.time > last.time => {
                self.release_held(out);
                self.held.push(token);
            }
            // The second of two inert tokens has nothing left to report.
            Some(last) if [last, &token].iter().all(|t| t.token.row.kind == Kind::Inert) => return,
            _ => return self.held.push(token),
        }
        if self.reader.in_tail {
            self.release_held(out);
        }
    }

    fn release_held(&mut self, out: &mut Output<'_>) {
        for index in 0..self.held.len() {
            self.dispatch(self.held[index], out);
        }
        self.held.clear();
        if let Some(time) = self.held_loss.take() {
            self.lose_data(time);
        }
    }

    fn dispatch(&mut self, HeldToken { time, token }: HeldToken, out: &mut Output<'_>) {
        self.route(
            token.row.kind,
            token.word,
            TracePoint { time, nibble: token.position as u64 },
            out,
        );
    }

    pub fn residents(&self) -> impl Iterator<Item = ResidentWave> {
        let waves = self.slots.iter().chain(self.displaced.iter().flatten());
        // A token that is held may yet begin a wave, which cannot be long.
        let held = self.held.iter().map(|held| ResidentWave {
            offset: held.token.position as u64 / 2,
            begin: Some(held.time),
            waits_since: None,
        });
        waves.filter(|slot| !slot.is_empty()).map(|slot| (&slot.wave).into()).chain(held.take(1))
    }

    pub fn give_pieces(
        &mut self,
        is_long: impl Fn(ResidentWave) -> bool,
        rules: &PieceRules,
        out: &mut Output<'_>,
    ) {
        for slot in self.slots.iter_mut().filter(|slot| is_long((&slot.wave).into())) {
            if let Some(piece) = slot.take_piece(rules.evidence_entries, || out.blank_wave()) {
                out.deliver(piece, &self.registers.objects);
            }
        }
    }

    pub fn finish(&mut self, trace: &[u8], out: &mut Output<'_>) {
        let gave_up = self.format.quirks.ready_is_late && self.reader.stopped_before_tail();
        let end_is_reported = self.held.is_empty() && !gave_up;
        self.release_held(out);
        if end_is_reported {
            self.inert(TracePoint { time: 0, nibble: 2 * trace.len() as u64 }, out);
        }
        out.flush_batches(&self.registers.objects);
        for index in 0..SLOTS {
            let latest = std::mem::replace(&mut self.slots[index], Slot::empty());
            for slot in self.displaced[index].drain(..).chain([latest]) {
                if !slot.is_empty() {
                    out.deliver(slot.into_finished(), &self.registers.objects);
                }
            }
        }
        out.close(self.data_lost, self.registers.realtime_frequency());
    }
}
